//! Sets the sizes past which input is refused before anything is allocated. They are listed in
//! docs/support.md.

use crate::error::{Result, ensure};

pub const MIB: u64 = 1 << 20;

/// The longest side of a picture. Mohawk headers have 14 bits for it.
pub const PICTURE_SIDE: usize = 16_383;
pub const PICTURE_PIXELS: usize = 1 << 25;
/// The size of one resource once it is decompressed.
pub const EXPANDED_BYTES: u64 = 128 * MIB;
/// The stored size of a record that is shown as JSON.
pub const RECORD_BYTES: u64 = MIB;
pub const MOVIE_FRAMES: usize = 1_000_000;
/// The size of a movie's Huffman trees.
pub const TREE_BYTES: u64 = 4 * MIB;
/// The decoded size of one track of a movie.
pub const TRACK_BYTES: u64 = 2048 * MIB;
/// The number of files that an archive shows for resources which share their bytes with others.
pub const SHARED_FILES: u64 = 100_000;
/// The size of those files together.
pub const SHARED_BYTES: u64 = 1024 * MIB;
/// The size of one animated preview.
pub const PREVIEW_BYTES: u64 = 512 * MIB;
/// The size of the previews in one folder together.
pub const PREVIEW_FOLDER_BYTES: u64 = 8192 * MIB;
/// The size of any file that is written to a mount.
#[cfg(feature = "mount")]
pub const SAVED_BYTES: u64 = 1024 * MIB;
pub const SAVED_PNG_BYTES: u64 = 256 * MIB;
/// The size of a saved JSON or MIDI file.
pub const SAVED_TEXT_BYTES: u64 = 32 * MIB;
/// The size of a mod's files together, once they are unpacked.
#[cfg(feature = "cli")]
pub const MOD_BYTES: u64 = 2048 * MIB;
#[cfg(feature = "cli")]
pub const MOD_FILES: usize = 100_000;
/// How deep the folders of a disc image may lie.
pub const DISC_DEPTH: usize = 64;
/// The size of one folder's records in a disc image. That is room for 60,000 files or more.
pub const DISC_FOLDER_BYTES: u64 = 16 * MIB;
/// The size of the record that `extract` leaves in its folder, which has a line for each file.
#[cfg(feature = "cli")]
pub const EXTRACT_RECORD_BYTES: u64 = 512 * MIB;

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
