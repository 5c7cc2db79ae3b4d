//! An `HSPT` record lists the areas of a card that respond to the pointer.
//!
//! See "Riven" in docs/formats.md.

use super::name;
use super::script::{self, Handler};
use crate::media::json::List;
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Signed, Word, fields};

fields! {
    pub struct Hotspots {
        hotspots: List<Hotspot>,
    }

    pub struct Hotspot {
        /// Scripts and the card's `BLST` refer to the hotspot by this number.
        id: Word,
        /// This is the number of a string in `NAME` 2, or -1 for none.
        name: Signed,
        left: Signed,
        top: Signed,
        right: Signed,
        bottom: Signed,
        unknown: Word,
        /// This is the id of the cursor to show over the hotspot.
        cursor: Word,
        /// This is the hotspot's place in the list, counted from 1.
        index: Word,
        /// This is an offset for transitions that pan. It is -1 in the files examined.
        pan_offset: Signed,
        /// This is 1 for a hotspot of zip mode, the shortcut to places already visited.
        zip: Word,
        handlers: List<Handler>,
    }
}

impl Record for Hotspots {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, hotspot) in self.hotspots.iter().enumerate() {
            if hotspot.name.0 >= 0 {
                let name = Referenced::Name { list: name::HOTSPOTS, number: hotspot.name.word() };
                references.add(format_args!("hotspots[{n}].name"), name);
            }
            script::add_references(
                &format!("hotspots[{n}].handlers"),
                &hotspot.handlers,
                references,
            );
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.hotspots.iter().map(|hotspot| hotspot.id.word()).collect()
    }

    fn hazards(&self) -> Vec<Hazard> {
        script::hazards(self.hotspots.iter().flat_map(|hotspot| hotspot.handlers.iter()))
    }
}
