//! Converts the resource types of Myst. Most are little-endian, although the container is not.
//!
//! See "Myst" in docs/formats.md.

mod area_parts;
mod arguments;
mod bmp;
pub mod check;
pub mod clrc;
mod fields;
pub mod help;
pub mod hint;
mod jpeg;
pub mod mjmp;
mod opcodes;
pub mod pict;
pub mod rlst;
pub mod script;
mod sound_block;
pub mod view;
pub mod wdib;

/// The game's window is this wide and this high.
const WINDOW_WIDTH: usize = 544;
const WINDOW_HEIGHT: usize = 332;
