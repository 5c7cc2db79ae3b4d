//! Defines what a complete tree's `container.json` says of an archive.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::mohawk::{Attributes, Blueprint, Hex, Key, Patch, Placement, RecordedPalette};

/// All that is needed, besides its files, to get an archive back.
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
    pub tag: String,
    pub id: u16,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub flags: u8,
    pub size: u32,
    /// The place of a picture's palette among the recorded ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub palette: Option<usize>,
    /// What an encoded resource names and its archive lacks, and what else in it would stop the game.
    /// An edit is not blamed for those.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub absent: BTreeSet<String>,
    #[serde(flatten)]
    pub content: ResourceContent,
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
pub fn latin_1_text(bytes: &[u8]) -> String {
    encoding_rs::mem::decode_latin1(bytes).into_owned()
}

fn latin_1_bytes(text: &str) -> Result<Vec<u8>> {
    let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
    bytes.map_err(|_| Error::invalid("a type or a name has a character past U+00FF"))
}
