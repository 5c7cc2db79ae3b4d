//! Plans to put parts of an archive back as its original has them.

use std::collections::{BTreeMap, BTreeSet};

use super::belongings::Belongings;
use super::new_archive::NewArchive;
use super::removal::remove_image;
use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::{Bank, Change, Key};
use crate::tree::edit::Plan;
use crate::tree::node::NodeRef;
use crate::views::archive::diff::{DifferingFile, diff};
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;

/// Says what becomes of each edited resource in a revert.
#[derive(Default)]
struct RevertPlan {
    /// These go back whole.
    restored: BTreeSet<Key>,
    /// These stay edited, wholly or in part.
    kept: BTreeSet<Key>,
    /// These are the kept banks of which some images go back, as they will be.
    banks: BTreeMap<Key, Bank>,
    /// These are the kept tables and palettes of which some entries go back, as they will be.
    records: BTreeMap<Key, Blob>,
}

/// Plans to put back what lies at or under the paths, and perhaps what belongs to those pictures.
pub fn plan_revert(
    current: &Resources,
    original: &Resources,
    paths: &[&str],
    with_belongings: bool,
) -> Result<Plan> {
    let mut revert = RevertPlan::default();
    let mut changed = Vec::new();
    for of_resource in diff(current, original)?.chunk_by(|a, b| a.address.key == b.address.key) {
        let key = of_resource[0].address.key;
        let (undone, staying): (Vec<_>, Vec<_>) =
            of_resource.iter().partition(|difference| difference.file.is_within(paths));
        changed.extend(undone.iter().map(|difference| difference.file.clone()));
        if undone.is_empty() {
            revert.kept.insert(key);
        } else if let Some(images) = separable_images(&undone, &staying) {
            revert.banks.insert(key, bank_with(current, original, key, &images)?);
            revert.kept.insert(key);
        } else {
            revert.restored.insert(key);
        }
    }
    let owners = if with_belongings { paths } else { &[] };
    let Belongings { resources, warnings, .. } =
        Belongings::find(current, original, owners, &revert.banks, &revert.restored)?;
    for (key, stored) in resources {
        changed.push(NodeRef::new(ArchiveNode::Resource(key.into()), current.path(key.into())?));
        let is_original = stored.same_as(&original.stored(key.into())?.unwrap_or_default())?;
        if is_original && current.stem(key) == original.stem(key) {
            revert.kept.remove(&key);
            revert.restored.insert(key);
        } else {
            revert.kept.insert(key);
            revert.records.insert(key, stored);
        }
    }
    if changed.is_empty() {
        return Ok(Plan { warnings, ..Plan::default() });
    }
    let plan = Plan::writing(changed, revert.into_archive(current, original)?);
    Ok(Plan { warnings, may_add_references: true, may_remove_files: true, ..plan })
}

/// Returns the undone images, if they can go back while the other differences stay. They cannot
/// if the resource has become another kind of file.
fn separable_images(
    undone: &[&DifferingFile],
    staying: &[&DifferingFile],
) -> Option<BTreeSet<usize>> {
    let images = |differences: &[&DifferingFile]| -> Option<BTreeSet<usize>> {
        differences.iter().map(|difference| difference.address.image).collect()
    };
    let undone = images(undone)?;
    let staying = images(staying)?;
    if staying.is_empty() || !staying.is_disjoint(&undone) {
        return None;
    }
    Some(undone)
}

impl RevertPlan {
    /// Returns the archive as the revert leaves it.
    ///
    /// Starting from the original brings every byte back with the last edit, whatever the edits did
    /// to the layout. But it would also bring back the other names and flags of that version, so
    /// where those differ this starts from the current archive.
    fn into_archive(self, current: &Resources, original: &Resources) -> Result<NewArchive> {
        let mut changes = Vec::new();
        if self.can_start_from_original(current, original)? {
            let mut kept = Vec::from_iter(self.kept.iter().copied());
            kept.sort_by_key(|&key| current.archive().offset(key));
            for key in kept {
                changes.push(self.change_to(key, current, original)?);
            }
            return NewArchive::new(original.archive(), changes, self.banks);
        }
        for &key in &self.restored {
            changes.push(self.change_to(key, original, current)?);
        }
        for &key in self.banks.keys().chain(self.records.keys()) {
            changes.push(self.change_to(key, current, original)?);
        }
        NewArchive::new(current.archive(), changes, self.banks)
    }

    fn can_start_from_original(&self, current: &Resources, original: &Resources) -> Result<bool> {
        let ours = current.archive();
        let theirs = original.archive();
        for key in current.keys() {
            if self.kept.contains(&key) {
                let is_renamed = original.contains(key) && current.stem(key) != original.stem(key);
                if is_renamed || ours.is_pinned(key)? {
                    return Ok(false);
                }
            } else if !self.restored.contains(&key)
                && ours.attributes(key) != theirs.attributes(key)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the change that makes a resource as `wanted` has it, with its name and flags. A
    /// removed bank that comes back in part takes those from `other`.
    fn change_to(&self, key: Key, wanted: &Resources, other: &Resources) -> Result<Change> {
        let mut attributes = wanted.archive().attributes(key);
        if self.banks.contains_key(&key) {
            attributes = attributes.or(other.archive().attributes(key));
        }
        let content = match self.records.get(&key) {
            Some(stored) => Some(stored.clone()),
            None => wanted.archive().stored(key)?,
        };
        Ok(Change { key, content, attributes })
    }
}

/// Returns the current bank with some images as the original has them.
fn bank_with(
    current: &Resources,
    original: &Resources,
    key: Key,
    images: &BTreeSet<usize>,
) -> Result<Bank> {
    let mut bank = if current.contains(key) {
        Bank::clone(&*current.bank(key)?)
    } else {
        original.bank(key)?.emptied()
    };
    let mut added = Vec::new();
    for &index in images {
        match original.stored(Address::of_image(key, index))? {
            Some(stored) => bank.set(index, stored)?,
            None => added.push(index),
        }
    }
    for &index in added.iter().rev() {
        remove_image(current, &mut bank, Address::of_image(key, index))?;
    }
    Ok(bank)
}
