//! Makes a changed archive by splicing new bytes into the old ones. All other bytes are kept.
//!
//! See "Container" in docs/formats.md.

mod change;
mod check;
mod entries;
#[cfg(test)]
mod layout_test;
mod placement;
mod splice;
#[cfg(test)]
mod tests;

use super::archive::Archive;
use crate::blob::Blob;
use crate::error::{ErrorContext, Result};
pub use change::Change;
use check::ExpectedArchive;
use entries::EntryEditor;

/// Holds a changed archive that has not been written. It refers to the old file for what it keeps.
pub struct Rewritten {
    bytes: Blob,
    expected: ExpectedArchive,
}

impl Archive {
    /// Returns the archive with the changes made. New resources are stored in the given order.
    /// Of the old resources, only the headers of movies are read.
    pub(crate) fn rewritten(&self, changes: &[Change]) -> Result<Rewritten> {
        let expected = ExpectedArchive::new(self, changes)?;
        let mut editor = EntryEditor::new(self)?;
        for change in changes {
            editor.apply(change).within(change.key)?;
        }
        Ok(Rewritten { bytes: placement::assemble(self, editor.finish()?)?, expected })
    }
}

impl Rewritten {
    /// Returns the new archive's bytes.
    pub(crate) fn bytes(&self) -> &Blob {
        &self.bytes
    }

    /// Reads `staged`, a copy of [`Self::bytes`], and checks that it is the archive that was
    /// asked for.
    pub(crate) fn check(&self, staged: &Blob) -> Result<Archive> {
        self.expected.check(&self.bytes, staged)
    }
}
