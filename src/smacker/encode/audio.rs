//! Writes audio chunks, and spreads a sound over a movie's packets.

use super::codes::Codes;
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::smacker::audio::LARGEST_CHUNK;
use crate::smacker::bits::BitWriter;
use crate::smacker::header::{Header, Track};

/// A track's samples, and where each packet's share of them ends.
pub struct Dub {
    pub number: usize,
    pub track: Track,
    pub samples: Blob,
    pub ends: Vec<u64>,
}

impl Dub {
    /// A new track. As in the games' movies, the sound runs a second ahead of the pictures.
    pub fn with_lead(header: &Header, number: usize, track: Track, samples: Blob) -> Self {
        let (rate, total) = (u128::from(track.form.rate), track.form.frames_in(samples.len()));
        let end_of = |frames_shown: u128| match header.frame_duration_us() {
            _ if frames_shown == header.frames as u128 => total,
            Some(us) => {
                (rate + frames_shown * u128::from(us) * rate / 1_000_000).min(total.into()) as u64
            }
            None => (rate + frames_shown * u128::from(total) / header.frames as u128)
                .min(total.into()) as u64,
        };
        let ends = (1..=header.frames as u128).map(|n| end_of(n) * track.form.frame_bytes() as u64);
        Self { number, track, samples, ends: ends.collect() }
    }

    fn share(&self, packet: usize) -> Blob {
        self.samples
            .slice(packet.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[packet])
    }

    /// The chunk of one packet, without its length. An empty one is left out.
    pub fn chunk(&self, packet: usize) -> Result<Option<Blob>> {
        let samples = self.share(packet);
        ensure!(
            samples.len() <= LARGEST_CHUNK,
            too_large,
            "one frame can carry at most 16 MiB of sound"
        );
        Ok(match self.track.compressed {
            _ if samples.is_empty() => None,
            true => Some(compress(&samples.bytes()?, self.track).into()),
            false => Some(samples),
        })
    }
}

fn compress(samples: &[u8], Track { form, .. }: Track) -> Vec<u8> {
    let (width, frame) = (usize::from(form.bits / 8), form.frame_bytes());
    let number =
        |sample: &[u8]| sample.iter().rev().fold(0u16, |n, &byte| n << 8 | u16::from(byte));
    let pairs = samples[frame..].chunks_exact(width).zip(samples.chunks_exact(width));
    let differences: Vec<u8> = pairs
        .flat_map(|(now, last)| {
            number(now).wrapping_sub(number(last)).to_le_bytes().into_iter().take(width)
        })
        .collect();

    let mut out = BitWriter::default();
    out.put(samples.len() as u32, 32);
    [true, form.channels == 2, form.bits == 16].into_iter().for_each(|flag| out.flag(flag));
    let lane = |n| differences.iter().copied().skip(n).step_by(frame);
    let trees: Vec<Codes> = (0..frame).map(|n| Codes::put_byte_tree(lane(n), &mut out)).collect();
    samples[..frame].iter().rev().for_each(|&byte| out.put(byte.into(), 8));
    for (&byte, tree) in differences.iter().zip(trees.iter().cycle()) {
        tree.put(byte.into(), &mut out);
    }
    out.finish()
}
