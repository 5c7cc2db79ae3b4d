//! Mohawk archives: the container, and a file for each format of resource.

mod archive;
mod bank;
mod bitmap;
mod codec;
mod colors;
mod cursor;
mod directory;
mod lzss;
mod mac_text;
mod music;
mod packed_rows;
mod packing;
mod palette;
mod record;
mod rewrite;
mod script;
mod sound;
mod tables;
mod types;
mod wrapper;

pub use archive::{Archive, Key, Tag};
pub use bank::Bank;
pub use bitmap::SPRITE;
pub use codec::{Codec, Likeness, Saving, Shape};
pub use colors::PaletteBook;
pub use palette::Span;
pub use types::{RAW, codec_for, holds_banks, known_tags};
