//! An `RMAP` record gives each card of a stack the code by which other stacks refer to it.
//!
//! See "Riven" in docs/formats.md.

use crate::mohawk::record::{Long, Record, Rest, fields};

fields! {
    pub struct Codes {
        codes: Rest<Long>,
    }
}

impl Record for Codes {}
