//! Writes and reads the log that makes saves durable until they are packed.
//!
//! A log is a file in the source's `pending` folder, for one container. Its first line is a
//! [`Header`] as JSON. Each later line is a [`Record`] as JSON, and a save's bytes follow its line.
//! One file takes one sync for each save, where a file for each would take three.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::media::TextEncoding;
use crate::store::OpenFile;
use crate::store::filesystem::{self, if_exists, sync_folder};
use crate::store::state::StateDir;
use crate::tree::Options;

const FORMAT: u32 = 1;
const FOLDER: &str = "pending";

/// The options that decide what becomes of a save. A later mount packs it with these.
#[derive(Clone, Serialize, Deserialize)]
pub struct SaveOptions {
    raw: bool,
    strict: bool,
    backup: bool,
    keep_palette: bool,
    overlay: Option<PathBuf>,
    palette: Option<PathBuf>,
    #[serde(default)]
    encoding: TextEncoding,
}

impl SaveOptions {
    pub fn of(options: &Options) -> Result<Self> {
        let resolved =
            |path: &Option<PathBuf>| path.as_deref().map(filesystem::resolved).transpose();
        let Options { raw, strict, backup, keep_palette, .. } = *options;
        Ok(Self {
            raw,
            strict,
            backup,
            keep_palette,
            overlay: resolved(&options.overlay)?,
            palette: resolved(&options.palette)?,
            encoding: options.encoding,
        })
    }

    pub fn applied_to(self, options: Options) -> Options {
        let Self { raw, strict, backup, keep_palette, overlay, palette, encoding } = self;
        Options {
            raw,
            strict,
            backup,
            keep_palette,
            overlay,
            palette,
            encoding,
            display_size: false,
            ..options
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    options: SaveOptions,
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
enum Record {
    /// The saves may be packed into this version of the container.
    Version(Stamp),
    Save {
        path: PathBuf,
        len: u64,
        crc32: u32,
    },
}

/// An open log. It is locked, so that no other mount takes it for the remains of a crash.
pub struct Log {
    path: PathBuf,
    file: Arc<File>,
    /// Where the last whole record ends.
    end: u64,
    versions: Vec<Stamp>,
}

/// What a dead mount's log holds.
pub struct Recovered {
    pub log: Log,
    pub options: SaveOptions,
    /// Each save's path in the tree and its content, in their order.
    pub saves: Vec<(PathBuf, Blob)>,
}

fn json_line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value).map_err(Error::invalid)?;
    line.push(b'\n');
    Ok(line)
}

impl Log {
    pub fn create(state_dir: &StateDir, options: SaveOptions) -> Result<Self> {
        let header = json_line(&Header { format: FORMAT, options })?;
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

    /// Appends a record and the bytes after it. Returns those as a range of the log.
    fn append(&mut self, record: &Record, content: &Blob) -> Result<Blob> {
        let (line, mut file) = (json_line(record)?, &*self.file);
        file.seek(SeekFrom::Start(self.end))?;
        file.write_all(&line)?;
        content.write_to(&mut file)?;
        let start = self.end + line.len() as u64;
        self.end = start + content.len();
        Ok(Blob::lazy(self.file.clone(), self.end).after(start))
    }

    /// Notes, durably, that the saves may be packed into this version.
    pub fn add_version(&mut self, stamp: Stamp) -> Result<()> {
        if !self.has_version(stamp) {
            self.append(&Record::Version(stamp), &Blob::default())?;
            self.file.sync_data()?;
            self.versions.push(stamp);
        }
        Ok(())
    }

    pub fn has_version(&self, stamp: Stamp) -> bool {
        self.versions.contains(&stamp)
    }

    /// Appends a save, durably, and returns its content as a range of the log.
    pub fn add_save(&mut self, path: &Path, content: &Blob) -> Result<Blob> {
        let record =
            Record::Save { path: path.to_owned(), len: content.len(), crc32: content.crc32()? };
        let logged = self.append(&record, content)?;
        self.file.sync_data()?;
        Ok(logged)
    }

    /// Removes the log, durably, so that no later mount packs its saves over newer ones.
    pub fn remove(&self) -> Result<()> {
        if if_exists(fs::remove_file(&self.path)).at(&self.path)?.is_some() {
            sync_folder(filesystem::folder_of(&self.path))?;
        }
        Ok(())
    }

    /// Returns the paths of a source's logs, with the oldest first.
    pub fn list(state_dir: &StateDir) -> Result<Vec<PathBuf>> {
        let (folder, mut paths) = (state_dir.path.join(FOLDER), Vec::new());
        for entry in if_exists(folder.read_dir()).at(&folder)?.into_iter().flatten() {
            paths.push(entry?.path());
        }
        paths.sort();
        Ok(paths)
    }

    /// Reads a log as far as its records are whole. Returns `None` if a live mount is writing it.
    pub fn recover(path: &Path) -> Result<Option<Recovered>> {
        let Some(file) = if_exists(File::open(path))?.map(Arc::new) else { return Ok(None) };
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        // Its mount may have packed and removed it since it was opened.
        if !path.try_exists()? {
            return Ok(None);
        }
        let (whole, mut reader) =
            (Blob::lazy(file.clone(), file.metadata()?.len()), BufReader::new(&*file));
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        let Ok(header) = serde_json::from_slice::<serde_json::Value>(&line) else {
            return Ok(None);
        };
        let format = &header["format"];
        ensure!(
            *format == FORMAT,
            unsupported,
            "it has format {format}, which needs a later relicfs"
        );
        let Header { options, .. } = serde_json::from_value(header).map_err(Error::damaged)?;

        let (mut versions, mut saves) = (Vec::new(), Vec::new());
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line)?;
            match serde_json::from_slice(&line) {
                Ok(Record::Version(stamp)) => versions.push(stamp),
                Ok(Record::Save { path, len, crc32 }) => {
                    let start = reader.stream_position()?;
                    let content = whole.slice(start..start.saturating_add(len));
                    if content.len() != len || content.crc32()? != crc32 {
                        break;
                    }
                    reader.seek(SeekFrom::Start(start + len))?;
                    saves.push((path, content));
                }
                // The crash came here, before the `close` of this save had returned.
                Err(_) => break,
            }
        }
        let log = Self { path: path.to_owned(), file: file.clone(), end: whole.len(), versions };
        Ok(Some(Recovered { log, options, saves }))
    }
}
