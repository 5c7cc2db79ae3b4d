//! Holds the fuzz targets, which `scripts/fuzz` runs.
//!
//! They live in this crate because they use its private parts. Each public function takes one input
//! and panics if a property fails. Bad input may be refused, but never with an error of the kind
//! `Internal`, which means that we wrote something wrong.

mod archive;
mod disc;
mod manifest;
mod outcome;
mod resource;
pub mod seeds;
mod smacker;
mod tags;

pub use archive::archive;
pub use disc::disc;
pub use manifest::manifest;
pub use resource::{areas, picture, record, saved_midi, saved_wav, sound};
pub use smacker::smacker;
