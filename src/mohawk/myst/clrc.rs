//! A `CLRC` record gives the hot spot of the cursor whose picture has the same id.
//!
//! See "Myst" in docs/formats.md.

use super::fields::Word;
use crate::mohawk::record::{Record, fields};

fields! {
    pub struct HotSpot {
        x: Word,
        y: Word,
    }
}

impl Record for HotSpot {}
