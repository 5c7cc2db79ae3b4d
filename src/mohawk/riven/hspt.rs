//! `HSPT`: the areas of a card that answer the pointer.

use super::script::Handler;
use crate::media::json::List;
use crate::mohawk::record::{Record, Signed, Word, fields};

fields! {
    pub struct Hotspots {
        hotspots: List<Hotspot>,
    }

    pub struct Hotspot {
        id: Word,
        name: Signed,
        left: Signed,
        top: Signed,
        right: Signed,
        bottom: Signed,
        unknown: Word,
        cursor: Word,
        index: Word,
        pan_offset: Signed,
        zip: Word,
        handlers: List<Handler>,
    }
}

impl Record for Hotspots {}
