//! Explains paths that lead to nothing.

use std::io;
use std::path::{Path, PathBuf};
#[cfg(feature = "cli")]
use std::sync::Arc;

#[cfg(feature = "cli")]
use super::container::Container;
use super::source::{Location, Source};
use crate::error::Error;
#[cfg(feature = "cli")]
use crate::error::{ErrorContext, Result};
use crate::store::filesystem::with_slashes;
use crate::text::escaped;

/// Returns the container that a path lies in, and the rest of the path.
#[cfg(feature = "cli")]
pub fn container_of<'a>(source: &Source, path: &'a Path) -> Result<(Arc<Container>, &'a str)> {
    match source.locate(path).at(path)? {
        Location::Inside(container, inner) => Ok((container, inner)),
        _ => Err(missing(source, path)),
    }
}

/// Returns the error for a path that leads to nothing.
#[cfg(feature = "cli")]
pub fn missing(source: &Source, path: &Path) -> Error {
    why_missing(source, path).at(path)
}

/// Says why there is no such path, and which existing one was probably meant.
pub fn why_missing(source: &Source, path: &Path) -> Error {
    let meant = source.suggestion(path).filter(|meant| is_known_to_exist(source, meant));
    let message = explain(source, path, meant).unwrap_or_else(|| {
        let (folder, name) = first_missing(source, path);
        format!("{folder} has nothing named {name}; `relicfs ls` lists them")
    });
    Error::system(io::ErrorKind::NotFound, message)
}

/// Says why a file cannot be saved at a path, and what to do instead.
pub fn why_not_saved(source: &Source, path: &Path) -> String {
    if let Some(message) = explain(source, path, source.suggestion(path)) {
        return message;
    }
    let (folder, name) = first_missing(source, path);
    if is_known_to_exist(source, path) {
        return "nothing can be saved over it; save the files that it is made from".into();
    }
    let problem = format!("{folder} cannot take anything named {name}");
    if let Ok(Location::Inside(container, _)) = source.locate(path)
        && let Ok(version) = container.version()
        && version.view.editable().is_some()
    {
        return format!("{problem}; {}", version.format_info().naming_advice);
    }
    problem
}

/// Explains the mistakes that reading and saving have in common. An existing path with too many
/// folders in front of it is a better guess than `meant`.
fn explain(source: &Source, path: &Path, meant: Option<PathBuf>) -> Option<String> {
    let mut tails = (1..path.iter().count()).map(|skipped| path.iter().skip(skipped).collect());
    if let Some(tail) = tails.find(|tail: &PathBuf| is_known_to_exist(source, tail)) {
        let tail = escaped(with_slashes(tail));
        return Some(format!("the path has too many folders in front; it should be {tail}"));
    }
    if !matches!(source.locate(path), Ok(Location::Inside(..))) {
        if is_known_to_exist(source, path) {
            return Some("it is a folder of the source; name a file in one of its archives".into());
        }
        for top in source.volume().names(Path::new("")).unwrap_or_default() {
            let longer = with_slashes(Path::new(&top).join(path));
            if matches!(source.volume().examine(Path::new(&top)), Ok(Some(it)) if it.is_folder())
                && matches!(source.locate(&longer), Ok(Location::Inside(..)))
            {
                return Some(format!("the path lacks a folder; it should be {}", escaped(longer)));
            }
        }
        let (folder, name) = first_missing(source, path);
        return Some(format!(
            "it is in no archive or movie, since {folder} has none named {name}; start the path \
             with one of those that `relicfs ls` lists"
        ));
    }
    let bare = path.with_extension("");
    if bare != path && matches!(source.entry(&bare), Ok(Some(entry)) if entry.is_folder()) {
        let bare = escaped(bare);
        return Some(format!("{bare} is a folder, not one file; name one of the files in it"));
    }
    let meant = meant.filter(|meant| meant != path)?;
    let cause = match (meant.extension(), path.extension()) {
        (Some(wanted), Some(given)) if wanted == "bin" && given != "bin" => {
            "this resource is shown only as its stored bytes".into()
        }
        (Some(wanted), Some(given)) if !wanted.eq_ignore_ascii_case(given) => {
            format!("this must be a .{} file, not a .{}", escaped(wanted), escaped(given))
        }
        _ => "the name is spelled differently here".into(),
    };
    Some(format!("{cause}; it should be {}", escaped(meant)))
}

/// Returns the last folder of a path that exists, and the name after it, as messages show them.
fn first_missing(source: &Source, path: &Path) -> (String, String) {
    let mut folder = PathBuf::new();
    let mut names = path.iter();
    let mut name = names.next().unwrap_or_default();
    for next in names {
        if !is_known_to_exist(source, &folder.join(name)) {
            break;
        }
        folder.push(name);
        name = next;
    }
    let folder =
        if folder == Path::new("") { "the source".into() } else { escaped(with_slashes(folder)) };
    (folder, escaped(name))
}

/// Returns whether a path exists. This only serves advice, so an error counts as no.
pub fn is_known_to_exist(source: &Source, path: &Path) -> bool {
    matches!(source.exists(path), Ok(true))
}
