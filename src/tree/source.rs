//! Finds the containers in a file or a game's folder, and joins them into one tree.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::container::{Container, Entry};
use super::context::{SourceContext, ViewContext};
use super::format::Formats;
use super::options::Options;
use super::source_path;
use crate::blob::Blob;
use crate::error::{ErrorContext, ErrorKind, Result};
use crate::store::filesystem::with_slashes;
use crate::store::mounts::{self, Mount};
use crate::store::{FileLocation, FileStatus, OpenFile, UnrelatedFiles, Volume, other_formats};
use crate::warning::WarningKind;

/// A tree of files. Its paths are relative to its root, which is the path with no names.
pub struct Source {
    formats: &'static Formats,
    context: Arc<SourceContext>,
    /// The containers that have been opened so far, by their paths.
    containers: Mutex<HashMap<PathBuf, Arc<Container>>>,
    unrelated: UnrelatedFiles,
}

/// What a path of the tree leads to.
pub enum Location<'a> {
    /// A folder on disk, or on a disc.
    Folder(FileStatus),
    /// A container, and the rest of the path. Nothing need exist under that.
    Inside(Arc<Container>, &'a str),
    Nowhere,
}

impl Source {
    /// Opens no container, so it works even on one that is too damaged for that.
    pub fn new(path: &Path, options: Options, formats: &'static Formats) -> Result<Self> {
        let root = source_path::resolve(path, formats)?;
        let disc = source_path::open_if_disc(&root, formats).at(path)?;
        let volume = Volume::new(root, disc, options.overlay.as_deref())?;
        let context = SourceContext::new(volume, options)?;
        Ok(Self {
            formats,
            context,
            containers: Mutex::default(),
            unrelated: UnrelatedFiles::default(),
        })
    }

    /// Fails unless the root is a folder that can be listed, or a container that opens.
    pub fn check_root(&self) -> Result<()> {
        if self.volume().examine_root()?.is_folder() {
            self.stored_names(Path::new(""))?;
            return Ok(());
        }
        let location = self.volume().location_of(Path::new(""));
        let file = location.open()?;
        self.load(Path::new(""), location, file)?;
        Ok(())
    }

    pub fn volume(&self) -> &Volume {
        self.context.volume()
    }

