//! A file or a game's folder, and the containers in it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::Cache;
use super::container::{Container, Entry, is_container};
use super::view::{Edit, Item, Setting, View};
use super::{Options, Shared, Verdict};
use crate::blob::Blob;
use crate::error::{Context, Error, ErrorKind, Result, ensure};
use crate::mohawk::Span;
use crate::store::state::Shelf;
use crate::store::{self, Permissions, Place};
use crate::text::plain;

/// Paths are relative to the tree's root, which is the empty path.
pub struct Source {
    root: PathBuf,
    pub(super) shared: Arc<Shared>,
    containers: Mutex<HashMap<PathBuf, Arc<Container>>>,
}

/// What a path leads to.
pub(super) enum Location<'a> {
    Folder(Metadata),
    Inside(Arc<Container>, &'a str),
    Nowhere,
}

impl Source {
    /// Reads a single file's directory at once, and a folder's files only as they are asked for.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        let source = Self::unexamined(path, options)?;
        if source.root.is_dir() {
            source.root.read_dir().at(path)?;
        } else {
            let place = source.place_of(Path::new(""));
            place.open().and_then(|opened| source.load(Path::new(""), place, opened)).at(path)?;
        }
        Ok(source)
    }

    /// Works even on a file that is too damaged to open.
    pub fn unexamined(path: &Path, mut options: Options) -> Result<Self> {
        let root = super::root::resolve(path)?;
        if let Some(overlay) = &mut options.overlay {
            *overlay = store::resolved(overlay)?;
            let folder = if root.is_dir() { Some(&*root) } else { root.parent() };
            ensure!(
                folder != Some(overlay),
                invalid,
                "the overlay is the source's own folder; give another one"
            );
            ensure!(!overlay.is_file(), invalid, "the overlay {} is not a folder", plain(&overlay));
        }
        let read_palette =
            |file: &PathBuf| store::blob_of(file).and_then(|file| Span::from_file(&file)).at(file);
        let palette = options.palette.as_ref().map(read_palette).transpose()?;
        let shared = Shared {
            palette,
            cache: Cache::new(options.cache_size),
            shelf: Shelf::new(&options.state_folder, &root),
            options,
            journal: Default::default(),
            frames_decoded: 0.into(),
            resources_decoded: 0.into(),
            changed: Default::default(),
        };
        Ok(Self { root, shared: Arc::new(shared), containers: Default::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where saves take up room.
    pub fn storage(&self) -> &Path {
        let mut overlay =
            self.shared.options.overlay.iter().flat_map(|overlay| overlay.ancestors());
        overlay.find(|folder| folder.exists()).unwrap_or(&self.root)
    }

    fn on_disk(&self, path: &Path) -> PathBuf {
        self.root.iter().chain(path).collect()
    }

    pub(super) fn place_of(&self, path: &Path) -> Place {
        let relative = if path.as_os_str().is_empty() {
            Path::new(self.root.file_name().unwrap_or_default())
        } else {
            path
        };
        Place::new(
            self.on_disk(path),
            self.shared.options.overlay.as_ref().map(|overlay| overlay.join(relative)),
        )
    }

    fn load(&self, path: &Path, place: Place, opened: store::Opened) -> Result<Arc<Container>> {
        let file_name = self.on_disk(path).file_name().unwrap_or_default().into();
        let setting = Setting { shared: self.shared.clone(), path: path.to_owned(), file_name };
        let has_backup = place.original().is_ok_and(|original| original.is_some());
        let container =
            Container::new(setting, place, opened).map_err(|error| match error.kind() {
                ErrorKind::Damaged => error.advise(match has_backup {
                    true => "`relicfs revert` puts its backup back",
                    false => "copy it from the game's disc again",
                }),
                _ => error,
            })?;
        Ok(self.containers.lock().entry(path.to_owned()).or_insert(Arc::new(container)).clone())
    }

    pub(super) fn locate<'a>(&self, path: &'a Path) -> Result<Location<'a>> {
        let inside = |container: Arc<Container>| {
            let inner = path.strip_prefix(&container.setting.path).ok().and_then(Path::to_str);
            Ok(inner.map_or(Location::Nowhere, |inner| Location::Inside(container, inner)))
        };
        let known = {
            let containers = self.containers.lock();
            path.ancestors().find_map(|ancestor| containers.get(ancestor).cloned())
        };
        if let Some(container) = known {
            return inside(container);
        }

        let mut walked = PathBuf::new();
        let mut found = self.root.metadata()?;
        for name in path {
            if !found.is_dir() {
                break;
            }
            walked.push(name);
            match self.examine(&walked).filter(|_| !store::is_ours(name)) {
                Some(metadata) => found = metadata,
                None => return Ok(Location::Nowhere),
            }
        }
        if !found.is_file() {
            return Ok(if found.is_dir() { Location::Folder(found) } else { Location::Nowhere });
        }
        let place = self.place_of(&walked);
        let opened = place.open()?;
        match is_container(&opened.blob(), &walked)? {
            true => inside(self.load(&walked, place, opened)?),
            false => Ok(Location::Nowhere),
        }
    }

    /// Follows links, but not round in a circle, and never into a relicfs mount: it may be ours.
    pub(super) fn examine(&self, path: &Path) -> Option<Metadata> {
        let path = self.on_disk(path);
        let mounts = store::mounts::list();
        let is_mounted = |path: &Path| {
            mounts
                .iter()
                .any(|mount| path.starts_with(&mount.point) && !self.root.starts_with(&mount.point))
        };
        if is_mounted(&path) || self.shared.options.overlay.as_ref() == Some(&path) {
            return None;
        }
        if let Ok(target) = path.read_link() {
            let parent = path.parent()?;
            let target = Some(parent.join(target))
                .filter(|target| !is_mounted(target))?
                .canonicalize()
                .ok()?;
            let mut ancestors =
                parent.ancestors().filter_map(|ancestor| ancestor.canonicalize().ok());
            if is_mounted(&target) || ancestors.any(|ancestor| ancestor.starts_with(&target)) {
                return None;
            }
        }
        path.metadata().ok()
    }

    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        let found = self.locate(path).and_then(|location| match location {
            Location::Inside(container, inner) => container.entry(inner),
            Location::Folder(folder) => Ok(Some(Entry {
                item: Item::Folder,
                modified: folder.modified()?,
                permissions: Permissions::inherited(&folder, self.shared.options.allow_other)
                    .for_folder(),
                content: None,
            })),
            Location::Nowhere => Ok(None),
        });
        match found {
            Err(error) if error.is_os(libc::ENOENT) => Ok(None),
            found => found,
        }
    }

    pub(super) fn exists(&self, path: &Path) -> bool {
        self.entry(path).is_ok_and(|entry| entry.is_some())
    }

    /// The names in a folder. A container that cannot be read is left out, with a warning.
    pub fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        match self.locate(folder)? {
            Location::Inside(container, inner) => {
                Ok(container.view()?.names(inner).into_iter().map(OsString::from).collect())
            }
            Location::Folder(_) => {
                let mut names = self.names_on_disk(folder)?;
                names.retain(|name| {
                    let path = folder.join(name);
                    let warn =
                        |error| self.shared.journal.warn(&path, format_args!("left out: {error}"));
                    self.entry(&path).map_err(warn).is_ok_and(|entry| entry.is_some())
                });
                Ok(names)
            }
            Location::Nowhere => Ok(Vec::new()),
        }
    }

    pub(super) fn names_on_disk(&self, folder: &Path) -> Result<Vec<OsString>> {
        let names = self.on_disk(folder).read_dir()?.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    pub(super) fn containers(&self) -> impl Iterator<Item = Result<Arc<Container>>> {
        self.containers_at(Path::new(""))
    }

    /// The containers under a path, or the one that it is in, found as the iterator goes.
    /// Errors name their path.
    pub(super) fn containers_at(
        &self,
        path: &Path,
    ) -> impl Iterator<Item = Result<Arc<Container>>> + use<'_> {
        let mut pending = vec![path.to_owned()];
        std::iter::from_fn(move || {
            while let Some(path) = pending.pop() {
                match self.locate(&path) {
                    Ok(Location::Inside(container, _)) => return Some(Ok(container)),
                    Ok(Location::Folder(_)) => match self.names_on_disk(&path) {
                        Ok(names) => pending.extend(names.iter().rev().map(|name| path.join(name))),
                        Err(error) => return Some(Err(error).at(&path)),
                    },
                    Ok(Location::Nowhere) => {}
                    Err(error) => return Some(Err(error).at(&path)),
                }
            }
            None
        })
    }

    /// Damaged ones count.
    pub fn has_containers(&self) -> bool {
        self.containers().next().is_some()
    }

    /// Fails if there are containers and none can be written.
    pub fn check_writable(&self) -> Result<()> {
        let mut checks =
            self.containers().flatten().map(|container| container.place.check_writable());
        match checks.next() {
            Some(Err(error)) if !checks.any(|check| check.is_ok()) => Err(error),
            _ => Ok(()),
        }
    }

    /// The view that would take a save at `path`, if any does.
    pub(super) fn acceptor(&self, path: &Path) -> Result<Option<Arc<dyn View>>> {
        let Location::Inside(container, inner) = self.locate(path)? else { return Ok(None) };
        Ok(Some(container.view()?).filter(|view| view.accepts(inner)))
    }

    pub fn suggestion(&self, path: &Path) -> Option<PathBuf> {
        let Ok(Location::Inside(container, inner)) = self.locate(path) else { return None };
        Some(container.setting.path_of(&container.view().ok()?.suggestion(inner)?))
    }

    /// Commits one file. Returns whether anything changed.
    pub fn save(&self, path: &Path, file: Blob, base: Option<Arc<dyn View>>) -> Result<bool> {
        let Location::Inside(container, inner) = self.locate(path)? else {
            return Err(Error::invalid("no archive or movie has this path"));
        };
        let edits = [Edit { path: inner.to_owned(), file, base }];
        let original = container.original().unwrap_or(None);
        Ok(!container.commit(|view| Ok(Arc::new(view.plan(&edits, original.as_ref()))))?.is_empty())
    }

    /// Decodes and re-encodes everything, a container at a time.
    pub fn verify(&self) -> impl Iterator<Item = Result<Vec<Verdict>>> {
        self.containers().map(|container| Ok(container?.view()?.verify()))
    }
}

/// Whether a file looks as if it were meant to be a resource.
pub(super) fn has_resource_extension(path: &Path) -> bool {
    let known = ["png", "wav", "mid", "midi", "json", "bin", "smk", "jpg", "mp2", "mov"];
    path.extension()
        .is_some_and(|found| known.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// A path within the tree as someone typed it, without any `./` or trailing slash.
pub fn tree_path(typed: &Path) -> Result<PathBuf> {
    let parts = typed.components().filter(|part| *part != Component::CurDir);
    let stays_inside = parts.clone().all(|part| matches!(part, Component::Normal(_)));
    ensure!(
        stays_inside,
        invalid,
        "{}: give the path from the root of the mount, as `relicfs ls` prints it",
        plain(typed)
    );
    Ok(parts.collect())
}
