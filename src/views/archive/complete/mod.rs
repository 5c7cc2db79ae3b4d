//! Takes an archive apart for a complete tree, and puts it together again.
//!
//! See "Complete trees" in docs/formats.md.

pub mod assemble;
pub mod describe;
mod record;
pub mod stand_ins;
