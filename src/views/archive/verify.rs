//! Tests that an archive decodes, would be repacked exactly, and survives the rewriter.

use std::collections::BTreeSet;

use super::resources::Resources;
use crate::blob::Blob;
use crate::error::{Error, ErrorKind, Result};
use crate::mohawk::{Change, Inspection, Key, RAW_EXTENSION, RoundTrip, codec_for, holds_banks};
use crate::parallel;
use crate::tree::verify::{Condition, Finding, Trial};

/// Returns what the result of decoding a resource and encoding it again says about it.
pub fn condition_of(round_trip: Result<RoundTrip>) -> Condition {
    match round_trip {
        Ok(RoundTrip::Identical) => Condition::Reproduced,
        Ok(RoundTrip::Decoded) => Condition::Decoded,
        Ok(RoundTrip::Different) => Condition::Mismatch,
        Err(error) if error.kind() == ErrorKind::Unsupported => Condition::Unconverted,
        Err(error) => Condition::of_failure(error),
    }
}

/// Decodes every resource and encodes it again.
pub fn decode_all(resources: &Resources) -> Vec<Finding> {
    let context = resources.context();
    let keys = Vec::from_iter(resources.keys());
    let mut findings = parallel::map(keys.len(), |n| Finding {
        heading: resources.folders().name(keys[n].tag),
        path: context.path_of(&resources.listed_path(keys[n])),
        condition: condition_of(reproduce(resources, keys[n])),
    });
    for flaw in &resources.archive().flaws {
        let path = context.label().to_owned();
        let condition = Condition::Damaged(flaw.clone());
        findings.push(Finding { heading: "directory".into(), path, condition });
    }
    findings
}

fn reproduce(resources: &Resources, key: Key) -> Result<RoundTrip> {
    let archive = resources.archive();
    archive.check_whole(key)?;
    let codec = resources.with_encoding(codec_for(key.tag));
    let stored = archive.stored(key)?.unwrap_or_default();
    let round_trip = match codec.inspect(&stored)? {
        Inspection::Bank(bank) => bank.reproduce(&stored)?,
        Inspection::File(_) => codec.reproduce(&stored)?,
    };
    if codec.extension() == RAW_EXTENSION {
        return Err(Error::unsupported("unknown type"));
    }
    // Only the picture tools of Zoombinis are known well enough to imitate.
    if holds_banks(key.tag) && archive.is_foreign() {
        return Ok(round_trip.allowing_mismatch());
    }
    Ok(round_trip)
}

/// Grows, shrinks, removes and adds resources, in copies that exist only as lists of ranges.
pub fn try_rewrites(resources: &Resources) -> Vec<Trial> {
    let archive = resources.archive();
    let context = resources.context();
    let attempt = |change: Change| {
        let rewritten = archive.rewritten(&[change])?;
        rewritten.check(rewritten.bytes()).map(drop)
    };
    let resize = |key, new_len: fn(u64) -> u64| {
        let old_len = archive.verbatim(key)?.unwrap_or_default().len();
        attempt(Change::put(key, Blob::repeating(0x5a, new_len(old_len))))
    };

    let mut trials = Vec::new();
    for key in keys_to_try(resources) {
        let path = context.path_of(&resources.listed_path(key));
        for (action, result) in [
            ("growing it", resize(key, |len| len + 1001)),
            ("shrinking it", resize(key, |len| len / 2)),
            ("removing it", attempt(Change::remove(key))),
        ] {
            trials.push(Trial { action, path: path.clone(), result });
        }
    }
    let tag = archive.tags().next().unwrap_or(*b"TEST");
    if let Some(key) =
        (0..=u16::MAX).map(|id| Key { tag, id }).find(|&key| !resources.contains(key))
    {
        let path = context.label().to_owned();
        let result = resize(key, |_| 1001);
        trials.push(Trial { action: "adding a resource", path, result });
    }
    trials
}

/// Returns the resources where mistakes are likeliest: at both ends and in the middle of the data,
/// and an empty one.
fn keys_to_try(resources: &Resources) -> BTreeSet<Key> {
    let archive = resources.archive();
    let mut keys = Vec::from_iter(resources.keys());
    keys.sort_by_key(|&key| archive.offset(key));
    let is_empty = |key: &&Key| matches!(archive.verbatim(**key), Ok(Some(it)) if it.is_empty());
    let chosen = [keys.first(), keys.get(keys.len() / 2), keys.last(), keys.iter().find(is_empty)];
    chosen.into_iter().flatten().copied().collect()
}
