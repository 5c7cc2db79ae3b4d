//! Defines an open file.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::draft::Draft;
use super::mounted_file::{Ino, MountedFile};
use super::snapshot::Snapshot;
use crate::blob::Blob;

/// An open file.
pub struct Handle {
    ino: Ino,
    /// The process that opened it.
    pid: u32,
    /// The name that it was opened under, if that took saves, and the container as it was then.
    base: Option<(Arc<Path>, Blob)>,
    /// What it reads. That is the version that it opened, until its first write makes a draft.
    content: Mutex<MountedFile>,
    unsaved: Mutex<Unsaved>,
}

/// Says what has been done through a handle since its last successful close.
#[derive(Clone, Copy, PartialEq)]
pub enum Unsaved {
    Nothing,
    /// Only a mapping has been written back. That can come after the last close, so it is saved
    /// when the handle is released.
    MappedWrites,
    /// It has been written to. If no close follows, the file is kept and not saved.
    Writes,
    /// Its last close failed, and the next one tries again.
    Refused,
}

impl Handle {
    pub fn new(ino: Ino, pid: u32, content: MountedFile, base: Option<(Arc<Path>, Blob)>) -> Self {
        Self { ino, pid, base, content: Mutex::new(content), unsaved: Mutex::new(Unsaved::Nothing) }
    }

    pub fn ino(&self) -> Ino {
        self.ino
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Returns the container as it was when the file was opened, if that was under this name.
    pub fn base_at(&self, path: &Path) -> Option<Blob> {
        match &self.base {
            Some((opened_as, base)) if **opened_as == *path => Some(base.clone()),
            _ => None,
        }
    }

    pub fn content(&self) -> MountedFile {
        self.content.lock().clone()
    }

    /// Returns the draft that it writes. At the first write, `find_draft` is given the version that
    /// was opened, and returns that draft.
    pub fn draft_for_writing(&self, find_draft: impl FnOnce(Snapshot) -> Arc<Draft>) -> Arc<Draft> {
        let mut content = self.content.lock();
        let draft = match &*content {
            MountedFile::Draft(draft) => return draft.clone(),
            MountedFile::Snapshot(opened) => find_draft(opened.clone()),
        };
        *content = MountedFile::Draft(draft.clone());
        draft
    }

    pub fn unsaved(&self) -> Unsaved {
        *self.unsaved.lock()
    }

    /// Notes a write. If the last close was refused, `forget_refusal` is called before another
    /// close can begin.
    pub fn note_write(&self, kind: Unsaved, forget_refusal: impl FnOnce()) {
        let mut unsaved = self.unsaved.lock();
        if *unsaved == Unsaved::Refused {
            forget_refusal();
        }
        if *unsaved != Unsaved::Writes {
            *unsaved = kind;
        }
    }

    /// Notes that a close has begun, and returns what it has to save.
    pub fn take_unsaved(&self) -> Unsaved {
        std::mem::replace(&mut *self.unsaved.lock(), Unsaved::Nothing)
    }

    /// Notes that a close has failed, unless there has been a write since it began.
    pub fn note_refusal(&self) {
        let mut unsaved = self.unsaved.lock();
        if *unsaved == Unsaved::Nothing {
            *unsaved = Unsaved::Refused;
        }
    }
}
