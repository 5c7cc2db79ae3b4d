//! Describes an archive as a list of its parts, for a complete tree.
//!
//! See "Complete trees" in docs/formats.md.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::node::Address;
use super::resources::{RAW_EXTENSION, Resources};
use super::usage;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::mohawk::{
    Attributes, Blueprint, Builder, Hex, Key, Part, Patch, Placement, RAW, RecordedPalette,
    codec_for, usual_directory,
};
use crate::parallel;
use crate::tree::rebuild::{ContainerBlueprint, ExtractedFiles};

/// Longer gaps are kept as hidden files, and not as hex digits.
const LONGEST_INLINE_BYTES: u64 = 256;

#[derive(Serialize, Deserialize)]
pub struct ArchiveRecord {
    pub parts: Vec<PartRecord>,
    /// The palettes that the pictures were extracted in.
    pub palettes: Vec<RecordedPalette>,
}

/// One stretch of the archive's file.
#[derive(Serialize, Deserialize)]
#[serde(tag = "part", rename_all = "snake_case")]
pub enum PartRecord {
    /// This is the header, or a short gap.
    Bytes {
        hex: Hex,
    },
    /// This is a long gap, or resources that share their bytes.
    Stored {
        file: String,
    },
    Directory {
        /// This turns the directory that we would write into the archive's own.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        junk: Option<Patch>,
    },
    Resource(Box<ResourceRecord>),
}

#[derive(Serialize, Deserialize)]
pub struct ResourceRecord {
    #[serde(rename = "type")]
    tag: String,
    id: u16,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    flags: u8,
    pub size: u32,
    /// The place of a picture's palette among the recorded ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub palette: Option<usize>,
    /// What an encoded resource names, and its archive lacks. An edit is not blamed for those.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub absent: BTreeSet<String>,
    #[serde(flatten)]
    pub origin: ResourceContent,
}

/// Says where a resource's bytes come from.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResourceContent {
    /// They are in the hidden file of this name.
    Stored(String),
    /// They are encoded from its visible files.
    Encoded(Blueprint),
}

impl ResourceRecord {
    /// Returns what the directory says of this resource, if it starts at `offset`.
    pub fn placement(&self, offset: u64) -> Result<Placement> {
        let tag = latin_1_bytes(&self.tag)?.try_into();
        let tag = tag.map_err(|_| Error::invalid("a type has four characters"))?;
        let name = self.name.as_deref().map(latin_1_bytes).transpose()?;
        Ok(Placement {
            key: Key { tag, id: self.id },
            attributes: Attributes { name, flags: self.flags },
            extent: offset..offset + u64::from(self.size),
        })
    }
}

/// Returns a text with one character for each byte. Types and names are in no known encoding.
fn latin_1_text(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

fn latin_1_bytes(text: &str) -> Result<Vec<u8>> {
    let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
    bytes.map_err(|_| Error::invalid("a type or a name has a character past U+00FF"))
}

/// Lists the archive's parts, and takes the files of the resources that can be encoded again.
pub fn describe(resources: &Resources, files: &mut ExtractedFiles) -> Result<ContainerBlueprint> {
    let parts = resources.archive().parts()?;
    let mut placements = Vec::new();
    for part in &parts {
        if let Part::Resource(placement, _) = part {
            placements.push(placement.clone());
        }
    }
    let blueprints = parallel::map(parts.len(), |n| match &parts[n] {
        Part::Resource(placement, bytes) => blueprint_of(resources, placement.key, bytes, files),
        _ => Ok(None),
    });

    let mut records = Vec::new();
    let mut palettes = Vec::new();
    for (part, blueprint) in parts.into_iter().zip(blueprints) {
        records.push(match part {
            Part::Other(bytes) if bytes.len() <= LONGEST_INLINE_BYTES => {
                PartRecord::Bytes { hex: Hex(bytes.bytes()?.into_owned()) }
            }
            Part::Other(bytes) => PartRecord::Stored { file: files.store(bytes)? },
            Part::Directory(bytes) => {
                let junk = Patch::between(&usual_directory(&placements), &bytes.bytes()?);
                PartRecord::Directory { junk }
            }
            Part::Resource(Placement { key, attributes, .. }, bytes) => {
                let size = bytes.len() as u32;
                let mut palette = None;
                let mut absent = BTreeSet::new();
                let origin = match blueprint? {
                    Some((blueprint, paths)) => {
                        for path in paths {
                            files.visible.remove(&path);
                        }
                        if blueprint.needs_palette() {
                            let own = resources.palettes()?.palette_for(key.id);
                            palette = Some(find_or_add(&mut palettes, RecordedPalette::of(&own)));
                        }
                        absent = usage::absent_labels(resources, key)?;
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
                    origin,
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
    let mut codec = codec_for(key.tag);
    let mut bank = None;
    // A movie's bytes depend on its place in the archive.
    if codec.extension() == "mov" {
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
    let builder = Builder { codec: &*codec, palette: &palette, files: &contents };
    Ok(builder.describe(stored, bank.as_deref())?.map(|blueprint| (blueprint, paths)))
}
