//! Resources that are shown as JSON, and the fields that they are made of.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Codec, Likeness, Saving, Shape};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::Asset;
use crate::media::json::{self, Int, List};
use crate::media::picture::Palette;
use crate::media::shape::FileShape;

/// A value with a stored form.
pub trait Field: Sized {
    fn read(reader: &mut Reader) -> Result<Self>;
    fn write(&self, out: &mut Vec<u8>);
}

/// A field's name, and what is wrong with it.
pub type Mistake = (&'static str, String);

/// A whole resource.
pub trait Record: Field + Serialize + DeserializeOwned {
    /// Whether unused bytes may follow. They stay through an edit.
    const PADDED: bool = false;

    /// Finds what no single field can tell is wrong.
    fn mistake(&self) -> Option<Mistake> {
        None
    }

    /// Brings up to date what follows from the fields that may have changed since `old`.
    fn follow(&mut self, _old: &Self) {}
}

/// The record, and the padding after it. It must encode back to the same bytes.
pub fn read<R: Record>(stored: &Blob) -> Result<(R, Blob)> {
    limits::check_bytes("the record", stored.len(), limits::RECORD_BYTES)?;
    let bytes = stored.bytes()?;
    let mut reader = Reader::new(&bytes);
    let record = R::read(&mut reader)?;
    let extra = reader.rest().len();
    ensure!(R::PADDED || extra == 0, damaged, "{extra} bytes follow the record's end");
    ensure!(
        written(&record) == bytes[..reader.position()],
        unsupported,
        "JSON could not carry all of it"
    );
    Ok((record, stored.after(reader.position() as u64)))
}

pub fn parse<R: Record>(saved: &Blob) -> Result<R> {
    let record: R = json::parse(saved)?;
    match record.mistake() {
        Some((field, problem)) => Err(json::field_error(saved, field, problem)),
        None => Ok(record),
    }
}

fn written(record: &impl Field) -> Vec<u8> {
    let mut out = Vec::new();
    record.write(&mut out);
    out
}

/// The codec of a record type.
pub struct Json<R>(PhantomData<fn() -> R>);

impl<R: Record> Json<R> {
    pub const CODEC: Self = Self(PhantomData);

    fn text(stored: &Blob) -> Result<Blob> {
        let text = json::render(&read::<R>(stored)?.0);
        limits::check_bytes("its JSON", text.len() as u64, limits::SAVED_TEXT_BYTES)?;
        Ok(text.into())
    }

    fn store(saved: &Blob, old: Option<&Blob>) -> Result<Blob> {
        let mut record = parse::<R>(saved)?;
        let (old, padding) = old.map(read::<R>).transpose()?.unzip();
        old.iter().for_each(|old| record.follow(old));
        let mut bytes = written(&record);
        padding.unwrap_or_default().write_to(&mut bytes)?;
        let stored = bytes.into();
        read::<R>(&stored)
            .map_err(|error| error.in_saved_file().within("it would not read back"))?;
        Ok(stored)
    }
}

impl<R: Record> Codec for Json<R> {
    fn extension(&self) -> &'static str {
        "json"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        Ok(Shape::File(FileShape::new("json", Self::text(stored)?.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Self::text(stored).map(Asset::File)
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        match saving.old {
            // What is stored may be outside the ranges that a save must keep to.
            Some(old) if Self::text(old)?.same_as(saved)? => Ok(old.clone()),
            old => Self::store(saved, old),
        }
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        Likeness::of(&Self::store(&Self::text(stored)?, Some(stored))?, stored)
    }
}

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

/// Stored behind a `u16` count.
impl<T: Field> Field for List<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        reader.counted(T::read).map(List)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.len() as u16);
        self.iter().for_each(|item| item.write(out));
    }
}

/// Items with no count, up to the end of the resource.
#[derive(Serialize, serde::Deserialize)]
pub struct Rest<T>(pub Vec<T>);

impl<T: Field> Field for Rest<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        let items = std::iter::from_fn(|| (!reader.is_done()).then(|| T::read(reader)));
        items.collect::<Result<_>>().map(Rest)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.0.iter().for_each(|item| item.write(out));
    }
}

/// Declares structs whose fields are stored one after another, in the order of their JSON.
macro_rules! fields {
    ($($(#[$doc:meta])* pub struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $(pub $field: $type,)*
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
