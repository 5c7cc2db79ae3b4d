//! Shows a source as a mount: with inodes, open files, drafts, scratch files and hidden names.
//!
//! A name is looked for in three places, in turn: among the mount's own names (`names.rs`), among
//! the saves that wait to be packed (`tree/pending`), and in the source. `docs/architecture.md` has the
//! lock order.

mod batch;
mod blocked;
mod draft;
mod files;
mod folders;
pub mod fuse;
mod handle;
mod kept;
#[cfg(test)]
mod model_test;
mod names;
#[cfg(test)]
mod no_loss_test;
mod refusals;
mod saving;
mod served;
mod snapshot;
mod status;
mod target;
#[cfg(test)]
mod testing;
mod workspace;

pub use refusals::Refusal;
pub use status::Status;
pub use workspace::Workspace;
