//! `BLST`: the switches that turn a card's hotspots on and off.

use crate::media::json::List;
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Switches {
        switches: List<Switch>,
    }

    pub struct Switch {
        index: Word,
        enabled: Word,
        hotspot: Word,
    }
}

impl Record for Switches {}
