//! Differences from the original archive, putting them back, and removing resources.

use std::collections::{BTreeMap, BTreeSet};

use super::ArchiveView;
use super::names::Address;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::mohawk::{Bank, Key};
use crate::tree::view::{Change, Plan, View, is_within};

pub struct Difference {
    address: Address,
    pub path: String,
    pub change: Change,
}

fn same(ours: Option<Blob>, theirs: Option<Blob>) -> Result<bool> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => ours.same_as(&theirs),
        (ours, theirs) => Ok(ours.is_none() && theirs.is_none()),
    }
}

impl ArchiveView {
    fn differing_keys(&self, original: &Self) -> Result<Vec<Key>> {
        let mut keys = Vec::new();
        for &key in BTreeSet::from_iter(
            self.archive.resources.keys().chain(original.archive.resources.keys()),
        ) {
            if !same(self.archive.stored(key), original.archive.stored(key))? {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// A resource's files: itself, or its images.
    fn files(&self, key: Key) -> BTreeMap<String, Address> {
        let is_file = self.exists(key.into()) && self.images(key).len() == 0;
        self.images(key)
            .chain(is_file.then_some(key.into()))
            .map(|address| (self.path(address), address))
            .collect()
    }

    pub(super) fn differences_from(&self, original: &Self) -> Result<Vec<Difference>> {
        let mut all = Vec::new();
        for key in self.differing_keys(original)? {
            let (ours, mut theirs) = (self.files(key), original.files(key));
            let mut found = Vec::new();
            for (path, address) in ours {
                match theirs.remove(&path) {
                    None => found.push(Difference { address, path, change: Change::Added }),
                    Some(_) if same(self.stored(address)?, original.stored(address)?)? => {}
                    Some(_) => found.push(Difference { address, path, change: Change::Changed }),
                }
            }
            found.extend(theirs.into_iter().map(|(path, address)| Difference {
                address,
                path,
                change: Change::Removed,
            }));
            if found.is_empty() {
                // A bank with the same images, compressed another way.
                found.push(Difference {
                    address: key.into(),
                    path: self.path(key.into()),
                    change: Change::Changed,
                });
            }
            found.sort_by_key(|difference| difference.address);
            all.extend(found);
        }
        Ok(all)
    }

    /// Starts from the original and makes the other changes again, so that with the last one
    /// gone every byte is back, whatever the edits did to the layout.
    pub(super) fn revert(&self, original: &Self, path: &str) -> Result<Plan> {
        let (undone, kept): (Vec<_>, Vec<_>) = self
            .differences_from(original)?
            .into_iter()
            .partition(|difference| is_within(&difference.path, path));
        if undone.is_empty() {
            return Ok(Plan::default());
        }
        let mut keys: Vec<Key> = kept.iter().map(|difference| difference.address.key).collect();
        keys.dedup();
        keys.sort_by_key(|&key| self.archive.extent(key).map(|extent| extent.start));

        let mut changes = Vec::new();
        for key in keys {
            match undone.iter().find(|difference| difference.address.key == key) {
                None => changes.push((key, self.archive.stored(key))),
                Some(Difference { address: Address { image: Some(image), .. }, .. })
                    if kept.iter().all(|other| {
                        other.address.key != key || other.address.image.is_some_and(|n| n != *image)
                    }) =>
                {
                    changes.push((key, self.bank_with(key, *image, original)?));
                }
                // It has become another kind of file, and goes back as a whole.
                Some(_) => {}
            }
        }
        let file = original.archive.rewritten(&changes)?;
        Ok(Plan::copying(undone.into_iter().map(|difference| difference.path).collect(), file))
    }

    /// The bank with one image as `original` has it.
    fn bank_with(&self, key: Key, image: usize, original: &Self) -> Result<Option<Blob>> {
        let address = Address { key, image: Some(image) };
        let Some(stored) = original.stored(address)? else { return self.bank_without(address) };
        let mut bank = match self.exists(key.into()) {
            true => Bank::clone(&*self.bank(key)?),
            false => original.bank(key)?.emptied(),
        };
        bank.set(image, stored)?;
        bank.to_stored().map(Some)
    }

    /// `None` if that was its only image.
    fn bank_without(&self, address: Address) -> Result<Option<Blob>> {
        let mut bank = Bank::clone(&*self.bank(address.key)?);
        bank.images.pop();
        let last = Address { image: Some(bank.images.len()), ..address };
        ensure!(
            address == last,
            invalid,
            "scripts count a bank's images, so only its last can go, which is {}",
            self.file_name(last)
        );
        (!bank.images.is_empty()).then(|| bank.to_stored()).transpose()
    }

    pub(super) fn remove(&self, path: &str) -> Result<Plan> {
        let address = self.address(path).ok_or_else(|| match self.item(path) {
            Some(_) => Error::invalid("name one resource, one bank, or a bank's last image"),
            None => Error::os(libc::ENOENT),
        })?;
        let rest = if address.image.is_some() { self.bank_without(address)? } else { None };
        Ok(Plan::copying(vec![path.to_owned()], self.archive.rewritten(&[(address.key, rest)])?))
    }
}
