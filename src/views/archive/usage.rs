//! Lists which of an archive's files use which others, for `relicfs refs`.

use super::node::{Address, ArchiveNode};
use super::resources::{Resources, Shown};
use crate::error::Result;
use crate::mohawk::{Key, ScriptReferences, codec_for, holds_banks, riven_references};
use crate::tree::node::NodeId;
use crate::tree::reference::{Reference, Used, Wanted};

pub fn references(resources: &Resources, wanted: Wanted) -> Result<Vec<Reference>> {
    let mut references = Vec::new();
    for key in resources.keys() {
        let all_used = if matches!(&key.tag, b"SCRB" | b"SCRS") {
            used_by_script(resources, key, wanted)?
        } else if riven_references::REFERRING_TAGS.contains(&key.tag) {
            used_by_card(resources, key)?
        } else if holds_banks(key.tag) && wanted == Wanted::All {
            used_by_picture(resources, key)?
        } else {
            continue;
        };
        for used in all_used {
            references.push(Reference { user: resources.path(key.into())?, used });
        }
    }
    Ok(references)
}

/// Returns the first of `keys` that the archive has. If it has none, then another archive may,
/// provided that there is a `name_prefix` for it.
fn first_of(resources: &Resources, keys: &[Key], name_prefix: Option<String>) -> Result<Used> {
    if let Some(&key) = keys.iter().find(|&&key| resources.contains(key)) {
        return resources.path(key.into()).map(Used::Here);
    }
    let mut nodes = Vec::new();
    if name_prefix.is_some() {
        nodes.extend(keys.iter().map(|&key| NodeId::from(ArchiveNode::Resource(key.into()))));
    }
    let label = resources.path_stem(keys[0].into());
    Ok(Used::Absent { label, nodes, name_prefix: name_prefix.unwrap_or_default() })
}

fn used_by_script(resources: &Resources, script: Key, wanted: Wanted) -> Result<Vec<Used>> {
    let stored = resources.archive().stored(script)?.unwrap_or_default();
    let (ScriptReferences { images, sounds }, mut used) =
        (ScriptReferences::of(script.tag, &stored)?, Vec::new());
    if wanted == Wanted::All
        && !images.is_empty()
        && let Some(bank) = resources.bank_of_script(script)?
    {
        for address in images.into_iter().map(|number| Address::of_image(bank, number - 1)) {
            used.push(if resources.exists(address)? {
                Used::Here(resources.path(address)?)
            } else {
                let label = resources.path_stem(address);
                Used::Absent { label, nodes: Vec::new(), name_prefix: String::new() }
            });
        }
    }
    for id in sounds {
        let name_prefix = if ScriptReferences::is_local_sound(id) { None } else { Some("".into()) };
        let keys = ScriptReferences::SOUND_TAGS.map(|tag| Key { tag, id });
        used.push(first_of(resources, &keys, name_prefix)?);
    }
    Ok(used)
}

/// Riven spreads each area over archives with one prefix, such as `b_Data.MHK` and `b_Sounds.MHK`.
fn used_by_card(resources: &Resources, record: Key) -> Result<Vec<Used>> {
    let name = resources.context().file_name().to_string_lossy().to_lowercase();
    let name_prefix = name.split_once('_').map(|(area, _)| format!("{area}_"));
    let stored = resources.archive().stored(record)?.unwrap_or_default();
    let named = riven_references::named_by(codec_for(record.tag), &stored)?;
    named.into_iter().map(|key| first_of(resources, &[key], name_prefix.clone())).collect()
}

fn used_by_picture(resources: &Resources, picture: Key) -> Result<Vec<Used>> {
    let has_shared_palette = match &*resources.shown(picture)? {
        Shown::File(info) => info.uses_shared_palette(),
        Shown::Bank(images) => images.iter().any(|image| image.info.uses_shared_palette()),
    };
    let mut keys = Vec::new();
    if has_shared_palette {
        keys.extend(resources.palettes()?.sources_for(picture.id));
    }
    if let Some(hot_spots) = resources.hot_spots(picture)? {
        keys.extend(hot_spots.tables);
    }
    keys.into_iter().map(|key| resources.path(key.into()).map(Used::Here)).collect()
}
