//! Gives banks and whole archives their original bytes, once a commit undoes their last edit.

use std::collections::BTreeMap;

use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::{Bank, Key};
use crate::views::archive::resources::Resources;

/// Returns the original's stored bytes for a bank that has the original's images again. Compressing
/// those images could give other bytes.
pub fn original_bank(original: &Resources, key: Key, bank: &Bank) -> Result<Option<Blob>> {
    if original.image_count(key)? > 0 && bank.has_images_of(&*original.bank(key)?)? {
        return original.archive().stored(key);
    }
    Ok(None)
}

/// Returns whether storing the `new` resources leaves every resource as the original has it. The
/// archive can then have the original's layout too, whatever the edits did to that.
pub fn leaves_no_edit(
    current: &Resources,
    original: &Resources,
    new: &BTreeMap<Key, Blob>,
) -> Result<bool> {
    let ours = current.archive();
    let theirs = original.archive();
    if current.keys().chain(new.keys().copied()).any(|key| !original.contains(key)) {
        return Ok(false);
    }
    // The new resources come first, since they rule out an ordinary edit at once.
    let mut pairs = Vec::new();
    for (&key, stored) in new {
        let old = theirs.stored(key)?.unwrap_or_default();
        if !stored.same_as(&old)? {
            return Ok(false);
        }
    }
    for key in original.keys() {
        if current.contains(key) && ours.attributes(key) != theirs.attributes(key) {
            return Ok(false);
        }
        if new.contains_key(&key) {
            continue;
        }
        match (ours.stored(key)?, theirs.stored(key)?) {
            (Some(stored), Some(old)) if stored.len() == old.len() => pairs.push((stored, old)),
            _ => return Ok(false),
        }
    }
    // The other resources are read only once all their lengths agree.
    for (stored, old) in pairs {
        if !stored.same_as(&old)? {
            return Ok(false);
        }
    }
    Ok(true)
}
