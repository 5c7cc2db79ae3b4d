//! Holds a draft, which is a file that has been written on the mount and is not in a container.
//!
//! Every change of a draft's state goes through [`DraftState::after`], by this table. A dash means that
//! the state stays.
//!
//! | State \ event | Wrote   | Emptied | WriteFailed | NotSaved | Saved | Refused | Renamed |
//! |---------------|---------|---------|-------------|----------|-------|---------|---------|
//! | Writing       | -       | -       | Broken      | Scratch  | Saved | Refused | -       |
//! | Scratch       | Writing | Writing | Broken      | -        | Saved | Refused | -       |
//! | Saved         | Writing | Writing | Broken      | Scratch  | Saved | Refused | Scratch |
//! | Refused       | Writing | Writing | Broken      | Scratch  | Saved | -       | Scratch |
//! | Broken        | -       | Writing | -           | -        | -     | -       | -       |
//!
//! `NotSaved`, `Saved` and `Refused` are the results of a `close`, an `fsync` or a rename. No close
//! is known to be the last, since a shell closes a redirection each time that a child exits. So
//! every state can go back to `Writing`.
//!
//! A save works on a frozen copy of the content, so that writes need not wait for it. If the draft
//! has changed by the time that the result comes, the result is not applied to it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::{Mutex, MutexGuard};

use super::snapshot::Snapshot;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::limits;
use crate::store::state::REFUSED_FOLDER;
use crate::store::state::StateDir;
use crate::store::{self, Permissions, filesystem};
use crate::tree::pending::{self, INTERRUPT_POLL, Interrupt};

/// The folder in the state folder that has the drafts' files.
pub const SCRATCH_FOLDER: &str = "scratch";

/// Says what has last happened to a draft.
#[derive(Clone, Debug)]
pub enum DraftState {
    /// It has changed since it was last closed.
    Writing,
    /// It was closed and not saved, because it is empty or its name takes no saves.
    Scratch,
    /// It was saved, and the stored file then had this time.
    Saved(SystemTime),
    /// Its save failed. Its file is kept in the state folder.
    Refused,
    /// A write failed, so it cannot be trusted until it is emptied.
    Broken(Error),
}

/// Something that happens to a draft. Each is a column of the table above.
pub enum DraftEvent {
    Wrote,
    Emptied,
    WriteFailed(Error),
    NotSaved,
    Saved(SystemTime),
    Refused,
    Renamed,
}

impl DraftState {
    fn after(&self, event: DraftEvent) -> Self {
        match (self, event) {
            (_, DraftEvent::Emptied) => Self::Writing,
            (Self::Broken(_), _) | (Self::Writing, DraftEvent::Renamed) => self.clone(),
            (_, DraftEvent::Wrote) => Self::Writing,
            (_, DraftEvent::WriteFailed(error)) => Self::Broken(error),
            (_, DraftEvent::NotSaved | DraftEvent::Renamed) => Self::Scratch,
            (_, DraftEvent::Saved(time)) => Self::Saved(time),
            (_, DraftEvent::Refused) => Self::Refused,
        }
    }
}

/// Counts a draft's changes, so that a result can be matched to the content that it is about.
#[derive(Clone, Copy, PartialEq)]
pub struct Revision(u64);

/// What is known of a draft at one moment.
#[derive(Clone)]
pub struct DraftInfo {
    pub state: DraftState,
    pub revision: Revision,
    pub len: u64,
    pub modified: SystemTime,
    pub permissions: Permissions,
    /// The stored file that it is an unchanged copy of, or was when it was renamed.
    pub origin: Option<PathBuf>,
}

/// A file that has been written or renamed on the mount.
pub struct Draft {
    state_dir: StateDir,
    /// This is held for the whole of a save, so that a draft's saves land in their order.
    saving: Mutex<()>,
    inner: Mutex<Inner>,
}

struct Inner {
    info: DraftInfo,
    backing: DraftBacking,
}

