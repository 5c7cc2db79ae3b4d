//! Opens, reads, writes and closes files.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::draft::{Draft, State};
use super::handle::{Handle, Unsaved};
use super::names::{Ino, Local, Node};
use super::snapshot::Snapshot;
use super::workspace::{Attributes, Workspace};
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};
use crate::store::Permissions;
use crate::tree::pending::Interrupt;
use crate::warning::WarningKind;

/// Says where a write goes.
#[derive(Clone, Copy)]
pub enum WriteAt {
    Offset(u64),
    End,
    /// The kernel is writing back the page of a mapping that is at this offset.
    Mapped(u64),
}

impl Workspace {
    fn register(&self, ino: Ino, pid: u32, content: Node, base: Option<(Arc<Path>, Blob)>) -> u64 {
        let content = Mutex::new(content);
        let unsaved = Mutex::new(Unsaved::Nothing);
        let number = self.next_handle.fetch_add(1, Ordering::Relaxed);
        self.handles.lock().insert(number, Arc::new(Handle { ino, pid, base, content, unsaved }));
        number
    }

    fn handle(&self, number: u64) -> Result<Arc<Handle>> {
        self.handles.lock().get(&number).cloned().ok_or_else(|| Error::io(io::ErrorKind::Other))
    }

    /// Returns an inode's path, or a word in its place, for messages and for the state folder.
    fn name_of(&self, ino: Ino) -> Arc<Path> {
        self.path_of(ino).unwrap_or_else(|_| Path::new("unlinked").into())
    }

    /// Returns what a new handle on an inode reads. A saved draft is fixed, like a stored file.
    fn content_to_open(&self, ino: Ino) -> Result<Node> {
        let node = self.node(ino)?;
        if let Node::Draft(draft) = &node
            && let info = draft.info()
            && let State::Saved(_) = info.state
        {
            return Ok(Node::Snapshot(Snapshot::file(
                draft.freeze().0?,
                info.modified,
                info.permissions,
            )));
        }
        if node.is_folder() { Err(Error::io(io::ErrorKind::IsADirectory)) } else { Ok(node) }
    }

    /// Notes which version of a stored file the process `pid` gets to see.
    fn note_open(&self, ino: Ino, content: &Node, pid: u32) -> Result<()> {
        if let Node::Snapshot(snapshot) = content
            && let Some(version) = snapshot.version_time()?
            && let Ok(path) = self.path_of(ino)
        {
            self.served_versions.note_open(&path, version, pid);
        }
        Ok(())
    }

    pub fn open_to_read(&self, ino: Ino, pid: u32) -> Result<u64> {
        let content = self.content_to_open(ino)?;
        self.note_open(ino, &content, pid)?;
        Ok(self.register(ino, pid, content, None))
    }

    /// Opens a file for writing. Until it is written to, others see nothing of that.
    pub fn open_to_write(&self, ino: Ino, truncate: bool, pid: u32) -> Result<u64> {
        let content = self.content_to_open(ino)?;
        let mut base = None;
        if let Ok(path) = self.path_of(ino) {
            base = self.base_for_writing(&path)?.map(|base| (path, base));
        }
        let handle = self.register(ino, pid, content, base);
        if truncate {
            self.truncate(handle, 0)?;
        }
        Ok(handle)
    }

    /// Returns the container that a save at `path` would start from, if the name takes saves.
    /// Fails for a stored file that takes none, such as a preview, whose mode does not stop root.
    pub(super) fn base_for_writing(&self, path: &Path) -> Result<Option<Blob>> {
        match self.save_target(path)? {
            Some(target) if target.after.is_none() => Ok(Some(target.version.file.blob())),
            None if self.stored(path)?.is_some_and(|stored| !stored.is_folder()) => {
                Err(Error::io(io::ErrorKind::PermissionDenied))
            }
            _ => Ok(None),
        }
    }

    /// Makes an empty file, and opens it for writing.
    pub fn create(
        &self,
        parent: Ino,
        name: &OsStr,
        permissions: Permissions,
        pid: u32,
    ) -> Result<(Attributes, u64)> {
        let path = self.child(parent, name)?;
        if self.resolve(&path)?.is_some() {
            return Err(Error::io(io::ErrorKind::AlreadyExists));
        }
        let base = self.base_for_writing(&path)?.map(|base| (path.as_path().into(), base));
        let empty = Snapshot::file(Blob::default(), SystemTime::now(), permissions);
        let draft = Draft::new(empty, None, &self.state_dir);
        let mut names = self.names.lock();
        names.set_local(&path, Local::File(draft.clone()));
        let ino = names.ino_of(&path, false);
        let node = Node::Draft(draft);
        drop(names);
        Ok((Attributes::of(ino, &node), self.register(ino, pid, node, base)))
    }

