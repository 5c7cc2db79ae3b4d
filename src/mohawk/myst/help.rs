//! A `HELP` record is one tip of the Masterpiece Edition's hint system.
//!
//! See "Myst records" in docs/formats.md.

use super::fields::{List, Word};
use crate::mohawk::record::text::Text;
use crate::mohawk::record::{Record, fields};

fields! {
    pub struct Help {
        /// The last of these should equal their count. The others may be ids.
        words: List<Word>,
        text: Text,
    }
}

impl Record for Help {
    const WAS_SHOWN_AS_BIN: bool = true;
    const TEXT_FIELD: &str = "text";

    fn texts(&mut self) -> Vec<&mut Text> {
        vec![&mut self.text]
    }
}
