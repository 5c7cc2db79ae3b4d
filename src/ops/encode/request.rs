//! Says what movie is wanted.

use std::ops::Range;
use std::path::PathBuf;

use crate::smacker::Rows;

/// The movie that is wanted. What is left out here is taken from `like`, or else from the input.
pub struct MovieRequest {
    /// A folder of PNGs, one PNG, a Smacker movie, or any video.
    pub input: PathBuf,
    /// The movie that is being replaced.
    pub like: Option<PathBuf>,
    /// Whether the new movie has the palette of `like`.
    pub keep_palette: bool,
    pub frames_per_second: Option<f64>,
    pub rows: Option<Rows>,
    pub is_looping: bool,
    /// A WAV that takes the place of the input's own sound.
    pub audio: Option<PathBuf>,
    /// Whether the last picture stays until the sound ends.
    pub extend: bool,
    /// The times, in microseconds, between which the pictures and the sound are kept.
    pub start_us: u64,
    pub end_us: Option<u64>,
}

impl MovieRequest {
    pub(super) fn is_trimmed(&self) -> bool {
        self.start_us > 0 || self.end_us.is_some()
    }

    /// Returns the frames or the samples that are kept, if `count` of them last `duration_us`.
    pub(super) fn kept(&self, count: u64, duration_us: u64) -> Range<u64> {
        let count = u128::from(count);
        let duration_us = u128::from(duration_us);
        let at = |us: u64| ((u128::from(us) * count + duration_us / 2) / duration_us) as u64;
        at(self.start_us)..self.end_us.map_or(u64::MAX, at)
    }
}
