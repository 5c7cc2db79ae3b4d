//! Records what a resource has besides what its files show, so that the files give its exact bytes.
//!
//! See "Complete trees" in docs/formats.md.

pub mod patch;
mod picture;
mod reproduction;
mod resource;
mod twins;

pub use patch::{Hex, Patch, patched};
pub use picture::RecordedPalette;
pub use resource::{Blueprint, Builder, Built};
