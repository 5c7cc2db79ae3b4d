//! Defines the values that records are made of, and how each is stored.

use serde::Serialize;

use super::text::Text;
use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::{Int, List};

/// Reads and writes a value in its stored form.
pub trait Field: Sized {
    fn read(reader: &mut Reader) -> Result<Self>;
    fn write(&self, out: &mut Vec<u8>);
}

/// Holds a `u8`.
pub type Byte = Int<0, 0xff>;
/// Holds a big-endian `u16`.
pub type Word = Int<0, 0xffff>;
/// Holds a big-endian `i16`.
pub type Signed = Int<-0x8000, 0x7fff>;
/// Holds a big-endian `u32`.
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
