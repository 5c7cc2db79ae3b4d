//! Copes with filesystems that lack something, such as exFAT, NTFS and network shares.

#[cfg(feature = "cli")]
use std::ffi::OsStr;
use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::system;
#[cfg(feature = "cli")]
use crate::error::Error;
use crate::error::{ErrorContext, Result};
#[cfg(feature = "cli")]
use crate::text::escaped;
use crate::warning::{Note, WarningKind};

/// A guarantee that a filesystem cannot give. Saves go on without it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Weakness {
    Locks,
    FolderSync,
    Times,
}

impl Weakness {
    pub fn warning(self) -> Note {
        let message = match self {
            Self::Locks => {
                "its filesystem has no locks, so do not let two programs save to it at once"
            }
            Self::FolderSync => {
                "its filesystem cannot sync a folder, so a power cut may undo the latest save"
            }
            Self::Times => {
                "its filesystem does not let us set times, so a backup has the time of its making"
            }
        };
        Note::new(WarningKind::Filesystem, message)
    }
}

/// Returns whether a call was made. It is no error if the filesystem does not offer it.
pub fn if_supported(outcome: io::Result<()>) -> Result<bool> {
    match outcome {
        Ok(()) => Ok(true),
        Err(error) if system::is_unsupported(&error) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Turns an error that means "there is no such file" into `None`, and keeps every other error.
pub fn if_exists<T>(outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(found) => Ok(Some(found)),
        Err(error) if system::is_absent(&error) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Returns what a path leads to, if anything.
pub fn metadata(path: &Path) -> Result<Option<Metadata>> {
    if_exists(path.metadata())
}

/// Makes the names in a folder durable. Returns false if its filesystem cannot.
pub fn sync_folder(folder: &Path) -> Result<bool> {
    if_supported(system::sync_folder(folder)).at(folder)
}

/// Lets a file be run, if its filesystem has such a right.
#[cfg(feature = "cli")]
pub fn make_executable(path: &Path) -> Result<()> {
    if_supported(system::make_executable(path)).map(drop)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns a relative path with `/` between its names, as paths of the tree have on every system.
/// On Windows, `join`, `push` and `collect` put `\` there.
pub fn with_slashes(path: impl Into<PathBuf>) -> PathBuf {
    system::with_slashes(path.into())
}

/// Fails unless this system can give an ordinary file or folder this name.
#[cfg(feature = "cli")]
pub fn check_name(name: &OsStr) -> Result<()> {
    match system::why_name_is_refused(name) {
        Some(reason) => {
            Err(Error::invalid(format_args!("nothing can be named {}: {reason}", escaped(name))))
        }
        None => Ok(()),
    }
}

/// Returns the path of an existing file with its name spelled as its folder lists it. The two
/// differ only on a filesystem that ignores letter case.
pub fn listed_spelling(path: &Path) -> Result<PathBuf> {
    let Some(name) = path.file_name() else { return Ok(path.to_owned()) };
    let other_case = match name.to_ascii_uppercase() {
        upper if upper == name => name.to_ascii_lowercase(),
        upper => upper,
    };
    if other_case == name
        || if_exists(path.with_file_name(other_case).symlink_metadata())?.is_none()
    {
        return Ok(path.to_owned());
    }
    let mut listed: Option<OsString> = None;
    for entry in folder_of(path).read_dir()? {
        let found = entry?.file_name();
        if found == name {
            return Ok(path.to_owned());
        }
        if found.eq_ignore_ascii_case(name) {
            listed = Some(found);
        }
    }
    Ok(path.with_file_name(listed.as_deref().unwrap_or(name)))
}

/// Returns whether a folder that we can write in takes names that differ in letter case as one.
#[cfg(feature = "cli")]
pub fn ignores_case(folder: &Path) -> Result<bool> {
    let probe = tempfile::Builder::new().prefix(".relicfs-tmp-").tempfile_in(folder)?;
    let upper = probe.path().file_name().unwrap_or_default().to_ascii_uppercase();
    Ok(metadata(&folder.join(upper))?.is_some())
}

/// Returns the absolute path with its links resolved, as far as it exists and can be examined.
/// A mount point whose daemon has died cannot be examined.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).at(path)?;
    for known in absolute.ancestors() {
        if let Ok(canonical) = known.canonicalize()
            && let Ok(rest) = absolute.strip_prefix(known)
        {
            return Ok(canonical.iter().chain(rest).collect());
        }
    }
    Ok(absolute)
}
