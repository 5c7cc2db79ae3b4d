//! Follows one container on disk: its current view, its files' times, and its commits.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, MutexGuard};

use super::container_view::ContainerView;
use super::context::ViewContext;
use super::edit::{Cause, Stale};
use super::format::{Format, FormatInfo, Formats};
use super::node::{Node, NodeRef};
use super::view::{PictureDetails, ReadPurpose, View};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
#[cfg(feature = "cli")]
use crate::media::Asset;
use crate::media::file_info::FileInfo;
use crate::store::{
    FileLocation, Lock, NewContent, OpenFile, Permissions, Replacement, Safeguards, Staged,
};

pub struct Container {
    context: ViewContext,
    location: FileLocation,
    formats: &'static Formats,
    state: Mutex<ContainerState>,
    /// Our own commits take turns here, since they share one descriptor and so one `flock`.
    committing: Mutex<()>,
}

struct ContainerState {
    version: Version,
    is_known_writable: bool,
    /// The time of every file that is not in `times`.
    base_time: SystemTime,
    latest_time: SystemTime,
    /// When each path, or all that is under it, last changed.
    times: HashMap<String, SystemTime>,
}

/// One version of a container: its open file, and the view of that.
#[derive(Clone)]
pub struct Version {
    pub file: OpenFile,
    pub view: Arc<dyn View>,
    pub format: &'static dyn Format,
}

/// A file or a folder of the tree, as it was at one moment.
#[derive(Clone)]
pub struct Entry {
    #[cfg_attr(not(feature = "mount"), expect(dead_code))]
    pub modified: SystemTime,
    #[cfg_attr(not(feature = "mount"), expect(dead_code))]
    pub permissions: Permissions,
    /// This is `None` for a folder on disk.
    inside: Option<Arc<(Version, Node)>>,
}

impl Entry {
    pub(super) fn disk_folder(modified: SystemTime, permissions: Permissions) -> Self {
        Self { modified, permissions, inside: None }
    }

    /// Returns what is known of a file, or `None` for a folder.
    pub fn info(&self) -> Option<&FileInfo> {
        self.inside.as_ref()?.1.file.as_ref()
    }

    pub fn is_folder(&self) -> bool {
        self.info().is_none()
    }

    pub fn len(&self) -> u64 {
        self.info().map_or(0, |info| info.len)
    }

    fn file(&self) -> Result<&(Version, Node)> {
        match self.inside.as_deref() {
            Some(inside) if !self.is_folder() => Ok(inside),
            _ => Err(Error::io(io::ErrorKind::IsADirectory)),
        }
    }

    /// Decodes the file.
    #[cfg(feature = "cli")]
    pub fn asset(&self) -> Result<Asset> {
        let (version, node) = self.file()?;
        version.view.read(node.id, ReadPurpose::Extract)
    }

    /// Returns the bytes that a mount serves.
    pub fn served(&self) -> Result<Blob> {
        let (version, node) = self.file()?;
        Ok(version.view.read(node.id, ReadPurpose::Serve)?.served())
    }

    /// Fails if another program has written over the version that this was found in. What was
    /// read from it may then be a mixture.
    #[cfg(feature = "mount")]
    pub fn check_intact(&self) -> Result<()> {
        if self.file()?.0.file.is_intact() {
            return Ok(());
        }
        let cause = "another program has written over it since it was opened";
        Err(Error::system(io::ErrorKind::StaleNetworkFileHandle, cause))
    }

    /// Returns the modification time of the container's version that a file was found in.
    #[cfg(feature = "mount")]
    pub fn version_time(&self) -> Result<SystemTime> {
        self.file()?.0.file.modified()
    }

    /// Returns how the game shows a picture. Its paths are relative to its container.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub fn details(&self) -> Result<PictureDetails> {
        let (version, node) = self.file()?;
        version.view.details(node.id)
    }

    /// Returns the names in a folder of a container.
    pub fn names(&self) -> Result<Vec<String>> {
        match self.inside.as_deref() {
            Some((version, node)) if self.is_folder() => version.view.list(node.id),
            _ => Ok(Vec::new()),
        }
    }
}

impl Version {
    /// Returns this version with its place in the game.
    pub fn in_context(&self, context: &ViewContext) -> ContainerView {
        let Self { format, view, .. } = self.clone();
        ContainerView { context: context.clone(), format, file: self.file.blob(), view }
    }

