//! Decides which paths of an archive take saves, and what was meant by those that do not.

use crate::error::Result;
use crate::mohawk::{Codec, Key, Palettes, RAW, RAW_EXTENSION, SPRITE, codec_for, holds_banks};
use crate::tree::edit::Target;
use crate::views::archive::names::image_stem;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::Resources;
use crate::views::naming::sanitize_name;

/// Returns what a file that is saved at `path` would become, if that names a resource or an image.
pub fn target(resources: &Resources, path: &str) -> Result<Option<Target>> {
    let Some(address) = resources.folders().parse(path) else { return Ok(None) };
    let Some((stem, extension)) = path.rsplit_once('.') else { return Ok(None) };
    // A new type's folder may be spelled in more than one way, but nothing after it may.
    let after_folder = |path: &str| path.split_once('/').map(|(_, rest)| rest.to_owned());
    let mut expected = resources.path_stem(address);
    if let Some(name) = name_of_new(resources, address.key, path) {
        let unnamed = resources.path_stem(address.key.into());
        expected.insert_str(unnamed.len(), &format!("_{name}"));
    }
    if after_folder(stem) != after_folder(&expected) {
        return Ok(None);
    }
    let node = if extension == RAW_EXTENSION {
        ArchiveNode::StoredBytes(address)
    } else {
        ArchiveNode::Resource(address)
    };
    let Some(codec) = codec_for_save(resources, node)? else { return Ok(None) };

    let mut target = Target::new(node);
    target.affects_others = Palettes::TAGS.contains(&address.key.tag);
    if resources.exists(address)? {
        let is_as_shown = resources.info(address)?.is_some_and(|info| info.extension == extension);
        if !is_as_shown && extension != RAW_EXTENSION {
            return Ok(None);
        }
        target.is_import_only = !is_as_shown && resources.bin_path(address.key).is_none();
    } else if !codec.takes_extension(extension) {
        return Ok(None);
    } else if let Some(index) = address.image
        && index > resources.image_count(address.key)?
    {
        let previous = Address::of_image(address.key, index - 1);
        target.after = Some(ArchiveNode::Resource(previous).into());
    }
    Ok(Some(target))
}

/// Returns the name that a path gives to a resource which does not exist yet, as `rain` in
/// `MSND/2_rain.wav`. It must be one that would be shown just so.
pub fn name_of_new<'a>(resources: &Resources, key: Key, path: &'a str) -> Option<&'a str> {
    let file_name = path.split('/').nth(1)?;
    let stem = file_name.split_once('.').map_or(file_name, |(stem, _)| stem);
    let (_, name) = stem.split_once('_')?;
    let is_valid = !name.is_empty() && sanitize_name(name.as_bytes()) == name;
    if is_valid && !resources.contains(key) { Some(name) } else { None }
}

/// Returns the codec that converts a file saved as `node`, if this version can take one.
pub fn codec_for_save(
    resources: &Resources,
    node: ArchiveNode,
) -> Result<Option<&'static dyn Codec>> {
    let Some(address @ Address { key, image }) = node.address() else { return Ok(None) };
    let is_raw = resources.context().options().raw;
    if image.is_some() {
        let is_new_bank = !resources.contains(key) && holds_banks(key.tag) && !is_raw;
        if !is_new_bank && resources.image_count(key)? == 0 {
            return Ok(None);
        }
    }
    if let ArchiveNode::StoredBytes(_) = node {
        return Ok(Some(RAW));
    }
    let is_unconverted = resources.exists(address)?
        && resources.info(address)?.is_none_or(|info| info.extension == RAW_EXTENSION);
    if is_raw || is_unconverted {
        return Ok(None);
    }
    Ok(Some(if image.is_some() { &SPRITE } else { resources.codec(key.tag) }))
}

/// Returns the path that takes saves and has the same numbers, or else a bank's next image.
pub fn suggestion(resources: &Resources, path: &str) -> Result<Option<String>> {
    let Some((folder, rest)) = path.split_once('/') else { return Ok(None) };
    let folder = resources.folders().in_right_case(folder);
    let unhidden = format!("{folder}/{}", rest.trim_start_matches('.'));
    let Some(address @ Address { key, .. }) = resources.folders().parse(&unhidden) else {
        return Ok(None);
    };
    let meant = if resources.exists(address)? {
        resources.path(address)?
    } else if address.image.is_some() {
        let next = image_stem(resources.image_count(key)?);
        format!("{}/{next}.png", resources.path_stem(key.into()))
    } else {
        let codec = if resources.context().options().raw { RAW } else { codec_for(key.tag) };
        format!("{folder}/{}.{}", key.id, codec.extension())
    };
    match target(resources, &meant)? {
        Some(Target { after: None, is_import_only: false, .. }) => Ok(Some(meant)),
        _ => Ok(None),
    }
}
