//! Joins the parts of a mount, and finds what a name or an inode stands for.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;

use super::draft::{Draft, State};
use super::handle::Handle;
use super::names::{Ino, Inode, Local, Names, Node, ROOT};
use super::refusals::{Refusal, Refusals};
use super::served::ServedVersions;
use super::snapshot::Snapshot;
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};
use crate::store::state::StateDir;
use crate::store::{Caller, Permissions};
use crate::tree::Source;
use crate::tree::cache::CacheMap;
use crate::tree::pending::PendingSaves;
use crate::tree::transaction::Outcome;
use crate::warning::WarningKind;

type Invalidator = Box<dyn Fn(Ino) + Send + Sync>;

pub struct Workspace {
    pub(super) this: Weak<Self>,
    pub(super) source: Arc<Source>,
    pub(super) mount_point: PathBuf,
    /// The mount point's part of the state folder, which has the drafts and the refused files.
    pub(super) state_dir: StateDir,
    pub(super) started: SystemTime,
    pub(super) names: Mutex<Names>,
    pub(super) handles: Mutex<HashMap<u64, Arc<Handle>>>,
    pub(super) next_handle: AtomicU64,
    /// The bytes of the files that are being read in pieces, by their handles.
    pub(super) served: CacheMap<u64, Blob>,
    pub(super) served_versions: ServedVersions,
    pub(super) pending: PendingSaves,
    /// The copies that still read from a container, because their whole folder was renamed.
    pub(super) lazy_copies: Mutex<Vec<Weak<Draft>>>,
    /// How many saves in a row have been slow, and when the last of them ended.
    pub(super) slow_saves: Mutex<(u32, Instant)>,
    /// Whether saves are packed later, and not at `close`.
    pub(super) is_batched: bool,
    pub(super) refusals: Refusals,
    invalidator: OnceLock<Invalidator>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    pub ino: Ino,
    pub is_folder: bool,
    pub len: u64,
    pub modified: SystemTime,
    pub permissions: Permissions,
    /// Whether the kernel may cache these. A draft can go from its name without the kernel's knowing.
    pub is_cacheable: bool,
}

impl Attributes {
    pub(super) fn of(ino: Ino, node: &Node) -> Self {
        let (len, modified, permissions) = match node {
            Node::Snapshot(found) => (found.len(), found.modified, found.permissions),
            Node::Draft(draft) => {
                let info = draft.info();
                (info.len, info.modified, info.permissions)
            }
        };
        let is_cacheable = matches!(node, Node::Snapshot(_));
        Self { ino, is_folder: node.is_folder(), len, modified, permissions, is_cacheable }
    }
}

impl Workspace {
    /// Opens a workspace. With `is_batched`, saves are packed later and not at `close`.
    pub fn new(source: Source, mount_point: &Path, is_batched: bool) -> Result<Arc<Self>> {
        let source = Arc::new(source);
        let state_dir = StateDir::new(&source.context().options().state_folder, mount_point);
        let options = source.context().options().with_resolved_paths()?;
        let started = SystemTime::now();
        Ok(Arc::new_cyclic(|this: &Weak<Self>| {
            let workspace = this.clone();
            let observer = Arc::new(move |outcome: &Outcome| {
                if let Some(workspace) = workspace.upgrade() {
                    workspace.note_commit(outcome);
                }
            });
            Self {
                this: this.clone(),
                served: source.context().cache().map(),
                pending: PendingSaves::new(source.clone(), mount_point, options, observer),
                source,
                mount_point: mount_point.to_owned(),
                state_dir,
                started,
                names: Mutex::new(Names::new()),
                handles: Mutex::default(),
                next_handle: AtomicU64::new(1),
                served_versions: ServedVersions::new(started),
                lazy_copies: Mutex::default(),
                slow_saves: Mutex::new((0, Instant::now())),
                is_batched,
                refusals: Refusals::default(),
                invalidator: OnceLock::new(),
            }
        }))
    }

