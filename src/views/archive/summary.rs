//! Sums an archive up for the gallery's first page, from little more than its directory.

use std::cmp::Reverse;

use super::resources::Resources;
use crate::error::Result;
use crate::mohawk::{Key, Tag, place_of};
use crate::tree::view::Summary;

const PICTURE_TAGS: [Tag; 4] = [*b"tBMP", *b"SHAP", *b"WDIB", *b"PICT"];
/// This many resources are looked at for a cover. The others may be banks, which are slow to open.
const COVERS_TRIED: usize = 6;

pub fn summary(resources: &Resources) -> Result<Summary> {
    let archive = resources.archive();
    let mut summary = Summary::default();
    for (name, tag) in resources.folders().iter() {
        summary.counts.push((name.clone(), archive.keys_of(tag).count()));
    }

    let mut candidates = Vec::new();
    for key in PICTURE_TAGS.into_iter().flat_map(|tag| archive.keys_of(tag)) {
        let is_background = resources.contains(Key { tag: *b"SHPL", id: key.id });
        candidates.push((is_background, archive.stored(key)?.unwrap_or_default().len(), key));
    }
    candidates.sort_by_key(|&(is_background, len, _)| Reverse((is_background, len)));
    let mut keys = Vec::from_iter(candidates.into_iter().take(COVERS_TRIED).map(|(.., key)| key));
    // Another game may have an archive of the same name, but only Zoombinis has these scripts.
    if archive.keys_of(*b"SCRB").next().is_some()
        && let Some((place, id)) = place_of(&resources.lowercase_name())
    {
        summary.title = Some(place);
        keys.insert(0, Key { tag: *b"tBMP", id });
    }
    for key in keys {
        if resources.contains(key)
            && resources.info(key.into())?.is_some_and(|info| info.extension != "bin")
        {
            summary.cover = Some(resources.path(key.into())?);
            break;
        }
    }
    Ok(summary)
}
