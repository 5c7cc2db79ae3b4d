//! Turns saved files into a new version of the archive.

use std::collections::BTreeMap;

use super::names::Address;
use super::{ArchiveView, Target};
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::{Notes, matching};
use crate::mohawk::{Archive, Bank, Key, PaletteBook, Saving, holds_banks};
use crate::tree::view::{Edit, Plan, cannot_be_saved, downcast};

/// New stored bytes, gathered so that each bank is compressed once.
#[derive(Default)]
struct Changes {
    resources: BTreeMap<Key, Option<Blob>>,
    banks: BTreeMap<Key, Bank>,
}

/// The palettes that a saved picture may have been made in.
struct Palettes {
    original: Option<PaletteBook>,
    /// As this commit leaves them.
    coming: PaletteBook,
}

impl ArchiveView {
    pub(super) fn plan_edits(&self, edits: &[Edit], original: Option<&Blob>) -> Plan {
        let mut plan = Plan::default();
        let mut targets = Vec::new();
        for edit in edits {
            match self.target(&edit.path) {
                Some(target) => targets.push((target, edit)),
                None => plan
                    .errors
                    .push((edit.path.clone(), Error::invalid("no resource has this name"))),
            }
        }
        // Palettes come before the pictures that they colour, and images in their order.
        targets.sort_by_key(|(target, _)| (holds_banks(target.address.key.tag), target.address));

        let original = original.and_then(|file| Archive::read(file.clone()).ok());
        let mut palettes = Palettes {
            original: original
                .map(|archive| PaletteBook::of(&archive, self.setting.shared.palette.clone())),
            coming: self.palettes().clone(),
        };
        let mut changes = Changes::default();
        for (target, edit) in targets {
            let changed = plan.attempt(&edit.path, self.setting.shared.options.strict, |notes| {
                let Some(stored) = self.convert(&target, edit, &palettes, &changes, notes)? else {
                    return Ok(false);
                };
                palettes.coming.set(target.address.key, Some(&stored));
                self.record(&mut changes, target.address, stored)?;
                Ok(true)
            });
            plan.changed.extend((changed == Some(true)).then(|| edit.path.clone()));
        }
        if plan.errors.is_empty() && !plan.changed.is_empty() {
            let file = plan.attempt("", false, |_| changes.apply_to(&self.archive));
            plan.writer = file.and_then(|file| Plan::copying(Vec::new(), file).writer);
        }
        plan
    }

    /// The bytes to store, or `None` if they are there already.
    fn convert(
        &self,
        Target { address, codec, .. }: &Target,
        edit: &Edit,
        palettes: &Palettes,
        changes: &Changes,
        notes: &mut Notes,
    ) -> Result<Option<Blob>> {
        let key = address.key;
        let is_raw = codec.extension() == "bin";
        if !is_raw
            && self.exists(*address)
            && self.shape(*address).is_some_and(|shape| !shape.writable)
        {
            return self
                .decode(*address)?
                .is_same_as(&edit.file)?
                .then_some(None)
                .ok_or_else(cannot_be_saved);
        }
        let current = self.stored(*address)?;
        let base = edit
            .base
            .as_deref()
            .and_then(downcast::<Self>)
            .filter(|base| base.target(&edit.path).is_some());
        let old = base.map_or(Ok(current.clone()), |base| base.stored(*address))?;
        let peers = match (&old, address.image) {
            (Some(_), _) => Vec::new(),
            (None, Some(_)) => self.bank_in(changes, key)?.images,
            (None, None) => self.peers(key),
        };

        let palette = self.palettes().palette_for(key.id);
        let coming = palettes.coming.palette_for(key.id);
        let books = self.earlier_palettes.iter().map(|book| &**book).chain(&palettes.original);
        let changing = coming.colors != palette.colors;
        let aliases = books.map(|book| book.palette_for(key.id)).chain([coming]).collect();
        let shared = matching::Target { palette, aliases, changing };

        let stored = codec.encode(
            &edit.file,
            &mut Saving { old: old.as_ref(), peers: &peers, shared: &shared, notes },
        )?;
        let stored = if is_raw { self.archive.content_of(key, stored) } else { stored };
        let is_stored = current.map_or(Ok(false), |current| current.same_as(&stored))?;
        Ok((!is_stored).then_some(stored))
    }

    fn peers(&self, key: Key) -> Vec<Blob> {
        self.archive.keys_of(key.tag).filter_map(|peer| self.archive.stored(peer)).collect()
    }

    /// A bank with the changes so far, which is new if there is none.
    fn bank_in(&self, changes: &Changes, key: Key) -> Result<Bank> {
        match changes.banks.get(&key) {
            Some(bank) => Ok(bank.clone()),
            None if self.exists(key.into()) => Ok(Bank::clone(&*self.bank(key)?)),
            None => Ok(Bank::like(&self.peers(key))),
        }
    }

    fn record(&self, changes: &mut Changes, address: Address, stored: Blob) -> Result<()> {
        let key = address.key;
        let is_taken = changes.resources.contains_key(&key);
        ensure!(!is_taken, invalid, "another file changes the same resource; remove one of them");
        let Some(image) = address.image else {
            changes.resources.insert(key, Some(stored));
            return Ok(());
        };
        let mut bank = changes.banks.remove(&key).map_or_else(|| self.bank_in(changes, key), Ok)?;
        let outcome = bank.set(image, stored);
        changes.banks.insert(key, bank);
        outcome
    }
}

impl Changes {
    fn apply_to(self, archive: &Archive) -> Result<Blob> {
        let banks: Vec<_> = self.banks.into_iter().collect();
        let packed =
            crate::parallel::map(banks.len(), |n| Ok((banks[n].0, Some(banks[n].1.to_stored()?))));
        let all: Result<BTreeMap<_, _>> =
            packed.into_iter().chain(self.resources.into_iter().map(Ok)).collect();
        archive.rewritten(&all?.into_iter().collect::<Vec<_>>())
    }
}
