//! Divides a sound among a movie's packets, and compresses it. See "Smacker audio" in
//! docs/formats.md.

use super::huffman::HuffmanCode;
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::smacker::audio::MAX_CHUNK_BYTES;
use crate::smacker::bits::BitWriter;
use crate::smacker::header::{Header, Track};

/// Every chunk of a new track decodes to a multiple of this many bytes. Those of real movies do,
/// and the original player's mixer relies on it.
pub const CHUNK_ALIGNMENT: u64 = 4;

/// A track to be written: its samples, and which of them each packet carries.
pub struct TrackData {
    pub number: usize,
    pub track: Track,
    pub samples: Blob,
    /// The offset in `samples` at which each frame's part ends.
    pub ends: Vec<u64>,
    /// Whether a chunk that the ring packet has for this track is in its format, and so can stay.
    pub keeps_ring_chunk: bool,
}

impl TrackData {
    /// Divides the samples of a new track among the frames. As in the games' movies, the sound is
    /// stored a second ahead of the pictures. The last frame carries whatever is left, with up to
    /// three bytes of silence that align it.
    pub fn interleaved(header: &Header, number: usize, track: Track, samples: Blob) -> Self {
        let missing = samples.len().next_multiple_of(CHUNK_ALIGNMENT) - samples.len();
        let samples = Blob::join([samples, Blob::repeating(track.format.silence(), missing)]);
        let rate = u128::from(track.format.rate);
        let total = u128::from(track.format.frames_in(samples.len()));
        let frames = header.frames as u128;
        let mut ends = Vec::with_capacity(header.frames);
        for shown in 1..=frames {
            let played = match header.frame_duration_us() {
                Some(us) => shown * u128::from(us) * rate / 1_000_000,
                None => shown * total / frames,
            };
            let stored = if shown == frames { total } else { total.min(played + rate) };
            let end = stored as u64 * track.format.frame_bytes() as u64;
            ends.push(end - end % CHUNK_ALIGNMENT);
        }
        Self { number, track, samples, ends, keeps_ring_chunk: false }
    }

    /// Returns the same samples, divided afresh for the speed that `header` states.
    pub fn divided_for(&self, header: &Header) -> Result<Self> {
        let mut new = Self::interleaved(header, self.number, self.track, self.samples.clone());
        // The track keeps its length, even if that is no multiple of the alignment.
        for end in &mut new.ends {
            *end = self.samples.len().min(*end);
        }
        // DevilutionX sizes its buffer by the first chunk, and writes past it for a longer one.
        let chunk_len = |packet: usize| new.packet_samples(packet).len();
        ensure!(
            header.frames == 0 || chunk_len(header.frames - 1) <= chunk_len(0),
            invalid,
            "at that speed the sound would outlast the pictures by over two seconds, which \
             crashes some players; make the movie again with `relicfs encode-movie --fps`"
        );
        Ok(Self { samples: self.samples.clone(), keeps_ring_chunk: self.keeps_ring_chunk, ..new })
    }

    /// Returns the samples that one packet carries.
    pub(super) fn packet_samples(&self, packet: usize) -> Blob {
        let start = if packet == 0 { 0 } else { self.ends[packet - 1] };
        self.samples.slice(start..self.ends[packet])
    }

    /// Returns one packet's chunk without its length field, or `None` if it has no samples.
    pub fn chunk(&self, packet: usize) -> Result<Option<Blob>> {
        let samples = self.packet_samples(packet);
        ensure!(
            samples.len() <= MAX_CHUNK_BYTES,
            too_large,
            "one frame can carry at most 16 MiB of sound"
        );
        if samples.is_empty() {
            Ok(None)
        } else if self.track.compressed {
            Ok(Some(compress(&samples.bytes()?, self.track).into()))
        } else {
            Ok(Some(samples))
        }
    }
}

/// Codes each sample as its difference from the one before in the same channel.
fn compress(samples: &[u8], Track { format, .. }: Track) -> Vec<u8> {
    let sample_bytes = usize::from(format.bits / 8);
    let frame_bytes = format.frame_bytes();
    let value_of = |sample: &[u8]| {
        sample.iter().rev().fold(0u16, |value, &byte| (value << 8) | u16::from(byte))
    };
    let later = samples[frame_bytes..].chunks_exact(sample_bytes);
    let differences: Vec<u8> = later
        .zip(samples.chunks_exact(sample_bytes))
        .flat_map(|(now, last)| {
            value_of(now).wrapping_sub(value_of(last)).to_le_bytes().into_iter().take(sample_bytes)
        })
        .collect();

    let mut out = BitWriter::default();
    out.put(samples.len() as u32, 32);
    let has_samples = true;
    for flag in [has_samples, format.channels == 2, format.bits == 16] {
        out.put_flag(flag);
    }
    // Each byte of a sample frame has a tree of its own.
    let bytes_at = |n| differences.iter().copied().skip(n).step_by(frame_bytes);
    let trees: Vec<HuffmanCode> =
        (0..frame_bytes).map(|n| HuffmanCode::put_byte_tree(bytes_at(n), &mut out)).collect();
    for &byte in samples[..frame_bytes].iter().rev() {
        out.put(byte.into(), 8);
    }
    for (&byte, tree) in differences.iter().zip(trees.iter().cycle()) {
        tree.put(byte.into(), &mut out);
    }
    out.finish()
}
