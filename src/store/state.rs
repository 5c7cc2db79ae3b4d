//! Keeps the state folder, which has logs and files that must not be lost. It is
//! `$XDG_STATE_HOME/relicfs`, or `%LOCALAPPDATA%\relicfs` on Windows.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::filesystem::{if_exists, sync_folder};
use super::system::{self, STATE_IN_HOME, STATE_VARIABLE};
use super::temp_file::TempFile;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::stored_format;
use crate::text::escaped;

/// The subfolder that has the files whose saves were refused.
pub const REFUSED_FOLDER: &str = "refused";
/// The most bytes of a name that are used. It leaves room for a number, within the usual 255.
const LONGEST_NAME: usize = 200;

/// Returns this user's state folder. It may not exist yet.
pub fn home() -> PathBuf {
    let chosen =
        std::env::var_os(STATE_VARIABLE).map(PathBuf::from).filter(|path| path.is_absolute());
    chosen
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(STATE_IN_HOME))
        .join("relicfs")
}

/// The part of the state folder that belongs to one mount point or source.
#[derive(Clone)]
pub struct StateDir {
    pub path: PathBuf,
}

impl StateDir {
    pub fn new(home: &Path, owner: &Path) -> Self {
        let name = printable(owner.file_name().unwrap_or_default());
        let hash = crc32fast::hash(owner.as_os_str().as_encoded_bytes());
        Self { path: home.join(format!("{name}-{hash:08x}")) }
    }

    #[cfg(feature = "mount")]
    pub fn log(&self) -> PathBuf {
        self.path.join("log")
    }

    /// Returns the path of `name` here, after making its folder.
    pub fn prepare(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.path.join(name);
        let folder = path.parent().unwrap_or(&self.path);
        system::create_private_folder(folder).map_err(|error| {
            Error::from(error)
                .within(format_args!("cannot make the state folder {}", escaped(folder)))
                .advise(format_args!("set {STATE_VARIABLE} to a folder that you can write to"))
        })?;
        Ok(path)
    }

    /// Makes a file in `subfolder` with this content.
    #[cfg(feature = "mount")]
    pub fn keep(&self, subfolder: &str, name: &Path, content: &Blob) -> Result<PathBuf> {
        let path = self.new_file(subfolder, name)?;
        let written = File::create(&path)
            .map_err(Error::from)
            .and_then(|mut file| content.write_to(&mut file));
        if let Err(error) = written {
            let _ = std::fs::remove_file(&path);
            return Err(error);
        }
        Ok(path)
    }

    /// Does the same as [`Self::keep`], but returns only once a power cut cannot lose the file.
    pub fn keep_durably(&self, subfolder: &str, name: &Path, content: &Blob) -> Result<PathBuf> {
        let copy = TempFile::beside(&self.prepare(Path::new(subfolder).join("new"))?)?;
        copy.write(|out| out.write_blob(content))?;
        copy.handle().sync_all()?;
        let path = self.new_file(subfolder, name)?;
        copy.install_as(&path)?;
        // The subfolder and the folders above it may be new too.
        for folder in path.ancestors().skip(1).take(3) {
            sync_folder(folder)?;
        }
        Ok(path)
    }

    /// Replaces a JSON record. It is not synced, so it may hold nothing that cannot be lost.
    pub(super) fn write_record(&self, name: &str, text: &[u8]) -> Result<()> {
        let file = TempFile::beside(&self.prepare(name)?)?;
        file.write(|out| Ok(out.write_all(text)?))?;
        file.install()
    }

    /// Makes an empty file in `subfolder` that is named after `name` and replaces nothing.
    pub fn new_file(&self, subfolder: &str, name: &Path) -> Result<PathBuf> {
        let mut number = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        loop {
            let name = printable(name.file_name().unwrap_or_default());
            let path = self.prepare(Path::new(subfolder).join(format!("{number}-{name}")))?;
            match File::create_new(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                outcome => return Ok(outcome.map(|_| path)?),
            }
        }
    }
}

/// Reads a JSON record. Returns `None` if there is none, or if a power cut has left it torn.
pub(super) fn read_record<T: DeserializeOwned>(path: &Path, latest: u64) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        // A state folder that is closed to us holds no record of ours.
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return Ok(None),
        outcome => if_exists(outcome).at(path)?.unwrap_or_default(),
    };
    stored_format::check(&bytes, latest).at(path)?;
    Ok(serde_json::from_slice(&bytes).ok())
}

/// Returns a name that can be printed as it is, so that the paths in our messages exist. Of a long
/// name it keeps the end, where the extension is.
pub fn printable(name: &OsStr) -> String {
    let mut text = String::new();
    for c in name.to_string_lossy().chars() {
        let is_plain = c != char::REPLACEMENT_CHARACTER && escaped(c.to_string()).starts_with(c);
        text.push(if is_plain { c } else { '_' });
    }
    while text.len() > LONGEST_NAME {
        text.remove(0);
    }
    text
}
