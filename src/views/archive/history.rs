//! Compares an archive with its original, puts differences back, and removes resources.

use std::collections::{BTreeMap, BTreeSet};

use super::content::NewArchive;
use super::node::{Address, ArchiveNode};
use super::resources::Resources;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::mohawk::{Bank, Change, Key};
use crate::tree::edit::{ChangeKind, Plan};
use crate::tree::node::NodeRef;
use crate::warning::{Note, WarningKind};

pub struct DifferingFile {
    address: Address,
    pub file: NodeRef,
    pub change: ChangeKind,
}

fn is_same(ours: Option<Blob>, theirs: Option<Blob>) -> Result<bool> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => ours.same_as(&theirs),
        (ours, theirs) => Ok(ours.is_none() && theirs.is_none()),
    }
}

/// Returns the files of a resource by their paths: the resource itself, or its images.
fn files_of(resources: &Resources, key: Key) -> Result<BTreeMap<String, Address>> {
    let mut files = BTreeMap::new();
    for index in 0..resources.image_count(key)? {
        let address = Address::of_image(key, index);
        files.insert(resources.path(address)?, address);
    }
    if files.is_empty() && resources.contains(key) {
        files.insert(resources.path(key.into())?, key.into());
    }
    Ok(files)
}

/// Lists the files that differ, in the order of their addresses.
pub fn diff(current: &Resources, original: &Resources) -> Result<Vec<DifferingFile>> {
    let mut all = Vec::new();
    for key in BTreeSet::from_iter(current.keys().chain(original.keys())) {
        if is_same(current.stored(key.into())?, original.stored(key.into())?)? {
            continue;
        }
        let mut found = Vec::new();
        let mut theirs = files_of(original, key)?;
        for (path, address) in files_of(current, key)? {
            if theirs.remove(&path).is_none() {
                found.push((address, path, ChangeKind::Added));
            } else if !is_same(current.stored(address)?, original.stored(address)?)? {
                found.push((address, path, ChangeKind::Changed));
            }
        }
        found
            .extend(theirs.into_iter().map(|(path, address)| (address, path, ChangeKind::Removed)));
        if found.is_empty() {
            // This is a bank with the same images, compressed another way.
            found.push((key.into(), current.path(key.into())?, ChangeKind::Changed));
        }
        found.sort_by_key(|(address, ..)| *address);
        for (address, path, change) in found {
            let file = NodeRef::new(ArchiveNode::Resource(address), path);
            all.push(DifferingFile { address, file, change });
        }
    }
    Ok(all)
}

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
        let (Some(now), Some(before)) = (current.hot_spots(bank)?, original.hot_spots(bank)?)
        else {
            continue;
        };
        for file in files {
            let Some(index) = address_of(file).and_then(|address| address.image) else { continue };
            let (Some(point), Some(&[x, y])) = (now.points.get(index), before.points.get(index))
            else {
                continue;
            };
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
    (!staying.is_empty() && staying.is_disjoint(&undone)).then_some(undone)
}

impl RevertPlan {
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
                if ours.is_pinned(key)? {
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

fn remove_image(resources: &Resources, bank: &mut Bank, address: Address) -> Result<()> {
    bank.images.pop();
    let last = Address::of_image(address.key, bank.images.len());
    ensure!(
        address == last,
        invalid,
        "scripts count a bank's images, so only its last can go, which is {}",
        resources.file_name(last)?
    );
    Ok(())
}

pub fn plan_removal(resources: &Resources, nodes: &[NodeRef]) -> Result<Plan> {
    let mut addresses = BTreeMap::new();
    for node in nodes {
        let Some(address) = ArchiveNode::from(node.id).address() else {
            let error = Error::invalid("name one resource, one bank, or a bank's last image");
            return Ok(Plan::refusing(node.clone(), error));
        };
        addresses.insert(address, node);
    }
    let mut changes = Vec::new();
    let mut banks = BTreeMap::new();
    for of_resource in Vec::from_iter(addresses.keys().copied()).chunk_by(|a, b| a.key == b.key) {
        let Address { key, image } = of_resource[0];
        changes.push(Change::remove(key));
        if image.is_some() {
            let mut bank = Bank::clone(&*resources.bank(key)?);
            for &address in of_resource.iter().rev() {
                let removed = remove_image(resources, &mut bank, address);
                if let Err(error) = removed {
                    return Ok(Plan::refusing(addresses[&address].clone(), error));
                }
            }
            if !bank.images.is_empty() {
                banks.insert(key, bank);
            }
        }
    }
    let content = NewArchive::new(resources.archive(), changes, banks)?;
    Ok(Plan { may_remove_files: true, ..Plan::writing(nodes.to_vec(), content) })
}
