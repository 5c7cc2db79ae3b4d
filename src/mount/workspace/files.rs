//! Opens, reads, writes and closes files.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::Workspace;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::mount::draft::{Draft, DraftState};
use crate::mount::handle::{Handle, Unsaved};
use crate::mount::mounted_file::{Ino, InodeAttributes, MountedFile};
use crate::mount::notices::Notice;
use crate::mount::snapshot::Snapshot;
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
    /// Returns an inode's path, or a word in its place, for messages and for the state folder.
    fn name_of(&self, ino: Ino) -> Arc<Path> {
        self.path_of(ino).unwrap_or_else(|_| Path::new("unlinked").into())
    }

    /// Returns what a new handle on an inode reads. A saved draft is fixed, like a stored file.
    fn content_to_open(&self, ino: Ino) -> Result<MountedFile> {
        let file = self.file_of(ino)?;
        if let MountedFile::Draft(draft) = &file
            && let info = draft.info()
            && let DraftState::Saved(_) = info.state
        {
            let (bytes, _) = draft.freeze();
            let saved = Snapshot::file(bytes?, info.modified, info.permissions);
            return Ok(MountedFile::Snapshot(saved));
        }
        if file.is_folder() { Err(Error::io(io::ErrorKind::IsADirectory)) } else { Ok(file) }
    }

    /// Opens a file for reading, and notes which version the process `pid` gets to see.
    pub fn open_to_read(&self, ino: Ino, pid: u32) -> Result<u64> {
        let content = self.content_to_open(ino)?;
        if let MountedFile::Snapshot(snapshot) = &content
            && let Some(version) = snapshot.version_time()?
            && let Ok(path) = self.path_of(ino)
        {
            self.served_versions.note_open(&path, version, pid);
        }
        Ok(self.handles.insert(Handle::new(ino, pid, content, None)))
    }

    /// Opens a file for writing. Until it is written to, others see nothing of that.
    pub fn open_to_write(&self, ino: Ino, truncate: bool, pid: u32) -> Result<u64> {
        let content = self.content_to_open(ino)?;
        let mut base = None;
        if let Ok(path) = self.path_of(ino) {
            base = self.base_for_writing(&path)?.map(|base| (path, base));
        }
        let handle = self.handles.insert(Handle::new(ino, pid, content, base));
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
    ) -> Result<(InodeAttributes, u64)> {
        let path = self.new_child(parent, name)?;
        let base = self.base_for_writing(&path)?.map(|base| (path.as_path().into(), base));
        let empty = Snapshot::file(Blob::default(), SystemTime::now(), permissions);
        let draft = self.drafts.start(empty, None);
        let ino = self.inodes.add_draft(&path, draft.clone());
        let file = MountedFile::Draft(draft);
        Ok((file.attributes(ino), self.handles.insert(Handle::new(ino, pid, file, base))))
    }

    /// Reads a range of an open file. A failure is logged, since the reader sees only an errno.
    pub fn read(&self, number: u64, offset: u64, len: usize) -> Result<Blob> {
        let handle = self.handles.get(number)?;
        let range = offset..offset.saturating_add(len as u64);
        let outcome = match handle.content() {
            MountedFile::Draft(draft) => {
                draft.bytes().and_then(|bytes| bytes.slice(range).loaded())
            }
            MountedFile::Snapshot(snapshot) => self.handles.read_snapshot(number, &snapshot, range),
        };
        outcome.map_err(|error| {
            let journal = self.source.context().journal();
            journal.warn(
                &self.name_of(handle.ino()),
                WarningKind::Unreadable,
                format_args!("cannot be read: {error}"),
            );
            if error.is_system() { error } else { Error::system(io::ErrorKind::Other, error) }
        })
    }

    /// Fails if a handle reads another version than a new handle would.
    pub fn check_current(&self, number: u64) -> Result<()> {
        let handle = self.handles.get(number)?;
        let opened = handle.content().attributes(handle.ino());
        if opened.modified != self.attributes(handle.ino())?.modified {
            return Err(Error::io(io::ErrorKind::StaleNetworkFileHandle));
        }
        Ok(())
    }

    /// Returns the attributes of the draft that a handle writes, if it has one.
    pub fn draft_attributes(&self, number: u64) -> Option<InodeAttributes> {
        let handle = self.handles.get(number).ok()?;
        match handle.content() {
            draft @ MountedFile::Draft(_) => Some(draft.attributes(handle.ino())),
            MountedFile::Snapshot(_) => None,
        }
    }

    /// Changes a handle's draft, and shows that under its name again if a close had withdrawn it.
    ///
    /// At its first write, a handle joins the draft that is under its name, or else starts one from
    /// the version that it opened.
    fn change(
        &self,
        number: u64,
        kind: Unsaved,
        change: impl FnOnce(&Draft, &Path) -> Result<()>,
    ) -> Result<()> {
        let handle = self.handles.get(number)?;
        let draft = handle.draft_for_writing(|opened| {
            self.inodes.join_or_start_draft(handle.ino(), || self.drafts.start(opened, None))
        });
        let name = self.name_of(handle.ino());
        handle.note_write(kind, || self.refusals.remove(&name));
        let outcome = change(&draft, &name);
        self.inodes.reinstate(handle.ino(), draft);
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
        let closed = self.close(handle, interrupt);
        self.release(handle);
        truncated.and(closed)
    }

    /// Sets the time and the permissions of a draft. For a stored file it succeeds and does nothing.
    pub fn set_attributes(
        &self,
        ino: Ino,
        modified: Option<SystemTime>,
        change: impl Fn(&mut Permissions),
    ) -> Result<InodeAttributes> {
        let file = self.file_of(ino)?;
        if let MountedFile::Draft(draft) = &file {
            draft.set_attributes(modified, change);
        }
        Ok(file.attributes(ino))
    }

    /// Returns what a close of this handle has to save. If it is anything, the close may wait.
    pub fn unsaved(&self, number: u64) -> Unsaved {
        self.handles.get(number).map_or(Unsaved::Nothing, |handle| handle.unsaved())
    }

    /// Saves what has been written through a handle. This is one of possibly many closes.
    pub fn close(&self, number: u64, interrupt: Interrupt) -> Result<()> {
        let handle = self.handles.get(number)?;
        self.conclude_writes(&handle, |path, draft, base| {
            self.save_draft(path, draft, base, handle.pid(), interrupt)
        })
    }

    /// Keeps what has been written through a handle, without saving it. Its program was killed or
    /// the mount is ending, so the file may be only half there.
    pub fn abandon(&self, number: u64) {
        let Ok(handle) = self.handles.get(number) else { return };
        if handle.unsaved() != Unsaved::Refused {
            // The refusal is recorded, and there is nobody to return it to.
            let _ = self.conclude_writes(&handle, |path, draft, _| self.keep_unclosed(path, draft));
        }
    }

    /// Calls `conclude` with a handle's path, draft and base, if it has anything unsaved and a name.
    fn conclude_writes(
        &self,
        handle: &Handle,
        conclude: impl FnOnce(&Path, &Arc<Draft>, Option<Blob>) -> Result<()>,
    ) -> Result<()> {
        if handle.take_unsaved() == Unsaved::Nothing {
            return Ok(());
        }
        let MountedFile::Draft(draft) = handle.content() else { return Ok(()) };
        let Ok(path) = self.path_of(handle.ino()) else { return Ok(()) };
        let outcome = conclude(&path, &draft, handle.base_at(&path));
        if outcome.is_err() {
            handle.note_refusal();
        }
        self.notices.send(Notice::Written);
        outcome
    }

    /// Makes what a handle has written durable in the state folder, unless it has been saved.
    pub fn sync_draft(&self, number: u64) -> Result<()> {
        match self.handles.get(number)?.content() {
            MountedFile::Draft(draft) if !draft.is_saved() => draft.sync(),
            _ => Ok(()),
        }
    }

    /// Ends a handle, after its last close.
    pub fn release(&self, number: u64) {
        match self.unsaved(number) {
            Unsaved::MappedWrites => {
                // The refusal is recorded, and no call is left to fail.
                let _ = self.close(number, &|| false);
            }
            Unsaved::Writes => self.abandon(number),
            Unsaved::Nothing | Unsaved::Refused => {}
        }
        if let Some(handle) = self.handles.remove(number)
            && handle.unsaved() == Unsaved::Refused
        {
            self.refusals.announce(&self.name_of(handle.ino()));
        }
    }
}
