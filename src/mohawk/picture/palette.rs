//! `tPAL` and `SHPL` palettes.

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::record::{self, Byte, Field, Mistake, Record, Word};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::media::json::{self, Color, Int, List};
use crate::media::png_read::Painting;
use crate::media::png_write;

/// Colours for a stretch of indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub first: Byte,
    flags: Flags,
    pub colors: List<Color, 256>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Flags {
    All(Byte),
    Each(List<Byte, 256>),
}

impl Span {
    /// From either palette's JSON, or from an indexed PNG.
    pub fn from_file(file: &Blob) -> Result<Self> {
        if !file.read(0, 8)?.starts_with(png_write::SIGNATURE) {
            let is_scene = json::parse::<serde_json::Value>(file)?.get("palette").is_some();
            return if is_scene {
                Ok(record::parse::<ScenePalette>(file)?.palette)
            } else {
                record::parse(file)
            };
        }
        let indexed = Painting::read(file)?.indexed;
        let indexed = indexed.ok_or_else(|| {
            Error::invalid("the PNG has no palette; convert it to indexed colour")
        })?;
        // A sprite's entry 0 has a colour of ours, not of the game's.
        let first = usize::from(indexed.transparent);
        let colors = indexed.colors.into_iter().take(256).skip(first).map(Color).collect();
        Ok(Self { first: Int(first as i64), flags: Flags::All(Int(1)), colors })
    }
}

impl Field for Span {
    fn read(reader: &mut Reader) -> Result<Self> {
        let first = i64::from(reader.u16()?);
        let entries = reader.counted(Reader::array::<4>)?;
        ensure!(
            first + entries.len().max(1) as i64 <= 256,
            damaged,
            "its colours run past index 255"
        );
        let flags: List<Byte, 256> = entries.iter().map(|entry| Int(entry[3].into())).collect();
        let common = flags.first().copied().unwrap_or(Int(1));
        Ok(Self {
            first: Int(first),
            flags: if flags.iter().all(|flag| *flag == common) {
                Flags::All(common)
            } else {
                Flags::Each(flags)
            },
            colors: entries
                .iter()
                .map(|&[red, green, blue, _]| Color([red, green, blue]))
                .collect(),
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(
            [self.first.0 as u16, self.colors.len() as u16].map(u16::to_be_bytes).as_flattened(),
        );
        for (n, color) in self.colors.iter().enumerate() {
            out.extend(color.0);
            match &self.flags {
                Flags::All(flag) => flag.write(out),
                Flags::Each(flags) => flags[n].write(out),
            }
        }
    }
}

impl Record for Span {
    const PADDED: bool = true;

    fn mistake(&self) -> Option<Mistake> {
        let (first, count) = (self.first.0, self.colors.len());
        let room = 256 - first as usize;
        match &self.flags {
            _ if count > room => Some((
                "colors",
                format!("{count} entries, expected 0 to {room} from index {first}"),
            )),
            Flags::Each(flags) if flags.len() != count => {
                Some(("flags", format!("{} entries, expected one number or {count}", flags.len())))
            }
            _ => None,
        }
    }
}

// Derived, an untagged enum would hide the allowed range behind "did not match any variant".
impl<'de> Deserialize<'de> for Flags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Flags;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a whole number from 0 to 255, or a list of them")
            }

            fn visit_u64<E: de::Error>(self, flag: u64) -> Result<Flags, E> {
                Byte::default().visit_u64(flag).map(Flags::All)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, flags: A) -> Result<Flags, A::Error> {
                List::deserialize(SeqAccessDeserializer::new(flags)).map(Flags::Each)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

record::fields! {
    /// A scene's palette, with the pictures that the game loads along with it.
    pub struct ScenePalette {
        first_image: Word,
        image_count: Word,
        palette: Span,
    }
}

impl Record for ScenePalette {
    const PADDED: bool = true;

    fn mistake(&self) -> Option<Mistake> {
        self.palette.mistake()
    }
}
