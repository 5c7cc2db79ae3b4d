//! Lists every file of a tree.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, ErrorContext, Result};
use crate::media::file_info::FileInfo;
use crate::tree::paths::missing;
use crate::tree::{Container, Entry, Source};

/// A file of the tree, which has not been decoded.
pub struct ListedFile {
    pub path: PathBuf,
    pub info: FileInfo,
    pub entry: Entry,
    pub(super) container: Arc<Container>,
}

impl ListedFile {
    /// Returns the paths in the tree of a picture's shared palettes, and its hot spot.
    pub fn details(&self) -> Result<(Vec<PathBuf>, Option<[i64; 2]>)> {
        let details = self.entry.details().at(&self.path)?;
        let context = self.container.context();
        let palettes = details.palettes.iter().map(|palette| context.path_of(palette)).collect();
        Ok((palettes, details.hot_spot))
    }
}

/// Goes through the files at or under each path, or through all of them if there is no path.
/// Something that cannot be read gives an error in its place, and the listing continues.
pub fn list<'a>(
    source: &'a Source,
    paths: &[PathBuf],
) -> impl Iterator<Item = Result<ListedFile>> + use<'a> {
    let given: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let is_under_another =
        |path: &PathBuf| path.ancestors().skip(1).any(|folder| given.contains(folder));
    let mut roots: Vec<PathBuf> =
        paths.iter().filter(|path| !is_under_another(path)).cloned().collect();
    if paths.is_empty() {
        roots.push(PathBuf::new());
    }
    roots.into_iter().flat_map(move |root| list_under(source, root))
}

type Listing<'a> = Box<dyn Iterator<Item = Result<ListedFile>> + 'a>;

fn list_under(source: &Source, root: PathBuf) -> Listing<'_> {
    if let Ok(None) = source.entry(&root) {
        return Box::new(std::iter::once(Err(missing(source, &root))));
    }
    Box::new(source.containers_at(&root).flat_map(move |container| -> Listing {
        match container {
            Ok(container) => Box::new(Walk::new(container, &root)),
            Err(error) => Box::new(std::iter::once(Err(error))),
        }
    }))
}

/// A walk through one container, depth first.
struct Walk {
    container: Arc<Container>,
    /// The paths that are still to be visited, with the next one last.
    pending: Vec<String>,
}

impl Walk {
    /// Starts at `root` if that lies inside the container, and otherwise at the container's root.
    fn new(container: Arc<Container>, root: &Path) -> Self {
        let inner = root.strip_prefix(container.context().path()).unwrap_or(Path::new(""));
        Self { pending: vec![inner.to_string_lossy().into_owned()], container }
    }

    /// Returns the file at a path. A folder's names are added to the pending paths instead.
    fn visit(&mut self, inner: &str) -> Result<Option<ListedFile>> {
        let Some(entry) = self.container.entry(inner)? else {
            return Err(Error::system(
                io::ErrorKind::Other,
                "it could not be read, or has just been removed; `relicfs verify` says what is damaged",
            ));
        };
        if let Some(info) = entry.info().cloned() {
            let path = self.container.context().path_of(inner);
            let container = self.container.clone();
            return Ok(Some(ListedFile { path, info, entry, container }));
        }
        for name in entry.names()?.into_iter().rev() {
            self.pending.push(if inner.is_empty() { name } else { format!("{inner}/{name}") });
        }
        Ok(None)
    }
}

impl Iterator for Walk {
    type Item = Result<ListedFile>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(inner) = self.pending.pop() {
            match self.visit(&inner) {
                Ok(None) => {}
                Ok(Some(file)) => return Some(Ok(file)),
                Err(error) => {
                    return Some(Err(error.at(&self.container.context().path_of(&inner))));
                }
            }
        }
        None
    }
}
