//! Compares an archive with its original.

use std::collections::{BTreeMap, BTreeSet};

use super::node::{Address, ArchiveNode};
use super::resources::Resources;
use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::Key;
use crate::tree::edit::ChangeKind;
use crate::tree::node::NodeRef;

/// A resource or an image that is not as the original has it.
pub struct DifferingFile {
    pub address: Address,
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
        // A resource that has been given a name is another file, whatever it holds.
        let has_new_name =
            current.stem(key) != original.stem(key) && current.stem(key) != key.id.to_string();
        if !has_new_name && is_same(current.stored(key.into())?, original.stored(key.into())?)? {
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
        for (path, address) in theirs {
            found.push((address, path, ChangeKind::Removed));
        }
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
