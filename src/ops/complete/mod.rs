//! Writes and reads a complete tree: an extracted game from which every file comes back exactly.
//!
//! See "Complete trees" in docs/formats.md.

mod build;
mod extract;
mod record;

pub use build::{Assembled, ContainerFolder, finish};
pub use extract::extract_complete;
pub use record::GameRecord;
#[cfg(fuzzing)]
pub use record::{ContainerRecord, parse as parse_record};
