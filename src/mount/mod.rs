//! A source as a mount shows it: with inodes, open files, drafts, scratch files and hidden names.
//!
//! Locks are taken in this order: a draft's gate, `names`, a draft's state. `names` is never held
//! across decoding or a commit.

mod draft;
mod files;
mod folders;
#[cfg(test)]
mod model_test;
mod names;
mod saving;
mod status;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;

pub use names::{Ino, ROOT};
pub use status::{Refusal, Status};

pub use crate::store::{Caller, Permissions};

use super::Source;
use super::container::Entry;
use crate::error::{Error, Result};
use crate::store::state::Shelf;
use draft::Draft;
use files::Handle;
use names::{Local, Names};

pub struct Workspace {
    source: Source,
    shelf: Shelf,
    names: Mutex<Names>,
    handles: Mutex<HashMap<u64, Arc<Handle>>>,
    next_handle: AtomicU64,
    refusals: Mutex<BTreeMap<PathBuf, Refusal>>,
    listener: OnceLock<Sender<Refusal>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    pub ino: Ino,
    pub is_folder: bool,
    pub len: u64,
    pub modified: SystemTime,
    pub permissions: Permissions,
    /// False while the kernel must ask every time, since a draft can go without its knowing.
    pub lasting: bool,
}

/// What a name stands for.
#[derive(Clone)]
enum Node {
    Stored(Entry),
    Draft(Arc<Draft>),
    /// A folder that exists only in this mount.
    Folder(SystemTime, Permissions),
}

impl Node {
    fn is_folder(&self) -> bool {
        matches!(self, Node::Folder(..)) || matches!(self, Node::Stored(entry) if entry.is_folder())
    }
}

impl Workspace {
    /// Drafts, scratch files and refusals go on `shelf`.
    pub fn new(source: Source, shelf: Shelf) -> Self {
        Self {
            source,
            shelf,
            names: Mutex::new(Names::new()),
            handles: Mutex::default(),
            next_handle: AtomicU64::new(1),
            refusals: Mutex::default(),
            listener: OnceLock::new(),
        }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The refusals from now on. Only the first caller gets them.
    pub fn subscribe(&self) -> Receiver<Refusal> {
        let (sender, receiver) = mpsc::channel();
        self.listener.get_or_init(|| sender);
        receiver
    }

    /// Fails unless another user could write directly to each container that a save at `ino`, or at
    /// `name` in it, can reach. Modes alone would not do: a draft has whatever mode it was given.
    pub fn authorize(&self, caller: &Caller, ino: Ino, name: Option<&OsStr>) -> Result<()> {
        if caller.is_trusted() {
            return Ok(());
        }
        let Ok(path) = self.path_of(ino) else { return Ok(()) };
        let path: PathBuf = path.iter().chain(name).collect();
        let mut reached = self.source.containers_at(&path).flatten();
        reached.try_for_each(|container| caller.attempt(|| container.place.check_writable()))
    }

    fn resolve(&self, path: &Path) -> Result<Option<Node>> {
        let local = || self.names.lock().local.get(path).cloned();
        let mut found = local();
        if let Some(Local::File(draft)) = &found {
            draft.settle();
            found = local();
        }
        let stored = || Ok(self.source.entry(path)?.map(Node::Stored));
        match found {
            None => stored(),
            Some(Local::Hidden) => Ok(None),
            Some(Local::Folder(made, permissions)) => {
                Ok(stored()?.or(Some(Node::Folder(made, permissions))))
            }
            Some(Local::File(draft)) => {
                let Some(echoed) = draft.state().echo_of() else {
                    return Ok(Some(Node::Draft(draft)));
                };
                let entry = self.source.entry(path)?;
                if entry.as_ref().is_some_and(|entry| entry.modified == echoed) {
                    return Ok(Some(Node::Draft(draft)));
                }
                self.names.lock().withdraw(path, &draft);
                Ok(entry.map(Node::Stored))
            }
        }
    }

    /// ESTALE makes the kernel look the name up again.
    fn node(&self, ino: Ino) -> Result<Node> {
        let place = self.names.lock().place_of(ino);
        let node = match place {
            Some(names::Place::At(path)) => self.resolve(&path)?,
            Some(names::Place::Unlinked(node)) => Some(*node),
            None => None,
        };
        node.ok_or_else(|| Error::os(libc::ESTALE))
    }

    fn path_of(&self, ino: Ino) -> Result<Arc<Path>> {
        self.names.lock().path_of(ino).ok_or_else(|| Error::os(libc::ENOENT))
    }

    fn child(&self, parent: Ino, name: &OsStr) -> Result<PathBuf> {
        if name.len() > 255 {
            return Err(Error::os(libc::ENAMETOOLONG));
        }
        Ok(self.path_of(parent)?.join(name))
    }

    pub fn lookup(&self, parent: Ino, name: &OsStr) -> Result<Option<Attributes>> {
        let path = self.child(parent, name)?;
        let node = self
            .resolve(&path)
            .inspect_err(|error| self.source.shared.journal.warn(&path, error))?;
        Ok(node.map(|node| {
            let ino = self.names.lock().ino_of(&path, node.is_folder());
            self.describe(ino, &node)
        }))
    }

    pub fn attributes(&self, ino: Ino) -> Result<Attributes> {
        Ok(self.describe(ino, &self.node(ino)?))
    }

    fn describe(&self, ino: Ino, node: &Node) -> Attributes {
        let (len, modified, permissions) = match node {
            Node::Stored(entry) => (entry.len(), entry.modified, entry.permissions),
            Node::Folder(made, permissions) => (0, *made, *permissions),
            Node::Draft(draft) => {
                let state = draft.state();
                (state.len, state.modified, state.permissions)
            }
        };
        Attributes {
            ino,
            is_folder: node.is_folder(),
            len,
            modified,
            permissions,
            lasting: matches!(node, Node::Stored(_)),
        }
    }

    /// The kernel has no more use for this inode.
    pub fn forget(&self, ino: Ino) {
        self.names.lock().forget(ino);
    }

    /// The inodes whose attributes have changed behind the kernel's back since the last call.
    pub fn take_stale(&self) -> Vec<Ino> {
        let changed = std::mem::take(&mut *self.source.shared.changed.lock());
        if changed.is_empty() {
            return Vec::new();
        }
        let names = self.names.lock();
        changed.iter().flat_map(|path| names.inodes_under(path)).collect()
    }

    fn mark_stale(&self, path: &Path) {
        self.source.shared.changed.lock().push(path.to_owned());
    }
}
