//! Converts records, which are the resources that are shown as JSON, and defines their fields.
//!
//! The names of record types reach the user, because serde puts them into its error messages.
//!
//! See "Records" in docs/formats.md.

pub mod hazard;
pub mod text;

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::hazard::Hazard;
use self::text::{Text, TextEncoder};
use super::codec::{Codec, Inspection, SaveContext, Template};
use super::round_trip::RoundTrip;
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::file_info::FileInfo;
use crate::media::json::{self, Int, List};
use crate::media::picture::Palette;
use crate::media::{Asset, TextEncoding, Warnings};

/// Reads and writes a value in its stored form.
pub trait Field: Sized {
    fn read(reader: &mut Reader) -> Result<Self>;
    fn write(&self, out: &mut Vec<u8>);
}

/// Gives a field's name, and says what is wrong with it.
pub type FieldError = (&'static str, String);

/// Marks a field that is a whole resource.
pub trait Record: Field + Serialize + DeserializeOwned {
    /// This names the list that holds the record's strings, for messages.
    const TEXT_FIELD: &str = "";

    /// This says whether an edit cannot be encoded rightly without the version before it.
    const NEEDS_OLD_VERSION: bool = false;

    /// Returns the record's strings, in their order.
    fn texts(&mut self) -> Vec<&mut Text> {
        Vec::new()
    }

    /// Lists what the record holds that the game's engine cannot use.
    fn hazards(&self) -> Vec<Hazard> {
        Vec::new()
    }

    /// Finds a field that is valid by itself, but wrong in the light of the others.
    fn field_error(&self) -> Option<FieldError> {
        None
    }

    /// Recomputes the fields that follow from others, after an edit of the record `old`.
    fn update_derived(&mut self, _old: &Self) {}
}

/// Reads a record, and also returns the padding after it. A record that would not encode back to
/// the same bytes is refused, since a save would damage it.
pub fn read<R: Record>(stored: &Blob) -> Result<(R, Blob)> {
    limits::check_bytes("the record", stored.len(), limits::RECORD_BYTES)?;
    let bytes = stored.bytes()?;
    let mut reader = Reader::new(&bytes);
    let record = R::read(&mut reader)?;
    ensure!(
        to_bytes(&record) == bytes[..reader.position()],
        unsupported,
        "JSON could not carry all of it"
    );
    Ok((record, stored.after(reader.position() as u64)))
}

/// Parses and checks the JSON file of a record that has no strings.
pub fn parse<R: Record>(saved: &Blob) -> Result<R> {
    checked(json::parse(saved)?, saved)
}

/// Passes a record on, unless its fields contradict each other.
fn checked<R: Record>(record: R, saved: &Blob) -> Result<R> {
    match record.field_error() {
        Some((field, problem)) => Err(json::field_error(saved, field, problem)),
        None => Ok(record),
    }
}

fn to_bytes(record: &impl Field) -> Vec<u8> {
    let mut out = Vec::new();
    record.write(&mut out);
    out
}

/// Converts records of type `R` to and from JSON files.
pub struct Json<R> {
    encoding: TextEncoding,
    record: PhantomData<fn() -> R>,
}

impl<R: Record> Json<R> {
    pub const CODEC: Self = Self { encoding: TextEncoding::MAC_ROMAN, record: PhantomData };

    /// Reads a record with its strings decoded, and also returns its padding.
    fn read(&self, stored: &Blob) -> Result<(R, Blob)> {
        let (mut record, padding) = read::<R>(stored)?;
        for text in record.texts() {
            text.decode(self.encoding);
        }
        Ok((record, padding))
    }

    fn text(&self, stored: &Blob) -> Result<Blob> {
        let text = json::render(&self.read(stored)?.0);
        limits::check_bytes("its JSON", text.len() as u64, limits::SAVED_TEXT_BYTES)?;
        Ok(text.into())
    }

    /// Parses a saved file, and encodes its strings.
    fn parse(&self, saved: &Blob, old: Option<&mut R>) -> Result<R> {
        let mut record: R = json::parse(saved)?;
        let old_texts = old.map(R::texts).unwrap_or_default();
        let encoder = TextEncoder::new(self.encoding, old_texts.iter().map(|it| &**it).collect());
        for (index, text) in record.texts().into_iter().enumerate() {
            text.bytes = encoder.encode(index, &text.shown).map_err(|problem| {
                let field = format!("{}[{index}]", R::TEXT_FIELD);
                json::string_error(saved, &field, &text.shown, problem)
            })?;
        }
        Ok(record)
    }

    fn store(&self, saved: &Blob, old: Option<&Blob>, warnings: &mut Warnings) -> Result<Blob> {
        let (mut old, padding) = old.map(|old| self.read(old)).transpose()?.unzip();
        let mut record = self.parse(saved, old.as_mut())?;
        let mut old_hazards = Vec::new();
        if let Some(old) = &old {
            record.update_derived(old);
            old_hazards = old.hazards();
        }
        let record = checked(record, saved)?;
        hazard::report_new(&record.hazards(), &old_hazards, warnings)?;

        let mut bytes = to_bytes(&record);
        let padding = padding.unwrap_or_default();
        padding.write_to(&mut bytes)?;
        let stored = bytes.into();
        let (_, padding_read) = read::<R>(&stored)
            .map_err(|error| error.in_saved_file().within("it would not read back"))?;
        ensure!(
            padding_read.len() == padding.len(),
            invalid,
            "the padding after this record would be read as part of it; remove the resource with \
             `relicfs rm`, and save it as a new one"
        );
        Ok(stored)
    }
}

impl<R: Record + 'static> Codec for Json<R> {
    fn extension(&self) -> &'static str {
        "json"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        Ok(Inspection::File(FileInfo::new("json", self.text(stored)?.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        self.text(stored).map(Asset::File)
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        match saving.old {
            // Unchanged JSON is not parsed, because stored values may be outside the ranges that a
            // save must keep to.
            Some(old) if self.text(old)?.same_as(saved)? => Ok(old.clone()),
            old => self.store(saved, old, saving.warnings),
        }
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let ours = self.store(&self.text(stored)?, Some(stored), &mut Warnings::default())?;
        RoundTrip::of(&ours, stored)
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        if R::NEEDS_OLD_VERSION {
            return Ok(Template::None);
        }
        Ok(Template::Padding(read::<R>(stored)?.1))
    }

    fn with_encoding(&self, encoding: TextEncoding) -> Option<Box<dyn Codec>> {
        Some(Box::new(Self { encoding, record: PhantomData }))
    }
}

// These are the big-endian integers: `u8`, `u16`, `i16` and `u32`.
pub type Byte = Int<0, 0xff>;
pub type Word = Int<0, 0xffff>;
pub type Signed = Int<-0x8000, 0x7fff>;
pub type Long = Int<0, 0xffff_ffff>;

macro_rules! integer_fields {
    ($($name:ident: $type:ident),*) => {$(
        impl Field for $name {
            fn read(reader: &mut Reader) -> Result<Self> {
                Ok(Int($type::from_be_bytes(reader.array()?).into()))
            }

            fn write(&self, out: &mut Vec<u8>) {
                out.extend((self.0 as $type).to_be_bytes());
            }
        }
    )*};
}
integer_fields!(Byte: u8, Word: u16, Signed: i16, Long: u32);

/// Holds a `u16` that is stored little-endian.
#[derive(Serialize, serde::Deserialize)]
pub struct LittleWord(Word);

impl Field for LittleWord {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self(Int(reader.u16_le()?.into())))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16_le(self.0.0 as u16);
    }
}