    /// Records a commit of this mount's saves, and tells the kernel what went stale.
    fn note_commit(&self, outcome: &Outcome) {
        let journal = self.source.context().journal();
        for path in &outcome.changed {
            journal.record_save(path);
        }
        for warning in &outcome.warnings {
            journal.add(warning.clone());
        }
        for commit in &outcome.commits {
            self.invalidate(&commit.stale);
        }
        self.update_lazy_copies();
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Returns the refusals from now on. Only the first caller gets them.
    pub fn subscribe(&self) -> Receiver<Refusal> {
        self.refusals.subscribe()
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

    /// Returns what is stored at a path, or has been saved there and waits to be packed.
    pub(super) fn stored(&self, path: &Path) -> Result<Option<Snapshot>> {
        if self.is_batched
            && let Some(file) = self.pending.deferred(path)
        {
            return Ok(Some(Snapshot::file(file.content, file.modified, file.permissions)));
        }
        Ok(self.source.entry(path)?.map(Snapshot::from))
    }

    /// Returns what the mount shows at a path.
    pub(super) fn resolve(&self, path: &Path) -> Result<Option<Node>> {
        let local = self.names.lock().local(path).cloned();
        let snapshot = match local {
            None => self.stored(path)?,
            Some(Local::Hidden) => None,
            Some(Local::Folder(folder)) => self.stored(path)?.or(Some(folder)),
            Some(Local::File(draft)) => {
                let State::Saved(time) = draft.info().state else {
                    return Ok(Some(Node::Draft(draft)));
                };
                // A saved draft is shown until the stored file changes, or its own file is deleted.
                let stored = self.stored(path)?;
                if stored.as_ref().is_some_and(|stored| stored.modified == time)
                    && !draft.has_lost_its_file()?
                {
                    return Ok(Some(Node::Draft(draft)));
                }
                self.names.lock().withdraw(path, &draft);
                stored
            }
        };
        Ok(snapshot.map(Node::Snapshot))
    }

    /// Returns what an inode stands for. If it is gone, ESTALE has the kernel look its name up again.
    pub(super) fn node(&self, ino: Ino) -> Result<Node> {
        let inode = self.names.lock().inode(ino);
        let node = match inode {
            Some(Inode::At(path)) => self.resolve(&path)?,
            Some(Inode::Unlinked(node)) => Some(*node),
            None => None,
        };
        node.ok_or_else(|| Error::io(io::ErrorKind::StaleNetworkFileHandle))
    }

    pub(super) fn path_of(&self, ino: Ino) -> Result<Arc<Path>> {
        self.names.lock().path_of(ino).ok_or_else(Error::not_found)
    }

    pub(super) fn child(&self, parent: Ino, name: &OsStr) -> Result<PathBuf> {
        if name.len() > 255 {
            return Err(Error::io(io::ErrorKind::InvalidFilename));
        }
        Ok(self.path_of(parent)?.join(name))
    }

    pub fn lookup(&self, parent: Ino, name: &OsStr) -> Result<Option<Attributes>> {
        let path = self.child(parent, name)?;
        let journal = self.source.context().journal();
        let Some(node) = self
            .resolve(&path)
            .inspect_err(|error| journal.warn(&path, WarningKind::Unreadable, error))?
        else {
            return Ok(None);
        };
        let ino = self.names.lock().ino_of(&path, node.is_folder());
        Ok(Some(Attributes::of(ino, &node)))
    }

    pub fn attributes(&self, ino: Ino) -> Result<Attributes> {
        match self.node(ino) {
            Ok(node) => Ok(Attributes::of(ino, &node)),
            // The root must outlast its source, or nobody could reach the status file in it.
            Err(_) if ino == ROOT => {
                let root = Node::Snapshot(Snapshot::folder(Permissions::ours(0o700)));
                Ok(Attributes { is_cacheable: false, ..Attributes::of(ino, &root) })
            }
            Err(error) => Err(error),
        }
    }

    /// Notes that the kernel has no more use for an inode.
    pub fn forget(&self, ino: Ino) {
        self.names.lock().forget(ino);
    }

    /// Has `invalidate` told of each inode whose attributes change behind the kernel's back.
    pub fn on_stale(&self, invalidate: impl Fn(Ino) + Send + Sync + 'static) {
        self.invalidator.get_or_init(|| Box::new(invalidate));
        let workspace = self.this.clone();
        self.source.context().observe_outside_changes(move |paths| {
            if let Some(workspace) = workspace.upgrade() {
                workspace.invalidate(paths);
            }
        });
    }

    /// Tells the kernel that what is at or under the paths has changed.
    pub(super) fn invalidate(&self, paths: &[impl AsRef<Path>]) {
        let Some(invalidate) = self.invalidator.get() else { return };
        for path in paths {
            let inodes: Vec<Ino> = self.names.lock().inodes_under(path.as_ref()).collect();
            inodes.into_iter().for_each(invalidate);
        }
    }
}
