//! `FLST`: the water effects that a card's scripts can choose.

use crate::media::json::List;
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Effects {
        effects: List<Effect>,
    }

    pub struct Effect {
        index: Word,
        effect: Word,
        unknown: Word,
    }
}

impl Record for Effects {}
