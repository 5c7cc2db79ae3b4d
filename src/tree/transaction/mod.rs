//! Carries every change to a game, whichever command asks for it.
//!
//! [`Transaction::prepare`] resolves, converts and checks a list of edits, and writes nothing.
//! [`Transaction::commit`] then gives each container one new version. `docs/architecture.md`
//! follows an edit through both.

mod checks;
mod container_plan;
mod edit;
#[cfg(feature = "cli")]
mod in_memory;
mod keeping;
mod on_disk;
mod outcome;
mod problems;
#[cfg(feature = "mount")]
mod quick_check;
mod references;
mod whole_file;

pub use edit::{Action, Edit};
#[cfg(feature = "cli")]
pub use in_memory::InMemoryTransaction;
pub use on_disk::Transaction;
pub use outcome::{Failure, Outcome};
#[cfg(feature = "mount")]
pub use quick_check::quick_check;
