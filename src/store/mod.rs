//! Files on disk: reading ranges, locking, backups, atomic replacement, and the state folder.
//! Nothing here knows what is inside them.

mod file;
pub mod mounts;
mod place;
pub mod state;
mod temporary;

pub use file::{Identity, Opened, blob_of};
pub use place::{Lock, Place, is_ours};
pub use temporary::{Spool, Temporary};
