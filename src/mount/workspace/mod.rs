//! Does what the kernel asks of a mount, by calling on the mount's parts.
//!
//! This file finds what a name or an inode stands for. A name is looked for in three places, in turn:
//! among the mount's local entries, among the deferred saves of `--batch`, and in the source.

mod batch;
mod blocked;
mod files;
mod folders;
mod kept;
mod rename;
mod reporting;
mod saving;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

pub use files::WriteAt;

use super::draft::DraftState;
use super::drafts::Drafts;
use super::gallery::{Gallery, private_file};
use super::handles::HandleTable;
use super::inodes::{Inode, InodeTable, LocalEntry, ROOT};
use super::mounted_file::{Ino, InodeAttributes, MountedFile};
use super::notices::{Notice, Notices};
use super::refusals::Refusals;
use super::save_warnings::SaveWarnings;
use super::served::ServedVersions;
use super::slow_saves::SlowSaves;
use super::snapshot::Snapshot;
use crate::error::{Error, ParseResult, Result};
use crate::ops::gallery;
use crate::store::state::StateDir;
use crate::store::{Caller, Permissions};
use crate::tree::Source;
use crate::tree::pending::PendingSaves;
use crate::tree::transaction::Outcome;
use crate::warning::WarningKind;

/// The most bytes that one name in a path may have.
pub const LONGEST_NAME: usize = 255;

/// A mount, without the kernel. It has no lock of its own, since each part guards itself.
pub struct Workspace {
    /// Callbacks hold this, so that they do not keep the workspace alive.
    this: Weak<Self>,
    source: Arc<Source>,
    mount_point: PathBuf,
    /// The mount point's part of the state folder, which has the log and the refused files.
    state_dir: StateDir,
    /// Whether saves are committed later, and not at `close`.
    is_batched: bool,
    inodes: InodeTable,
    handles: HandleTable,
    drafts: Drafts,
    gallery: Gallery,
    pending: PendingSaves,
    served_versions: ServedVersions,
    slow_saves: SlowSaves,
    refusals: Refusals,
    save_warnings: SaveWarnings,
    notices: Arc<Notices>,
}