    /// Reads a range of an open file. A failure is logged, since the reader sees only an errno.
    pub fn read(&self, number: u64, offset: u64, len: usize) -> Result<Blob> {
        let handle = self.handle(number)?;
        let content = handle.content.lock().clone();
        let range = offset..offset.saturating_add(len as u64);
        let outcome = match content {
            Node::Draft(draft) => draft.bytes().and_then(|bytes| bytes.slice(range).loaded()),
            Node::Snapshot(snapshot) => self.read_snapshot(number, &snapshot, range),
        };
        outcome.map_err(|error| {
            let journal = self.source.context().journal();
            journal.warn(
                &self.name_of(handle.ino),
                WarningKind::Unreadable,
                format_args!("cannot be read: {error}"),
            );
            if error.is_system() { error } else { Error::system(io::ErrorKind::Other, error) }
        })
    }

    fn read_snapshot(
        &self,
        handle: u64,
        snapshot: &Snapshot,
        range: std::ops::Range<u64>,
    ) -> Result<Blob> {
        if range.start >= snapshot.len() {
            return Ok(Blob::default());
        }
        if let Some(bytes) = self.served.get(handle) {
            return bytes.slice(range).loaded();
        }
        let bytes = snapshot.bytes()?;
        let piece = bytes.slice(range.clone()).loaded()?;
        snapshot.check_intact()?;
        // The rest will be wanted soon. In the cache, it counts against the budget.
        if bytes.is_in_memory() && range.end < bytes.len() {
            self.served.put(handle, Arc::new(bytes.clone()), bytes.len());
        }
        Ok(piece)
    }

    /// Fails if a handle reads another version than a new handle would.
    pub fn check_current(&self, number: u64) -> Result<()> {
        let handle = self.handle(number)?;
        let content = handle.content.lock().clone();
        if Attributes::of(handle.ino, &content).modified != self.attributes(handle.ino)?.modified {
            return Err(Error::io(io::ErrorKind::StaleNetworkFileHandle));
        }
        Ok(())
    }

    /// Returns the attributes of the draft that a handle writes, if it has one.
    pub fn draft_attributes(&self, number: u64) -> Option<Attributes> {
        let handle = self.handle(number).ok()?;
        let content = handle.content.lock().clone();
        if let Node::Draft(_) = content { Some(Attributes::of(handle.ino, &content)) } else { None }
    }

    /// Returns the draft that a handle writes. At its first write, a handle joins the draft that
    /// is under its name, or else starts one from the version that it opened.
    fn draft_for_writing(&self, handle: &Handle) -> Arc<Draft> {
        let mut content = handle.content.lock();
        let opened = match &*content {
            Node::Draft(draft) => return draft.clone(),
            Node::Snapshot(opened) => opened.clone(),
        };
        let mut names = self.names.lock();
        let path = names.path_of(handle.ino);
        let draft = match path.as_ref().and_then(|path| names.local(path)) {
            Some(Local::File(draft)) if !matches!(draft.info().state, State::Saved(_)) => {
                draft.clone()
            }
            _ => Draft::new(opened, None, &self.state_dir),
        };
        match path {
            Some(path) => names.set_local(&path, Local::File(draft.clone())),
            None => names.set_unlinked(handle.ino, Node::Draft(draft.clone())),
        }
        *content = Node::Draft(draft.clone());
        draft
    }

    /// Changes a handle's draft, and shows that under its name again if a close had withdrawn it.
    fn change(
        &self,
        number: u64,
        kind: Unsaved,
        change: impl FnOnce(&Draft, &Path) -> Result<()>,
    ) -> Result<()> {
        let handle = self.handle(number)?;
        let draft = self.draft_for_writing(&handle);
        let name = self.name_of(handle.ino);
        let mut unsaved = handle.unsaved.lock();
        if *unsaved == Unsaved::Refused {
            self.refusals.remove(&name);
        }
        if *unsaved != Unsaved::Writes {
            *unsaved = kind;
        }
        drop(unsaved);

        let outcome = change(&draft, &name);
        let mut names = self.names.lock();
        if let Some(path) = names.path_of(handle.ino)
            && names.local(&path).is_none()
        {
            names.set_local(&path, Local::File(draft));
        }
        outcome
    }

