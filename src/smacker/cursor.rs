//! Plays a movie, and remembers how far it has got.

use std::sync::Arc;

use super::frame::Frame;
use super::movie::Movie;
use super::words::Trees;
use crate::error::Result;

/// Up to this many packets are decoded in order. Skipping so few would save less than it costs.
const MOST_PACKETS_IN_ORDER: usize = 4;

/// A movie with the frame that it has been played to. Any frame can be asked for, and the one that
/// follows is the cheapest.
pub struct FrameCursor {
    movie: Arc<Movie>,
    trees: Trees,
    /// The picture that the first `decoded` packets give.
    frame: Frame,
    decoded: usize,
}

impl FrameCursor {
    /// Reads the movie's trees, and starts before its first frame.
    pub fn new(movie: Arc<Movie>) -> Result<Self> {
        let trees = movie.trees()?;
        let frame = Frame::blank(&movie.header);
        Ok(Self { movie, trees, frame, decoded: 0 })
    }

    /// Returns the number of the packet that follows the current frame.
    pub fn position(&self) -> usize {
        self.decoded
    }

    /// Moves to just before packet `number`, given the frame that this packet builds on.
    pub fn resume_at(&mut self, number: usize, before: Frame) {
        self.frame = before;
        self.decoded = number;
    }

    /// Returns the picture after packet `number`, which the file must hold. Damage is noted in the
    /// frame, and only a failure to read the file is an error.
    pub fn frame(&mut self, number: usize) -> Result<&Frame> {
        if self.decoded > number + 1 {
            self.rewind();
        }
        if let Err(error) = self.play_to(number) {
            // A packet may have been applied in part, so nothing can build on this frame.
            self.rewind();
            return Err(error);
        }
        Ok(&self.frame)
    }

    fn rewind(&mut self) {
        self.resume_at(0, Frame::blank(&self.movie.header));
    }

    fn play_to(&mut self, number: usize) -> Result<()> {
        let packets = self.decoded..number + 1;
        if packets.len() > MOST_PACKETS_IN_ORDER {
            (self.frame, _) = self.movie.decode_skipping(&self.trees, &self.frame, packets)?;
        } else {
            for packet in packets {
                self.movie.advance(&self.trees, packet, &mut self.frame)?;
            }
        }
        self.decoded = number + 1;
        Ok(())
    }
}
