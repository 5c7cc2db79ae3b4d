//! Describes junk bytes as the difference between what our encoder writes and what is stored.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::limits;

/// Holds bytes that JSON shows as hex digits.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Hex(pub Vec<u8>);

impl Hex {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Hex> for String {
    fn from(bytes: Hex) -> Self {
        hex::encode(bytes.0)
    }
}

impl TryFrom<String> for Hex {
    type Error = hex::FromHexError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        hex::decode(digits).map(Self)
    }
}

/// Turns some bytes into others. In JSON, `"40 12:abcd 30:ef"` cuts or pads them with zeros to 40
/// bytes, and then writes `abcd` at offset 12 and `ef` at 30.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Patch {
    len: u64,
    /// These are in ascending order, and lie apart and within `len`.
    spans: Vec<(u64, Vec<u8>)>,
}

impl Patch {
    /// Returns the patch that turns `from` into `to`, or `None` if they are equal.
    pub fn between(from: &[u8], to: &[u8]) -> Option<Self> {
        if from == to {
            return None;
        }
        let mut spans: Vec<(u64, Vec<u8>)> = Vec::new();
        for (at, &byte) in to.iter().enumerate() {
            if byte == from.get(at).copied().unwrap_or(0) {
                continue;
            }
            match spans.last_mut() {
                Some((start, bytes)) if *start as usize + bytes.len() == at => bytes.push(byte),
                _ => spans.push((at as u64, vec![byte])),
            }
        }
        Some(Self { len: to.len() as u64, spans })
    }

    /// Returns whether this holds so much of its result that it is a copy rather than junk.
    pub fn is_mostly_a_copy(&self) -> bool {
        const ALWAYS_JUNK: u64 = 64;
        let held: u64 = self.spans.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        held > ALWAYS_JUNK && held > self.len / 2
    }

    pub fn apply(&self, from: Blob) -> Blob {
        let padded = Blob::join([from, Blob::repeating(0, self.len)]);
        let mut parts = Vec::new();
        let mut at = 0;
        for (start, bytes) in &self.spans {
            parts.extend([padded.slice(at..*start), bytes.clone().into()]);
            at = start + bytes.len() as u64;
        }
        parts.push(padded.slice(at..self.len));
        Blob::join(parts)
    }
}

/// Applies a patch, if there is one.
pub fn patched(bytes: Blob, patch: &Option<Patch>) -> Blob {
    match patch {
        Some(patch) => patch.apply(bytes),
        None => bytes,
    }
}

impl Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.len)?;
        for (start, bytes) in &self.spans {
            write!(f, " {start}:{}", hex::encode(bytes))?;
        }
        Ok(())
    }
}

impl FromStr for Patch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed =
            || Error::invalid("expected a length, and then OFFSET:HEX in ascending order");
        let mut words = text.split(' ');
        let len: u64 = words.next().and_then(|word| word.parse().ok()).ok_or_else(malformed)?;
        limits::check_bytes("the length", len, limits::EXPANDED_BYTES)?;
        let mut spans = Vec::new();
        let mut end = 0;
        for word in words {
            let (start, digits) = word.split_once(':').ok_or_else(malformed)?;
            let start: u64 = start.parse().map_err(|_| malformed())?;
            let bytes = hex::decode(digits).map_err(|_| malformed())?;
            if start < end || start > len || bytes.len() as u64 > len - start {
                return Err(malformed());
            }
            end = start + bytes.len() as u64;
            spans.push((start, bytes));
        }
        Ok(Self { len, spans })
    }
}

impl From<Patch> for String {
    fn from(patch: Patch) -> Self {
        patch.to_string()
    }
}

impl TryFrom<String> for Patch {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_patch_holds_only_what_differs() {
        let patch = Patch::between(&[1, 2, 3], &[1, 9, 8, 0, 7]).unwrap();
        assert_eq!(patch.to_string(), "5 1:0908 4:07");
        for bad in ["", "5 3:00 1:00", "5 4:0000", "5 1:0", "999999999999"] {
            assert!(bad.parse::<Patch>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_patch_gives_its_result(from in vec(0..3u8, 0..20), to in vec(0..3u8, 0..20)) {
            let patch = Patch::between(&from, &to).map(|it| it.to_string().parse().unwrap());
            prop_assert_eq!(patched(from.into(), &patch).bytes().unwrap().to_vec(), to);
        }
    }
}
