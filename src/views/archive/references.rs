//! Lists which of an archive's files use which others.

use std::collections::BTreeSet;

use super::neighbors::has_parts;
use super::node::{Address, ArchiveNode};
use super::resources::{Resources, Shown};
use crate::error::{ParseResult, Result};
use crate::mohawk::{
    Character, Key, Referenced, ScriptReferences, Tag, codec_for, holds_banks, stack_letter,
};
use crate::text::counted;
use crate::tree::node::NodeId;
use crate::tree::reference::{Absent, Reference, Used, Wanted};
use crate::warning::{Note, WarningKind};

/// Returns whether resources of a type hold the numbers of others.
pub fn names_other_resources(tag: Tag) -> bool {
    is_script(tag) || codec_for(tag).has_references()
}

/// Returns the labels of what a resource names, and its archive lacks.
#[cfg(feature = "cli")]
pub fn absent_labels(resources: &Resources, key: Key) -> Result<BTreeSet<String>> {
    let mut labels = BTreeSet::new();
    let node = ArchiveNode::Resource(key.into()).into();
    for reference in references(resources, Wanted::Of(&[node]))? {
        if let Used::Absent(absent) = reference.used {
            labels.insert(absent.label);
        }
    }
    Ok(labels)
}

fn is_script(tag: Tag) -> bool {
    matches!(&tag, b"SCRB" | b"SCRS")
}

/// Lists the wanted references.
pub fn references(resources: &Resources, wanted: Wanted) -> Result<Vec<Reference>> {
    let users: BTreeSet<Key> = match wanted {
        Wanted::Of(nodes) => {
            let addresses = nodes.iter().filter_map(|&node| ArchiveNode::from(node).address());
            addresses.map(|address| address.key).filter(|&key| resources.contains(key)).collect()
        }
        Wanted::All | Wanted::Outward => resources.keys().collect(),
    };
    let mut references = Vec::new();
    for key in users {
        let all_used = if is_script(key.tag) {
            used_by_script(resources, key, wanted)?
        } else if codec_for(key.tag).has_references() {
            used_by_record(resources, key)?
        } else if holds_banks(key.tag) && wanted == Wanted::All {
            used_by_picture(resources, key)?
        } else {
            continue;
        };
        for used in all_used {
            // A stand-in answers for its old content, as far as that is on record.
            if let Used::Absent(absent) = &used
                && let Some(labels) = resources.stand_ins().resources.get(&key)
                && !labels.contains(&absent.label)
            {
                continue;
            }
            references.push(Reference { user: resources.path(key.into())?, used });
        }
    }
    Ok(references)
}

/// Returns the first of `keys` that the archive has. If it has none, then another archive may,
/// provided that there is a `name_prefix` for it.
fn first_of(
    resources: &Resources,
    keys: &[Key],
    name_prefix: Option<String>,
    warning: Option<Note>,
) -> Result<Used> {
    if let Some(&key) = keys.iter().find(|&&key| resources.contains(key)) {
        return resources.path(key.into()).map(Used::Here);
    }
    let mut nodes = Vec::new();
    if name_prefix.is_some() {
        nodes.extend(keys.iter().map(|&key| NodeId::from(ArchiveNode::Resource(key.into()))));
    }
    let label = resources.path_stem(keys[0].into());
    Ok(Used::Absent(Absent { label, nodes, name_prefix: name_prefix.unwrap_or_default(), warning }))
}

fn used_by_script(resources: &Resources, script: Key, wanted: Wanted) -> Result<Vec<Used>> {
    let stored = resources.archive().stored(script)?.unwrap_or_default();
    let ScriptReferences { images, sounds } = ScriptReferences::of(script.tag, &stored)?;
    let mut used = Vec::new();
    if wanted != Wanted::Outward
        && !images.is_empty()
        && let Some(bank) = resources.bank_of_script(script)?
    {
        for number in images {
            used.push(image_of(resources, bank, number)?);
        }
    }
    if script.tag == Character::TAG
        && let Some(character) = Character::read(script.id, &stored).ok_unless_system()?.flatten()
    {
        used.extend(parts_of(resources, &character)?);
    }
    for id in sounds {
        let (name_prefix, lacking) = if ScriptReferences::is_local_sound(id) {
            (None, "its own archive lacks")
        } else {
            (Some(String::new()), "no archive of the source has")
        };
        let home = ScriptReferences::home_of_sound(id);
        let problem = format!("a frame plays sound {id}, which {lacking}");
        let warning = Note::new(WarningKind::MissingReference, problem)
            .with_remedy(format_args!("add it to {home}, or change the frame"));
        let keys = ScriptReferences::SOUND_TAGS.map(|tag| Key { tag, id });
        used.push(first_of(resources, &keys, name_prefix, Some(warning))?);
    }
    Ok(used)
}

/// Returns the sprites that a character's preview draws. The game may draw any other kind of each part.
fn parts_of(resources: &Resources, character: &Character) -> Result<Vec<Used>> {
    let bank = character.bank;
    let is_here = has_parts(resources, bank)?;
    let mut used = Vec::new();
    for index in BTreeSet::from_iter(character.images()) {
        let address = Address::of_image(bank.key, index);
        if is_here && resources.exists(address)? {
            used.push(Used::Here(resources.path(address)?));
        } else {
            used.push(Used::Absent(Absent {
                label: resources.path_stem(address),
                nodes: vec![ArchiveNode::Resource(address).into()],
                name_prefix: bank.archive.into(),
                warning: None,
            }));
        }
    }
    Ok(used)
}

/// Returns the image of a bank that a script draws by this number.
fn image_of(resources: &Resources, bank: Key, number: usize) -> Result<Used> {
    let address = Address::of_image(bank, number - 1);
    if resources.exists(address)? {
        return resources.path(address).map(Used::Here);
    }
    let images = counted(resources.image_count(bank)?, "image");
    let problem = format!(
        "{bank} has {images}, but a cel draws image {number}, and the game does not check that"
    );
    let warning = Note::new(WarningKind::MissingReference, problem)
        .with_remedy("add the image, or change the cel");
    Ok(Used::Absent(Absent {
        label: resources.path_stem(address),
        nodes: Vec::new(),
        name_prefix: String::new(),
        warning: Some(warning),
    }))
}

/// Returns the resources that a record's fields name. A missing one gets no warning here, since
/// `problems.rs` reports it with its field.
fn used_by_record(resources: &Resources, record: Key) -> Result<Vec<Used>> {
    // Riven spreads a stack over the archives that have one first letter.
    let name_prefix = stack_letter(&resources.lowercase_name()).map(String::from);
    let stored = resources.archive().stored(record)?.unwrap_or_default();
    let references = codec_for(record.tag).references(&stored)?;
    let mut named = BTreeSet::new();
    for field in references.fields {
        named.insert(field.to.keys());
        if let Referenced::Cursor(id) = field.to {
            named.insert(vec![Key { tag: *b"CLRC", id }]);
        }
    }
    let mut used = Vec::new();
    for keys in named.iter().filter(|keys| !keys.is_empty()) {
        // The game takes the last of these that it has.
        let found = keys.iter().rposition(|&key| resources.contains(key)).unwrap_or(0);
        used.push(first_of(resources, &keys[found..], name_prefix.clone(), None)?);
    }
    Ok(used)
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
