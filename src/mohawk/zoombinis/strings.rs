//! Converts `STRL` lists of strings, with or without their count.
//!
//! See "Zoombinis records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::Reader;
use crate::error::Result;
use crate::media::json::List;
use crate::mohawk::record::text::Text;
use crate::mohawk::record::{Field, FieldError, Record};

/// A count is one byte.
const MAX_COUNTED: usize = 255;

/// A `STRL` record lists strings.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Strings {
    /// This is false for a list that has no count byte. A save without it keeps the old form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    counted: Option<bool>,
    strings: List<Text>,
}

impl Strings {
    fn has_count(&self) -> bool {
        self.counted != Some(false)
    }
}

/// Returns whether a stored list starts with its first string. Nothing marks that, so it is assumed
/// when all the bytes are strings, and the first byte is not their number.
fn lacks_count(stored: &[u8]) -> bool {
    let is_text = |byte: &u8| *byte >= b' ' || b"\0\t\n\r".contains(byte);
    let [first @ b' '..=0xff, rest @ ..] = stored else { return false };
    if !rest.ends_with(&[0]) || !rest.iter().all(is_text) {
        return false;
    }
    let mut reader = Reader::new(rest);
    match reader.list(usize::from(*first), Reader::until_zero) {
        Ok(_) => reader.rest().iter().any(|&byte| byte != 0),
        Err(_) => true,
    }
}

impl Field for Strings {
    fn read(reader: &mut Reader) -> Result<Self> {
        if !lacks_count(reader.rest()) {
            let count = reader.u8()?;
            let strings = List(reader.list(count.into(), Text::read)?);
            return Ok(Self { counted: None, strings });
        }
        // The zeros after the last string's own are padding.
        let padding = reader.rest().iter().rev().take_while(|&&byte| byte == 0).count() - 1;
        let mut strings = Vec::new();
        while reader.rest().len() > padding {
            strings.push(Text::read(reader)?);
        }
        Ok(Self { counted: Some(false), strings: List(strings) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        if self.has_count() {
            out.push(self.strings.len() as u8);
        }
        for text in self.strings.iter() {
            text.write(out);
        }
    }
}

impl Record for Strings {
    const TEXT_FIELD: &str = "strings";

    fn texts(&mut self) -> Vec<&mut Text> {
        self.strings.0.iter_mut().collect()
    }

    fn field_error(&self) -> Option<FieldError> {
        if self.has_count() {
            if self.strings.len() > MAX_COUNTED {
                return Some(("strings", format!("too many entries, expected 0 to {MAX_COUNTED}")));
            }
            return None;
        }
        let mut stored = Vec::new();
        self.write(&mut stored);
        if lacks_count(&stored) && !stored.ends_with(&[0, 0]) {
            return None;
        }
        let problem = "this list has no count, and would not read back as it is; keep its first \
                       and last strings filled and control characters out, or add one more string";
        Some(("strings", problem.into()))
    }

    fn update_derived(&mut self, old: &Self) {
        self.counted = self.counted.or(old.counted);
    }
}
