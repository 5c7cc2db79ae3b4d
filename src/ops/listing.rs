//! Every file of a tree.

use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::media::shape::FileShape;
use crate::text::plain;
use crate::tree::Source;
use crate::tree::container::{Container, Entry};
use crate::tree::view::Item;

pub struct Listed {
    pub path: PathBuf,
    pub shape: FileShape,
    pub(super) entry: Entry,
}

impl Listed {
    /// The files that colour it, if it is a picture in a shared palette.
    pub fn palettes(&self) -> Vec<PathBuf> {
        let Some((view, inner)) = &self.entry.content else { return Vec::new() };
        let container =
            self.path.ancestors().nth(inner.split('/').count()).unwrap_or(Path::new(""));
        view.palettes_of(inner).iter().map(|palette| container.join(palette)).collect()
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Listed>,
    /// What could not be listed.
    pub errors: Vec<Error>,
}

impl Source {
    /// The files at or under each path, or all of them if there is no path.
    pub fn listing(&self, paths: &[PathBuf]) -> Listing {
        let mut listing = Listing::default();
        let everything = [PathBuf::new()];
        for path in if paths.is_empty() { &everything } else { paths } {
            if paths.iter().any(|other| other != path && path.starts_with(other)) {
                continue;
            }
            if let Ok(None) = self.entry(path) {
                listing.errors.push(self.missing(path));
                continue;
            }
            for container in self.containers_at(path) {
                let listed = container.and_then(|container| {
                    let inner =
                        path.strip_prefix(&container.setting.path).ok().and_then(Path::to_str);
                    collect(&container, inner.unwrap_or(""), &mut listing.files)
                        .at(&container.setting.path)
                });
                listing.errors.extend(listed.err());
            }
        }
        listing
    }

    /// Says that there is no such path, and which existing one was probably meant.
    pub(super) fn missing(&self, path: &Path) -> Error {
        self.misnamed(path, self.suggestion(path).filter(|meant| self.exists(meant)))
    }

    /// A real path with too many folders in front is a better guess than `meant`.
    pub(super) fn misnamed(&self, path: &Path, meant: Option<PathBuf>) -> Error {
        let error = Error::system(libc::ENOENT, "no resource has this name").within(plain(path));
        let mut tails = (1..path.iter().count()).map(|skipped| path.iter().skip(skipped).collect());
        let tail = tails.find(|tail: &PathBuf| self.exists(tail));
        match tail.or(meant).filter(|meant| meant != path) {
            Some(meant) => error.advise(format_args!("it should be {}", plain(meant))),
            None => error.advise("`relicfs ls` lists them"),
        }
    }
}

fn collect(container: &Container, inner: &str, files: &mut Vec<Listed>) -> Result<()> {
    let Some(entry) = container.entry(inner)? else { return Ok(()) };
    match (entry.item.clone(), &entry.content) {
        (Item::File(shape), _) => {
            files.push(Listed { path: container.setting.path_of(inner), shape, entry })
        }
        (Item::Folder, content) => {
            for name in content.iter().flat_map(|(view, _)| view.names(inner)) {
                collect(container, format!("{inner}/{name}").trim_start_matches('/'), files)?;
            }
        }
    }
    Ok(())
}
