//! Defines numbers that JSON shows by their names. A number that has no name is shown as it is.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Field;
use crate::bytes::{Put, Reader};
use crate::error::Result;

/// Gives the names of one kind of number.
pub trait NameTable {
    const NAMES: &[(u16, &str)];
    const IS_LITTLE_ENDIAN: bool = false;
}

/// Holds a 16-bit number whose name is in the table `T`.
pub struct Named<T>(u16, PhantomData<fn() -> T>);

impl<T: NameTable> Named<T> {
    pub fn new(number: u16) -> Self {
        Self(number, PhantomData)
    }

    pub fn number(&self) -> u16 {
        self.0
    }

    pub fn name(&self) -> Option<&'static str> {
        T::NAMES.iter().find(|(number, _)| *number == self.0).map(|(_, name)| *name)
    }
}

impl<T: NameTable> Field for Named<T> {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self::new(if T::IS_LITTLE_ENDIAN { reader.u16_le()? } else { reader.u16()? }))
    }

    fn write(&self, out: &mut Vec<u8>) {
        if T::IS_LITTLE_ENDIAN {
            out.put_u16_le(self.0);
        } else {
            out.put_u16(self.0);
        }
    }
}

impl<T: NameTable> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.name() {
            Some(name) => serializer.serialize_str(name),
            None => serializer.serialize_u16(self.0),
        }
    }
}

impl<'de, T: NameTable> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::new(0))
    }
}

impl<T: NameTable> Visitor<'_> for Named<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a whole number from 0 to 65535, or one of:")?;
        T::NAMES.iter().try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        match u16::try_from(number) {
            Ok(number) => Ok(Self::new(number)),
            Err(_) => Err(E::invalid_value(Unexpected::Unsigned(number), &self)),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        if f64::from(number as u16) != number {
            return Err(E::invalid_value(Unexpected::Float(number), &self));
        }
        Ok(Self::new(number as u16))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        for &(number, name) in T::NAMES {
            if name.eq_ignore_ascii_case(text) {
                return Ok(Self::new(number));
            }
        }
        let start: String = text.chars().take(60).collect();
        Err(E::invalid_value(Unexpected::Str(&start), &self))
    }
}
