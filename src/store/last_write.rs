//! Remembers what we last wrote to a file, to notice when something else has replaced it.
//!
//! After a store's update, `NAME.orig` is the backup of a version that is no longer there.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::OpenFile;
use super::location::FileLocation;
use super::state::{self, StateDir};
use super::system;
use crate::error::{Error, Result};
use crate::text::escaped;
use crate::warning::{Note, WarningKind};

const FILE_NAME: &str = "last-write.json";
const FORMAT: u64 = 1;
/// A longer file is taken to be unchanged if its inode, length and time are.
const LONGEST_ALWAYS_READ: u64 = 16 << 20;

/// Identifies one version of a file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fingerprint {
    len: u64,
    crc32: u32,
    inode: u64,
    modified: [i64; 2],
}

impl Fingerprint {
    /// Reads the whole file.
    pub fn of(file: &OpenFile) -> Result<Self> {
        let len = file.len();
        let inode = file.inode_number();
        let modified = system::modified_time(file.metadata());
        Ok(Self { len, crc32: file.blob().crc32()?, inode, modified })
    }

    fn is_same_file(&self, file: &OpenFile) -> bool {
        let found = file.metadata();
        (self.len, self.inode, self.modified)
            == (file.len(), file.inode_number(), system::modified_time(found))
    }

    fn matches(&self, file: &OpenFile) -> Result<bool> {
        if self.len > LONGEST_ALWAYS_READ && self.is_same_file(file) {
            return Ok(true);
        }
        Ok(self.len == file.len() && self.crc32 == file.blob().crc32()?)
    }
}

/// The content of `last-write.json`.
#[derive(Serialize, Deserialize)]
struct WriteRecord {
    format: u64,
    /// The file that this is about, for people who look in the state folder.
    path: String,
    written: Fingerprint,
    /// Our version before that. The record is written before the rename, which may not follow.
    previous: Option<Fingerprint>,
    /// The latest version that was neither ours nor the backup.
    other_version: Option<OtherVersion>,
}

#[derive(Clone, Serialize, Deserialize)]
struct OtherVersion {
    fingerprint: Fingerprint,
    kept: String,
}

/// Where the current content of a file came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Provenance {
    /// It is the same as the backup.
    Original,
    /// We wrote it.
    Ours,
    /// It differs from the backup, and there is no record of what we wrote.
    Unknown,
    /// It is neither the backup nor what we last wrote.
    Foreign,
}

/// What the state folder remembers of one archive or movie.
pub struct LastWrite {
    state_dir: StateDir,
    destination: PathBuf,
    original_path: PathBuf,
    record: Option<WriteRecord>,
}

impl LastWrite {
    pub fn load(state_folder: &Path, location: &FileLocation) -> Result<Self> {
        let destination = location.destination()?;
        let state_dir = StateDir::new(state_folder, &destination);
        let path = state_dir.path.join(FILE_NAME);
        let record = state::read_record(&path, FORMAT)?;
        Ok(Self { state_dir, destination, original_path: location.original_path()?, record })
    }

    /// Returns the part of the state folder that belongs to the file.
    pub fn state_dir(&self) -> &StateDir {
        &self.state_dir
    }

    pub fn provenance(&self, current: &OpenFile, original: &OpenFile) -> Result<Provenance> {
        if current.blob().same_as(&original.blob())? {
            return Ok(Provenance::Original);
        }
        Ok(match &self.record {
            None => Provenance::Unknown,
            Some(_) if self.fingerprint_of(current)?.is_some() => Provenance::Ours,
            Some(_) => Provenance::Foreign,
        })
    }

    /// Returns the recorded fingerprint that `current` matches, if there is one.
    fn fingerprint_of(&self, current: &OpenFile) -> Result<Option<&Fingerprint>> {
        let Some(record) = &self.record else { return Ok(None) };
        let previous = record.previous.iter().filter(|previous| previous.is_same_file(current));
        for fingerprint in previous.chain([&record.written]) {
            if fingerprint.matches(current)? {
                return Ok(Some(fingerprint));
            }
        }
        Ok(None)
    }

    /// Returns a warning if the backup may not be the past of a file of this provenance.
    pub fn warning(&self, provenance: Provenance, original: &OpenFile) -> Result<Option<Note>> {
        let other = self.record.as_ref().and_then(|record| record.other_version.as_ref());
        match (provenance, other) {
            (Provenance::Foreign, _) => Ok(Some(self.doubt())),
            (Provenance::Ours, Some(other)) if !other.fingerprint.matches(original)? => {
                Ok(Some(self.doubt_with_copy(&other.kept)))
            }
            _ => Ok(None),
        }
    }

    fn doubt(&self) -> Note {
        let backup = escaped(&self.original_path);
        let message = format!(
            "something other than relicfs has changed it, so {backup} may belong to another version"
        );
        Note::new(WarningKind::DoubtfulBackup, message)
    }

    /// Returns the warning for a foreign version that has been kept.
    pub fn doubt_with_copy(&self, kept: &str) -> Note {
        self.doubt().with_remedy(format_args!(
            "the version that we found is kept as {kept}, and if that is the unedited game, copy \
             it over the backup"
        ))
    }

    /// Records that `written` is about to replace `current`. `kept` is a copy of `current`.
    pub fn record(
        &self,
        written: Fingerprint,
        (current, provenance): (&OpenFile, Provenance),
        kept: Option<&Path>,
    ) -> Result<()> {
        let mut previous = None;
        let mut other_version = None;
        match (provenance, &self.record, kept) {
            (Provenance::Ours, Some(record), _) => {
                let known = [Some(&record.written), record.previous.as_ref()];
                previous = known.into_iter().flatten().find(|it| it.is_same_file(current)).cloned();
                other_version = record.other_version.clone();
            }
            (Provenance::Foreign, _, Some(kept)) => {
                let fingerprint = Fingerprint::of(current)?;
                other_version = Some(OtherVersion { fingerprint, kept: escaped(kept) });
            }
            _ => {}
        }
        let path = escaped(&self.destination);
        let record = WriteRecord { format: FORMAT, path, written, previous, other_version };
        let text = serde_json::to_vec_pretty(&record).map_err(Error::invalid)?;
        self.state_dir.write_record(FILE_NAME, &text)
    }
}

/// Returns a warning if the backup of a file may belong to another version of it.
pub fn backup_warning(state_folder: &Path, location: &FileLocation) -> Result<Option<Note>> {
    let Some(original) = location.original()? else { return Ok(None) };
    let last_write = LastWrite::load(state_folder, location)?;
    last_write.warning(last_write.provenance(&location.open()?, &original)?, &original)
}
