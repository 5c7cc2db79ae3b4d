//! Describes an archive as a list of its parts, for a complete tree.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{ArchiveRecord, PartRecord, ResourceContent, ResourceRecord, latin_1_text};
use crate::blob::Blob;
use crate::error::Result;
use crate::mohawk::{
    ArchivePart, Blueprint, Hex, Key, Patch, Placement, QUICKTIME_EXTENSION, RAW, RAW_EXTENSION,
    RecordedPalette, ResourceBuilder, usual_directory,
};
use crate::parallel;
use crate::tree::blueprint::{ContainerBlueprint, ExtractedFiles};
use crate::views::archive::node::Address;
use crate::views::archive::resources::Resources;
use crate::views::archive::{problems, references};

/// Longer gaps are kept as hidden files, and not as hex digits.
const LONGEST_INLINE_BYTES: u64 = 256;

/// Lists the archive's parts, and takes the files of the resources that can be encoded again.
pub fn describe(resources: &Resources, files: &mut ExtractedFiles) -> Result<ContainerBlueprint> {
    let parts = resources.archive().parts()?;
    let mut placements = Vec::new();
    for part in &parts {
        if let ArchivePart::Resource(placement, _) = part {
            placements.push(placement.clone());
        }
    }
    let blueprints = parallel::map(parts.len(), |n| match &parts[n] {
        ArchivePart::Resource(placement, bytes) => {
            blueprint_of(resources, placement.key, bytes, files)
        }
        _ => Ok(None),
    });

    let mut old_problems: BTreeMap<Key, Vec<String>> = BTreeMap::new();
    for (key, label) in problems::labels(resources)? {
        old_problems.entry(key).or_default().push(label);
    }
    let mut records = Vec::new();
    let mut palettes = Vec::new();
    for (part, blueprint) in parts.into_iter().zip(blueprints) {
        records.push(match part {
            ArchivePart::Other(bytes) if bytes.len() <= LONGEST_INLINE_BYTES => {
                PartRecord::Bytes { hex: Hex(bytes.bytes()?.into_owned()) }
            }
            ArchivePart::Other(bytes) => PartRecord::Stored { file: files.store(bytes)? },
            ArchivePart::Directory(bytes) => {
                let junk = Patch::between(&usual_directory(&placements), &bytes.bytes()?);
                PartRecord::Directory { junk }
            }
            ArchivePart::Resource(Placement { key, attributes, .. }, bytes) => {
                let size = bytes.len() as u32;
                let mut palette = None;
                let mut absent = BTreeSet::new();
                let content = match blueprint? {
                    Some((blueprint, paths)) => {
                        for path in paths {
                            files.visible.remove(&path);
                        }
                        if blueprint.needs_palette() {
                            let own = resources.palettes()?.palette_for(key.id);
                            palette = Some(find_or_add(&mut palettes, RecordedPalette::of(&own)));
                        }
                        absent = references::absent_labels(resources, key)?;
                        absent.extend(old_problems.remove(&key).unwrap_or_default());
                        ResourceContent::Encoded(blueprint)
                    }
                    None => ResourceContent::Stored(files.store(bytes)?),
                };
                let tag = latin_1_text(&key.tag);
                let name = attributes.name;
                let name = name.as_deref().map(latin_1_text);
                let flags = attributes.flags;
                PartRecord::Resource(Box::new(ResourceRecord {
                    tag,
                    id: key.id,
                    name,
                    flags,
                    size,
                    palette,
                    absent,
                    content,
                }))
            }
        });
    }
    let record = ArchiveRecord { parts: records, palettes };
    Ok(serde_json::to_value(record).expect("records have only string keys"))
}

fn find_or_add(palettes: &mut Vec<RecordedPalette>, palette: RecordedPalette) -> usize {
    if let Some(place) = palettes.iter().position(|known| *known == palette) {
        return place;
    }
    palettes.push(palette);
    palettes.len() - 1
}

/// Returns a resource's blueprint and the paths of its files, if those give its bytes.
fn blueprint_of(
    resources: &Resources,
    key: Key,
    stored: &Blob,
    files: &ExtractedFiles,
) -> Result<Option<(Blueprint, Vec<String>)>> {
    let mut codec = resources.codec(key.tag);
    let mut bank = None;
    // A movie's bytes depend on its place in the archive.
    if codec.extension() == QUICKTIME_EXTENSION {
        return Ok(None);
    }
    let mut addresses = vec![Address::from(key)];
    match resources.info(key.into())? {
        Some(info) if !info.writable => return Ok(None),
        Some(info) if info.extension == RAW_EXTENSION => codec = RAW,
        Some(_) => {}
        None => {
            bank = Some(resources.bank(key)?);
            let images = 0..resources.image_count(key)?;
            addresses = images.map(|index| Address::of_image(key, index)).collect();
        }
    }

    let mut paths = Vec::new();
    let mut contents = Vec::new();
    for address in addresses {
        let path = resources.path(address)?;
        let Some(content) = files.visible.get(&path) else { return Ok(None) };
        contents.push(Some(content.clone()));
        paths.push(path);
    }
    let codec = resources.with_encoding(codec);
    let palette = resources.palettes()?.palette_for(key.id);
    let builder = ResourceBuilder { codec: &*codec, palette: &palette, files: &contents };
    Ok(builder.describe(stored, bank.as_deref())?.map(|blueprint| (blueprint, paths)))
}
