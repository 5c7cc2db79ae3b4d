//! `RMAP`: the game-wide code of each card of a stack.

use crate::mohawk::record::{Long, Record, Rest, fields};

fields! {
    pub struct Codes {
        codes: Rest<Long>,
    }
}

impl Record for Codes {}
