//! Plans to put parts of an archive back as its original has them.

use std::collections::{BTreeMap, BTreeSet};

use super::new_archive::NewArchive;
use super::removal::remove_image;
use crate::error::Result;
use crate::mohawk::{Bank, Change, Key};
use crate::tree::edit::Plan;
use crate::tree::node::NodeRef;
use crate::views::archive::diff::{DifferingFile, diff};
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;
use crate::warning::{Note, WarningKind};

/// Says what becomes of each edited resource in a revert.
#[derive(Default)]
struct RevertPlan {
    /// These go back whole.
    restored: BTreeSet<Key>,
    /// These stay edited, wholly or in part.
    kept: BTreeSet<Key>,
    /// These are the kept banks of which some images go back, as they will be.
    banks: BTreeMap<Key, Bank>,
}

/// Plans to put back what lies at or under the paths, and nothing else.
pub fn plan_revert(current: &Resources, original: &Resources, paths: &[&str]) -> Result<Plan> {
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
    if changed.is_empty() {
        return Ok(Plan::default());
    }
    let warnings = displaced_sprites(current, original, &changed, &revert.kept)?;
    let plan = Plan::writing(changed, revert.into_archive(current, original)?);
    Ok(Plan { warnings, may_add_references: true, may_remove_files: true, ..plan })
}

/// Warns of sprites that go back while their moved hot spots stay, once for each bank. A revert
/// changes only the paths that it is given, so it does not move them back.
fn displaced_sprites(
    current: &Resources,
    original: &Resources,
    undone: &[NodeRef],
    kept: &BTreeSet<Key>,
) -> Result<Vec<(NodeRef, Note)>> {
    let address_of = |file: &NodeRef| ArchiveNode::from(file.id).address();
    let bank_of = |file: &NodeRef| address_of(file).map(|address| address.key);
    let mut warnings = Vec::new();
    for files in undone.chunk_by(|a, b| bank_of(a) == bank_of(b)) {
        let Some(bank) = bank_of(&files[0]) else { continue };
        let Some(now) = current.hot_spots(bank)? else { continue };
        let Some(before) = original.hot_spots(bank)? else { continue };
        for file in files {
            let Some(index) = address_of(file).and_then(|address| address.image) else { continue };
            let Some(point) = now.points.get(index) else { continue };
            let Some(&[x, y]) = before.points.get(index) else { continue };
            let stays_moved =
                |axis: usize| kept.contains(&now.tables[axis]) && point[axis] != [x, y][axis];
            if stays_moved(0) || stays_moved(1) {
                let warning = format!(
                    "its hot spot was not put back, so the figure is out of place; set it to {x},{y} \
                     in REGS {} and {}, or revert the bank's sheet to undo all of the bank's edits",
                    now.tables[0].id, now.tables[1].id
                );
                warnings.push((file.clone(), Note::new(WarningKind::DisplacedSprite, warning)));
                break;
            }
        }
    }
    Ok(warnings)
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
        for &key in self.banks.keys() {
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
        Ok(Change { key, content: wanted.archive().stored(key)?, attributes })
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
