//! Turns files and folders on a mount into that mount's point and paths of its tree.

use std::path::{Path, PathBuf};

use crate::error::{Result, ensure};
use crate::store::filesystem::resolved;
use crate::store::mounts::{self, Mount};
use crate::text::escaped;
use crate::tree::tree_path;

/// Returns the source and the paths of its tree that a command's arguments mean. `first` is a source,
/// or else a file or a folder on a mount.
pub fn split(first: &Path, others: &[PathBuf]) -> Result<(PathBuf, Vec<PathBuf>)> {
    let mounts = mounts::list()?;
    // A path that does not resolve is on no mount, and opening it says what is wrong.
    let start = resolved(first).unwrap_or_default();
    let mut paths = Vec::new();

    let around = mounts.iter().rfind(|mount| start.starts_with(&mount.point));
    let Some(Mount { point, .. }) = around.filter(|mount| mount.point != start) else {
        for other in others {
            let is_in_tree =
                around.is_some() && tree_path(other).is_ok() && exists(&start.join(other));
            let place = resolved(other).unwrap_or_default();
            let own_mounts = mounts.iter().filter(|it| it.point == start || it.source == start);
            let on_mount =
                own_mounts.filter_map(|it| place.strip_prefix(&it.point).ok()).next_back();
            paths.push(match on_mount {
                Some(inner) if !is_in_tree && (exists(&place) || other.is_absolute()) => {
                    inner.into()
                }
                _ => tree_path(other)?,
            });
        }
        return Ok((first.to_owned(), paths));
    };

    let mut places = Vec::new();
    for other in others {
        let is_from_first = start.is_dir() && !exists(other);
        places.push(resolved(&if is_from_first { start.join(other) } else { other.clone() })?);
    }
    // In `revert . 0001.png`, the folder only says where the file is.
    if !places.iter().any(|place| place.starts_with(&start)) {
        places.insert(0, start);
    }
    for place in places {
        let inner = place.strip_prefix(point);
        ensure!(
            inner.is_ok(),
            invalid,
            "{} is not on the mount {}",
            escaped(&place),
            escaped(point)
        );
        paths.extend(inner.map(Path::to_owned));
    }
    Ok((point.clone(), paths))
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
