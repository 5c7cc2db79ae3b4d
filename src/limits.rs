//! Sizes past which input is refused before anything is allocated. The README lists them.

use crate::error::{Result, ensure};

pub const MIB: u64 = 1 << 20;

/// Mohawk headers have 14 bits for a side.
pub const PICTURE_SIDE: usize = 16_383;
pub const PICTURE_PIXELS: usize = 1 << 25;
/// One resource once it is decompressed.
pub const EXPANDED_BYTES: u64 = 128 * MIB;
/// A record that is shown as JSON.
pub const RECORD_BYTES: u64 = MIB;
pub const MOVIE_FRAMES: usize = 1_000_000;
/// A movie's Huffman trees.
pub const TREE_BYTES: u64 = 4 * MIB;
/// One track of a movie, decoded.
pub const TRACK_BYTES: u64 = 2048 * MIB;
/// Any file that is written to a mount.
pub const SAVED_BYTES: u64 = 1024 * MIB;
pub const SAVED_PNG_BYTES: u64 = 256 * MIB;
/// A saved JSON or MIDI file.
pub const SAVED_TEXT_BYTES: u64 = 32 * MIB;

pub fn check_bytes(what: &str, bytes: u64, limit: u64) -> Result<()> {
    ensure!(
        bytes <= limit,
        too_large,
        "{what} is {bytes} bytes, over the limit of {} MiB",
        limit / MIB
    );
    Ok(())
}

pub fn check_picture(width: usize, height: usize) -> Result<()> {
    ensure!(width > 0 && height > 0, unsupported, "a {width}x{height} picture has no pixels");
    ensure!(
        width.max(height) <= PICTURE_SIDE && width * height <= PICTURE_PIXELS,
        too_large,
        "a {width}x{height} picture is over the limit of {PICTURE_SIDE} a side and {PICTURE_PIXELS} pixels"
    );
    Ok(())
}
