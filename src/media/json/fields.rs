//! Defines field types that check their values while they are parsed, so that an error can still
//! name the line.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{Error, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::media::picture::Rgb;

/// A whole number that must be saved within `MIN..=MAX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Int<const MIN: i64, const MAX: i64>(pub i64);

impl<const MIN: i64, const MAX: i64> Int<MIN, MAX> {
    /// Returns its low 16 bits, which is how an engine reads an id or an index.
    pub fn word(self) -> u16 {
        self.0 as u16
    }
}

impl<'de, const MIN: i64, const MAX: i64> Deserialize<'de> for Int<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_i64(Self(0))
    }
}

impl<const MIN: i64, const MAX: i64> Visitor<'_> for Int<MIN, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a whole number from {MIN} to {MAX}")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self, E> {
        if !(MIN..=MAX).contains(&value) {
            return Err(E::invalid_value(Unexpected::Signed(value), &self));
        }
        Ok(Self(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Self, E> {
        self.visit_i64(
            value.try_into().map_err(|_| E::invalid_value(Unexpected::Unsigned(value), &self))?,
        )
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self, E> {
        if value as i64 as f64 != value {
            return Err(E::invalid_value(Unexpected::Float(value), &self));
        }
        self.visit_i64(value as i64)
    }
}

/// A list that must be saved with at most `MAX` entries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct List<T, const MAX: usize = 0xffff>(pub Vec<T>);

impl<T, const MAX: usize> Deref for List<T, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const MAX: usize> FromIterator<T> for List<T, MAX> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Visitor<'de> for List<T, MAX> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a list of 0 to {MAX} entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            if self.len() == MAX {
                return Err(Error::custom(format_args!("too many entries, expected 0 to {MAX}")));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Deserializes a string that `parse` accepts. `expected` describes such strings.
pub fn parsed_text<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, D::Error> {
    struct TextVisitor<'a, T, F>(&'a str, F, PhantomData<T>);

    impl<T, F: FnOnce(&str) -> Option<T>> Visitor<'_> for TextVisitor<'_, T, F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            let start: String = text.chars().take(60).collect();
            self.1(text).ok_or_else(|| E::invalid_value(Unexpected::Str(&start), &self.0))
        }
    }

    deserializer.deserialize_str(TextVisitor(expected, parse, PhantomData))
}

/// A colour, which is written as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub Rgb);

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [red, green, blue] = self.0;
        serializer.collect_str(&format_args!("#{red:02x}{green:02x}{blue:02x}"))
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed_text(deserializer, "a colour from #000000 to #ffffff", |text| {
            let digits = text.strip_prefix('#')?;
            if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return None;
            }
            let [_, color @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
            Some(Color(color))
        })
    }
}