/// Says where a draft's bytes are.
enum DraftBacking {
    /// The content has not been copied to a file yet.
    Snapshot(Snapshot),
    File(DraftFile),
}

/// A draft's file in the state folder. Dropping this removes it, unless it is kept.
struct DraftFile {
    path: PathBuf,
    /// The descriptor is held only while the draft is written, since drafts can be many.
    open: Option<Arc<File>>,
    /// Whether a save or a reader relies on the file, so that a write must copy it first.
    is_frozen: bool,
    is_kept: bool,
}

impl Drop for DraftFile {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl Inner {
    fn apply(&mut self, event: DraftEvent) {
        self.info.state = self.info.state.after(event);
        if let DraftBacking::File(file) = &mut self.backing
            && !matches!(self.info.state, DraftState::Writing)
        {
            file.open = None;
        }
    }

    fn bytes(&self) -> Result<Blob> {
        match &self.backing {
            DraftBacking::Snapshot(snapshot) => Ok(snapshot.lazy_bytes()),
            DraftBacking::File(DraftFile { open: Some(file), .. }) => {
                Ok(Blob::lazy(file.clone(), self.info.len))
            }
            DraftBacking::File(file) => store::blob_of(&file.path).at(&file.path),
        }
    }

    /// Copies the content to a new file, which becomes the draft's own.
    fn copy_to_file(&mut self, state_dir: &StateDir, name: &Path) -> Result<()> {
        let path = state_dir.keep(SCRATCH_FOLDER, name, &self.bytes()?)?;
        self.backing =
            DraftBacking::File(DraftFile { path, open: None, is_frozen: false, is_kept: false });
        Ok(())
    }

    /// Returns the draft's own file, which it makes if need be.
    fn file(&mut self, state_dir: &StateDir, name: &Path) -> Result<&mut DraftFile> {
        if let DraftBacking::Snapshot(_) = self.backing {
            self.copy_to_file(state_dir, name)?;
        }
        let DraftBacking::File(file) = &mut self.backing else { unreachable!("it was just made") };
        Ok(file)
    }

    /// Opens the draft's own file. A frozen one is copied first.
    fn file_for_writing(&mut self, state_dir: &StateDir, name: &Path) -> Result<Arc<File>> {
        if let DraftBacking::File(DraftFile { is_frozen: true, .. }) = self.backing {
            self.copy_to_file(state_dir, name)?;
        }
        let file = self.file(state_dir, name)?;
        let open = match file.open.take() {
            Some(open) => open,
            None => {
                Arc::new(File::options().read(true).write(true).open(&file.path).at(&file.path)?)
            }
        };
        Ok(file.open.insert(open).clone())
    }

    /// Makes a change that leaves `len` bytes. A refused file that is changed is no longer kept.
    fn change(
        &mut self,
        len: u64,
        event: DraftEvent,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if let DraftBacking::File(file) = &mut self.backing {
            file.is_kept = false;
        }
        let outcome = match limits::check_bytes("the file", len, limits::SAVED_BYTES) {
            Ok(()) => write(self),
            Err(error) => Err(Error::system(io::ErrorKind::FileTooLarge, error)),
        };
        self.info.revision.0 += 1;
        self.info.origin = None;
        match &outcome {
            Ok(()) => {
                self.info.len = len;
                self.info.modified = SystemTime::now();
                self.apply(event);
            }
            Err(error) => self.apply(DraftEvent::WriteFailed(error.clone())),
        }
        outcome
    }
}

impl Draft {
    pub fn new(content: Snapshot, origin: Option<&Path>, state_dir: StateDir) -> Self {
        let info = DraftInfo {
            state: DraftState::Scratch,
            revision: Revision(0),
            len: content.len(),
            modified: content.modified,
            permissions: content.permissions,
            origin: origin.map(Path::to_owned),
        };
        let inner = Mutex::new(Inner { info, backing: DraftBacking::Snapshot(content) });
        Self { state_dir, saving: Mutex::new(()), inner }
    }

    pub fn info(&self) -> DraftInfo {
        self.inner.lock().info.clone()
    }