    pub fn formats(&self) -> &'static Formats {
        self.formats
    }

    pub fn context(&self) -> &Arc<SourceContext> {
        &self.context
    }

    /// Returns whether a file is shown as a folder, going by its first bytes.
    pub fn is_container(&self, file: &Blob) -> Result<bool> {
        Ok(self.formats.detect(file)?.is_some())
    }

    fn load(&self, path: &Path, location: FileLocation, file: OpenFile) -> Result<Arc<Container>> {
        let file_name = self.volume().file_name(path).into();
        let context = ViewContext::new(self.context.clone(), path.to_owned(), file_name);
        let container = match Container::open(context, location, file, self.formats) {
            Ok(container) => container,
            Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
            Err(error) => {
                let advice = match self.volume().location_of(path).original() {
                    Ok(Some(_)) => "`relicfs revert` puts its backup back",
                    _ => "copy it from the game's disc again",
                };
                return Err(error.advise(advice));
            }
        };
        Ok(self.containers.lock().entry(path.to_owned()).or_insert(Arc::new(container)).clone())
    }

    /// Follows a path as far as a container, which it opens if need be. The rest of the path
    /// goes to a view as it is, so it must have `/` between its names: see [`with_slashes`].
    pub fn locate<'a>(&self, path: &'a Path) -> Result<Location<'a>> {
        let inside = |container: Arc<Container>| match path
            .strip_prefix(container.context().path())
            .ok()
            .and_then(Path::to_str)
        {
            Some(inner) => Ok(Location::Inside(container, inner)),
            None => Ok(Location::Nowhere),
        };
        let known = {
            let containers = self.containers.lock();
            path.ancestors().find_map(|ancestor| containers.get(ancestor).cloned())
        };
        if let Some(container) = known {
            return inside(container);
        }

        let mut walked = PathBuf::new();
        let mut found = self.volume().examine_root()?;
        for name in path {
            if !found.is_folder() {
                break;
            }
            walked.push(name);
            match self.volume().examine(&walked)? {
                Some(metadata) => found = metadata,
                None => return Ok(Location::Nowhere),
            }
        }
        if found.is_folder() {
            return Ok(Location::Folder(found));
        }
        match self.open_if_container(&walked, &found)? {
            Some(container) => inside(container),
            None => Ok(Location::Nowhere),
        }
    }

    /// Does what [`Self::locate`] does, for a path that a folder on disk has just listed. The
    /// folders above it are not examined again.
    fn locate_listed(&self, path: &Path, mounts: &[Mount]) -> Result<Location<'static>> {
        if let Some(container) = self.containers.lock().get(path) {
            return Ok(Location::Inside(container.clone(), ""));
        }
        let Some(found) = self.volume().examine_listed(path, mounts)? else {
            return Ok(Location::Nowhere);
        };
        if found.is_folder() {
            return Ok(Location::Folder(found));
        }
        match self.open_if_container(path, &found)? {
            Some(container) => Ok(Location::Inside(container, "")),
            None => Ok(Location::Nowhere),
        }
    }

    /// Opens the container at a path, or returns `None` if something else is there.
    fn open_if_container(&self, path: &Path, found: &FileStatus) -> Result<Option<Arc<Container>>> {
        if !found.is_file()
            || self.unrelated.contains(path, self.volume().current_identity(path, found)?)
        {
            return Ok(None);
        }
        let location = self.volume().location_of(path);
        let file = location.open()?;
        if self.is_container(&file.blob())? {
            return self.load(path, location, file).map(Some);
        }
        if let Some(wrapped) = other_formats::inside_macbinary(&file.blob())?
            && self.is_container(&wrapped)?
        {
            let message = format!("left out: {}", other_formats::MACBINARY.error());
            self.context.journal().warn(path, WarningKind::LeftOut, message);
        }
        self.unrelated.insert(path, &file);
        Ok(None)
    }

    /// Finds a file or a folder of the tree.
    pub fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        let path = with_slashes(path);
        self.entry_at(|| self.locate(&path))
    }

    /// Finds what `locate` leads to. If that is a container which has gone, it is asked again.
    fn entry_at<'a>(&self, locate: impl Fn() -> Result<Location<'a>>) -> Result<Option<Entry>> {
        let found = locate().and_then(|location| match location {
            Location::Inside(container, inner) => match container.entry(inner) {
                Err(_) if container.is_gone()? => {
                    self.containers.lock().remove(container.context().path());
                    self.entry_at(locate)
                }
                found => found,
            },
            Location::Folder(folder) => {
                let permissions = folder.permissions(self.context.options().allow_other);
                Ok(Some(Entry::disk_folder(folder.modified, permissions.for_folder())))
            }
            Location::Nowhere => Ok(None),
        });
        match found {
            // The file has been removed since its folder was examined.
            Err(error) if error.is_not_found() => Ok(None),
            found => found,
        }
    }

    pub fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.entry(path)?.is_some())
    }

    /// Returns the names in a folder.
    pub fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        match self.locate(&with_slashes(folder))? {
            Location::Inside(container, inner) => {
                let Some(entry) = container.entry(inner)? else { return Ok(Vec::new()) };
                Ok(entry.names()?.into_iter().map(OsString::from).collect())
            }
            Location::Folder(_) => {
                let mut names = self.stored_names(folder)?;
                self.unrelated.keep_only(folder, &names);
                self.forget_containers_except(folder, &names);
                let mounts = mounts::list()?;
                names.retain(|name| self.is_listed(&folder.join(name), &mounts));
                Ok(names)
            }
            Location::Nowhere => Ok(Vec::new()),
        }
    }

    /// Returns every name in a folder on the disk or the disc, sorted. It warns of what a disc does
    /// not show exactly.
    pub fn stored_names(&self, folder: &Path) -> Result<Vec<OsString>> {
        let names = self.volume().names(folder)?;
        for message in self.volume().omissions(folder)? {
            let is_root = folder == Path::new("");
            let place = if is_root { Path::new(self.volume().file_name(folder)) } else { folder };
            self.context.journal().warn(place, WarningKind::LeftOut, message);
        }
        Ok(names)
    }

    /// Closes the containers under a folder whose paths start with none of its `names`, which are
    /// sorted. A deleted file takes up room for as long as it is open.
    fn forget_containers_except(&self, folder: &Path, names: &[OsString]) {
        self.containers.lock().retain(|path, _| {
            match path.strip_prefix(folder).ok().and_then(|rest| rest.iter().next()) {
                Some(name) => names.binary_search_by(|listed| listed.as_os_str().cmp(name)).is_ok(),
                None => true,
            }
        });
    }

    /// Returns whether a file on disk belongs in its folder's listing. A container that is damaged
    /// or closed to us is left out, with a warning. One that the disk fails to give stays, so that
    /// its readers meet the error.
    fn is_listed(&self, path: &Path, mounts: &[Mount]) -> bool {
        match self.entry_at(|| self.locate_listed(path, mounts)) {
            Ok(entry) => entry.is_some(),
            Err(error) if error.is_io(io::ErrorKind::Other) => true,
            Err(error) => {
                self.context.journal().warn(
                    path,
                    WarningKind::Unreadable,
                    format_args!("left out: {error}"),
                );
                false
            }
        }
    }

    /// Goes through every container. Errors name their path.
    pub fn containers(&self) -> impl Iterator<Item = Result<Arc<Container>>> {
        self.containers_at(Path::new(""))
    }

    /// Goes through the containers under a path, or gives the one that the path is in. They are
    /// opened as the iterator reaches them.
    pub fn containers_at(
        &self,
        path: &Path,
    ) -> impl Iterator<Item = Result<Arc<Container>>> + use<'_> {
        let mut pending = vec![path.to_owned()];
        // The list of mounts is read when the walk enters its first folder.
        let mut known_mounts: Option<Vec<Mount>> = None;
        std::iter::from_fn(move || {
            while let Some(path) = pending.pop() {
                let location = match &known_mounts {
                    Some(mounts) => self.locate_listed(&path, mounts),
                    None => self.locate(&path),
                };
                match location {
                    Ok(Location::Inside(container, _)) => return Some(Ok(container)),
                    Ok(Location::Folder(_)) => {
                        if known_mounts.is_none() {
                            match mounts::list() {
                                Ok(mounts) => known_mounts = Some(mounts),
                                Err(error) => return Some(Err(error).at(&path)),
                            }
                        }
                        match self.stored_names(&path) {
                            Ok(names) => {
                                pending.extend(names.iter().rev().map(|name| path.join(name)))
                            }
                            Err(error) => return Some(Err(error).at(&path)),
                        }
                    }
                    Ok(Location::Nowhere) => {}
                    Err(error) => return Some(Err(error).at(&path)),
                }
            }
            None
        })
    }

    /// Returns whether the source holds any container, even a damaged one.
    #[cfg(feature = "cli")]
    pub fn has_containers(&self) -> bool {
        self.containers().next().is_some()
    }

    /// Fails if there are containers that open, and none of them can be written.
    #[cfg(feature = "cli")]
    pub fn check_writable(&self) -> Result<()> {
        let mut first_error = None;
        for container in self.containers().flatten() {
            match container.location().check_writable() {
                Ok(()) => return Ok(()),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Fails if a commit to the file at `path` is sure to fail.
    pub fn check_can_commit(&self, path: &Path) -> Result<()> {
        let location = self.volume().location_of(path);
        let safeguards = self.context.safeguards(false, &[])?;
        location.check_permitted_or_advise()?;
        location.check_not_in_use()?;
        if safeguards.backup {
            location.original()?;
        }
        Ok(())
    }

    /// Returns the path that was probably meant. It only adds to a message, so errors give none.
    pub fn suggestion(&self, path: &Path) -> Option<PathBuf> {
        let path = with_slashes(path);
        let Ok(Location::Inside(container, inner)) = self.locate(&path) else { return None };
        let meant = container.version().ok()?.view.editable()?.suggestion(inner).ok()??;
        Some(container.context().path_of(&meant))
    }
}
