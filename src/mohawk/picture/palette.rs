//! Converts `tPAL` and `SHPL` palettes to and from JSON.
//!
//! See "Palettes" in docs/formats.md.

use std::ops::Range;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};
use crate::media::json::{self, Color, Int, List};
use crate::media::picture::Rgb;
use crate::media::png_read::DecodedPng;
use crate::media::png_write;
use crate::mohawk::record::{self, Byte, Field, FieldError, Record, Word};

/// Real palettes give every colour this flags byte.
const USUAL_FLAGS: Byte = Int(1);

/// Gives the colours of a range of palette indices. A `tPAL` resource is one of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaletteRange {
    first: Byte,
    flags: Flags,
    colors: List<Color, 256>,
}

/// Holds the fourth byte of each colour. JSON shows one number if they are all the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Flags {
    All(Byte),
    Each(List<Byte, 256>),
}

impl PaletteRange {
    /// Returns the index of the first colour.
    pub fn first_index(&self) -> usize {
        self.first.0 as usize
    }

    pub fn colors(&self) -> impl ExactSizeIterator<Item = Rgb> {
        self.colors.iter().map(|color| color.0)
    }

    /// Returns the indices that it has colours for.
    pub fn entries(&self) -> Range<usize> {
        self.first_index()..self.first_index() + self.colors.len()
    }

    /// Reads a palette from the JSON of a `tPAL` or a `SHPL`, or from an indexed PNG.
    pub fn from_file(file: &Blob) -> Result<Self> {
        if !file.read(0, 8)?.starts_with(png_write::SIGNATURE) {
            let is_scene = json::parse::<serde_json::Value>(file)?.get("palette").is_some();
            return if is_scene {
                Ok(record::parse::<ScenePalette>(file)?.palette)
            } else {
                record::parse(file)
            };
        }
        let indexed = DecodedPng::read(file)?.indexed;
        let indexed = indexed.ok_or_else(|| {
            Error::invalid("the PNG has no palette; convert it to indexed colour")
        })?;
        // A transparent entry 0 is skipped, because we chose its colour and the game did not.
        let first = usize::from(indexed.transparent);
        let colors = indexed.colors.into_iter().take(256).skip(first).map(Color).collect();
        Ok(Self { first: Int(first as i64), flags: Flags::All(USUAL_FLAGS), colors })
    }
}

impl Field for PaletteRange {
    fn read(reader: &mut Reader) -> Result<Self> {
        let first = i64::from(reader.u16()?);
        let entries = reader.counted(Reader::array::<4>)?;
        ensure!(
            first + entries.len().max(1) as i64 <= 256,
            damaged,
            "its colours run past index 255"
        );
        let each: List<Byte, 256> = entries.iter().map(|entry| Int(entry[3].into())).collect();
        let common = each.first().copied().unwrap_or(USUAL_FLAGS);
        let is_uniform = each.iter().all(|flag| *flag == common);
        let flags = if is_uniform { Flags::All(common) } else { Flags::Each(each) };
        let colors = entries.iter().map(|&[red, green, blue, _]| Color([red, green, blue]));
        Ok(Self { first: Int(first), flags, colors: colors.collect() })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.first.0 as u16);
        out.put_u16(self.colors.len() as u16);
        for (n, color) in self.colors.iter().enumerate() {
            out.extend(color.0);
            match &self.flags {
                Flags::All(flag) => flag.write(out),
                Flags::Each(flags) => flags[n].write(out),
            }
        }
    }
}

impl Record for PaletteRange {
    fn field_error(&self) -> Option<FieldError> {
        let first = self.first.0;
        let count = self.colors.len();
        let room = 256 - first as usize;
        if count > room {
            let problem = format!("{count} entries, expected 0 to {room} from index {first}");
            return Some(("colors", problem));
        }
        if let Flags::Each(flags) = &self.flags
            && flags.len() != count
        {
            let problem = format!("{} entries, expected one number or {count}", flags.len());
            return Some(("flags", problem));
        }
        None
    }
}

// This is not derived, because serde would report "did not match any variant" in place of the
// allowed range.
impl<'de> Deserialize<'de> for Flags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FlagsVisitor;

        impl<'de> Visitor<'de> for FlagsVisitor {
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

        deserializer.deserialize_any(FlagsVisitor)
    }
}

record::fields! {
    /// A `SHPL` resource holds a scene's palette, and names the pictures that are loaded with it.
    pub struct ScenePalette {
        /// This is the id of the scene's first `tBMP`.
        first_image: Word,
        image_count: Word,
        pub palette: PaletteRange,
    }
}

impl ScenePalette {
    /// Returns the ids of the pictures that are loaded with it.
    pub fn picture_ids(&self) -> Range<u32> {
        self.first_image.0 as u32..(self.first_image.0 + self.image_count.0) as u32
    }
}

impl Record for ScenePalette {
    fn field_error(&self) -> Option<FieldError> {
        self.palette.field_error()
    }
}
