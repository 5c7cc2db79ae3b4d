//! Writes and reads the private PNG chunk that shows a PNG's indices to be the game's own.
//!
//! The chunk names the shared palette that the picture was shown in, and has a CRC-32 of the `PLTE`
//! chunk as we wrote it. An editor may keep the chunk while it builds another palette, and the
//! CRC-32 then no longer fits. See "The palette digest" in docs/formats.md.

use super::picture::{Rgb, SharedPaletteId};

/// The letters' cases mark the chunk as ancillary, private and safe to copy.
pub const TAG: &[u8; 4] = b"rlPd";
pub const BODY_BYTES: usize = 8;

/// Returns the body of the chunk for a shared palette that has these colours.
pub fn body(id: SharedPaletteId, colors: &[Rgb]) -> Vec<u8> {
    [id.0.to_be_bytes(), crc32fast::hash(colors.as_flattened()).to_be_bytes()].concat()
}

/// Returns the palette that a chunk names, if the PNG's `colors` are still those that we wrote.
pub fn read(chunk: &[u8], colors: &[Rgb]) -> Option<SharedPaletteId> {
    let id = SharedPaletteId(u32::from_be_bytes(*chunk.first_chunk()?));
    if chunk == body(id, colors) { Some(id) } else { None }
}
