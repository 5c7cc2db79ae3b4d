//! An `MJMP` record gives the id of the `MSND` to play in place of the one with its own id.
//!
//! See "Myst" in docs/formats.md.

use super::fields::Word;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, fields};

fields! {
    pub struct Jump {
        sound: Word,
    }
}

impl Jump {
    pub fn sound(&self) -> u16 {
        self.sound.get()
    }
}

impl Record for Jump {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        references.add("sound", Referenced::resource(b"MSND", self.sound()));
    }
}
