//! The types of Myst. Its own are little-endian, inside the big-endian container.

mod bmp;
pub mod clrc;
pub mod mjmp;
pub mod pict;
pub mod wdib;
