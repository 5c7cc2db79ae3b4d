//! A `ZIPS` record lists the places that zip mode can reach in a saved game.
//!
//! See "Riven" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::json::List;
use crate::mohawk::record::text::Text;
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

impl Record for Places {
    const TEXT_FIELD: &str = "places";

    fn texts(&mut self) -> Vec<&mut Text> {
        self.places.0.iter_mut().map(|place| &mut place.name.0).collect()
    }
}

/// Holds a string that is stored behind a `u16` length, with no zero byte at its end.
#[derive(Serialize, Deserialize)]
pub struct CountedText(Text);

impl Field for CountedText {
    fn read(reader: &mut Reader) -> Result<Self> {
        let text = reader.counted(Reader::u8)?;
        ensure!(!text.contains(&0), damaged, "a name holds a zero byte");
        Ok(Self(Text::from_bytes(text)))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.0.bytes.len() as u16);
        out.extend(&self.0.bytes);
    }
}
