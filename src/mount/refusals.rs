//! Records the saves that failed, for `relicfs status` and for the desktop.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text::escaped;

/// A save that failed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub path: String,
    pub cause: String,
    /// Where the file that was saved is now.
    pub kept: Option<String>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused {}: {}", self.path, self.cause)?;
        match &self.kept {
            Some(kept) => write!(f, "\n  your file is kept as {kept}"),
            None => Ok(()),
        }
    }
}

/// The latest refusal of each path.
#[derive(Default)]
pub struct Refusals {
    by_path: Mutex<BTreeMap<PathBuf, Refusal>>,
    listener: OnceLock<Sender<Refusal>>,
}

impl Refusals {
    /// Records a refusal without a word, since its program may yet write the rest of the file.
    pub fn record(&self, path: &Path, cause: &Error, kept: Option<PathBuf>) {
        let refusal =
            Refusal { path: escaped(path), cause: cause.to_string(), kept: kept.map(escaped) };
        self.by_path.lock().insert(path.to_owned(), refusal);
    }

    /// Tells the log and the listener of a path's refusal, once that is final.
    pub fn announce(&self, path: &Path) {
        let Some(refusal) = self.by_path.lock().get(path).cloned() else { return };
        log::error!("{refusal}");
        if let Some(listener) = self.listener.get() {
            let _ = listener.send(refusal);
        }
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

    /// Returns the refusals that are announced from now on. Only the first caller gets them.
    pub fn subscribe(&self) -> Receiver<Refusal> {
        let (sender, receiver) = mpsc::channel();
        self.listener.get_or_init(|| sender);
        receiver
    }
}
