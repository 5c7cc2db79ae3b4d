//! Decodes audio chunks. See "Smacker audio" in docs/formats.md.
//!
//! No chunk depends on another, so sound can be read from anywhere without decoding any video.

use super::bits::BitReader;
use super::header::Track;
use super::huffman::ByteTable;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};

/// The most bytes that a chunk may decode to. It is FFmpeg's limit, which only damaged files pass.
pub(super) const MAX_CHUNK_BYTES: u64 = (1 << 24) - 1;

// These flags are the first bits of a compressed chunk, after its decoded length.
const HAS_SAMPLES: u8 = 1 << 0;
const IS_STEREO: u8 = 1 << 1;
const IS_16_BIT: u8 = 1 << 2;
const FLAG_BITS: u32 = 3;

/// One packet's sound for one track. Its length is known, but its samples have not been read.
#[derive(Clone)]
pub struct AudioChunk {
    track: Track,
    data: Blob,
    /// The number of bytes that it decodes to.
    pub len: u64,
}

impl AudioChunk {
    /// Reads the decoded length and the flags at the start of `body`, and checks them against
    /// `track`.
    pub(super) fn read(body: Blob, track: Track) -> Result<Self> {
        if !track.compressed || body.is_empty() {
            return Ok(Self { track, len: body.len(), data: body });
        }
        let head = body.read(0, 5)?;
        let mut head = Reader::new(&head);
        let stated = u64::from(head.u32_le()?);
        let flags = head.u8().unwrap_or(0);
        let len = if (flags & HAS_SAMPLES) != 0 { stated } else { 0 };
        let is_stereo = (flags & IS_STEREO) != 0;
        let is_16_bit = (flags & IS_16_BIT) != 0;
        let format = track.format;
        let agrees = is_stereo == (format.channels == 2) && is_16_bit == (format.bits == 16);
        ensure!(len == 0 || agrees, damaged, "an audio chunk is not {format} like its track");
        ensure!(
            len <= MAX_CHUNK_BYTES,
            damaged,
            "an audio chunk states {len} bytes, over the limit of 16 MiB"
        );
        Ok(Self { track, data: body.after(4), len })
    }

    /// Appends the samples to `out`. If the bits run out early, the last sample is repeated to fill
    /// the chunk. Returns how many bytes were filled in that way.
    pub fn decode(&self, out: &mut Vec<u8>) -> Result<usize> {
        let data = self.data.bytes()?;
        if self.len == 0 {
            return Ok(0);
        } else if !self.track.compressed {
            out.extend_from_slice(&data);
            return Ok(0);
        }
        let mut bits = BitReader::new(&data);
        bits.read(FLAG_BITS);
        let start = out.len();
        let len = self.len as usize;
        let format = self.track.format;
        out.resize(start + len.next_multiple_of(format.frame_bytes()), 0);
        let missing = match (format.bits, format.channels) {
            (8, 1) => decode::<1, 1>(bits, &mut out[start..]),
            (8, _) => decode::<1, 2>(bits, &mut out[start..]),
            (_, 1) => decode::<2, 2>(bits, &mut out[start..]),
            (_, _) => decode::<2, 4>(bits, &mut out[start..]),
        };
        out.truncate(start + len);
        missing
    }
}

/// Fills `out` with sample frames of `FRAME` bytes, in which each sample has `SAMPLE` bytes. Each
/// byte of a frame has its own tree, which codes the difference from the frame before.
fn decode<const SAMPLE: usize, const FRAME: usize>(
    mut bits: BitReader,
    out: &mut [u8],
) -> Result<usize> {
    let trees: Vec<ByteTable> =
        (0..FRAME).map(|_| ByteTable::read_byte_tree(&mut bits)).collect::<Result<_>>()?;
    let trees: [&ByteTable; FRAME] = std::array::from_fn(|n| &trees[n]);
    // The first frame is stored backwards: right before left, high before low.
    let mut last = [0; FRAME];
    for byte in last.iter_mut().rev() {
        *byte = bits.read(8) as u8;
    }
    ensure!(!bits.overran(), damaged, "an audio chunk ends before its first sample");

    let frames = out.as_chunks_mut::<FRAME>().0;
    frames[0] = last;
    for at in 1..frames.len() {
        bits.refill();
        for n in (0..FRAME).step_by(SAMPLE) {
            let low = u32::from(last[n]) + trees[n].lookup(&mut bits);
            last[n] = low as u8;
            if SAMPLE == 2 {
                last[n + 1] =
                    (u32::from(last[n + 1]) + trees[n + 1].lookup(&mut bits) + (low >> 8)) as u8;
            }
        }
        if bits.overran() {
            let held = frames[at - 1];
            frames[at..].fill(held);
            return Ok((frames.len() - at) * FRAME);
        }
        frames[at] = last;
    }
    Ok(0)
}
