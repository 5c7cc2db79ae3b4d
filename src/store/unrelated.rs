//! Remembers which files of a game's folder are not containers, so that each is opened only once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use super::file::{Identity, OpenFile};
use super::system;

/// A file's times advance in steps no longer than this, where they have fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(20);
/// This is the step where they have none, as on FAT.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// Holds the identity of each unrelated file, by its folder and then its name. A file that has
/// changed has another identity, and so is examined again.
#[derive(Default)]
pub struct UnrelatedFiles(Mutex<HashMap<PathBuf, HashMap<OsString, Identity>>>);

impl UnrelatedFiles {
    pub fn contains(&self, path: &Path, identity: Identity) -> bool {
        let Some(folder) = path.parent() else { return false };
        let Some(name) = path.file_name() else { return false };
        self.0.lock().get(folder).and_then(|files| files.get(name)) == Some(&identity)
    }

    /// Remembers a file, unless it could still change and keep its identity.
    pub fn insert(&self, path: &Path, file: &OpenFile) {
        let Some(folder) = path.parent() else { return };
        let Some(name) = path.file_name() else { return };
        if !may_change_unseen(file.metadata()) {
            let mut folders = self.0.lock();
            folders.entry(folder.into()).or_default().insert(name.into(), file.identity());
        }
    }

    /// Forgets the files that have left a folder. `names` is its listing, sorted.
    pub fn keep_only(&self, folder: &Path, names: &[OsString]) {
        if let Some(files) = self.0.lock().get_mut(folder) {
            files.retain(|name, _| names.binary_search(name).is_ok());
        }
    }
}

/// Returns whether a file was written so lately that another write could get the same time. An
/// empty file is safe, since any write changes its length.
fn may_change_unseen(file: &Metadata) -> bool {
    let [_, nanoseconds] = system::modified_time(file);
    let tick = if nanoseconds == 0 { COARSE_TICK } else { FINE_TICK };
    let Ok(modified) = file.modified() else { return true };
    file.len() > 0 && modified.elapsed().is_ok_and(|age| age < tick)
}
