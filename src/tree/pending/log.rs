//! Writes and reads the log that makes accepted saves durable until they are committed.
//!
//! A log is a file in the source's `pending` folder, for one container. Its first line is a
//! [`LogHeader`] as JSON. Each later line is a [`LogRecord`] as JSON, and a save's bytes follow its line.
//! One file takes one sync for each save, where a file for each would take three.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::store::OpenFile;
use crate::store::filesystem::{self, if_exists, sync_folder};
#[cfg(feature = "mount")]
use crate::store::state::StateDir;
use crate::stored_format;
use crate::tree::options::Options;

const FORMAT: u64 = 1;
pub const FOLDER: &str = "pending";

/// The first line of a log.
#[derive(Clone, Serialize, Deserialize)]
pub struct LogHeader {
    format: u64,
    /// The mount's options, which a later command commits the saves with.
    pub options: Options,
    /// This is `None` in the log of an earlier release, and if a path is not UTF-8.
    #[serde(default)]
    pub place: Option<LogOrigin>,
}

/// Says where the saves of a log were made.
#[derive(Clone, Serialize, Deserialize)]
pub struct LogOrigin {
    pub source: PathBuf,
    /// The container's path in the source's tree.
    pub container: PathBuf,
    pub mount_point: PathBuf,
}

impl LogHeader {
    #[cfg(feature = "mount")]
    pub fn new(options: Options, place: LogOrigin) -> Self {
        let paths = [&place.source, &place.container, &place.mount_point];
        let is_text = paths.iter().all(|path| path.to_str().is_some());
        Self { format: FORMAT, options, place: is_text.then_some(place) }
    }

    /// Reads the header of the log at `path`. Returns `None` if that is gone, or has no header yet.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(file) = if_exists(File::open(path))? else { return Ok(None) };
        let mut line = Vec::new();
        BufReader::new(file).read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Ok(None);
        }
        stored_format::check(&line, FORMAT)?;
        serde_json::from_slice(&line)
            .map(Some)
            .map_err(|_| Error::damaged("its first line is damaged"))
    }
}

/// Identifies a version of a container, also after a restart or on a disk with no inode numbers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    len: u64,
    modified: SystemTime,
}

impl Stamp {
    pub fn of(file: &OpenFile) -> Result<Self> {
        Ok(Self { len: file.blob().len(), modified: file.modified()? })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LogRecord {
    /// The saves may be committed into this version of the container.
    Version(Stamp),
    Save {
        path: PathBuf,
        len: u64,
        crc32: u32,
        /// The time of the container's version that the file was made from.
        #[serde(default)]
        served: Option<SystemTime>,
    },
}

/// One save in a log.
pub struct LoggedSave {
    /// Its path in the tree.
    pub path: PathBuf,
    pub content: Blob,
    pub served: Option<SystemTime>,
}

/// An open log. It is locked, so that nobody takes it for the remains of a crash.
pub struct Log {
    path: PathBuf,
    file: Arc<File>,
    /// Where the next record goes.
    end: u64,
    versions: Vec<Stamp>,
}

/// What a dead mount's log holds.
pub struct Recovered {
    pub log: Log,
    /// The saves that are whole, in their order.
    pub saves: Vec<LoggedSave>,
    /// Whether it also has bytes that do not read, and that may be a save which was accepted.
    pub is_damaged: bool,
}

fn json_line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value).map_err(Error::invalid)?;
    line.push(b'\n');
    Ok(line)
}

