//! Files on disk: reading ranges, locking, backups, atomic replacement, and the state folder.
//! Nothing here knows what is inside them.

mod access;
mod file;
pub mod mounts;
mod place;
mod spool;
pub mod state;
mod temporary;

pub use access::{Caller, Permissions};
pub use file::{Identity, Opened, blob_of, unopened_blob_of};
pub use place::{Place, is_ours};
pub use spool::Spool;
pub use temporary::Temporary;

use std::path::{Path, PathBuf};

use crate::error::{Context, Result};

/// The absolute path with links resolved, as far as it exists and can be examined.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).at(path)?;
    let resolved = absolute.ancestors().find_map(|known| {
        Some(known.canonicalize().ok()?.iter().chain(absolute.strip_prefix(known).ok()?).collect())
    });
    Ok(resolved.unwrap_or(absolute))
}