    pub fn format_info(&self) -> &'static FormatInfo {
        self.format.info()
    }

    /// Finds a file in this version. Its time and its permissions are the container's.
    #[cfg(feature = "cli")]
    pub fn file_at(&self, path: &str) -> Result<Option<Entry>> {
        let Some(node) = self.view.find(path)? else { return Ok(None) };
        let modified = self.file.modified()?;
        let permissions = self.file.permissions(false);
        Ok(Some(Entry { modified, permissions, inside: Some(Arc::new((self.clone(), node))) }))
    }
}

impl Container {
    pub(super) fn open(
        context: ViewContext,
        location: FileLocation,
        file: OpenFile,
        formats: &'static Formats,
    ) -> Result<Self> {
        let time = file.modified()?;
        let format = formats.require(&file.blob())?;
        let state = ContainerState {
            version: Version { view: format.open(file.blob(), &context)?, file, format },
            is_known_writable: false,
            base_time: time,
            latest_time: time,
            times: HashMap::new(),
        };
        Ok(Self {
            context,
            location,
            formats,
            state: Mutex::new(state),
            committing: Mutex::new(()),
        })
    }

    pub fn context(&self) -> &ViewContext {
        &self.context
    }

    pub fn location(&self) -> &FileLocation {
        &self.location
    }

    /// Returns whether its file has been deleted, or something that is no container has its place.
    pub(super) fn is_gone(&self) -> Result<bool> {
        let file = match self.location.open() {
            Ok(file) => file,
            Err(error) if error.is_not_found() || !error.is_system() => return Ok(true),
            Err(error) => return Err(error),
        };
        // A file that is being written over in place may soon be a container again.
        let is_same_file =
            file.identity().is_same_inode(&self.state.lock().version.file.identity());
        Ok(!is_same_file && self.formats.detect(&file.blob())?.is_none())
    }

    /// Looks at the state, once it has caught up with what other programs have done to the file.
    fn with_fresh_state<T>(&self, look: impl FnOnce(&mut ContainerState) -> T) -> Result<T> {
        let mut state = self.state.lock();
        let now = self.location.identity()?;
        let before = state.version.file.identity();
        if now == before {
            return Ok(look(&mut state));
        }
        let is_readable = !now.is_same_inode(&before) && state.version.file.is_intact();
        let cause = if is_readable { Cause::Replaced } else { Cause::Overwritten };
        let (version, stale) = self.reopen(&state.version, self.location.open()?, cause)?;
        let stale = self.adopt(&mut state, version, stale);
        state.is_known_writable = false;
        let seen = look(&mut state);
        drop(state);
        self.context.source().announce_outside_change(&stale);
        Ok(seen)
    }

    /// Opens the version that follows `old`, which may have another format.
    fn reopen(&self, old: &Version, file: OpenFile, cause: Cause) -> Result<(Version, Stale)> {
        let format = self.formats.require(&file.blob())?;
        let (view, stale) = match old.view.editable() {
            Some(editable) if format.info().name == old.format.info().name => {
                editable.reopen(file.blob(), cause)?
            }
            _ => (format.open(file.blob(), &self.context)?, Stale::Everything),
        };
        Ok((Version { file, view, format }, stale))
    }

    /// Makes a version the current one. Returns the stale paths, which get a new time.
    fn adopt(&self, state: &mut ContainerState, version: Version, stale: Stale) -> Vec<PathBuf> {
        let soonest = state.latest_time + Duration::from_millis(1);
        let time = version.file.modified().map_or(soonest, |time| time.max(soonest));
        state.version = version;
        state.latest_time = time;
        match stale {
            Stale::Everything => {
                state.base_time = time;
                state.times.clear();
                vec![self.context.path().to_owned()]
            }
            Stale::Paths(paths) => {
                let in_tree = paths.iter().map(|path| self.context.path_of(path)).collect();
                state.times.extend(paths.into_iter().map(|path| (path, time)));
                in_tree
            }
        }
    }

    /// Returns the current version.
    pub fn version(&self) -> Result<Version> {
        self.with_fresh_state(|state| state.version.clone())
    }

