//! Converts the resource types of Myst. Most are little-endian, although the container is not.
//!
//! See "Myst" in docs/formats.md.

mod bmp;
pub mod clrc;
pub mod mjmp;
pub mod pict;
pub mod wdib;
