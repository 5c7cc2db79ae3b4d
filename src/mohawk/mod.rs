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
mod movies;
mod music;
mod myst;
mod packed_rows;
mod packing;
mod palette;
mod quicktime;
mod record;
mod relatives;
mod rewrite;
mod riven;
mod riven_packing;
mod script;
mod sound;
mod storyboard;
mod tables;
mod types;
mod wrapper;

pub use archive::{Archive, Key, Tag};
pub use bank::Bank;
pub use bitmap::SPRITE;
pub use codec::{Codec, Likeness, Saving, Shape};
pub use colors::PaletteBook;
pub use palette::Span;
pub use relatives::older_container;
pub use storyboard::Storyboard;
pub use types::{RAW, codec_for, codec_for_loose, holds_banks, known_tags};