    pub fn is_saved(&self) -> bool {
        matches!(self.inner.lock().info.state, DraftState::Saved(_))
    }

    /// Returns the content. Later writes may show through.
    pub fn bytes(&self) -> Result<Blob> {
        self.inner.lock().bytes()
    }

    /// Returns the content as it is now and will stay, with its revision.
    pub fn freeze(&self) -> (Result<Blob>, Revision) {
        let mut inner = self.inner.lock();
        if let DraftBacking::File(file) = &mut inner.backing {
            file.is_frozen = true;
        }
        let bytes = match &inner.info.state {
            DraftState::Broken(error) => Err(error.clone()),
            _ => inner.bytes(),
        };
        (bytes, inner.info.revision)
    }

    /// Waits until no other save of this draft is under way. The guard holds off the next one.
    pub fn begin_save(&self, interrupt: Interrupt) -> Result<MutexGuard<'_, ()>> {
        loop {
            if let Some(guard) = self.saving.try_lock_for(INTERRUPT_POLL) {
                return Ok(guard);
            }
            if interrupt() {
                return Err(pending::interrupted());
            }
        }
    }

    /// Applies a save's result. Returns false, and does nothing, if the draft has changed since.
    pub fn conclude(&self, revision: Revision, result: DraftEvent) -> bool {
        let mut inner = self.inner.lock();
        if inner.info.revision != revision {
            return false;
        }
        if let DraftEvent::Saved(_) = result
            && let DraftBacking::File(file) = &mut inner.backing
        {
            file.is_kept = false;
        }
        inner.apply(result);
        true
    }

    /// Writes at `offset`, or else at the end. `name` is what its file is named after.
    pub fn write(&self, name: &Path, offset: Option<u64>, data: &[u8]) -> Result<()> {
        let mut inner = self.inner.lock();
        let offset = offset.unwrap_or(inner.info.len);
        let len = inner.info.len.max(offset.saturating_add(data.len() as u64));
        inner.change(len, DraftEvent::Wrote, |inner| {
            Ok(inner.file_for_writing(&self.state_dir, name)?.write_all_at(data, offset)?)
        })
    }

    /// Cuts or extends the content to `len` bytes. An empty draft needs no file.
    pub fn truncate(&self, name: &Path, len: u64) -> Result<()> {
        let mut inner = self.inner.lock();
        if len > 0 {
            return inner.change(len, DraftEvent::Wrote, |inner| {
                Ok(inner.file_for_writing(&self.state_dir, name)?.set_len(len)?)
            });
        }
        inner.change(0, DraftEvent::Emptied, |inner| {
            let DraftInfo { modified, permissions, .. } = inner.info;
            inner.backing =
                DraftBacking::Snapshot(Snapshot::file(Blob::default(), modified, permissions));
            Ok(())
        })
    }

    pub fn set_attributes(&self, modified: Option<SystemTime>, change: impl Fn(&mut Permissions)) {
        let info = &mut self.inner.lock().info;
        info.modified = modified.unwrap_or(info.modified);
        change(&mut info.permissions);
    }

    /// Makes the draft's file durable, if it has one.
    pub fn sync(&self) -> Result<()> {
        match self.path() {
            Some(path) => File::open(&path).and_then(|file| file.sync_all()).at(&path),
            None => Ok(()),
        }
    }

    /// Notes that the draft has gone from one name to another.
    pub fn rename(&self, from: &Path, to: &Path) {
        let mut inner = self.inner.lock();
        if let DraftState::Saved(_) = inner.info.state {
            inner.info.origin = Some(from.to_owned());
        }
        inner.apply(DraftEvent::Renamed);
        if let DraftBacking::File(file) = &mut inner.backing {
            self.move_file(file, SCRATCH_FOLDER, to);
            file.is_kept = false;
        }
    }

