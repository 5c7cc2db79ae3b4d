//! Keeps checkpoints in a temporary file, for a movie that is too long for the cache to hold enough.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::blob::{Blob, ReadAt};
use crate::error::Result;
use crate::smacker::{Frame, Movie};
use crate::store::Spool;

/// Checkpoints are spooled this many frames apart, if the limits on the file's size allow it.
const BEST_INTERVAL: usize = 16;
/// A file is worth writing only if it brings the checkpoints this many times closer together.
const LEAST_GAIN: usize = 3;
/// The file grows no larger than this, and no larger than the movie.
const MOST_BYTES: u64 = 1 << 30;

/// The frames at regular intervals that a player has passed so far.
pub struct SpooledFrames {
    interval: usize,
    spool: Mutex<Spool>,
    /// The canvas and then the colours of each frame, by its number.
    frames: Mutex<BTreeMap<usize, Blob>>,
}

impl SpooledFrames {
    /// Returns `None` if the cache's checkpoints, `cached_interval` apart, are close enough.
    pub fn new(
        movie: &Movie,
        frame_bytes: u64,
        cached_interval: usize,
        spool: Spool,
    ) -> Option<Self> {
        let affordable = (movie.file.len().min(MOST_BYTES) / frame_bytes) as usize;
        let interval = movie.frames().div_ceil(affordable.max(1)).max(BEST_INTERVAL);
        if interval * LEAST_GAIN > cached_interval {
            return None;
        }
        Some(Self { interval, spool: Mutex::new(spool), frames: Mutex::default() })
    }

    pub fn interval(&self) -> usize {
        self.interval
    }

    /// Stores the frame if it is a checkpoint. A full disk only makes seeking slower.
    pub fn offer(&self, number: usize, frame: &Frame) {
        if !number.is_multiple_of(self.interval)
            || frame.damage.is_some()
            || self.frames.lock().contains_key(&number)
        {
            return;
        }
        let bytes = [frame.canvas.as_flattened(), frame.colors.as_flattened()].concat();
        let stored = self.spool.lock().push(&bytes);
        if let Ok(stored) = stored {
            self.frames.lock().insert(number, stored);
        }
    }

    /// Returns the latest stored frame from `first` to `last`, with its number.
    pub fn latest_between(&self, first: usize, last: usize) -> Option<(usize, Frame)> {
        let frames = self.frames.lock();
        let (&number, stored) = frames.range(..=last).next_back()?;
        if number < first {
            return None;
        }
        let stored = stored.clone();
        drop(frames);
        Some((number, read_frame(&stored).ok()?))
    }
}

fn read_frame(stored: &Blob) -> Result<Frame> {
    let mut colors = [[0; 3]; 256];
    let canvas_bytes = stored.len() as usize - size_of_val(&colors);
    let mut canvas = vec![[0; 16]; canvas_bytes / 16];
    stored.fill(canvas.as_flattened_mut(), 0)?;
    stored.fill(colors.as_flattened_mut(), canvas_bytes as u64)?;
    Ok(Frame { canvas: Arc::new(canvas), colors, damage: None })
}
