//! `ZIPS`: the places that zip mode can reach in a saved game.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::json::List;
use crate::mohawk::mac_text::MacText;
use crate::mohawk::record::{Field, Record, Word, fields};

fields! {
    pub struct Places {
        places: List<Place>,
    }

    pub struct Place {
        name: CountedText,
        card: Word,
    }
}

impl Record for Places {}

/// Stored behind its length, with nothing at its end.
#[derive(Serialize, Deserialize)]
pub struct CountedText(MacText);

impl Field for CountedText {
    fn read(reader: &mut Reader) -> Result<Self> {
        let text = reader.counted(Reader::u8)?;
        ensure!(!text.contains(&0), damaged, "a name holds a zero byte");
        Ok(Self(MacText(text)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.0.0.len() as u16);
        out.extend(&self.0.0);
    }
}
