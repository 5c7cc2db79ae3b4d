//! Defines what a transaction reports.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::warning::Warning;

/// What a list of edits has done to a game.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The paths whose stored data has changed. An archive or a movie that was put back whole is
    /// listed as itself.
    pub changed: Vec<PathBuf>,
    /// How the result differs from what was asked for, as when colours were approximated.
    pub warnings: Vec<Warning>,
    /// Where the versions are kept that held edits which are now gone from the game.
    pub kept: Vec<PathBuf>,
    /// All that is wrong. If there is anything, `changed` is empty, unless writing failed after an
    /// earlier archive or movie had been written.
    pub errors: Vec<Error>,
    /// The same errors, each with the edit that caused it.
    pub(crate) failures: Vec<Failure>,
    /// The same changes, by container.
    pub(crate) commits: Vec<Commit>,
}

/// An error of a transaction.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The place of the edit that caused it in the transaction's list, if one edit did.
    pub edit: Option<usize>,
    /// The path that it is about. This is empty if `cause` names its own.
    pub path: PathBuf,
    pub cause: Error,
}

/// What was written to one container.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The container's path in the tree, or its file name if it is the whole source.
    pub label: PathBuf,
    /// The paths inside it that changed. There are none if the whole file was replaced.
    pub changed: Vec<PathBuf>,
    /// The files and folders of the tree that read differently now.
    #[cfg_attr(not(feature = "mount"), expect(dead_code))]
    pub stale: Vec<PathBuf>,
    /// Where the version that it discarded is kept.
    pub kept: Option<PathBuf>,
    /// The backup, if this commit made it.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub new_backup: Option<PathBuf>,
}

impl Failure {
    pub fn of_edit(number: usize, path: &Path, cause: Error) -> Self {
        Self { edit: Some(number), path: path.to_owned(), cause }
    }

    /// Returns a failure that no one edit has caused.
    pub fn at(path: &Path, cause: Error) -> Self {
        Self { edit: None, path: path.to_owned(), cause }
    }

    /// Returns the error with its path in front.
    pub fn to_error(&self) -> Error {
        self.cause.clone().at(&self.path)
    }
}

impl Outcome {
    pub(crate) fn add_failure(&mut self, failure: Failure) {
        self.errors.push(failure.to_error());
        self.failures.push(failure);
    }

    pub(super) fn add_commit(&mut self, commit: Commit) {
        if commit.changed.is_empty() {
            self.changed.push(commit.label.clone());
        }
        self.changed.extend(commit.changed.iter().cloned());
        self.kept.extend(commit.kept.clone());
        self.commits.push(commit);
    }

    /// Fails with the first system error, if there is one. It says nothing about any edit.
    #[cfg(feature = "cli")]
    pub(crate) fn check_readable(&self) -> Result<(), Error> {
        match self.errors.iter().find(|error| error.is_system()) {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Returns the first error if there is one, and otherwise the outcome.
    pub(crate) fn into_result(mut self) -> Result<Self, Error> {
        if self.errors.is_empty() { Ok(self) } else { Err(self.errors.remove(0)) }
    }
}

impl From<Error> for Outcome {
    /// Returns the outcome of edits that failed before they could be tried.
    fn from(error: Error) -> Self {
        let mut outcome = Self::default();
        outcome.add_failure(Failure::at(Path::new(""), error));
        outcome
    }
}
