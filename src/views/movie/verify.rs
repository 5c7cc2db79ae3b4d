//! Decodes a whole movie, to find damage.

use super::{MovieView, Piece};
use crate::error::Result;
use crate::smacker::Frame;
use crate::tree::verify::{Outcome, Verdict};

impl MovieView {
    pub(super) fn verify_pieces(&self) -> Vec<Verdict> {
        let verdict = |kind: &str, piece, result: Result<()>| Verdict {
            kind: kind.into(),
            path: self.setting.label(&self.path(piece)),
            outcome: result
                .map_or_else(|error| Outcome::Damaged(error.to_string()), |()| Outcome::Decoded),
        };
        let mut verdicts = Vec::new();
        let played = self.movie.trees().and_then(|trees| {
            let mut frame = Frame::blank(self.header());
            for number in 0..self.movie.frames() {
                self.movie.advance(&trees, number, &mut frame)?;
                verdicts.push(verdict(
                    "frames",
                    Piece::Frame(number),
                    frame.damage.take().map_or(Ok(()), Err),
                ));
            }
            self.movie.check_whole()
        });
        verdicts.push(verdict("movies", Piece::Whole, played));
        for (number, soundtrack) in
            self.tracks().filter_map(|number| Some((number, self.soundtrack(number)?)))
        {
            verdicts.push(verdict("soundtracks", Piece::Track(number), soundtrack.verify()));
        }
        verdicts
    }
}