    /// Finds a path in the current version.
    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let (version, file_time, folder_time, is_writable) = self.with_fresh_state(|state| {
            if !state.is_known_writable {
                state.is_known_writable = self.location.check_permitted().is_ok();
            }
            let mut modified = state.base_time;
            for ancestor in Path::new(path).ancestors().filter_map(Path::to_str) {
                if let Some(&changed) = state.times.get(ancestor) {
                    modified = modified.max(changed);
                }
            }
            (state.version.clone(), modified, state.latest_time, state.is_known_writable)
        })?;
        let Some(node) = version.view.find(path)? else { return Ok(None) };

        let allow_other = self.context.options().allow_other;
        let permissions = version.file.permissions(allow_other).writable_if(is_writable);
        let (modified, permissions) = match &node.file {
            Some(info) => (file_time, permissions.writable_if(info.writable)),
            None => (folder_time, permissions.for_folder()),
        };
        Ok(Some(Entry { modified, permissions, inside: Some(Arc::new((version, node))) }))
    }

    /// Returns the content from before the first edit, for a save to consult. Whether a bad backup
    /// stops the save is for the commit to decide.
    pub fn original_for_saves(&self) -> Result<Option<Blob>> {
        Ok(self.location.original().ok_unless_system()?.flatten().map(|original| original.blob()))
    }

    /// Opens the content from before the first edit, to compare with. A bad backup is an error.
    pub fn original(&self) -> Result<Option<Version>> {
        let Some(file) = self.location.original()? else { return Ok(None) };
        let in_backup = |error: Error| error.within("its backup");
        let format = self.formats.require(&file.blob()).map_err(in_backup)?;
        let view = format.open(file.blob(), &self.context).map_err(in_backup)?;
        ensure!(
            format.info().name == self.version()?.format.info().name,
            invalid,
            "its backup is another kind of file, so it can only be reverted whole"
        );
        Ok(Some(Version { file, view, format }))
    }

    /// Waits until other writers have finished, and keeps them out while the result lives.
    pub fn lock(&self) -> Result<LockedContainer<'_>> {
        let turn = self.committing.lock();
        loop {
            let lock = Lock::acquire(&self.location, || Ok(self.version()?.file))?;
            let version = self.state.lock().version.clone();
            if version.file.identity() == lock.file().identity() {
                return Ok(LockedContainer { container: self, version, lock, _turn: turn });
            }
        }
    }
}

/// A container that nobody else can commit to.
pub struct LockedContainer<'a> {
    container: &'a Container,
    /// The latest version.
    pub version: Version,
    lock: Lock<'a>,
    _turn: MutexGuard<'a, ()>,
}

/// A new version that has taken a container's place.
pub struct Replaced {
    pub report: Replacement,
    /// The files and folders of the tree that read differently now.
    pub stale: Vec<PathBuf>,
}

impl LockedContainer<'_> {
    /// Writes, checks and installs a version in which the `changed` files differ. `before_install`
    /// is shown the new file just before its rename. On failure the container is as it was.
    ///
    /// Returns `None` if a program that takes no lock has changed the file meanwhile.
    pub fn replace(
        &self,
        content: &dyn NewContent,
        changed: &[NodeRef],
        safeguards: Safeguards,
        before_install: &dyn Fn(&OpenFile),
    ) -> Result<Option<Replaced>> {
        let container = self.container;
        let stage = || {
            let mut staged = Staged::new(&self.lock, safeguards, content)?;
            let file = staged.file().clone();
            let reopened = container.reopen(&self.version, file, Cause::Committed(changed));
            let reopened = reopened.map_err(Error::in_own_output)?;
            staged.preserve_old_version()?;
            Ok((staged, reopened))
        };
        let (staged, (version, stale)) = match stage() {
            Ok(staged) => staged,
            Err(error) if self.lock.is_current()? => return Err(error),
            // A file that changes under a commit can fail it in any way.
            Err(_) => return Ok(None),
        };
        before_install(staged.file());
        container.context.source().count("commits");

        let mut state = container.state.lock();
        let Some(installed) = staged.install()? else { return Ok(None) };
        let version = Version { file: installed.file().clone(), ..version };
        let stale = container.adopt(&mut state, version, stale);
        drop(state);
        Ok(Some(Replaced { report: installed.finish(), stale }))
    }
}
