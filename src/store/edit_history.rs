//! Remembers when each file inside an archive or a movie was last changed, and from where.
//!
//! That tells a repeated save of one file from a save that replaces somebody else's edit.
//! See "The state folder" in docs/formats.md.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::file::OpenFile;
use super::location::FileLocation;
use super::state::{self, StateDir};
use crate::error::{Error, Result};

const FILE_NAME: &str = "edits.json";
const FORMAT: u64 = 1;

/// One file that a commit changes.
pub struct EditedFile {
    /// Its path inside the archive or movie, without an extension. The empty path stands for all.
    pub path: String,
    /// The saved file that the change comes from, if that is known.
    pub origin: Option<PathBuf>,
}

/// Says who made the latest change to a file.
#[derive(Clone, Copy, PartialEq)]
pub enum LastEdit {
    /// No change is on record.
    Unknown,
    /// It came from the origin that was asked about.
    Own,
    /// It came from elsewhere, and made the version that has this modification time.
    Other(SystemTime),
}

/// The content of `edits.json`. Times are in nanoseconds since 1970.
#[derive(Default, Serialize, Deserialize)]
pub struct EditHistory {
    format: u64,
    /// The times of the versions that this describes. There are two, because the record is written
    /// before the rename, which may not follow.
    versions: [u64; 2],
    /// The time of each file's last change, and the CRC-32 of its origin's path.
    files: BTreeMap<String, (u64, Option<u32>)>,
}

impl EditHistory {
    /// Reads the history that led to `current`. It is empty if another program made that version.
    pub fn load(state_folder: &Path, location: &FileLocation, current: &OpenFile) -> Result<Self> {
        if !location.has_destination() {
            return Ok(Self::default());
        }
        let state_dir = StateDir::new(state_folder, &location.destination()?);
        let found: Option<Self> = state::read_record(&state_dir.path.join(FILE_NAME), FORMAT)?;
        let time = nanoseconds(current.modified()?);
        Ok(found.filter(|history| history.versions.contains(&time)).unwrap_or_default())
    }

    /// Says who last changed the file at `path`, a folder that holds it, or anything under it.
    pub fn last_edit(&self, path: &str, origin: Option<&Path>) -> LastEdit {
        let mut latest = None;
        for folder in Path::new(path).ancestors().filter_map(Path::to_str) {
            latest = latest.max(self.files.get(folder));
        }
        let origin = origin.map(checksum);
        let mut last_edit = LastEdit::Unknown;
        let mut latest_other = None;
        for (time, found) in latest.into_iter().chain(self.files_under(path).map(|(_, edit)| edit))
        {
            if origin.is_some() && *found == origin {
                last_edit = LastEdit::Own;
            } else {
                latest_other = latest_other.max(Some(*time));
            }
        }
        match latest_other {
            Some(time) => LastEdit::Other(UNIX_EPOCH + std::time::Duration::from_nanos(time)),
            None => last_edit,
        }
    }

    fn files_under(&self, folder: &str) -> impl Iterator<Item = (&String, &(u64, Option<u32>))> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let later = self.files.range((Bound::Excluded(prefix.clone()), Bound::Unbounded));
        later.take_while(move |(path, _)| path.starts_with(&prefix))
    }

    /// Records that `new`, which changes these files, is about to replace `old`.
    pub(super) fn record(
        mut self,
        state_dir: &StateDir,
        old: &OpenFile,
        new: &OpenFile,
        files: &[EditedFile],
    ) -> Result<()> {
        let time = nanoseconds(new.modified()?);
        self.format = FORMAT;
        self.versions = [nanoseconds(old.modified()?), time];
        for file in files {
            let replaced: Vec<String> =
                self.files_under(&file.path).map(|(path, _)| path.clone()).collect();
            for path in replaced {
                self.files.remove(&path);
            }
            self.files.insert(file.path.clone(), (time, file.origin.as_deref().map(checksum)));
        }
        state_dir.write_record(FILE_NAME, &serde_json::to_vec(&self).map_err(Error::invalid)?)
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

fn checksum(origin: &Path) -> u32 {
    crc32fast::hash(origin.as_os_str().as_encoded_bytes())
}
