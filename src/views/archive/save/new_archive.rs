//! Writes and checks the next version of an archive for a commit.

use std::collections::BTreeMap;

use crate::blob::{Blob, Output};
use crate::error::{ErrorContext, Result};
use crate::mohawk::{Archive, Bank, Change, Key, Rewritten};
use crate::parallel;
use crate::store::NewContent;

/// An archive with its changes, as pieces of the old file and new bytes.
pub struct NewArchive {
    rewritten: Rewritten,
    /// The banks that were compressed for it, which must expand to these images again.
    banks: Vec<(Key, Bank)>,
}

impl NewArchive {
    /// Makes the changes to `archive`. A change whose key is in `banks` stores that bank.
    pub fn new(
        archive: &Archive,
        mut changes: Vec<Change>,
        banks: BTreeMap<Key, Bank>,
    ) -> Result<Self> {
        let stored =
            parallel::map(changes.len(), |n| banks.get(&changes[n].key).map(Bank::to_stored));
        for (change, stored) in changes.iter_mut().zip(stored) {
            if let Some(stored) = stored {
                change.content = Some(stored?);
            }
        }
        Ok(Self { rewritten: archive.rewritten(&changes)?, banks: banks.into_iter().collect() })
    }
}

impl NewContent for NewArchive {
    fn write(&self, out: &mut dyn Output) -> Result<()> {
        out.write_blob(self.rewritten.bytes())
    }

    fn check(&self, written: &Blob) -> Result<()> {
        let archive = self.rewritten.check(written)?;
        for (key, bank) in &self.banks {
            bank.check_stored(&archive.stored(*key)?.unwrap_or_default()).within(key)?;
        }
        Ok(())
    }

    fn as_blob(&self) -> Option<Blob> {
        Some(self.rewritten.bytes().clone())
    }
}