    pub fn write(&self, handle: u64, place: WriteAt, data: &[u8]) -> Result<()> {
        let (offset, kind) = match place {
            WriteAt::Offset(offset) => (Some(offset), Unsaved::Writes),
            WriteAt::End => (None, Unsaved::Writes),
            WriteAt::Mapped(offset) => (Some(offset), Unsaved::MappedWrites),
        };
        self.change(handle, kind, |draft, name| draft.write(name, offset, data))
    }

    pub fn truncate(&self, handle: u64, len: u64) -> Result<()> {
        self.change(handle, Unsaved::Writes, |draft, name| draft.truncate(name, len))
    }

    /// Truncates a file that is not open. No `close` will come, so the change is saved at once.
    pub fn truncate_closed(
        &self,
        ino: Ino,
        len: u64,
        pid: u32,
        interrupt: Interrupt,
    ) -> Result<()> {
        let handle = self.open_to_write(ino, false, pid)?;
        let truncated = self.truncate(handle, len);
        let outcome = truncated.and(self.close(handle, interrupt));
        self.release(handle);
        outcome
    }

    /// Sets the time and the permissions of a draft. For a stored file it succeeds and does nothing.
    pub fn set_attributes(
        &self,
        ino: Ino,
        modified: Option<SystemTime>,
        change: impl Fn(&mut Permissions),
    ) -> Result<Attributes> {
        let node = self.node(ino)?;
        if let Node::Draft(draft) = &node {
            draft.set_attributes(modified, change);
        }
        Ok(Attributes::of(ino, &node))
    }

    /// Returns what a close of this handle has to save. If it is anything, the close may wait.
    pub fn unsaved(&self, number: u64) -> Unsaved {
        self.handle(number).map_or(Unsaved::Nothing, |handle| *handle.unsaved.lock())
    }

    /// Saves what has been written through a handle. This is one of possibly many closes.
    pub fn close(&self, number: u64, interrupt: Interrupt) -> Result<()> {
        let handle = self.handle(number)?;
        self.conclude_writes(&handle, |path, draft, base| {
            self.save_draft(path, draft, base, handle.pid, interrupt)
        })
    }

    /// Keeps what has been written through a handle, without saving it. Its program was killed or
    /// the mount is ending, so the file may be only half there.
    pub fn abandon(&self, number: u64) {
        let Ok(handle) = self.handle(number) else { return };
        if *handle.unsaved.lock() != Unsaved::Refused {
            // The refusal is recorded, and there is nobody to return it to.
            let _ = self.conclude_writes(&handle, |path, draft, _| self.keep_unclosed(path, draft));
        }
    }

    fn conclude_writes(
        &self,
        handle: &Handle,
        conclude: impl FnOnce(&Path, &Arc<Draft>, Option<Blob>) -> Result<()>,
    ) -> Result<()> {
        let unsaved = std::mem::replace(&mut *handle.unsaved.lock(), Unsaved::Nothing);
        let content = handle.content.lock().clone();
        let (Node::Draft(draft), Ok(path)) = (content, self.path_of(handle.ino)) else {
            return Ok(());
        };
        if unsaved == Unsaved::Nothing {
            return Ok(());
        }
        let base = match &handle.base {
            Some((opened_as, base)) if *opened_as == path => Some(base.clone()),
            _ => None,
        };
        let outcome = conclude(&path, &draft, base);
        let mut unsaved = handle.unsaved.lock();
        if outcome.is_err() && *unsaved == Unsaved::Nothing {
            *unsaved = Unsaved::Refused;
        }
        outcome
    }

    /// Makes what a handle has written durable in the state folder, unless it has been saved.
    pub fn sync_draft(&self, number: u64) -> Result<()> {
        let content = self.handle(number)?.content.lock().clone();
        match content {
            Node::Draft(draft) if !matches!(draft.info().state, State::Saved(_)) => draft.sync(),
            _ => Ok(()),
        }
    }

    /// Ends a handle, after its last close.
    pub fn release(&self, number: u64) {
        match self.unsaved(number) {
            // The refusal is recorded, and no call is left to fail.
            Unsaved::MappedWrites => drop(self.close(number, &|| false)),
            Unsaved::Writes => self.abandon(number),
            Unsaved::Nothing | Unsaved::Refused => {}
        }
        self.served.remove(number);
        let Some(handle) = self.handles.lock().remove(&number) else { return };
        if *handle.unsaved.lock() == Unsaved::Refused {
            self.refusals.announce(&self.name_of(handle.ino));
        }
    }
}
