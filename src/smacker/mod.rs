//! Smacker movies, versions 2 and 4.

mod audio;
mod bits;
pub mod encode;
mod header;
mod huffman;
mod movie;
mod palette;
mod seek;
mod video;
mod words;

pub use audio::AudioChunk;
pub use header::{Header, Rows, TRACKS, Track};
pub use movie::Movie;
pub use palette::storable;
pub use video::Frame;
pub use words::Trees;
