//! Strings in Mac OS Roman.

use encoding_rs::MACINTOSH;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::record::Field;
use crate::bytes::Reader;
use crate::error::Result;
use crate::media::json::parsed_text;

/// Stored with a zero byte at its end.
#[derive(Clone, PartialEq)]
pub struct MacText(pub Vec<u8>);

impl Field for MacText {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self(reader.until_zero()?.to_vec()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(&self.0);
        out.push(0);
    }
}

impl Serialize for MacText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&MACINTOSH.decode_without_bom_handling(&self.0).0)
    }
}

impl<'de> Deserialize<'de> for MacText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed_text(deserializer, "text that Mac OS Roman can hold, without \\u0000", |text| {
            let (bytes, _, unmappable) = MACINTOSH.encode(text);
            (!unmappable && !bytes.contains(&0)).then(|| Self(bytes.into_owned()))
        })
    }
}