/// A string is stored with a zero byte at its end.
impl Field for Text {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self::from_bytes(reader.until_zero()?.to_vec()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(&self.bytes);
        out.push(0);
    }
}

/// A list is stored as a `u16` count and then its items.
impl<T: Field> Field for List<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        reader.counted(T::read).map(List)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.len() as u16);
        for item in self.iter() {
            item.write(out);
        }
    }
}

/// Holds items that are stored with no count, up to the end of the resource.
#[derive(Serialize, serde::Deserialize)]
pub struct Rest<T>(pub Vec<T>);

impl<T: Field> Field for Rest<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut items = Vec::new();
        while !reader.is_done() {
            let before = reader.clone();
            match T::read(reader) {
                Ok(item) => items.push(item),
                // Zeros that make no item are padding.
                Err(_) if before.rest().iter().all(|&byte| byte == 0) => {
                    *reader = before;
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Self(items))
    }

    fn write(&self, out: &mut Vec<u8>) {
        for item in self.0.iter() {
            item.write(out);
        }
    }
}

/// Declares structs whose fields are stored one after another, in the order of their JSON. Structs
/// and fields may have doc comments.
macro_rules! fields {
    ($($(#[$doc:meta])* pub struct $name:ident {
        $($(#[$field_doc:meta])* $visibility:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* $visibility $field: $type,)*
        }

        impl $crate::mohawk::record::Field for $name {
            fn read(reader: &mut $crate::bytes::Reader) -> $crate::error::Result<Self> {
                Ok(Self { $($field: $crate::mohawk::record::Field::read(reader)?,)* })
            }

            fn write(&self, out: &mut Vec<u8>) {
                $($crate::mohawk::record::Field::write(&self.$field, out);)*
            }
        }
    )*};
}
pub(crate) use fields;
