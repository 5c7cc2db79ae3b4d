//! An `MJMP` record gives the id of the `MSND` to play in place of the one with its own id.
//!
//! See "Myst" in docs/formats.md.

use crate::mohawk::record::{LittleWord, Record, fields};

fields! {
    pub struct Jump {
        sound: LittleWord,
    }
}

impl Record for Jump {}
