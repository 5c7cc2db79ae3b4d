//! MPEG Layer II audio, whose frames are served as they are.

use crate::blob::Blob;
use crate::error::{Result, ensure};

const PIECE: usize = 1 << 16;
/// In kbit/s, for the half-rate and the full-rate variant.
const BIT_RATES: [[usize; 14]; 2] = [
    [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
    [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
];
const HALF_RATES: [usize; 3] = [22_050, 24_000, 16_000];

/// The whole frames at the start of `audio`.
pub fn frames(audio: &Blob) -> Result<Blob> {
    let mut end = 0;
    loop {
        let (piece, mut at) = (audio.read(end, PIECE)?, 0);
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

fn frame_len(bytes: &[u8]) -> Option<usize> {
    let header = u32::from_be_bytes(*bytes.first_chunk()?) as usize;
    let is_full_rate = header >> 19 & 1;
    let bit_rate = BIT_RATES[is_full_rate].get((header >> 12 & 0xf).checked_sub(1)?)?;
    let rate = HALF_RATES.get(header >> 10 & 3)? << is_full_rate;
    (header >> 16 & 0xfff6 == 0xfff4).then_some(144_000 * bit_rate / rate + (header >> 9 & 1))
}
