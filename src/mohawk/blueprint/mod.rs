//! Records what a resource has besides what its files show, so that the files give its exact bytes.
//!
//! See "Complete trees" in docs/formats.md.

mod duplicate_colors;
pub mod patch;
mod picture;
mod reproduction;
mod resource;

pub use patch::{Hex, Patch, patched};
pub use picture::RecordedPalette;
pub use resource::{Blueprint, BuiltResource, ResourceBuilder};
