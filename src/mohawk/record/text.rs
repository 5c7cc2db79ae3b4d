//! Holds the strings of records, and converts them in the encoding that the user chose.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::media::TextEncoding;

/// Holds a string in both its forms. Reading a record gives only `bytes`, and parsing JSON gives
/// only `shown`. The codec, which knows the encoding, then fills in the other.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text {
    pub shown: String,
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

impl Text {
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { shown: String::new(), bytes }
    }

    pub fn decode(&mut self, encoding: TextEncoding) {
        self.shown = encoding.decode(&self.bytes);
    }
}

/// Gives saved strings their bytes. One that reads like a string of the old record keeps that one's
/// bytes wherever it has moved, since the encoding may be unable to give them back.
pub struct TextEncoder<'a> {
    encoding: TextEncoding,
    old: Vec<&'a Text>,
    /// This gives the bytes of each old string, or `None` where different bytes read alike.
    old_bytes: HashMap<&'a str, Option<&'a [u8]>>,
}

impl<'a> TextEncoder<'a> {
    pub fn new(encoding: TextEncoding, old: Vec<&'a Text>) -> Self {
        let mut old_bytes = HashMap::new();
        for &text in &old {
            let known = old_bytes.entry(&*text.shown).or_insert(Some(&*text.bytes));
            if *known != Some(&text.bytes) {
                *known = None;
            }
        }
        Self { encoding, old, old_bytes }
    }

    /// Returns the bytes for the record's string number `index`.
    pub fn encode(&self, index: usize, shown: &str) -> Result<Vec<u8>> {
        if let Some(old) = self.old.get(index)
            && old.shown == shown
        {
            return Ok(old.bytes.clone());
        }
        match self.old_bytes.get(shown) {
            Some(Some(bytes)) => Ok(bytes.to_vec()),
            _ => self.encoding.encode(shown),
        }
    }
}
