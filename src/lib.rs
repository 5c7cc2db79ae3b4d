//! Reads and writes Broderbund's Mohawk archives and RAD's Smacker movies.
//!
//! - [`smacker`] decodes and encodes movies.
//! - [`mohawk`] lists, decodes and changes the resources of an archive.
//! - [`Game`] shows both as folders of PNG, WAV, MIDI and JSON, as the `relicfs` command does.
//!
//! The features `cli` and `mount` hold that command, and are on by default. A program that uses
//! only the library can set `default-features = false`.
//!
//! # Decoding a movie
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
//! # Ok::<(), relicfs::Error>(())
//! ```
//!
//! # Encoding a movie
//!
//! ```
//! use std::time::Duration;
//!
//! use relicfs::smacker::Encoder;
//!
//! let mut encoder = Encoder::new(64, 48, Duration::from_millis(100))?;
//! for step in 0..10 {
//!     encoder.push_frame_rgb(&[step * 28, 0, 0].repeat(64 * 48))?;
//! }
//! let movie: Vec<u8> = encoder.finish()?;
//! assert!(movie.starts_with(b"SMK2"));
//! # Ok::<(), relicfs::Error>(())
//! ```
//!
//! # Editing an archive as files
//!
//! ```
//! use relicfs::{Game, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("SCENE.MHK");
//! # std::fs::write(&path, include_bytes!("../tests/data/game/SCENE.MHK"))?;
//! let mut options = Options::default();
//! # options.state_folder = folder.path().join("state");
//! options.strict = true;
//! let game = Game::open(path, options)?;
//! let sprite = game.read("tBMP/9000/0002.png")?;
//! game.save("tBMP/9000/0001.png", sprite)?;
//! assert_eq!(game.diff()?.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[cfg(all(feature = "mount", not(target_os = "linux")))]
compile_error!("mounting needs Linux; build with `--no-default-features --features cli`");

mod blob;
mod bytes;
#[cfg(feature = "cli")]
mod cli;
mod error;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod game;
#[cfg(test)]
mod imports_test;
mod limits;
mod media;
pub mod mohawk;
#[cfg(feature = "mount")]
mod mount;
#[cfg(feature = "cli")]
mod ops;
mod parallel;
pub mod smacker;
mod store;
mod stored_format;
#[cfg(test)]
mod testing;
mod text;
mod tree;
mod views;
mod warning;

#[cfg(feature = "cli")]
pub use cli::run as run_command_line;
pub use error::{Error, ErrorKind, Result};
pub use game::{FileKind, Game, Metadata, Reverted, Saved};
pub use media::TextEncoding;
pub use tree::Options;
pub use tree::diff::Difference;
pub use tree::edit::ChangeKind;
pub use tree::transaction::{Edit, Outcome};
pub use warning::{Warning, WarningKind};
