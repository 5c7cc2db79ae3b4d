//! Mohawk archives and Smacker movies as folders of PNG, WAV, MIDI and JSON.
//!
//! The `relicfs` command mounts them. [`Game`] gives a program the same tree without a mount:
//!
//! ```no_run
//! use relicfs::{Game, Options};
//!
//! let game = Game::open("BASECAMP.MHK", Options::default())?;
//! let sprite = game.read("tBMP/1100/0002.png")?;
//! game.save("tBMP/1100/0001.png", sprite)?;
//! # Ok::<(), relicfs::Error>(())
//! ```

#![warn(missing_docs)]

mod blob;
mod bytes;
mod cli;
mod demo;
mod error;
mod fuse;
mod game;
mod limits;
mod media;
mod mohawk;
mod parallel;
mod smacker;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod tree;

pub use cli::run as run_command_line;
pub use error::{Error, ErrorKind, Result};
pub use game::Game;
pub use tree::Options;
