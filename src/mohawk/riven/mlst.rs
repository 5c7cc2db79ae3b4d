//! An `MLST` record lists the movies that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use std::collections::HashMap;

use crate::media::json::List;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Record, Word, fields};

fields! {
    pub struct Movies {
        movies: List<Movie>,
    }

    pub struct Movie {
        /// Scripts choose the movie by this number.
        index: Word,
        /// This is the id of a `tMOV`.
        movie: Word,
        /// Commands that play, stop or hide the movie refer to it by this number.
        channel: Word,
        left: Word,
        top: Word,
        /// The part of the movie that can be played starts here. It is usually 0.
        range_start: Word,
        /// Playing begins at this time. It is usually 0.
        start: Word,
        /// The part that can be played ends here. It is usually 65535.
        range_end: Word,
        r#loop: Word,
        volume: Word,
        /// This is the speed of playing. It is usually 1.
        rate: Word,
    }
}

impl Movies {
    /// Returns the channel of each entry, by its index. Of two with one index, the first counts.
    pub fn channels(&self) -> HashMap<u16, u16> {
        self.movies.iter().rev().map(|entry| (entry.index.word(), entry.channel.word())).collect()
    }
}

impl Record for Movies {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, entry) in self.movies.iter().enumerate() {
            let movie = Referenced::Movie {
                id: entry.movie.word(),
                left: entry.left.word(),
                top: entry.top.word(),
            };
            references.add(format_args!("movies[{n}].movie"), movie);
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.movies.iter().map(|entry| entry.index.word()).collect()
    }
}
