//! An `FLST` record lists the water effects that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use crate::media::json::List;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Effects {
        effects: List<Effect>,
    }

    pub struct Effect {
        /// Scripts choose the effect by this number.
        index: Word,
        /// This is the id of an `SFXE`.
        effect: Word,
        unknown: Word,
    }
}

impl Record for Effects {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, entry) in self.effects.iter().enumerate() {
            let effect = Referenced::resource(b"SFXE", entry.effect.word());
            references.add(format_args!("effects[{n}].effect"), effect);
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.effects.iter().map(|entry| entry.index.word()).collect()
    }
}
