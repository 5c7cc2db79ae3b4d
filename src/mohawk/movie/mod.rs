//! Converts `tMOV` movies. `container` patches their chunk offsets, which depend on where they lie.

mod cinepak;
pub mod codec;
pub mod tracks;
mod warnings;
