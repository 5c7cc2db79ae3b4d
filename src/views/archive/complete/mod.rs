//! Takes an archive apart for a complete tree, and puts it together again.
//!
//! See "Complete trees" in docs/formats.md.

#[cfg(feature = "cli")]
pub mod assemble;
#[cfg(feature = "cli")]
pub mod describe;
#[cfg(feature = "cli")]
mod record;
pub mod stand_ins;
