//! Finds the end of MPEG Layer II audio, which is served without being decoded.
//!
//! See "Sounds" in docs/formats.md.

use crate::blob::Blob;
use crate::error::{Result, ensure};

const READ_BYTES: usize = 1 << 16;
/// These are the bit rates in kbit/s, first of MPEG-2 and then of MPEG-1.
const BIT_RATES: [[usize; 14]; 2] = [
    [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
];
/// These are the sample rates of MPEG-2. Those of MPEG-1 are twice as high.
const HALF_RATES: [usize; 3] = [22_050, 24_000, 16_000];
/// These bits of a frame header hold the sync word and the layer.
const SIGNATURE_MASK: usize = 0xfff6_0000;
const LAYER_II_SIGNATURE: usize = 0xfff4_0000;

/// Returns the whole MPEG frames at the start of `audio`.
pub fn frames(audio: &Blob) -> Result<Blob> {
    let mut end = 0;
    loop {
        let piece = audio.read(end, READ_BYTES)?;
        let mut at = 0;
        while let Some(len) = frame_len(&piece[at..]).filter(|len| at + len <= piece.len()) {
            at += len;
        }
        if at == 0 {
            ensure!(end > 0, damaged, "its audio does not start with a whole MPEG Layer II frame");
            return Ok(audio.slice(0..end));
        }
        end += at as u64;
    }
}

/// Returns the length of the frame whose header starts `bytes`, if that header is valid.
fn frame_len(bytes: &[u8]) -> Option<usize> {
    let header = u32::from_be_bytes(*bytes.first_chunk()?) as usize;
    let is_full_rate = header >> 19 & 1;
    let bit_rate = BIT_RATES[is_full_rate].get((header >> 12 & 0xf).checked_sub(1)?)?;
    let rate = HALF_RATES.get(header >> 10 & 3)? << is_full_rate;
    if header & SIGNATURE_MASK != LAYER_II_SIGNATURE {
        return None;
    }
    let padding = header >> 9 & 1;
    Some(144_000 * bit_rate / rate + padding)
}
