//! One track's samples, decoded a stretch at a time as they are read.

use std::sync::Arc;

use crate::blob::{Blob, ReadAt};
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::media::sound::{Marks, Sound};
use crate::smacker::{AudioChunk, Movie, Track};
use crate::tree::cache::{Part, Share};
use crate::tree::view::Setting;

/// Chunks are decoded and cached together until they pass this length.
const STRETCH_BYTES: u64 = 128 << 10;

pub struct Soundtrack {
    number: usize,
    pub track: Track,
    stretches: Vec<Stretch>,
    /// Where each frame's share of the samples ends.
    pub ends: Vec<u64>,
    damage: Option<Error>,
    cache: Share,
    setting: Setting,
    path: String,
}

struct Stretch {
    start: u64,
    /// With the number of each one's frame.
    chunks: Vec<(usize, AudioChunk)>,
}

impl Soundtrack {
    /// Reads each chunk's length.
    pub fn new(
        movie: &Movie,
        number: usize,
        track: Track,
        setting: &Setting,
        path: String,
    ) -> Arc<Self> {
        let (mut stretches, mut ends) = (Vec::<Stretch>::new(), Vec::new());
        let mut len = 0;
        let scan = (0..movie.frames()).try_for_each(|frame| {
            if let Some(chunk) =
                movie.audio_chunk(frame, number, track).within(format_args!("frame {frame}"))?
            {
                limits::check_bytes("the track", len + chunk.len, limits::TRACK_BYTES)?;
                let start = len;
                len += chunk.len;
                match stretches.last_mut().filter(|last| start < last.start + STRETCH_BYTES) {
                    Some(last) => last.chunks.push((frame, chunk)),
                    None => stretches.push(Stretch { start, chunks: vec![(frame, chunk)] }),
                }
            }
            ends.push(len);
            Ok(())
        });
        let cache = setting.shared.cache.share();
        Arc::new(Self {
            number,
            track,
            stretches,
            ends,
            damage: scan.err(),
            cache,
            setting: setting.clone(),
            path,
        })
    }

    /// As much as could be found.
    pub fn sound(self: &Arc<Self>) -> Sound {
        let form = self.track.form;
        let len =
            form.frames_in(self.ends.last().copied().unwrap_or(0)) * form.frame_bytes() as u64;
        Sound { form, samples: Blob::lazy(self.clone(), len), marks: Marks::default() }
    }

    pub fn whole_sound(self: &Arc<Self>) -> Result<Sound> {
        self.damage.clone().map_or_else(|| Ok(self.sound()), Err)
    }

    fn decode(&self, stretch: &Stretch, strict: bool) -> Result<Vec<u8>> {
        let mut samples = Vec::with_capacity(
            stretch.chunks.iter().map(|(_, chunk)| chunk.len as usize + 3).sum(),
        );
        for (frame, chunk) in &stretch.chunks {
            let missing = chunk.decode(&mut samples).within(format_args!("frame {frame}"))?;
            if missing > 0 {
                let flaw = Error::damaged(format_args!(
                    "the sound of frame {frame} runs out {missing} bytes early"
                ));
                if strict {
                    return Err(flaw);
                }
                self.setting.warn(&self.path, flaw.advise("its last sample is repeated"));
            }
        }
        Ok(samples)
    }

    /// Decodes everything, and counts the flaws that playing would patch up as damage.
    pub fn verify(self: &Arc<Self>) -> Result<()> {
        self.whole_sound()?;
        let decode = |n| self.decode(&self.stretches[n], true).map(drop);
        crate::parallel::map(self.stretches.len(), decode).into_iter().collect()
    }
}

impl ReadAt for Soundtrack {
    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        while !buffer.is_empty() {
            let index = self.stretches.partition_point(|stretch| stretch.start <= offset) - 1;
            let stretch = &self.stretches[index];
            let samples = self.cache.get_or_load(
                Part::Samples { track: self.number, stretch: index },
                || {
                    let samples = self.decode(stretch, self.setting.shared.options.strict)?;
                    let bytes = samples.capacity() as u64;
                    Ok((Arc::new(samples), Some(bytes)))
                },
            )?;
            let wanted = samples
                .get((offset - stretch.start) as usize..)
                .filter(|wanted| !wanted.is_empty());
            let wanted =
                wanted.ok_or_else(|| Error::damaged("the track is shorter than it states"))?;
            let (here, rest) = buffer.split_at_mut(wanted.len().min(buffer.len()));
            here.copy_from_slice(&wanted[..here.len()]);
            offset += here.len() as u64;
            buffer = rest;
        }
        Ok(())
    }
}
