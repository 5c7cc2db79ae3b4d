//! Reads the Smacker movie that a new one is made from, or is made like.

use std::ops::Range;
use std::sync::Arc;

use crate::blob::Blob;
use crate::error::{ErrorContext, Result, ensure};
use crate::limits;
use crate::media::png_read::{DecodedPng, IndexedPixels};
use crate::smacker::{Colors, FrameCursor, Header, Movie, Track};
use crate::store::Spool;

pub struct SmackerInput {
    movie: Arc<Movie>,
    cursor: FrameCursor,
}

impl SmackerInput {
    pub fn open(file: Blob) -> Result<Self> {
        let movie = Arc::new(Movie::read(file)?);
        ensure!(movie.frames() > 0, invalid, "it has no whole frame");
        Ok(Self { cursor: FrameCursor::new(movie.clone())?, movie })
    }

    pub fn header(&self) -> &Header {
        &self.movie.header
    }

    /// Returns how many frames it has, which is fewer than the header's in a file that is cut short.
    pub fn frames(&self) -> usize {
        self.movie.frames()
    }

    pub fn check_whole(&self) -> Result<()> {
        self.movie.check_whole()
    }

    /// Returns a frame, or the ring packet's picture, as an indexed PNG would have it.
    pub fn picture(&mut self, number: usize) -> Result<DecodedPng> {
        let header = &self.movie.header;
        let frame = self.cursor.frame(number)?;
        frame.check_undamaged(number)?;
        let colors = frame.colors.to_vec();
        let indices = frame.picture(header).pixels;
        let opaque = |&index: &u8| {
            let [red, green, blue] = colors[usize::from(index)];
            [red, green, blue, 255]
        };
        let rgba = indices.iter().map(opaque).collect();
        let indexed = Some(IndexedPixels { colors, indices, transparent: false, written_in: None });
        Ok(DecodedPng { width: header.width, height: header.height, rgba, indexed })
    }

    /// Returns the first frame's palette, and whether a later frame changes it.
    pub fn palette(&self) -> Result<(Colors, bool)> {
        let mut first = [[0; 3]; 256];
        self.movie.update_colors(0, &mut first)?;
        let mut later = first;
        for number in 1..self.frames() {
            self.movie.update_colors(number, &mut later)?;
            if later != first {
                break;
            }
        }
        Ok((first, later != first))
    }

    /// Decodes a track to the spool, and returns the sample frames in `kept`.
    pub fn samples(
        &self,
        number: usize,
        track: Track,
        kept: Range<u64>,
        spool: Spool,
    ) -> Result<Blob> {
        let all = spool.capture(|out| {
            let mut samples = Vec::new();
            let mut len = 0;
            for frame in 0..self.frames() {
                let place = format!("frame {frame}");
                if let Some(chunk) = self.movie.audio_chunk(frame, number, track).within(&place)? {
                    len += chunk.len;
                    limits::check_bytes("the track", len, limits::TRACK_BYTES)?;
                    samples.clear();
                    chunk.decode(&mut samples).within(&place)?;
                    out.write_all(&samples)?;
                }
            }
            Ok(())
        })?;
        let count = track.format.frames_in(all.len());
        let frame_bytes = track.format.frame_bytes() as u64;
        Ok(all.slice(kept.start.min(count) * frame_bytes..kept.end.min(count) * frame_bytes))
    }
}
