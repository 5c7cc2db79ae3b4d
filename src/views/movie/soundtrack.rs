//! Decodes one track of a movie, a segment at a time as it is read.

use std::ops::Range;
use std::sync::Arc;

use crate::blob::{Blob, ReadAt};
use crate::error::{Error, ErrorContext, Result};
use crate::media::sound::{Marks, Sound};
use crate::smacker::encode::{CHUNK_ALIGNMENT, TrackData};
use crate::smacker::{Movie, Track};
use crate::tree::ViewContext;
use crate::tree::cache::CacheMap;
use crate::warning::WarningKind;
use crate::{limits, parallel};

/// Chunks are decoded and cached together until they pass this length.
const SEGMENT_BYTES: u64 = 128 << 10;

/// One track of a movie, whose chunks have been found and not decoded.
pub struct Soundtrack {
    movie: Arc<Movie>,
    number: usize,
    track: Track,
    segments: Vec<Segment>,
    /// Where each frame's share of the samples ends.
    ends: Vec<u64>,
    /// What stopped the search for chunks before the last frame.
    damage: Option<Error>,
    /// The decoded samples, by the index of their segment.
    samples: CacheMap<usize, Vec<u8>>,
    context: ViewContext,
    path: String,
}

/// A run of chunks that are decoded together.
struct Segment {
    /// Where its samples start in the track.
    start: u64,
    /// The frames that hold its chunks. Those are found again, since a long movie has very many.
    frames: Range<usize>,
}

impl Soundtrack {
    /// Finds the track's chunks and reads their lengths. `path` is what warnings call it.
    pub fn new(
        movie: &Arc<Movie>,
        number: usize,
        track: Track,
        context: &ViewContext,
        path: String,
    ) -> Result<Arc<Self>> {
        let mut soundtrack = Self {
            movie: movie.clone(),
            number,
            track,
            segments: Vec::new(),
            ends: Vec::new(),
            damage: None,
            samples: context.source().cache().map(),
            context: context.clone(),
            path,
        };
        match soundtrack.find_chunks(movie) {
            Err(error) if error.is_system() => return Err(error),
            outcome => soundtrack.damage = outcome.err(),
        }
        Ok(Arc::new(soundtrack))
    }

    fn find_chunks(&mut self, movie: &Movie) -> Result<()> {
        let mut len = 0;
        for frame in 0..movie.frames() {
            let chunk = movie.audio_chunk(frame, self.number, self.track);
            if let Some(chunk) = chunk.within(format_args!("frame {frame}"))? {
                let start = len;
                len += chunk.len;
                limits::check_bytes("the track", len, limits::TRACK_BYTES)?;
                match self.segments.last_mut() {
                    Some(last) if start < last.start + SEGMENT_BYTES => last.frames.end = frame + 1,
                    _ => self.segments.push(Segment { start, frames: frame..frame + 1 }),
                }
            }
            self.ends.push(len);
        }
        Ok(())
    }

    /// Returns as much of the sound as could be found. Its samples are decoded as they are read.
    pub fn sound(self: &Arc<Self>) -> Sound {
        let len = self.in_whole_samples(self.ends.last().copied().unwrap_or(0));
        let samples = Blob::lazy(self.clone(), len);
        Sound { format: self.track.format, samples, marks: Marks::default() }
    }

    /// Returns the sound, or fails if part of it could not be found.
    pub fn whole_sound(self: &Arc<Self>) -> Result<Sound> {
        match &self.damage {
            Some(damage) => Err(damage.clone()),
            None => Ok(self.sound()),
        }
    }

    /// Returns the track as it is, to be put into another version of the movie.
    pub fn to_track_data(self: &Arc<Self>) -> Result<TrackData> {
        let ends = self.ends.iter().map(|&end| self.in_whole_samples(end)).collect();
        Ok(TrackData {
            number: self.number,
            track: self.track,
            samples: self.whole_sound()?.samples,
            ends,
            keeps_ring_chunk: true,
        })
    }

    /// Returns whether any chunk has a length that the original player does not expect.
    pub fn has_ragged_chunks(&self) -> bool {
        self.ends.iter().any(|end| !end.is_multiple_of(CHUNK_ALIGNMENT))
    }

    /// Rounds a number of bytes down to a whole sample of every channel.
    fn in_whole_samples(&self, bytes: u64) -> u64 {
        bytes - bytes % self.track.format.frame_bytes() as u64
    }

    /// Decodes a segment. A chunk that runs out early is a warning, or with `strict` an error.
    fn decode(&self, segment: &Segment, strict: bool) -> Result<Vec<u8>> {
        let len = self.ends[segment.frames.end - 1] - segment.start;
        let mut samples = Vec::with_capacity(len as usize + 3);
        for frame in segment.frames.clone() {
            let place = format_args!("frame {frame}");
            let chunk = self.movie.audio_chunk(frame, self.number, self.track).within(place)?;
            let Some(chunk) = chunk else { continue };
            let missing = chunk.decode(&mut samples).within(place)?;
            if missing > 0 {
                let flaw = Error::damaged(format_args!(
                    "the sound of frame {frame} runs out {missing} bytes early"
                ));
                if strict {
                    return Err(flaw);
                }
                self.context.warn(
                    &self.path,
                    WarningKind::DamagedSound,
                    flaw.advise("its last sample is repeated"),
                );
            }
        }
        Ok(samples)
    }

    /// Decodes everything. The flaws that reading would patch up count as damage here.
    pub fn verify(self: &Arc<Self>) -> Result<()> {
        self.whole_sound()?;
        let decode = |index| -> Result<()> {
            self.decode(&self.segments[index], true)?;
            Ok(())
        };
        parallel::map(self.segments.len(), decode).into_iter().collect()
    }
}

impl ReadAt for Soundtrack {
    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        while !buffer.is_empty() {
            let index = self.segments.partition_point(|segment| segment.start <= offset) - 1;
            let segment = &self.segments[index];
            let samples = self.samples.get_or_load(index, || {
                let samples = self.decode(segment, self.context.options().strict)?;
                let bytes = samples.capacity() as u64;
                Ok((samples, Some(bytes)))
            })?;
            let wanted = samples.get((offset - segment.start) as usize..).unwrap_or_default();
            if wanted.is_empty() {
                return Err(Error::damaged("the track is shorter than it states"));
            }
            let (here, rest) = buffer.split_at_mut(wanted.len().min(buffer.len()));
            here.copy_from_slice(&wanted[..here.len()]);
            offset += here.len() as u64;
            buffer = rest;
        }
        Ok(())
    }
}
