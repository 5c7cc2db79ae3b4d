//! Lists the files in a folder of the user's, without the litter that other programs leave there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::store::filesystem::with_slashes;

/// The names that desktops and archivers leave in folders, besides hidden ones.
const IGNORED_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "__MACOSX"];

/// Returns whether a name is hidden, or is one that desktops and archivers leave in folders.
pub fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || IGNORED_NAMES.iter().any(|ignored| name.eq_ignore_ascii_case(ignored))
}

/// Returns the paths of the files under `root`, relative to it and in order. Links are followed.
pub fn find_files(root: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_ignored(entry.file_name())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
                files.push(with_slashes(relative));
            }
            Ok(_) => {}
            // A link is followed before its name is judged, and Emacs's hidden locks lead nowhere.
            Err(error) if has_ignored_name(&error) => {}
            Err(error) => return Err(walk_error(error)),
        }
    }
    Ok(files)
}

fn has_ignored_name(error: &walkdir::Error) -> bool {
    error.depth() > 0 && error.path().and_then(Path::file_name).is_some_and(is_ignored)
}

/// Converts the error of a walk, and keeps its path.
pub fn walk_error(error: walkdir::Error) -> Error {
    let path = error.path().map(Path::to_owned).unwrap_or_default();
    match error.into_io_error() {
        Some(cause) => Error::from(cause).at(&path),
        None => Error::invalid("this link leads back to a folder that holds it").at(&path),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_and_a_hidden_one_may_lead_nowhere() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join(".edits");
        std::fs::create_dir_all(root.join("b")).unwrap();
        std::fs::write(root.join("b/1.png"), "").unwrap();
        symlink("b", root.join("a")).unwrap();
        symlink("nowhere", root.join("b/.#1.png")).unwrap();
        assert_eq!(find_files(&root).unwrap(), ["a/1.png", "b/1.png"].map(PathBuf::from));

        symlink("..", root.join("b/up")).unwrap();
        let error = find_files(&root).unwrap_err().to_string();
        assert!(error.ends_with("up: this link leads back to a folder that holds it"), "{error}");
    }
}
