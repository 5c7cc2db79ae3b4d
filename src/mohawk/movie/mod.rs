//! Converts `tMOV` movies. `container` patches their chunk offsets, which depend on where they lie.

pub mod codec;
mod tracks;
mod warnings;
