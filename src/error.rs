//! The crate's one error type.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use crate::text::plain;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Who or what is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Stored data contradicts its format.
    Damaged,
    /// Stored data may be sound, but is in a form that relicfs does not convert.
    Unsupported,
    /// What was saved or asked for is not acceptable.
    Invalid,
    /// A limit of the format, or of relicfs, would be passed.
    TooLarge,
    /// The operating system refused, with this `errno`.
    System(i32),
}

/// What went wrong, where, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// Who or what is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn damaged(message: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub(crate) fn unsupported(message: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn too_large(message: impl Display) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    pub(crate) fn system(errno: i32, message: impl Display) -> Self {
        Self::new(ErrorKind::System(errno), message)
    }

    /// An error that the `errno` alone explains.
    pub(crate) fn os(errno: i32) -> Self {
        io::Error::from_raw_os_error(errno).into()
    }

    pub(crate) fn is_os(&self, errno: i32) -> bool {
        self.kind == ErrorKind::System(errno)
    }

    pub(crate) fn is_system(&self) -> bool {
        matches!(self.kind, ErrorKind::System(_))
    }

    /// Says where it happened.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }

    /// Says what to do about it.
    pub(crate) fn advise(self, advice: impl Display) -> Self {
        Self::new(self.kind, format_args!("{}; {advice}", self.message))
    }

    /// Parsers call bad bytes damage. In a file being saved they are the saver's mistake.
    pub(crate) fn in_saved_file(self) -> Self {
        if self.is_system() { self } else { Self { kind: ErrorKind::Invalid, ..self } }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // tempfile wraps errors to add a path, which hides the errno but not the kind.
        let errno = error.raw_os_error().unwrap_or(match error.kind() {
            io::ErrorKind::PermissionDenied => libc::EACCES,
            io::ErrorKind::ReadOnlyFilesystem => libc::EROFS,
            io::ErrorKind::StorageFull => libc::ENOSPC,
            io::ErrorKind::QuotaExceeded => libc::EDQUOT,
            io::ErrorKind::NotFound => libc::ENOENT,
            io::ErrorKind::BrokenPipe => libc::EPIPE,
            _ => libc::EIO,
        });
        let text = error.to_string();
        Self::system(errno, text.split(" (os error").next().unwrap_or(&text))
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::os(errno.raw_os_error())
    }
}

/// Adds the place to an error on its way up.
pub(crate) trait Context<T> {
    fn within(self, place: impl Display) -> Result<T>;
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().within(place))
    }

    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| match path.as_os_str().is_empty() {
            true => error.into(),
            false => error.into().within(plain(path)),
        })
    }
}

/// `ensure!(condition, damaged, "why")` returns that kind of error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::error::Error::$kind(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;
