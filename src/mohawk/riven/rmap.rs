//! An `RMAP` record gives each card of a stack the code by which other stacks refer to it.
//!
//! See "Riven" in docs/formats.md.

use crate::mohawk::record::{Long, Record, Rest, fields};

fields! {
    pub struct Codes {
        codes: Rest<Long>,
    }
}

impl Codes {
    pub fn count(&self) -> usize {
        self.codes.0.len()
    }

    pub fn contains(&self, code: u32) -> bool {
        self.card_with(code).is_some()
    }

    /// Returns the id of the card that has a code. The engine takes the last of several.
    pub fn card_with(&self, code: u32) -> Option<u16> {
        let place = self.codes.0.iter().rposition(|listed| listed.0 == i64::from(code))?;
        Some(place as u16)
    }
}

impl Record for Codes {}
