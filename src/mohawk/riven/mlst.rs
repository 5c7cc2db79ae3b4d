//! `MLST`: the movies that a card's scripts can choose.

use crate::media::json::List;
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Movies {
        movies: List<Movie>,
    }

    pub struct Movie {
        index: Word,
        movie: Word,
        channel: Word,
        left: Word,
        top: Word,
        range_start: Word,
        start: Word,
        range_end: Word,
        r#loop: Word,
        volume: Word,
        rate: Word,
    }
}

impl Record for Movies {}
