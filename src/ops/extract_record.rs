//! Reads and writes `.relicfs/extracted.json`, which says what `extract` wrote into a folder.
//!
//! An import uses it to tell the files that nobody has touched since. See docs/json.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::store::{self, TempFile, filesystem};
use crate::tree::base::BaseVersion;
use crate::{limits, stored_format};

/// The hidden folder at the root of an extract.
pub const FOLDER: &str = ".relicfs";
const FILE: &str = "extracted.json";
const FORMAT: u64 = 1;

/// What has been extracted into one folder. Paths are from its root, with `/` between their names.
#[derive(Serialize, Deserialize)]
pub struct ExtractRecord {
    format: u64,
    /// The archives and movies that had a backup, and so may have held edits.
    edited: BTreeSet<String>,
    /// The CRC-32 of each file, in hex. A collision would cost only a needless warning.
    crc32: BTreeMap<String, String>,
}

impl ExtractRecord {
    pub fn new() -> Self {
        Self { format: FORMAT, edited: BTreeSet::new(), crc32: BTreeMap::new() }
    }

    /// Reads the record of the extract at `root`, if it has one.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let path = root.join(FOLDER).join(FILE);
        if filesystem::metadata(&path).at(&path)?.is_none() {
            return Ok(None);
        }
        store::blob_of(&path).and_then(|file| Self::parse(&file)).map(Some).at(&path)
    }

    /// Reads the record of the extract that is `folder` or holds it. The path from the extract's
    /// root to `folder` comes with it.
    pub fn find(folder: &Path) -> Result<Option<(Self, PathBuf)>> {
        let folder = folder.canonicalize().at(folder)?;
        for root in folder.ancestors() {
            if let Some(record) = Self::read(root)? {
                return Ok(Some((record, folder.iter().skip(root.iter().count()).collect())));
            }
        }
        Ok(None)
    }

    fn parse(file: &Blob) -> Result<Self> {
        let damaged = |error: serde_json::Error| {
            Error::invalid(format_args!("it is damaged at line {}", error.line()))
                .advise("remove it, which loses only the warnings about old extracts")
        };
        limits::check_bytes("it", file.len(), limits::EXTRACT_RECORD_BYTES)?;
        let bytes = file.bytes()?;
        stored_format::check(&bytes, FORMAT)?;
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    pub fn is_empty(&self) -> bool {
        self.crc32.is_empty()
    }

    pub fn add_file(&mut self, path: &Path, crc32: u32) {
        self.crc32.insert(record_key(path), format!("{crc32:08x}"));
    }

    pub fn add_edited_container(&mut self, path: &Path) {
        self.edited.insert(record_key(path));
    }

    /// Returns the version that the file at `path` had when it was extracted.
    pub fn version_of(&self, path: &Path) -> BaseVersion {
        let recorded = self.crc32.get(&record_key(path));
        let Some(crc32) = recorded.and_then(|hex| u32::from_str_radix(hex, 16).ok()) else {
            return BaseVersion::Unknown;
        };
        let is_from_edited_container =
            path.ancestors().any(|container| self.edited.contains(&record_key(container)));
        BaseVersion::Extracted { crc32, is_from_edited_container }
    }

    /// Adds this to the record at `root`, whose hidden folder must exist. What that says of other
    /// files stays, since a folder may be extracted in parts.
    pub fn merge_into(mut self, root: &Path) -> Result<()> {
        let mut merged = Self::read(root)?.unwrap_or_else(Self::new);
        merged.edited.append(&mut self.edited);
        merged.crc32.append(&mut self.crc32);
        merged.write(&root.join(FOLDER).join(FILE))
    }

    fn write(&self, path: &Path) -> Result<()> {
        let mut text = serde_json::to_vec_pretty(self).map_err(Error::internal)?;
        text.push(b'\n');
        let text = Blob::from(text);
        limits::check_bytes("it", text.len(), limits::EXTRACT_RECORD_BYTES)
            .map_err(|error| error.advise("extract the game in parts, to separate folders"))
            .at(path)?;
        let is_file = filesystem::metadata(path).at(path)?.is_some_and(|found| found.is_file());
        if is_file && store::blob_of(path).at(path)?.same_as(&text)? {
            return Ok(());
        }
        let new = TempFile::beside(path)?;
        new.write(|out| text.write_to(out)).at(path)?;
        new.install().at(path)
    }
}

/// Spells a path the same way on every system.
pub fn record_key(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join("/")
}
