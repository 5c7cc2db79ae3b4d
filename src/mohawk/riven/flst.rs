//! An `FLST` record lists the water effects that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use crate::media::json::List;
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

impl Record for Effects {}
