//! Defines the little-endian values that Myst's records are made of.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::{self, Int};
use crate::mohawk::record::Field;

/// Holds a `u16`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Word(Int<0, 0xffff>);

impl Word {
    pub fn new(value: u16) -> Self {
        Self(Int(value.into()))
    }

    pub fn get(self) -> u16 {
        self.0.word()
    }
}

impl Field for Word {
    fn read(reader: &mut Reader) -> Result<Self> {
        reader.u16_le().map(Self::new)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16_le(self.get());
    }
}

/// Holds an `i16`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Signed(Int<-0x8000, 0x7fff>);

impl Signed {
    pub fn new(value: i16) -> Self {
        Self(Int(value.into()))
    }

    pub fn get(self) -> i16 {
        self.0.word() as i16
    }
}

impl Field for Signed {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self::new(reader.u16_le()? as i16))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16_le(self.get() as u16);
    }
}

/// A list is stored as a count and then its items.
#[derive(Serialize, Deserialize)]
pub struct List<T>(pub json::List<T>);

impl<T> List<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self(json::List(items))
    }

    /// Reads the count, and then has `item` read each item.
    pub fn read_with(
        reader: &mut Reader,
        item: impl FnMut(&mut Reader) -> Result<T>,
    ) -> Result<Self> {
        let count = reader.u16_le()?;
        reader.list(count.into(), item).map(Self::new)
    }

    pub fn write_with(&self, out: &mut Vec<u8>, write_item: impl Fn(&T, &mut Vec<u8>)) {
        out.put_u16_le(self.len() as u16);
        for item in self.iter() {
            write_item(item, out);
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.0.iter_mut()
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Field> Field for List<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        Self::read_with(reader, T::read)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.write_with(out, T::write);
    }
}

/// Reads a value that is stored only under a condition.
pub fn read_if<T: Field>(is_stored: bool, reader: &mut Reader) -> Result<Option<T>> {
    if is_stored { T::read(reader).map(Some) } else { Ok(None) }
}

/// Writes a value if it is there.
pub fn write_some(value: &Option<impl Field>, out: &mut Vec<u8>) {
    if let Some(value) = value {
        value.write(out);
    }
}

/// Fails unless an object has just the optional fields that it needs. Each is given as its name,
/// whether it is needed, and whether it is there. `what` names the object.
pub fn check_fields(what: &str, fields: &[(&str, bool, bool)]) -> Result<(), String> {
    for &(name, is_needed, is_there) in fields {
        if is_needed && !is_there {
            return Err(format!("{what} needs the field `{name}`"));
        }
        if is_there && !is_needed {
            return Err(format!("{what} takes no field `{name}`"));
        }
    }
    Ok(())
}

/// Makes parsing these types call their method `check`, so that an error gets the line and the
/// field. They must derive their JSON with `#[serde(remote = "Self")]`.
macro_rules! checked_json {
    ($($name:ident),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = Self::deserialize(deserializer)?;
                value.check().map_err(serde::de::Error::custom)?;
                Ok(value)
            }
        }
    )*};
}
pub(super) use checked_json;
