//! Starts a mount's drafts, and decides where and when they get files in the state folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

use super::draft::{Draft, SCRATCH_FOLDER};
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::store::state::{StateDir, printable};

/// What a mount's drafts have in common. The `InodeTable` knows their names.
pub struct Drafts {
    state_dir: StateDir,
    /// The folder in the state folder under which this mount's scratch folders are kept.
    kept_folder: PathBuf,
    /// The copies that still read from a container, because their whole folder was renamed.
    lazy_copies: Mutex<Vec<Weak<Draft>>>,
}

impl Drafts {
    pub fn new(state_dir: StateDir, mounted_at: SystemTime) -> Self {
        let milliseconds = mounted_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let kept_folder = Path::new(SCRATCH_FOLDER).join(milliseconds.to_string());
        Self { state_dir, kept_folder, lazy_copies: Mutex::default() }
    }

    /// Starts a scratch file that holds what `content` does. `origin` is its path, if it is stored.
    pub fn start(&self, content: Snapshot, origin: Option<&Path>) -> Arc<Draft> {
        Arc::new(Draft::new(content, origin, self.state_dir.clone()))
    }

    /// Lets a copy of a stored file go on reading from its container, with no file of its own.
    pub fn add_lazy_copy(&self, draft: &Arc<Draft>) {
        self.lazy_copies.lock().push(Arc::downgrade(draft));
    }

    /// Points each lazy copy at the latest version of its container, or gives it a file of its own
    /// if its resource has changed. Otherwise the copies would keep every old version on disk.
    /// `stored` returns what is stored at a path now.
    pub fn update_lazy_copies(&self, stored: impl Fn(&Path) -> Result<Option<Snapshot>>) {
        let copies = std::mem::take(&mut *self.lazy_copies.lock());
        let mut still_lazy = Vec::new();
        for copy in copies {
            let Some(draft) = copy.upgrade() else { continue };
            let Some(origin) = draft.info().origin else { continue };
            if draft.path().is_some() {
                continue;
            }
            let is_unchanged = match stored(&origin) {
                Ok(Some(current)) => draft.follow(current),
                _ => false,
            };
            if is_unchanged || draft.make_file(&origin).is_err() {
                still_lazy.push(copy);
            }
        }
        self.lazy_copies.lock().extend(still_lazy);
    }

    /// Returns where a file of a scratch folder is kept, so that the folder keeps its shape.
    pub fn kept_place(&self, path: &Path) -> PathBuf {
        let mut place = self.kept_folder.clone();
        place.extend(path.iter().map(printable));
        place
    }

    /// Makes a scratch folder in the place where it is kept.
    pub fn keep_folder(&self, path: &Path) -> Result<()> {
        // Preparing a file's place makes the folders above it.
        self.state_dir.prepare(self.kept_place(path).join("any"))?;
        Ok(())
    }
}
