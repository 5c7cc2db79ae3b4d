//! Defines the crate's one error type.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[cfg(unix)]
use libc as errno;

use crate::text::escaped;

/// Holds the numbers that the C runtime of Windows has for these errors.
#[cfg(windows)]
mod errno {
    pub const ENOENT: i32 = 2;
    pub const EINTR: i32 = 4;
    pub const EIO: i32 = 5;
    pub const EACCES: i32 = 13;
    pub const EBUSY: i32 = 16;
    pub const EEXIST: i32 = 17;
    pub const EXDEV: i32 = 18;
    pub const ENOTDIR: i32 = 20;
    pub const EISDIR: i32 = 21;
    pub const EFBIG: i32 = 27;
    pub const ENOSPC: i32 = 28;
    pub const EROFS: i32 = 30;
    pub const EPIPE: i32 = 32;
    pub const ENAMETOOLONG: i32 = 38;
    pub const ENOTEMPTY: i32 = 41;
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Says who or what is at fault.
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
    /// relicfs checked its own work and found it wrong. Nothing was changed.
    Internal,
}

/// Says what went wrong, where, and what to do about it.
///
/// Its message tells all three. [`Error::kind`], [`Error::path`] and
/// [`source`](std::error::Error::source) give them to a program as values.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    path: Option<PathBuf>,
    cause: Option<Arc<io::Error>>,
}

/// The `errno` for each kind of I/O error that we raise ourselves, or get without its number.
const ERRNOS: &[(io::ErrorKind, i32)] = &[
    (io::ErrorKind::AlreadyExists, errno::EEXIST),
    (io::ErrorKind::BrokenPipe, errno::EPIPE),
    (io::ErrorKind::CrossesDevices, errno::EXDEV),
    (io::ErrorKind::DirectoryNotEmpty, errno::ENOTEMPTY),
    (io::ErrorKind::FileTooLarge, errno::EFBIG),
    (io::ErrorKind::Interrupted, errno::EINTR),
    (io::ErrorKind::InvalidFilename, errno::ENAMETOOLONG),
    (io::ErrorKind::IsADirectory, errno::EISDIR),
    (io::ErrorKind::NotADirectory, errno::ENOTDIR),
    (io::ErrorKind::NotFound, errno::ENOENT),
    (io::ErrorKind::PermissionDenied, errno::EACCES),
    (io::ErrorKind::ReadOnlyFilesystem, errno::EROFS),
    (io::ErrorKind::ResourceBusy, errno::EBUSY),
    (io::ErrorKind::StorageFull, errno::ENOSPC),
    #[cfg(unix)]
    (io::ErrorKind::QuotaExceeded, errno::EDQUOT),
    #[cfg(unix)]
    (io::ErrorKind::StaleNetworkFileHandle, errno::ESTALE),
];

fn errno_of(kind: io::ErrorKind) -> i32 {
    ERRNOS.iter().find(|(known, _)| *known == kind).map_or(errno::EIO, |(_, errno)| *errno)
}

impl Error {
    /// Returns who or what is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the file that the error is about, if it is known. That is a path on disk, or a
    /// path in the tree of a [`Game`](crate::Game).
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), path: None, cause: None }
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

    /// Reports that a check of our own output failed, which is never the user's mistake.
    pub(crate) fn internal(message: impl Display) -> Self {
        let message = format_args!(
            "the new version failed its check ({message}), so nothing was changed. \
             This is a fault in relicfs: please report it, with the output of `relicfs verify`"
        );
        Self::new(ErrorKind::Internal, message)
    }

    /// Makes a system error with a message of our own. `Other` stands for a failed read or write.
    pub(crate) fn system(kind: io::ErrorKind, message: impl Display) -> Self {
        Self::new(ErrorKind::System(errno_of(kind)), message)
    }

    /// Makes a system error that its kind alone explains.
    pub(crate) fn io(kind: io::ErrorKind) -> Self {
        if cfg!(unix) {
            io::Error::from_raw_os_error(errno_of(kind)).into()
        } else {
            Self::system(kind, kind)
        }
    }

    pub(crate) fn not_found() -> Self {
        Self::io(io::ErrorKind::NotFound)
    }

    pub(crate) fn is_io(&self, kind: io::ErrorKind) -> bool {
        self.kind == ErrorKind::System(errno_of(kind))
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.is_io(io::ErrorKind::NotFound)
    }

    pub(crate) fn is_system(&self) -> bool {
        matches!(self.kind, ErrorKind::System(_))
    }

    /// Puts where it happened in front of the message.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Names the file that it is about. The root of a tree has no name to give.
    pub(crate) fn at(self, path: &Path) -> Self {
        if path.as_os_str().is_empty() {
            return self;
        }
        Self { path: Some(path.to_owned()), ..self.within(escaped(path)) }
    }

    /// Puts what to do about it after the message.
    pub(crate) fn advise(self, advice: impl Display) -> Self {
        Self { message: format!("{}; {advice}", self.message), ..self }
    }

    /// Blames a file that is being saved. Parsers call bad bytes damage, but in such a file they
    /// are the saver's mistake.
    pub(crate) fn in_saved_file(self) -> Self {
        match self.kind {
            ErrorKind::System(_) | ErrorKind::Internal => self,
            _ => Self { kind: ErrorKind::Invalid, ..self },
        }
    }

    /// Turns an error from reading our own output back into a failed check.
    pub(crate) fn in_own_output(self) -> Self {
        match self.kind {
            ErrorKind::System(_) | ErrorKind::Internal => self,
            _ => Self::internal(self),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.cause.as_deref()?)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // tempfile wraps errors to add a path, which hides the errno but not the kind. Windows
        // has numbers of its own.
        let errno = match error.raw_os_error() {
            Some(errno) if cfg!(unix) => errno,
            _ => errno_of(error.kind()),
        };
        // The standard library has no other way to give the system's text without its number.
        let text = error.to_string();
        let message = text.split(" (os error").next().unwrap_or(&text);
        Self { cause: Some(Arc::new(error)), ..Self::new(ErrorKind::System(errno), message) }
    }
}

#[cfg(unix)]
impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        io::Error::from(errno).into()
    }
}

/// Adds the place to an error on its way up.
pub(crate) trait ErrorContext<T> {
    fn within(self, place: impl Display) -> Result<T>;
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> ErrorContext<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().within(place))
    }

    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().at(path))
    }
}

/// Separates what is wrong with data from a failure to read it.
pub(crate) trait ParseResult<T> {
    /// Returns `None` if the data is bad. A system error stays an error, because it says nothing
    /// about the data.
    fn ok_unless_system(self) -> Result<Option<T>>;
}

impl<T> ParseResult<T> for Result<T> {
    fn ok_unless_system(self) -> Result<Option<T>> {
        match self {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.is_system() => Err(error),
            Err(_) => Ok(None),
        }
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
