//! A `PLST` record lists the pictures that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use crate::media::json::List;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Pictures {
        pictures: List<Picture>,
    }

    pub struct Picture {
        /// Scripts choose the picture by this number.
        index: Word,
        /// This is the id of a `tBMP`.
        picture: Word,
        left: Word,
        top: Word,
        right: Word,
        bottom: Word,
    }
}

impl Record for Pictures {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, entry) in self.pictures.iter().enumerate() {
            let picture = Referenced::Picture {
                id: entry.picture.word(),
                left: entry.left.word(),
                top: entry.top.word(),
            };
            references.add(format_args!("pictures[{n}].picture"), picture);
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.pictures.iter().map(|entry| entry.index.word()).collect()
    }
}
