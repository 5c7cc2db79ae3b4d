//! A `PLST` record lists the pictures that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use crate::media::json::List;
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

impl Record for Pictures {}
