//! Converts pictures, banks, cursors and palettes.

pub mod bank;
pub mod bitmap;
pub mod bitmap_codec;
pub mod cursor;
pub mod lzss;
mod packed_rows;
mod packing;
pub mod palette;
mod riven_packing;
pub mod shared_palette;
pub mod used_entries;
