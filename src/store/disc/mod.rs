//! Shows the files of a disc image, which is never written.
//!
//! See "Disc images" in docs/formats.md.

mod cue;
mod filesystem;
mod image;
mod record;
mod rock_ridge;
mod sectors;

#[cfg(fuzzing)]
pub use filesystem::Filesystem;
pub use image::{Disc, DiscFile};
#[cfg(fuzzing)]
pub use {cue::data_tracks, sectors::SectorLayout};
