//! The library's interface for reading a movie.

use std::fmt;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use super::header::Header;
use super::movie::Movie;
use super::palette::Colors;
use super::video::Frame;
use super::words::Trees;
use crate::blob::{Blob, ReadAt, read_exact_at};
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;

/// A reader of a Smacker movie's frames and sound.
///
/// Frames come at their stored size, in rows from the top, without padding. See the
/// [module's documentation](super) for an example.
pub struct Decoder {
    movie: Movie,
    trees: Trees,
    /// The picture that the first `decoded` packets give.
    frame: Frame,
    decoded: usize,
    /// The number of the frame that the caller gets next.
    position: usize,
}

impl Decoder {
    /// Opens a movie, and reads its header and tables. Frames are read when they are asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).at(path)?;
        let len = file.metadata().at(path)?.len();
        Self::new(Blob::lazy(Arc::new(MovieFile(file)), len)).at(path)
    }

    /// Opens a movie that is in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(bytes.into().into())
    }

    fn new(file: Blob) -> Result<Self> {
        let movie = Movie::read(file)?;
        let trees = movie.trees()?;
        let frame = Frame::blank(&movie.header);
        Ok(Self { movie, trees, frame, decoded: 0, position: 0 })
    }

    /// Returns the movie's dimensions, length, speed and audio tracks.
    pub fn header(&self) -> &Header {
        &self.movie.header
    }

    /// Returns the number of the next frame. The first is 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Makes `frame` the next frame. It may be the number of frames, which is the end.
    ///
    /// Any frame can be reached exactly. The work is done when it is read, on all cores, and goes
    /// back only as far as the oldest frame that still shows in it.
    pub fn seek(&mut self, frame: usize) -> Result<()> {
        let frames = self.header().frames;
        ensure!(frame <= frames, invalid, "cannot seek to frame {frame} of {frames}");
        self.position = frame;
        Ok(())
    }

    /// Decodes the next frame into `indices`, and returns the palette that they refer to. Returns
    /// `None` at the end of the movie.
    ///
    /// # Errors
    ///
    /// It fails without moving on if `indices` does not have `width * height` bytes, or if the file
    /// cannot be read. A frame that is [`Damaged`](crate::ErrorKind::Damaged) is skipped, so the
    /// next call goes on with the one after it, which may show traces of the damage. A file that
    /// is cut short gives one such error, and then ends.
    pub fn next_frame(&mut self, indices: &mut [u8]) -> Result<Option<&Colors>> {
        self.header().check_frame_buffer(indices.len(), 1)?;
        if !self.advance()? {
            return Ok(None);
        }
        let mut rows = indices.chunks_exact_mut(self.header().width);
        self.frame.each_row(self.header(), |row| {
            rows.next().expect("the buffer's length was checked").copy_from_slice(row);
        });
        Ok(Some(&self.frame.colors))
    }

    /// Decodes the next frame into `rgb`, as red, green and blue bytes. Returns false at the end of
    /// the movie.
    ///
    /// # Errors
    ///
    /// It fails as [`Self::next_frame`] does. The buffer must have `width * height * 3` bytes.
    pub fn next_frame_rgb(&mut self, rgb: &mut [u8]) -> Result<bool> {
        self.header().check_frame_buffer(rgb.len(), 3)?;
        if !self.advance()? {
            return Ok(false);
        }
        let mut rows = rgb.as_chunks_mut().0.chunks_exact_mut(self.header().width);
        let colors = &self.frame.colors;
        self.frame.each_row(self.header(), |row| {
            let pixels = rows.next().expect("the buffer's length was checked");
            for (pixel, &index) in pixels.iter_mut().zip(row) {
                *pixel = colors[usize::from(index)];
            }
        });
        Ok(true)
    }

    /// Decodes the frame at `position` into `self.frame`, and moves on. Returns false at the end.
    fn advance(&mut self) -> Result<bool> {
        let number = self.position;
        let frames = self.header().frames;
        if number == frames {
            return Ok(false);
        }
        if number >= self.movie.frames() {
            self.position = frames;
            self.movie.check_whole()?;
        }
        if let Err(error) = self.decode_up_to(number) {
            // The packet may have been applied in part, so nothing can build on this frame.
            self.restart();
            return Err(error);
        }
        self.position = number + 1;
        match &self.frame.damage {
            Some(damage) => Err(damage.clone().within(format_args!("frame {number}"))),
            None => Ok(true),
        }
    }

    fn decode_up_to(&mut self, number: usize) -> Result<()> {
        if self.decoded > number + 1 {
            self.restart();
        }
        if self.decoded == number {
            self.movie.advance(&self.trees, number, &mut self.frame)?;
        } else if self.decoded < number {
            (self.frame, _) =
                self.movie.decode_skipping(&self.trees, &self.frame, self.decoded..number + 1)?;
        }
        self.decoded = number + 1;
        Ok(())
    }

    fn restart(&mut self) {
        self.frame = Frame::blank(self.header());
        self.decoded = 0;
    }

    /// Decodes the whole of audio track `track`, in the format that [`Header::track`] gives.
    ///
    /// No video is decoded, and the position does not change. If a frame's sound runs out early,
    /// its last sample is repeated and a warning is logged.
    ///
    /// # Errors
    ///
    /// It fails if there is no such track, if the track is damaged or cut short, or if its samples
    /// would take over 2 GiB.
    pub fn samples(&self, track: usize) -> Result<Vec<u8>> {
        let Some(description) = self.header().track(track) else {
            return Err(Error::invalid(format_args!("the movie has no audio track {track}")));
        };
        if self.movie.frames() < self.header().frames {
            self.movie.check_whole()?;
        }
        // All the lengths are read first, so that a track that is too long allocates nothing.
        let mut chunks = Vec::new();
        let mut len = 0;
        for frame in 0..self.movie.frames() {
            let chunk = self.movie.audio_chunk(frame, track, description);
            if let Some(chunk) = chunk.within(format_args!("frame {frame}"))? {
                len += chunk.len;
                chunks.push((frame, chunk));
            }
        }
        limits::check_bytes("the track", len, limits::TRACK_BYTES)?;

        // Decoding a chunk rounds it up to a whole sample frame for a moment.
        let frame_bytes = description.format.frame_bytes();
        let mut samples = Vec::with_capacity(len as usize + frame_bytes);
        for (frame, chunk) in chunks {
            let missing = chunk.decode(&mut samples).within(format_args!("frame {frame}"))?;
            if missing > 0 {
                log::warn!("the sound of frame {frame} runs out {missing} bytes early");
            }
        }
        samples.truncate(samples.len() / frame_bytes * frame_bytes);
        Ok(samples)
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("header", self.header())
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}

/// An open file that several threads can read at once.
struct MovieFile(File);

impl ReadAt for MovieFile {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        Ok(read_exact_at(&self.0, buffer, offset)?)
    }
}
