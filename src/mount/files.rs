//! Opening, reading and writing files.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::draft::Draft;
use super::names::Local;
use super::{Attributes, Ino, Node, Permissions, Workspace};
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};

pub struct Handle {
    pub ino: Ino,
    /// Set if the file is open for writing.
    pub draft: Option<Arc<Draft>>,
    /// What was last read, with its time. It saves decoding again when the cache has moved on.
    served: Mutex<Option<(SystemTime, Blob)>>,
}

impl Workspace {
    fn register(&self, ino: Ino, draft: Option<Arc<Draft>>) -> u64 {
        let number = self.next_handle.fetch_add(1, Ordering::Relaxed);
        self.handles
            .lock()
            .insert(number, Arc::new(Handle { ino, draft, served: Mutex::new(None) }));
        number
    }

    pub(super) fn handle(&self, number: u64) -> Result<Arc<Handle>> {
        self.handles.lock().get(&number).cloned().ok_or_else(|| Error::os(libc::EBADF))
    }

    /// A name for an inode's file in the state folder.
    fn name_of(&self, ino: Ino) -> Arc<Path> {
        self.path_of(ino).unwrap_or_else(|_| Path::new("unlinked").into())
    }

    pub fn open_to_read(&self, ino: Ino) -> Result<(Attributes, u64)> {
        Ok((self.attributes(ino)?, self.register(ino, None)))
    }

    pub fn open_to_write(&self, ino: Ino, truncate: bool) -> Result<u64> {
        let draft = loop {
            let node = self.node(ino)?;
            let path = self.path_of(ino).ok();
            let base = path.as_ref().map(|path| self.source.acceptor(path)).transpose()?.flatten();
            let mut names = self.names.lock();
            let draft = match (node, path) {
                (node, _) if node.is_folder() => return Err(Error::os(libc::EISDIR)),
                (_, path) if path != names.path_of(ino) => continue,
                // A preview. Its mode does not stop root.
                (Node::Stored(_), Some(_)) if base.is_none() => {
                    return Err(Error::os(libc::EACCES));
                }
                (Node::Draft(draft), path)
                    if path.as_ref().is_none_or(|path| names.holds(path, &draft)) =>
                {
                    draft
                }
                (Node::Stored(entry), Some(path)) if !names.local.contains_key(&*path) => {
                    let draft = Draft::copy_of(entry);
                    names.local.insert(path.to_path_buf(), Local::File(draft.clone()));
                    draft
                }
                (Node::Stored(_), None) => return Err(Error::os(libc::ESTALE)),
                // Another thread has changed what the name stands for.
                _ => continue,
            };
            let mut state = draft.state();
            if state.writers == 0 {
                state.base = base;
            }
            state.writers += 1;
            drop(state);
            break draft;
        };
        if truncate {
            draft.truncate(&self.shelf, &self.name_of(ino), 0)?;
        }
        Ok(self.register(ino, Some(draft)))
    }

    /// Makes an empty file, and opens it for writing.
    pub fn create(
        &self,
        parent: Ino,
        name: &OsStr,
        permissions: Permissions,
    ) -> Result<(Attributes, u64)> {
        let path = self.child(parent, name)?;
        if self.resolve(&path)?.is_some() {
            return Err(Error::os(libc::EEXIST));
        }
        let draft = Draft::empty(permissions);
        draft.state().base = self.source.acceptor(&path)?;
        draft.state().writers = 1;
        let mut names = self.names.lock();
        names.local.insert(path.clone(), Local::File(draft.clone()));
        let ino = names.ino_of(&path, false);
        drop(names);
        Ok((self.describe(ino, &Node::Draft(draft.clone())), self.register(ino, Some(draft))))
    }

    /// Failures are logged, since a reader only sees EIO.
    pub fn read(&self, handle: u64, offset: u64, len: usize) -> Result<Blob> {
        let handle = self.handle(handle)?;
        let range = self
            .content(&handle)
            .and_then(|content| content.slice(offset..offset.saturating_add(len as u64)).loaded());
        range.map_err(|error| {
            self.source
                .shared
                .journal
                .warn(&self.name_of(handle.ino), format_args!("cannot be read: {error}"));
            if error.is_system() { error } else { Error::system(libc::EIO, error) }
        })
    }

    fn content(&self, handle: &Handle) -> Result<Blob> {
        if let Some(draft) = &handle.draft {
            return draft.content();
        }
        // The kernel shares what one handle reads with all the others, so it must be current.
        let entry = match self.node(handle.ino)? {
            Node::Stored(entry) => entry,
            Node::Draft(draft) => return draft.content(),
            Node::Folder(..) => return Err(Error::os(libc::EISDIR)),
        };
        let mut served = handle.served.lock();
        match &*served {
            Some((time, content)) if *time == entry.modified && content.is_in_memory() => {
                Ok(content.clone())
            }
            _ => Ok(served.insert((entry.modified, entry.served()?)).1.clone()),
        }
    }

    /// Writes at `offset`, or else at the end.
    pub fn write(&self, handle: u64, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let handle = self.handle(handle)?;
        let draft = handle.draft.as_ref().ok_or_else(|| Error::os(libc::EBADF))?;
        draft.write(&self.shelf, &self.name_of(handle.ino), offset, data)
    }

    /// Without a handle there will be no `close`, so the change is committed at once.
    pub fn truncate(&self, ino: Ino, handle: Option<u64>, len: u64) -> Result<()> {
        if let Some(draft) = handle.and_then(|handle| self.handle(handle).ok()?.draft.clone()) {
            return draft.truncate(&self.shelf, &self.name_of(ino), len);
        }
        let handle = self.open_to_write(ino, false)?;
        let outcome = self.truncate(ino, Some(handle), len).and_then(|()| self.close(handle));
        self.release(handle);
        outcome
    }

    /// Drafts and scratch files remember what is set. Resources ignore it, and the call succeeds.
    pub fn set_attributes(
        &self,
        ino: Ino,
        modified: Option<SystemTime>,
        change: impl Fn(&mut Permissions),
    ) -> Result<Attributes> {
        let node = self.node(ino)?;
        if let Node::Draft(draft) = &node {
            let mut state = draft.state();
            state.modified = modified.unwrap_or(state.modified);
            change(&mut state.permissions);
        }
        Ok(self.describe(ino, &node))
    }
}