impl Workspace {
    /// Opens a workspace. With `is_batched`, saves are committed later and not at `close`.
    pub fn new(source: Source, mount_point: &Path, is_batched: bool) -> Result<Arc<Self>> {
        let source = Arc::new(source);
        let state_dir = StateDir::new(&source.context().options().state_folder, mount_point);
        let options = source.context().options().with_resolved_paths()?;
        let started = SystemTime::now();
        let notices = Arc::new(Notices::default());
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let workspace = this.clone();
            let observer = Arc::new(move |outcome: &Outcome| {
                if let Some(workspace) = workspace.upgrade() {
                    workspace.note_commit(outcome);
                }
            });
            Self {
                this: this.clone(),
                source: source.clone(),
                mount_point: mount_point.to_owned(),
                state_dir: state_dir.clone(),
                is_batched,
                inodes: InodeTable::new(),
                handles: HandleTable::new(source.context().cache()),
                drafts: Drafts::new(state_dir, started),
                gallery: Gallery::new(started),
                pending: PendingSaves::new(source, mount_point, options, observer),
                served_versions: ServedVersions::new(started),
                slow_saves: SlowSaves::default(),
                refusals: Refusals::new(notices.clone()),
                save_warnings: SaveWarnings::default(),
                notices,
            }
        }))
    }

    /// Records a commit of this mount's saves, and tells the kernel what went stale.
    fn note_commit(&self, outcome: &Outcome) {
        let journal = self.source.context().journal();
        for path in &outcome.changed {
            journal.record_save(path);
        }
        self.save_warnings.add(&self.source, outcome);
        self.notices.send(Notice::Warned(outcome.warnings.clone()));
        for commit in &outcome.commits {
            self.inodes.invalidate(&commit.stale);
        }
        self.drafts.update_lazy_copies(|path| self.stored(path));
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// Returns the notices from now on. Only the first caller gets them.
    pub fn subscribe(&self) -> Receiver<Notice> {
        self.notices.subscribe()
    }

    /// Fails unless another user could write directly to each container that a save at `ino`, or at
    /// `name` in it, can reach. Modes alone would not do: a draft has whatever mode it was given.
    pub fn authorize(&self, caller: &Caller, ino: Ino, name: Option<&OsStr>) -> Result<()> {
        if caller.is_trusted() {
            return Ok(());
        }
        let Ok(path) = self.path_of(ino) else { return Ok(()) };
        let path: PathBuf = path.iter().chain(name).collect();
        for container in self.source.containers_at(&path) {
            // A damaged container takes no saves.
            if let Some(container) = container.ok_unless_system()? {
                caller.attempt(|| container.location().check_writable())?;
            }
        }
        Ok(())
    }

    /// Returns what is stored at a path, or has been saved there and waits to be flushed.
    fn stored(&self, path: &Path) -> Result<Option<Snapshot>> {
        if self.is_in_gallery(path) {
            if path == Path::new(gallery::FOLDER).join(gallery::STATUS_FILE) {
                return Ok(Some(private_file(self.gallery_status()?, SystemTime::now())));
            }
            return self.gallery.find(&self.source, path);
        }
        if self.is_batched
            && let Some(file) = self.pending.deferred(path)
        {
            return Ok(Some(Snapshot::file(file.content, file.modified, file.permissions)));
        }
        Ok(self.source.entry(path)?.map(Snapshot::from))
    }

    fn is_in_gallery(&self, path: &Path) -> bool {
        self.source.context().options().previews && gallery::contains(path)
    }

    /// Returns what the mount shows at a path.
    fn resolve(&self, path: &Path) -> Result<Option<MountedFile>> {
        let snapshot = match self.inodes.local(path) {
            None => self.stored(path)?,
            Some(LocalEntry::Hidden) => None,
            Some(LocalEntry::Folder(folder)) => self.stored(path)?.or(Some(folder)),
            Some(LocalEntry::File(draft)) => {
                let DraftState::Saved(time) = draft.info().state else {
                    return Ok(Some(MountedFile::Draft(draft)));
                };
                // A saved draft is shown until the stored file changes, or its own file is deleted.
                let stored = self.stored(path)?;
                if stored.as_ref().is_some_and(|stored| stored.modified == time)
                    && !draft.has_lost_its_file()?
                {
                    return Ok(Some(MountedFile::Draft(draft)));
                }
                self.inodes.withdraw(path, &draft);
                stored
            }
        };
        Ok(snapshot.map(MountedFile::Snapshot))
    }

    /// Returns what an inode stands for. If it is gone, ESTALE has the kernel look its name up again.
    fn file_of(&self, ino: Ino) -> Result<MountedFile> {
        let file = match self.inodes.inode(ino) {
            Some(Inode::At(path)) => self.resolve(&path)?,
            Some(Inode::Unlinked(file)) => Some(*file),
            None => None,
        };
        file.ok_or_else(|| Error::io(io::ErrorKind::StaleNetworkFileHandle))
    }

    fn path_of(&self, ino: Ino) -> Result<Arc<Path>> {
        self.inodes.path_of(ino).ok_or_else(Error::not_found)
    }

    /// Returns the path of a name in a folder.
    fn child(&self, parent: Ino, name: &OsStr) -> Result<PathBuf> {
        if name.len() > LONGEST_NAME {
            return Err(Error::io(io::ErrorKind::InvalidFilename));
        }
        Ok(self.path_of(parent)?.join(name))
    }

    /// Returns the path of a name in a folder, and fails if something is there already.
    fn new_child(&self, parent: Ino, name: &OsStr) -> Result<PathBuf> {
        let path = self.child(parent, name)?;
        if self.resolve(&path)?.is_some() {
            return Err(Error::io(io::ErrorKind::AlreadyExists));
        }
        Ok(path)
    }

    /// Finds a name in a folder. A failure is logged, since the caller sees only an errno.
    pub fn lookup(&self, parent: Ino, name: &OsStr) -> Result<Option<InodeAttributes>> {
        let path = self.child(parent, name)?;
        let resolved = self.resolve(&path);
        if let Err(error) = &resolved {
            self.source.context().journal().warn(&path, WarningKind::Unreadable, error);
        }
        let Some(file) = resolved? else { return Ok(None) };
        let ino = self.inodes.ino_of(&path, file.is_folder());
        Ok(Some(self.attributes_of(&file, ino)))
    }

    /// Returns a file's attributes. Those of the gallery change without a word to the kernel.
    fn attributes_of(&self, file: &MountedFile, ino: Ino) -> InodeAttributes {
        let mut attributes = file.attributes(ino);
        attributes.is_cacheable &=
            !self.inodes.path_of(ino).is_some_and(|it| self.is_in_gallery(&it));
        attributes
    }

    pub fn attributes(&self, ino: Ino) -> Result<InodeAttributes> {
        match self.file_of(ino) {
            Ok(file) => Ok(self.attributes_of(&file, ino)),
            // The root must outlast its source, or nobody could reach the status file in it.
            Err(_) if ino == ROOT => {
                let root = MountedFile::Snapshot(Snapshot::folder(Permissions::ours(0o700)));
                Ok(InodeAttributes { is_cacheable: false, ..root.attributes(ino) })
            }
            Err(error) => Err(error),
        }
    }

    /// Notes that the kernel has no more use for an inode.
    pub fn forget(&self, ino: Ino) {
        self.inodes.forget(ino);
    }

    /// Calls `invalidate` from now on for each inode whose attributes change behind the kernel's back.
    pub fn on_stale(&self, invalidate: impl Fn(Ino) + Send + Sync + 'static) {
        self.inodes.set_invalidator(invalidate);
        let workspace = self.this.clone();
        self.source.context().observe_outside_changes(move |paths| {
            if let Some(workspace) = workspace.upgrade() {
                workspace.inodes.invalidate(paths);
            }
        });
    }
}
