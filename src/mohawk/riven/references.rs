//! Lists the resources that a card's records name.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::json;
use crate::media::picture::Palette;
use crate::mohawk::codec::Codec;
use crate::mohawk::container::key::{Key, Tag};

/// These types of record name other resources.
pub const REFERRING_TAGS: [Tag; 6] = [*b"CARD", *b"FLST", *b"HSPT", *b"MLST", *b"PLST", *b"SLST"];
/// Each of these fields holds the id of a resource of that type.
const FIELDS: [(&str, &Tag); 4] =
    [("picture", b"tBMP"), ("movie", b"tMOV"), ("sound", b"tWAV"), ("effect", b"SFXE")];
/// The first argument of each of these commands is the id of a resource of that type.
const COMMANDS: [(&str, &Tag); 3] =
    [("show_image", b"tBMP"), ("go_card", b"CARD"), ("sound", b"tWAV")];

/// Returns what a record of one of [`REFERRING_TAGS`] names. A damaged one names nothing.
pub fn named_by(codec: &dyn Codec, stored: &Blob) -> Result<BTreeSet<Key>> {
    let record =
        codec.decode(stored, &Palette::default()).and_then(|file| json::parse(&file.served()));
    let mut keys = BTreeSet::new();
    if let Some(record) = record.ok_unless_system()? {
        add_named(&record, &mut keys);
    }
    Ok(keys)
}

/// Adds the resources that a JSON value names, at any depth.
fn add_named(value: &Value, keys: &mut BTreeSet<Key>) {
    let key = |tag: &Tag, id: &Value| Some(Key { tag: *tag, id: id.as_u64()? as u16 });
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_named(item, keys)),
        Value::Object(fields) => {
            for (field, tag) in FIELDS {
                keys.extend(key(tag, &value[field]));
            }
            for (command, tag) in COMMANDS {
                if value["command"] == command {
                    keys.extend(key(tag, &value["args"][0]));
                }
            }
            fields.values().for_each(|field| add_named(field, keys));
        }
        _ => {}
    }
}
