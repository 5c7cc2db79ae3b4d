//! Records the saves that failed, for `relicfs status` and for the desktop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::notices::{Notice, Notices};
use super::status::Refusal;
use crate::error::Error;
use crate::text::escaped;

/// The latest refusal of each path.
pub struct Refusals {
    by_path: Mutex<BTreeMap<PathBuf, Refusal>>,
    notices: Arc<Notices>,
}

impl Refusals {
    pub fn new(notices: Arc<Notices>) -> Self {
        Self { by_path: Mutex::default(), notices }
    }

    /// Records a refusal without a word, since its program may yet write the rest of the file.
    pub fn record(&self, path: &Path, cause: &Error, kept: Option<PathBuf>) {
        let refusal =
            Refusal { path: escaped(path), cause: cause.to_string(), kept: kept.map(escaped) };
        self.by_path.lock().insert(path.to_owned(), refusal);
    }

    /// Tells the log and the desktop of a path's refusal, once that is final.
    pub fn announce(&self, path: &Path) {
        let Some(refusal) = self.by_path.lock().get(path).cloned() else { return };
        log::error!("{refusal}");
        self.notices.send(Notice::Refused(refusal));
    }

    /// Records a refusal that is final, and announces it.
    pub fn record_final(&self, path: &Path, cause: &Error, kept: Option<PathBuf>) {
        self.record(path, cause, kept);
        self.announce(path);
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.by_path.lock().contains_key(path)
    }

    pub fn remove(&self, path: &Path) {
        self.by_path.lock().remove(path);
    }

    pub fn list(&self) -> Vec<Refusal> {
        self.by_path.lock().values().cloned().collect()
    }
}
