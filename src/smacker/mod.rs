//! Decodes and encodes Smacker movies.
//!
//! [`Decoder`] reads versions 2 and 4, and [`Encoder`] writes version 2. Every frame has a palette
//! of 256 colours, and a movie has up to seven audio tracks.
//!
//! # Decoding
//!
//! ```
//! use relicfs::smacker::Decoder;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/movies/1.zrb");
//! let mut decoder = Decoder::open(path)?;
//! let mut rgb = vec![0; decoder.header().width * decoder.header().height * 3];
//! while decoder.next_frame_rgb(&mut rgb)? {
//!     println!("the top left pixel is {:?}", &rgb[..3]);
//! }
//! if let Some(track) = decoder.header().track(0) {
//!     println!("{} bytes of {} sound", decoder.samples(0)?.len(), track.format);
//! }
//! # Ok::<(), relicfs::Error>(())
//! ```
//!
//! # Encoding
//!
//! ```
//! use std::time::Duration;
//!
//! use relicfs::smacker::{Encoder, SampleFormat};
//!
//! // One second of fading from black to red, in silence.
//! let mut encoder = Encoder::new(64, 48, Duration::from_millis(100))?;
//! for step in 0..10 {
//!     encoder.push_frame_rgb(&[step * 28, 0, 0].repeat(64 * 48))?;
//! }
//! encoder.set_sound(SampleFormat { rate: 22_050, bits: 16, channels: 1 }, vec![0; 44_100])?;
//! let movie: Vec<u8> = encoder.finish()?;
//! # assert_eq!(relicfs::smacker::Decoder::from_bytes(movie)?.header().frames, 10);
//! # Ok::<(), relicfs::Error>(())
//! ```

mod audio;
mod bits;
mod cursor;
mod decoder;
pub(crate) mod encode;
mod encoder;
mod frame;
mod header;
mod huffman;
mod movie;
mod palette;
mod seek;
mod video;
mod words;

pub(crate) use cursor::FrameCursor;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub(crate) use frame::Frame;
pub(crate) use header::DEFAULT_FRAME_DURATION_US;
pub use header::{Header, Rows, TRACKS, Track};
pub(crate) use movie::Movie;
pub use palette::Colors;
#[cfg(feature = "mount")]
pub(crate) use palette::round_to_6_bits;
pub(crate) use words::Trees;

pub use crate::media::sound::SampleFormat;
