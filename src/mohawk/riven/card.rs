//! A `CARD` record describes one view, and the scripts that run on it.
//!
//! See "Riven" in docs/formats.md.

use super::script::{self, Handler};
use crate::media::json::List;
use crate::mohawk::record::hazard::Hazard;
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

impl Record for Card {
    fn hazards(&self) -> Vec<Hazard> {
        script::hazards(self.handlers.iter())
    }
}
