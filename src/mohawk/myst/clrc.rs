//! A `CLRC` record gives the hot spot of the cursor whose picture has the same id.
//!
//! See "Myst" in docs/formats.md.

use crate::mohawk::record::{LittleWord, Record, fields};

fields! {
    pub struct HotSpot {
        x: LittleWord,
        y: LittleWord,
    }
}

impl Record for HotSpot {}
