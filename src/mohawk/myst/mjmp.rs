//! `MJMP`: the id of the `MSND` to play in place of this one.

use crate::mohawk::record::{LittleWord, Record, fields};

fields! {
    pub struct Jump {
        sound: LittleWord,
    }
}

impl Record for Jump {}
