//! A `CARD` record describes one view, and the scripts that run on it.
//!
//! See "Riven" in docs/formats.md.

use super::name;
use super::opcodes::{AMBIENCE_INLINE, USE_AMBIENCE, USE_PICTURE};
use super::script::{self, Handler};
use crate::media::json::List;
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Signed, Word, fields};

fields! {
    pub struct Card {
        /// This is the number of a string in `NAME` 1, or -1 for none.
        name: Signed,
        /// This is not 0 if zip mode, the shortcut to places already visited, can lead here.
        zip: Word,
        handlers: List<Handler>,
    }
}

impl Card {
    /// Returns whether loading the card draws an entry of its `PLST`, whatever the variables are.
    pub fn always_chooses_picture(&self) -> bool {
        script::loading_always_runs(&self.handlers, &[USE_PICTURE])
    }

    /// Returns the same for its background sound.
    pub fn always_chooses_ambience(&self) -> bool {
        script::loading_always_runs(&self.handlers, &[USE_AMBIENCE, AMBIENCE_INLINE])
    }
}

impl Record for Card {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        // Zip mode remembers a card by its name, so such a card must have one.
        if self.name.0 >= 0 || self.zip.0 != 0 {
            references
                .add("name", Referenced::Name { list: name::CARDS, number: self.name.word() });
        }
        script::add_references("handlers", &self.handlers, references);
    }

    fn hazards(&self) -> Vec<Hazard> {
        script::hazards(self.handlers.iter())
    }
}
