//! `VERS`: the edition that wrote a saved game.

use crate::mohawk::record::{Long, Record, fields};

fields! {
    pub struct Version {
        version: Long,
    }
}

impl Record for Version {}
