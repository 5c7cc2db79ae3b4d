//! Gives other programs the tree of files, with no mount.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorContext, Result};
use crate::tree::diff::{Difference, diff_each};
use crate::tree::pending::recovery;
use crate::tree::transaction::{Action, Edit, Outcome, Transaction};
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

/// What [`Game::revert`] put back in one archive or movie.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reverted {
    /// The archive's or the movie's path in the tree, or its file name if it is the whole source.
    pub container: PathBuf,
    /// The paths inside it that changed. There are none if the whole file was put back.
    pub paths: Vec<PathBuf>,
    /// Where the discarded version is kept.
    pub kept: Option<PathBuf>,
}

impl Game {
    /// Opens a source. Nothing is decoded until it is read.
    pub fn open(source: impl AsRef<Path>, options: Options) -> Result<Self> {
        let source = views::open(source.as_ref(), options)?;
        for warning in recovery::name_logs(&source) {
            source.context().journal().add(warning);
        }
        Ok(Self(source))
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

    /// Makes the edits, durably, with one commit for each archive or movie.
    ///
    /// All are converted and checked first. If any has an error, nothing is written. An edit
    /// overrules the earlier ones at and under its path. Saves that a mount has accepted and not yet
    /// committed come before them all.
    ///
    /// ```
    /// use relicfs::{Edit, Game, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("SCENE.MHK");
    /// # std::fs::write(&path, include_bytes!("../tests/data/game/SCENE.MHK"))?;
    /// # let mut options = Options::default();
    /// # options.state_folder = folder.path().join("state");
    /// let game = Game::open(path, options)?;
    /// let table = br#"{"words": [7]}"#.to_vec();
    /// let outcome = game.apply([Edit::put("REGS/5.json", table), Edit::remove("NODE/1000.json")]);
    /// assert!(outcome.errors.is_empty());
    /// assert_eq!(outcome.changed.len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use = "the outcome holds the errors"]
    pub fn apply(&self, edits: impl IntoIterator<Item = Edit>) -> Outcome {
        let edits = match without_overruled(edits.into_iter().collect()) {
            Ok(edits) => edits,
            Err(error) => return error.into(),
        };
        let recovery = recovery::replay_logs(&self.0, self.0.context().state_dir());
        let mut transaction = Transaction::prepare(&self.0, edits);
        for warning in recovery.into_warnings() {
            transaction.add_warning(warning);
        }
        transaction.commit()
    }

    /// Saves a file, durably, as `relicfs import` does. Returns whether that changed anything.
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
        let edits = files.into_iter().map(|(path, content)| Edit::put(path, content));
        let Outcome { changed, warnings, .. } = self.apply(edits).into_result()?;
        Ok(Saved { changed, warnings })
    }

    /// Lists the files whose stored data differs from what it was before the first edit.
    pub fn diff(&self) -> Result<Vec<Difference>> {
        let mut differences = Vec::new();
        for of_container in diff_each(&self.0) {
            differences.extend(of_container?);
        }
        Ok(differences)
    }

    /// Puts back what lies at or under a path, as it was before the first edit.
    pub fn revert(&self, path: impl AsRef<Path>) -> Result<Vec<Reverted>> {
        let mut reverted = Vec::new();
        for commit in self.apply([Edit::restore(path)]).into_result()?.commits {
            let kept = commit.kept;
            reverted.push(Reverted { container: commit.label, paths: commit.changed, kept });
        }
        Ok(reverted)
    }
}

/// Checks the paths of the edits, and leaves out those that a later one overrules.
fn without_overruled(edits: Vec<Edit>) -> Result<Vec<Edit>> {
    let mut later_paths = HashSet::new();
    let mut later_folders = HashSet::new();
    let mut kept = Vec::new();
    for Edit { path, action } in edits.into_iter().rev() {
        let path = tree_path(&path)?;
        let is_in_later_folder = path.ancestors().any(|folder| later_folders.contains(folder));
        if is_in_later_folder || !later_paths.insert(path.clone()) {
            continue;
        }
        // A saved file never stands for a folder.
        if !matches!(action, Action::Put { .. }) {
            later_folders.insert(path.clone());
        }
        kept.push(Edit { path, action });
    }
    kept.reverse();
    Ok(kept)
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Game").field(&self.0.volume().root()).finish()
    }
}
