//! Shows a source as a mount: with inodes, open files, drafts, scratch files and hidden names.
//!
//! `fuse` turns the kernel's requests into calls on the `workspace`. The other files here are the
//! workspace's parts, and each keeps its own locks and maps private. `docs/architecture.md` has the
//! lock order.

mod draft;
mod drafts;
pub mod fuse;
mod gallery;
mod handle;
mod handles;
mod inodes;
#[cfg(test)]
mod model_test;
mod mounted_file;
#[cfg(test)]
mod no_loss_test;
mod notices;
mod refusals;
mod save_warnings;
mod served;
mod slow_saves;
mod snapshot;
mod status;
mod target;
#[cfg(test)]
mod testing;
mod workspace;

pub use notices::Notice;
pub use status::{KeptFile, Leftovers, MountStatus, MountedSource, Refusal};
pub use workspace::Workspace;
