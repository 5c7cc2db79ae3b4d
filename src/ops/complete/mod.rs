//! Writes and reads a complete tree: an extracted game from which every file comes back exactly.
//!
//! See "Complete trees" in docs/formats.md.

mod extract;
mod rebuild;
mod record;

pub use extract::extract_complete;
pub use rebuild::{Assembled, ContainerFolder, finish};
pub use record::GameRecord;
#[cfg(fuzzing)]
pub use record::{ContainerRecord, parse as parse_record};