impl Log {
    #[cfg(feature = "mount")]
    pub fn create(state_dir: &StateDir, header: &LogHeader) -> Result<Self> {
        let header = json_line(header)?;
        let path = state_dir.new_file(FOLDER, Path::new("saves.log"))?;
        let mut file = File::options().read(true).write(true).open(&path).at(&path)?;
        filesystem::if_supported(file.lock())?;
        file.write_all(&header).at(&path)?;
        // The folders above it may be new too.
        for folder in path.ancestors().skip(1).take(4) {
            sync_folder(folder)?;
        }
        Ok(Self { path, file: Arc::new(file), end: header.len() as u64, versions: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends a record and the bytes after it. Returns those as a range of the log.
    fn append(&mut self, record: &LogRecord, content: &Blob) -> Result<Blob> {
        let line = json_line(record)?;
        let mut file = &*self.file;
        file.seek(SeekFrom::Start(self.end))?;
        let written =
            file.write_all(&line).map_err(Error::from).and_then(|()| content.write_to(&mut file));
        if written.is_err() {
            // What is left of it would later pass for damage.
            let _ = file.set_len(self.end);
        }
        written?;
        let start = self.end + line.len() as u64;
        self.end = start + content.len();
        Ok(Blob::lazy(self.file.clone(), self.end).after(start))
    }

    /// Notes, durably, that the saves may be committed into this version.
    pub fn add_version(&mut self, stamp: Stamp) -> Result<()> {
        if !self.has_version(stamp) {
            self.append(&LogRecord::Version(stamp), &Blob::default())?;
            self.file.sync_data()?;
            self.versions.push(stamp);
        }
        Ok(())
    }

    pub fn has_version(&self, stamp: Stamp) -> bool {
        self.versions.contains(&stamp)
    }

    /// Returns whether its saves were meant for any version. Those that are blocked are not.
    pub fn has_versions(&self) -> bool {
        !self.versions.is_empty()
    }

    /// Appends a save, durably, and returns its content as a range of the log.
    #[cfg(feature = "mount")]
    pub fn add_save(&mut self, save: &LoggedSave) -> Result<Blob> {
        let LoggedSave { path, content, served } = save;
        let crc32 = content.crc32()?;
        let record =
            LogRecord::Save { path: path.clone(), len: content.len(), crc32, served: *served };
        let logged = self.append(&record, content)?;
        self.file.sync_data()?;
        Ok(logged)
    }

    /// Removes the log, durably, so that nobody commits its saves over newer ones.
    pub fn remove(&self) -> Result<()> {
        if if_exists(fs::remove_file(&self.path)).at(&self.path)?.is_some() {
            sync_folder(filesystem::folder_of(&self.path))?;
        }
        Ok(())
    }

    /// Locks and reads a log. Returns `None` if it is gone, or if a live mount is writing it.
    pub fn recover(path: &Path) -> Result<Option<Recovered>> {
        let opened = File::options().read(true).write(true).open(path);
        let Some(file) = if_exists(opened)?.map(Arc::new) else { return Ok(None) };
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        // Its mount may have committed and removed it since it was opened.
        if !path.try_exists()? {
            return Ok(None);
        }
        let whole = Blob::lazy(file.clone(), file.metadata()?.len());
        let log = Self { path: path.to_owned(), file: file.clone(), end: 0, versions: Vec::new() };
        let mut recovered = Recovered { log, saves: Vec::new(), is_damaged: false };
        recovered.read_records(&file, &whole)?;
        Ok(Some(recovered))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // Readers of its saves share the descriptor, and would hold the lock for longer.
        let _ = self.file.unlock();
    }
}

impl Recovered {
    fn read_records(&mut self, file: &File, whole: &Blob) -> Result<()> {
        let mut reader = BufReader::new(file);
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        loop {
            self.log.end = reader.stream_position()?;
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            // A line with no end is where the crash came, before its save had been accepted.
            if !line.ends_with(b"\n") {
                break;
            }
            match serde_json::from_slice(&line) {
                Ok(LogRecord::Version(stamp)) => self.log.versions.push(stamp),
                Ok(LogRecord::Save { path, len, crc32, served }) => {
                    let start = self.log.end + line.len() as u64;
                    let content = whole.slice(start..start.saturating_add(len));
                    if content.len() < len {
                        self.is_damaged |= !is_cut_short(&content, crc32)?;
                        break;
                    }
                    reader.seek(SeekFrom::Start(start + len))?;
                    if content.crc32()? == crc32 {
                        self.saves.push(LoggedSave { path, content, served });
                    } else {
                        self.is_damaged = true;
                    }
                }
                Err(_) => {
                    self.is_damaged = true;
                    break;
                }
            }
        }
        if self.is_damaged {
            // It is kept as it is, so a further record must not cover any of it.
            self.log.end = whole.len();
        } else if self.log.end < whole.len() {
            file.set_len(self.log.end)?;
        }
        Ok(())
    }
}

/// Returns whether the `rest` of a log is the start of a save that a crash has cut short. Otherwise
/// the save's length is damaged, and the rest holds all of it, and perhaps more records.
fn is_cut_short(rest: &Blob, crc32: u32) -> Result<bool> {
    let bytes = rest.bytes()?;
    let has = |start: &[u8]| bytes.windows(start.len()).any(|window| window == start);
    Ok(crc32fast::hash(&bytes) != crc32 && !has(br#"{"save":"#) && !has(br#"{"version":"#))
}
