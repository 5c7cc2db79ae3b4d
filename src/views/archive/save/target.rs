//! Decides which paths of an archive take saves, and what was meant by those that do not.

use crate::error::Result;
use crate::mohawk::{Codec, RAW, SPRITE, codec_for, holds_banks};
use crate::tree::edit::Target;
use crate::views::archive::names::image_stem;
use crate::views::archive::node::{Address, ArchiveNode};
use crate::views::archive::resources::{RAW_EXTENSION, Resources};

pub fn target(resources: &Resources, path: &str) -> Result<Target> {
    let (Some(address), Some((stem, extension))) =
        (resources.folders().parse(path), path.rsplit_once('.'))
    else {
        return Ok(Target::Scratch);
    };
    // A new type's folder may be spelled in more than one way, but nothing after it may.
    let after_folder = |path: &str| path.split_once('/').map(|(_, rest)| rest.to_owned());
    if after_folder(stem) != after_folder(&resources.path_stem(address)) {
        return Ok(Target::Scratch);
    }
    let node = if extension == RAW_EXTENSION {
        ArchiveNode::StoredBytes(address)
    } else {
        ArchiveNode::Resource(address)
    };
    let Some(codec) = codec_for_save(resources, node)? else { return Ok(Target::Scratch) };

    if resources.exists(address)? {
        let is_as_shown = resources.info(address)?.is_some_and(|info| info.extension == extension);
        return Ok(match extension {
            _ if is_as_shown => Target::Save(node.into()),
            RAW_EXTENSION => Target::ImportOnly(node.into()),
            _ => Target::Scratch,
        });
    }
    Ok(match address.image {
        _ if extension != codec.extension() => Target::Scratch,
        Some(index) if index > resources.image_count(address.key)? => {
            let previous = ArchiveNode::Resource(Address::of_image(address.key, index - 1));
            Target::Later { id: node.into(), after: previous.into() }
        }
        _ => Target::Save(node.into()),
    })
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
    Ok(Some(if image.is_some() { &SPRITE } else { codec_for(key.tag) }))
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
    let takes_saves = matches!(target(resources, &meant)?, Target::Save(_));
    Ok(takes_saves.then_some(meant))
}
