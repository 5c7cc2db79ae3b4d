//! A `BLST` record lists the switches that turn a card's hotspots on and off.
//!
//! See "Riven" in docs/formats.md.

use crate::media::json::List;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Switches {
        switches: List<Switch>,
    }

    pub struct Switch {
        /// Scripts choose the switch by this number.
        index: Word,
        /// This is 1 to turn the hotspot on, and 0 to turn it off.
        enabled: Word,
        /// This is the `id` of a hotspot in the card's `HSPT`.
        hotspot: Word,
    }
}

impl Record for Switches {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, entry) in self.switches.iter().enumerate() {
            let hotspot = Referenced::Entry { list: *b"HSPT", number: entry.hotspot.word() };
            references.add(format_args!("switches[{n}].hotspot"), hotspot);
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.switches.iter().map(|entry| entry.index.word()).collect()
    }
}