    /// Gives a file a new name in the state folder. Where that fails it stays where it is.
    fn move_file(&self, file: &mut DraftFile, subfolder: &str, name: &Path) {
        let Ok(new) = self.state_dir.new_file(subfolder, name) else { return };
        if fs::rename(&file.path, &new).is_ok() {
            file.path = new;
        } else {
            let _ = fs::remove_file(new);
        }
    }

    /// Returns the path of the draft's own file, if it has one.
    pub fn path(&self) -> Option<PathBuf> {
        match &self.inner.lock().backing {
            DraftBacking::File(file) => Some(file.path.clone()),
            DraftBacking::Snapshot(_) => None,
        }
    }

    /// Returns whether somebody has deleted the draft's file from the state folder.
    pub fn has_lost_its_file(&self) -> Result<bool> {
        let Some(path) = self.path() else { return Ok(false) };
        Ok(filesystem::metadata(&path).at(&path)?.is_none())
    }

    /// Gives the draft a file of its own, so that it no longer holds a container's version open.
    pub fn make_file(&self, name: &Path) -> Result<()> {
        self.inner.lock().file(&self.state_dir, name)?;
        Ok(())
    }

    /// Makes a lazy copy read from `current`, if that is the same stored file in a later version of
    /// the container. Returns false if it is not, or if the draft has a file of its own.
    pub fn follow(&self, current: Snapshot) -> bool {
        match &mut self.inner.lock().backing {
            DraftBacking::Snapshot(old) if old.modified == current.modified => {
                *old = current;
                true
            }
            _ => false,
        }
    }

    /// Returns where the draft's file is, after moving it to `place` in the state folder if that is
    /// given and free. Fails if the file has been deleted.
    pub fn locate(&self, name: &Path, place: Option<&Path>) -> Result<PathBuf> {
        let mut inner = self.inner.lock();
        let file = inner.file(&self.state_dir, name)?;
        if let Some(place) = place
            && let Ok(new) = self.state_dir.prepare(place)
            && matches!(new.try_exists(), Ok(false))
            && fs::rename(&file.path, &new).is_ok()
        {
            file.path = new;
        }
        file.path.metadata()?;
        Ok(file.path.clone())
    }

    /// Lets the draft's file outlast it, where it is.
    pub fn keep(&self) {
        if let DraftBacking::File(file) = &mut self.inner.lock().backing {
            file.is_kept = true;
        }
    }

    /// Lets the draft's file outlast it, among the refused files. Returns where it is.
    pub fn keep_as_refused(&self, name: &Path) -> Result<PathBuf> {
        let mut inner = self.inner.lock();
        let file = inner.file(&self.state_dir, name)?;
        if !file.is_kept {
            self.move_file(file, REFUSED_FOLDER, name);
            file.is_kept = true;
        }
        file.path.metadata()?;
        Ok(file.path.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_at_the_top_is_true() {
        let table = include_str!("draft.rs").lines().filter(|line| line.starts_with("//! | "));
        let rows: Vec<Vec<&str>> =
            table.map(|row| row.split('|').skip(1).map(str::trim).collect()).collect();
        let time = SystemTime::UNIX_EPOCH;
        let error = Error::not_found;
        let states = [
            DraftState::Writing,
            DraftState::Scratch,
            DraftState::Saved(time),
            DraftState::Refused,
            DraftState::Broken(error()),
        ];
        assert_eq!(rows.len(), states.len() + 1);
        for (state, row) in states.iter().zip(&rows[1..]) {
            let events = [
                DraftEvent::Wrote,
                DraftEvent::Emptied,
                DraftEvent::WriteFailed(error()),
                DraftEvent::NotSaved,
                DraftEvent::Saved(time),
                DraftEvent::Refused,
                DraftEvent::Renamed,
            ];
            for (column, event) in events.into_iter().enumerate() {
                let expected = if row[column + 1] == "-" { row[0] } else { row[column + 1] };
                let found = format!("{:?}", state.after(event));
                assert!(
                    found.starts_with(expected),
                    "{} on {}: {found}",
                    row[0],
                    rows[0][column + 1]
                );
            }
        }
    }
}
