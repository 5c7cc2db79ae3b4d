//! `PLST`: the pictures that a card's scripts can choose.

use crate::media::json::List;
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Pictures {
        pictures: List<Picture>,
    }

    pub struct Picture {
        index: Word,
        picture: Word,
        left: Word,
        top: Word,
        right: Word,
        bottom: Word,
    }
}

impl Record for Pictures {}
