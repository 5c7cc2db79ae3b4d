//! The tree for other programs, with no mount.

use std::ffi::OsString;
use std::path::Path;

use crate::error::{Context, Error, Result};
use crate::tree::{Options, Source, tree_path};

/// An archive, a movie, or a folder of them, seen as the files that a mount would show.
///
/// Paths are relative to the mount's root, which is the empty path.
pub struct Game(Source);

impl Game {
    /// Opens a source. Nothing is decoded until it is read.
    pub fn open(source: impl AsRef<Path>, options: Options) -> Result<Self> {
        Source::open(source.as_ref(), options).map(Self)
    }

    /// The names in a folder.
    pub fn list(&self, folder: impl AsRef<Path>) -> Result<Vec<OsString>> {
        let folder = &tree_path(folder.as_ref())?;
        match self.0.entry(folder).at(folder)? {
            Some(entry) if entry.is_folder() => self.0.names(folder),
            Some(_) => Err(Error::os(libc::ENOTDIR)).at(folder),
            None => Err(Error::os(libc::ENOENT)).at(folder),
        }
    }

    /// A file's bytes.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        let path = &tree_path(path.as_ref())?;
        let entry = self.0.entry(path).and_then(|entry| entry.ok_or(Error::os(libc::ENOENT)));
        entry.and_then(|entry| Ok(entry.served()?.bytes()?.into_owned())).at(path)
    }

    /// Saves a file, durably, by the rules of a mount. Returns whether that changed anything.
    pub fn save(&self, path: impl AsRef<Path>, content: Vec<u8>) -> Result<bool> {
        let path = &tree_path(path.as_ref())?;
        self.0.save(path, content.into(), None).at(path)
    }
}
