//! Checks the paths that people type, and says what was meant where they gave another.

use std::path::{Component, Path, PathBuf};

use super::format::Formats;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::store::disc::Disc;
use crate::store::{self, filesystem, mounts};
use crate::text::escaped;

/// Returns the absolute path of a source.
///
/// A folder inside a relicfs mount is refused, because it would pass for a game that has no
/// containers and no edits.
pub fn resolve(given: &Path, formats: &Formats) -> Result<PathBuf> {
    let is_container = |path: &Path| -> Result<bool> {
        Ok(path.metadata()?.is_file() && formats.detect(&store::blob_of(path)?)?.is_some())
    };
    let is_source = |path: &&Path| {
        matches!(is_container(path), Ok(true)) || matches!(open_if_disc(path, formats), Ok(Some(_)))
    };
    let canonical = given.canonicalize().at(given).map_err(|error| {
        match given.ancestors().skip(1).find(is_source) {
            Some(container) => error.advise(advice(container, given.strip_prefix(container).ok())),
            None => error,
        }
    })?;
    // Where letter case is ignored, the kernel caches each spelling as a file of its own.
    let mut root = PathBuf::new();
    for name in &canonical {
        root = filesystem::listed_spelling(&root.join(name)).at(given)?;
    }

    if let Some(mount) = mounts::list()?.iter().rfind(|mount| root.starts_with(&mount.point))
        && !is_container(&root)?
    {
        let error = Error::invalid(format_args!("{} is part of a mount", escaped(given)));
        return Err(error.advise(advice(&mount.source, root.strip_prefix(&mount.point).ok())));
    }
    Ok(root)
}

/// Opens a disc image or a cue sheet. Returns `None` for a folder or any other file.
pub fn open_if_disc(path: &Path, formats: &Formats) -> Result<Option<Disc>> {
    if !path.metadata()?.is_file() || formats.detect(&store::blob_of(path)?)?.is_some() {
        return Ok(None);
    }
    Disc::open(path)
}

fn advice(source: &Path, inner: Option<&Path>) -> String {
    let mut advice = format!("give {} as the source", escaped(source));
    if let Some(inner) = inner.filter(|inner| !inner.as_os_str().is_empty()) {
        advice += &format!(", and {} as a path in it", escaped(inner));
    }
    advice
}

/// Returns a typed path within the tree, without any `./` or trailing slash. On Windows it may be
/// typed with `\`, and is returned with `/`.
pub fn tree_path(typed: &Path) -> Result<PathBuf> {
    let parts = typed.components().filter(|part| *part != Component::CurDir);
    let stays_inside = parts.clone().all(is_name);
    ensure!(
        stays_inside,
        invalid,
        "{}: give the path from the root of the mount, as `relicfs ls` prints it",
        escaped(typed)
    );
    Ok(filesystem::with_slashes(PathBuf::from_iter(parts)))
}

/// Returns whether a part of a path is a plain name. On Windows, `C:` passes for one in the middle
/// of a path, and then starts a new path when it is joined.
fn is_name(part: Component) -> bool {
    matches!(Path::new(&part).components().next(), Some(Component::Normal(_)))
}
