//! Finds which files read differently in an archive's next version.

use std::collections::HashSet;

use super::node::{Address, ArchiveNode};
use super::resources::{Resources, Shown};
use crate::error::Result;
use crate::mohawk::{Key, Palettes, holds_banks};
use crate::tree::edit::Cause;

/// Has `new` take over what still holds from `old`, and returns the paths whose stored data differs.
pub fn inherit(new: &Resources, old: &Resources, cause: Cause) -> Vec<String> {
    let mut stale = Vec::new();
    let mut committed = HashSet::new();
    if let Cause::Committed(files) = cause {
        for file in files {
            stale.push(file.path.clone());
            committed.extend(ArchiveNode::from(file.id).address().map(|address| address.key));
        }
    }
    for key in new.keys() {
        if new.context().options().raw && new.archive().has_moved_movie(key, old.archive()) {
            stale.push(new.listed_path(key));
        } else if let Cause::Committed(_) = cause {
            if !committed.contains(&key) {
                new.inherit(key, old);
            }
        } else if matches!(is_unchanged(new, old, key, cause), Ok(true)) {
            new.inherit(key, old);
        } else {
            // What cannot be compared counts as changed, so that its readers meet the error again.
            match changed_paths(new, old, key, cause) {
                Ok(paths) => stale.extend(paths),
                Err(_) => stale.push(new.folders().name(key.tag)),
            }
        }
    }
    // A record's two paths go stale together.
    for path in stale.clone() {
        if let Some(Address { key, .. }) = new.folders().parse(&path)
            && let Some(bin_path) = new.bin_path(key).or_else(|| old.bin_path(key))
        {
            let listed_path =
                if new.contains(key) { new.listed_path(key) } else { old.listed_path(key) };
            stale.push(if path == bin_path { listed_path } else { bin_path });
        }
    }
    stale
}

/// Returns whether another program is known to have left a resource as it was.
fn is_unchanged(new: &Resources, old: &Resources, key: Key, cause: Cause) -> Result<bool> {
    let stored = new.stored(key.into())?.unwrap_or_default();
    match (cause, old.known_digest(key)) {
        (Cause::Overwritten, Some(known)) => Ok(stored.digest()? == known),
        (Cause::Overwritten, None) => Ok(false),
        _ => match old.stored(key.into())? {
            Some(before) => stored.same_as(&before),
            None => Ok(false),
        },
    }
}

/// Returns the paths of a changed resource. Of a bank, those are only the images that differ.
fn changed_paths(new: &Resources, old: &Resources, key: Key, cause: Cause) -> Result<Vec<String>> {
    let before = match cause {
        Cause::Replaced if old.contains(key) => Some(old.shown(key)?),
        _ => old.known_shown(key),
    };
    let now = new.shown(key)?;
    let before = before.as_deref().map_or(&[][..], Shown::images);
    let now = now.images();
    if before.is_empty() || now.is_empty() {
        return Ok(vec![new.path(key.into())?]);
    }
    let mut paths = Vec::new();
    for (index, image) in now.iter().enumerate() {
        if before.get(index).is_none_or(|before| before.digest != image.digest) {
            paths.push(new.path(Address::of_image(key, index))?);
        }
    }
    Ok(paths)
}

/// Returns the pictures and banks that the new palettes colour differently. Without the palettes
/// from `before`, that is all which use a shared palette.
pub fn recolored(new: &Resources, before: Option<&Palettes>) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for key in new.keys().filter(|key| holds_banks(key.tag)) {
        let before = before.map(|it| it.palette_for(key.id));
        let now = new.palettes()?.palette_for(key.id);
        let differs_from = |first: usize| {
            before.as_ref().is_none_or(|before| before.colors[first..] != now.colors[first..])
        };
        if !differs_from(0) {
            continue;
        }
        let is_recolored = match &*new.shown(key)? {
            Shown::File(info) => info.uses_shared_palette(),
            // A sprite's entry 0 has a colour of our own.
            Shown::Bank(_) => differs_from(1),
        };
        if is_recolored {
            paths.push(new.path(key.into())?);
        }
    }
    Ok(paths)
}
