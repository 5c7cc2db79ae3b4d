//! Gives other programs the tree of files, with no mount.

use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorContext, Result};
use crate::ops::{self, Difference, Import, Reverted};
use crate::tree::{Entry, Options, Source, tree_path};
use crate::views;
use crate::warning::Warning;

/// An archive, a movie, or a folder of them, seen as the files that a mount would show.
///
/// Paths are relative to the mount's root, which is the empty path.
pub struct Game(Source);

/// Says whether a path is a file or a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// [`Game::read`] gives its bytes.
    File,
    /// [`Game::list`] gives its names.
    Folder,
}

/// What is known of a path without decoding it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// Whether it is a file or a folder.
    pub kind: FileKind,
    /// The exact length of what [`Game::read`] gives, or 0 for a folder.
    pub size: u64,
}

/// What [`Game::save_all`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saved {
    /// The files whose stored data has changed.
    pub changed: Vec<PathBuf>,
    /// How the result differs from what was saved, as when colours were approximated.
    pub warnings: Vec<Warning>,
}

impl Game {
    /// Opens a source. Nothing is decoded until it is read.
    pub fn open(source: impl AsRef<Path>, options: Options) -> Result<Self> {
        views::open(source.as_ref(), options).map(Self)
    }

    fn entry(&self, path: &Path) -> Result<Entry> {
        self.0.entry(path).and_then(|entry| entry.ok_or_else(Error::not_found)).at(path)
    }

    /// Returns the kind and the size of what is at a path.
    pub fn metadata(&self, path: impl AsRef<Path>) -> Result<Metadata> {
        let entry = self.entry(&tree_path(path.as_ref())?)?;
        let kind = if entry.is_folder() { FileKind::Folder } else { FileKind::File };
        Ok(Metadata { kind, size: entry.len() })
    }

    /// Returns the names in a folder.
    pub fn list(&self, folder: impl AsRef<Path>) -> Result<Vec<OsString>> {
        let folder = &tree_path(folder.as_ref())?;
        if !self.entry(folder)?.is_folder() {
            return Err(Error::io(io::ErrorKind::NotADirectory).at(folder));
        }
        self.0.names(folder)
    }

    /// Returns a file's bytes.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        let path = &tree_path(path.as_ref())?;
        self.entry(path)?.served().and_then(|file| Ok(file.bytes()?.into_owned())).at(path)
    }

    /// Saves a file, durably, by the rules of a mount. Returns whether that changed anything.
    pub fn save(&self, path: impl AsRef<Path>, content: Vec<u8>) -> Result<bool> {
        Ok(!self.save_all([(path, content)])?.changed.is_empty())
    }

    /// Saves several files, with one commit for each archive or movie.
    ///
    /// All are converted first. If one cannot be, its error is returned and nothing is written.
    pub fn save_all<P: AsRef<Path>>(
        &self,
        files: impl IntoIterator<Item = (P, Vec<u8>)>,
    ) -> Result<Saved> {
        let mut contents = std::collections::BTreeMap::new();
        for (path, content) in files {
            contents.insert(tree_path(path.as_ref())?, content.into());
        }
        let import = Import::from_files(&self.0, contents.into_iter().collect());
        let mut saved = Saved::default();
        import.map_err(|mut errors| errors.remove(0))?.commit(|paths, committed| {
            saved.changed.extend(paths);
            saved.warnings.extend(committed.warnings);
        })?;
        Ok(saved)
    }

    /// Lists the files whose stored data differs from what it was before the first edit.
    pub fn diff(&self) -> Result<Vec<Difference>> {
        let (differences, errors) = ops::diff(&self.0);
        errors.into_iter().next().map_or(Ok(differences), Err)
    }

    /// Puts back what lies at or under a path, as it was before the first edit.
    pub fn revert(&self, path: impl AsRef<Path>) -> Result<Vec<Reverted>> {
        let mut all = Vec::new();
        ops::revert(&self.0, &[tree_path(path.as_ref())?], &mut |reverted| all.push(reverted))?;
        Ok(all)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Game").field(&self.0.volume().root()).finish()
    }
}
