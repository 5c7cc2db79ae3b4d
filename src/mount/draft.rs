//! Bytes that are in no archive: a save on its way, or a scratch file.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Permissions;
use crate::blob::Blob;
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::store::{self, state::Shelf};
use crate::tree::container::Entry;
use crate::tree::view::View;

/// `close` returns before its release reaches us, so the next program's `stat` or `open` can
/// overtake it on another thread. Such calls wait this long for a release that may be coming.
const RELEASE_GRACE: Duration = Duration::from_millis(100);
const DRAWER: &str = "scratch";

pub struct Draft {
    /// Held for each write and commit. Readers take only the state.
    pub gate: Mutex<()>,
    state: Mutex<State>,
    released: Condvar,
}

pub struct State {
    backing: Backing,
    pub len: u64,
    pub modified: SystemTime,
    pub permissions: Permissions,
    pub writers: usize,
    pub stage: Stage,
    /// The container's view when the draft was opened under a name that takes saves.
    pub base: Option<Arc<dyn View>>,
    closed_at: Option<Instant>,
}

enum Backing {
    Nothing,
    /// Not copied until it is written to.
    Stored(Entry),
    File(PathBuf),
}

#[derive(Clone)]
pub enum Stage {
    /// It holds just what a resource does or did.
    Copy,
    /// It has changed since it was last committed.
    Written,
    /// It was committed, and the resource then had this time.
    Saved(SystemTime),
    /// The commit failed. More writes may mend that.
    Rejected(Error),
    /// A write failed, so nothing short of emptying it can make it trustworthy.
    Incomplete(Error),
}

impl State {
    /// For JSON that reads back as it was saved: the time that its resource must still have.
    pub fn echo_of(&self) -> Option<SystemTime> {
        if let (Stage::Saved(time), 0) = (&self.stage, self.writers) { Some(*time) } else { None }
    }

    pub fn file(&self) -> Option<&Path> {
        if let Backing::File(path) = &self.backing { Some(path) } else { None }
    }

    /// Gives up the file on disk, so that it outlasts the draft.
    pub fn keep(&mut self) -> Option<PathBuf> {
        let path = self.file()?.to_owned();
        (self.backing, self.len) = (Backing::Nothing, 0);
        Some(path)
    }
}

impl Draft {
    pub fn empty(permissions: Permissions) -> Arc<Self> {
        Self::new(Backing::Nothing, 0, SystemTime::now(), permissions, Stage::Written)
    }

    pub fn copy_of(entry: Entry) -> Arc<Self> {
        let (len, modified, permissions) = (entry.len(), entry.modified, entry.permissions);
        Self::new(Backing::Stored(entry), len, modified, permissions, Stage::Copy)
    }

    fn new(
        backing: Backing,
        len: u64,
        modified: SystemTime,
        permissions: Permissions,
        stage: Stage,
    ) -> Arc<Self> {
        let state = State {
            backing,
            len,
            modified,
            permissions,
            writers: 0,
            stage,
            base: None,
            closed_at: None,
        };
        Arc::new(Self { gate: Mutex::new(()), state: Mutex::new(state), released: Condvar::new() })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn content(&self) -> Result<Blob> {
        let state = self.state();
        match &state.backing {
            Backing::Nothing => Ok(Blob::default()),
            Backing::File(path) => store::blob_of(path),
            Backing::Stored(entry) => {
                let entry = entry.clone();
                drop(state);
                entry.served()
            }
        }
    }

    /// The draft's own file, made if need be with what the draft holds. The caller has the gate.
    pub fn on_disk(&self, shelf: &Shelf, name: &Path) -> Result<File> {
        if let Some(path) = self.state().file() {
            return File::options().write(true).open(path).at(path);
        }
        let path = shelf.keep(DRAWER, name, &self.content()?)?;
        self.state().backing = Backing::File(path.clone());
        File::options().write(true).open(&path).at(&path)
    }

    /// Names the file on disk after the draft's new name.
    pub fn refile(&self, shelf: &Shelf, drawer: &str, name: &Path) -> Result<()> {
        if let Backing::File(path) = &mut self.state().backing {
            let new = shelf.new_file(drawer, name)?;
            fs::rename(&path, &new)?;
            *path = new;
        }
        Ok(())
    }

    pub fn renamed(&self, shelf: &Shelf, name: &Path) {
        // Only the name in the state folder is at stake.
        let _ = self.refile(shelf, DRAWER, name);
    }

    /// Writes at `offset`, or else at the end.
    pub fn write(
        &self,
        shelf: &Shelf,
        name: &Path,
        offset: Option<u64>,
        data: &[u8],
    ) -> Result<()> {
        let _gate = self.gate.lock();
        let len = self.state().len;
        let offset = offset.unwrap_or(len);
        let len = len.max(offset.saturating_add(data.len() as u64));
        self.change(len, || Ok(self.on_disk(shelf, name)?.write_all_at(data, offset)?))
    }

    pub fn truncate(&self, shelf: &Shelf, name: &Path, len: u64) -> Result<()> {
        let _gate = self.gate.lock();
        if len > 0 {
            return self.change(len, || Ok(self.on_disk(shelf, name)?.set_len(len)?));
        }
        let mut state = self.state();
        discard(state.keep());
        (state.backing, state.stage) = (Backing::Nothing, Stage::Written);
        drop(state);
        self.change(0, || Ok(()))
    }

    fn change(&self, len: u64, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let within_limit = limits::check_bytes("the file", len, limits::SAVED_BYTES);
        let outcome =
            within_limit.map_err(|error| Error::system(libc::EFBIG, error)).and_then(|()| write());
        let mut state = self.state();
        state.closed_at = None;
        match &outcome {
            Err(error) => state.stage = Stage::Incomplete(error.clone().within("a write failed")),
            Ok(()) => {
                (state.len, state.modified) = (len, SystemTime::now());
                if !matches!(state.stage, Stage::Incomplete(_)) {
                    state.stage = Stage::Written;
                }
            }
        }
        outcome
    }

    pub fn expect_release(&self) {
        self.state().closed_at = Some(Instant::now());
    }

    pub fn announce_release(&self) {
        self.state().closed_at = None;
        self.released.notify_all();
    }

    /// Waits for a release that is probably on its way.
    pub fn settle(&self) {
        let mut state = self.state();
        if let Some(closed_at) = state.closed_at {
            self.released.wait_while_until(
                &mut state,
                |state| state.closed_at.is_some(),
                closed_at + RELEASE_GRACE,
            );
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        discard(self.state.get_mut().keep());
    }
}

fn discard(file: Option<PathBuf>) {
    if let Some(file) = file {
        let _ = fs::remove_file(file);
    }
}
