//! `CARD`: one view, and what happens on it.

use super::script::Handler;
use crate::media::json::List;
use crate::mohawk::record::{Record, Signed, Word, fields};

fields! {
    pub struct Card {
        name: Signed,
        zip: Word,
        handlers: List<Handler>,
    }
}

impl Record for Card {}
