//! A `VERS` record says which edition wrote a saved game.
//!
//! See "Riven" in docs/formats.md.

use crate::mohawk::record::{Long, Record, fields};

fields! {
    pub struct Version {
        /// This is 0x10000 for the CD edition, and 0x10100 for the DVD edition.
        version: Long,
    }
}

impl Record for Version {}
