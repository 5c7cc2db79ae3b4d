//! Finds the root of a source, and says what was meant where a user gave some other path.

use std::path::{Path, PathBuf};

use super::container::is_container;
use crate::error::{Context, Error, Result};
use crate::store::{self, mounts};
use crate::text::plain;

/// A folder of a mount would pass for a game that has no archives and no edits.
pub fn resolve(given: &Path) -> Result<PathBuf> {
    let root = given.canonicalize().at(given).map_err(|error| {
        match given.ancestors().skip(1).find(|ancestor| is_container_file(ancestor)) {
            Some(container) => error.advise(instead(container, given.strip_prefix(container).ok())),
            None => error,
        }
    })?;
    match mounts::list().iter().rfind(|mount| root.starts_with(&mount.point)) {
        Some(mount) if !is_container_file(&root) => {
            Err(Error::invalid(format_args!("{} is part of a mount", plain(given)))
                .advise(instead(&mount.source, root.strip_prefix(&mount.point).ok())))
        }
        _ => Ok(root),
    }
}

fn is_container_file(path: &Path) -> bool {
    path.is_file()
        && store::blob_of(path).and_then(|file| is_container(&file, path)).unwrap_or(false)
}

fn instead(source: &Path, inner: Option<&Path>) -> String {
    let inner = inner.filter(|inner| !inner.as_os_str().is_empty());
    let inner = inner.map(|inner| format!(", and {} as a path in it", plain(inner)));
    format!("give {} as the source{}", plain(source), inner.unwrap_or_default())
}
