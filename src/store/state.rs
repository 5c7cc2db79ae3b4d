//! The state folder, `$XDG_STATE_HOME/relicfs`: logs, and bytes that must not be lost.

use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::text::plain;

/// Leaves room for a number in front, within the usual 255 bytes.
const LONGEST_NAME: usize = 200;

/// Where the state folder is for this user. It may not exist yet.
pub fn home() -> PathBuf {
    let chosen =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    chosen
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".local/state"))
        .join("relicfs")
}

/// The part of the state folder that belongs to one mount point or source.
#[derive(Clone)]
pub struct Shelf {
    pub path: PathBuf,
}

impl Shelf {
    pub fn new(home: &Path, owner: &Path) -> Self {
        let mut name = shortened(owner.file_name().unwrap_or_default()).to_owned();
        name.push(format!("-{:08x}", crc32fast::hash(owner.as_os_str().as_bytes())));
        Self { path: home.join(name) }
    }

    pub fn log(&self) -> PathBuf {
        self.path.join("log")
    }

    /// The path of `name` here, once its folder exists.
    pub fn prepare(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.path.join(name);
        let folder = path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(|error| {
            Error::from(error)
                .within(format_args!("cannot make the state folder {}", plain(folder)))
                .advise("set XDG_STATE_HOME to a folder that you can write to")
        })?;
        Ok(path)
    }

    /// Makes a file in `drawer` with this content.
    pub fn keep(&self, drawer: &str, name: &Path, content: &Blob) -> Result<PathBuf> {
        let path = self.new_file(drawer, name)?;
        let written = File::create(&path)
            .map_err(Error::from)
            .and_then(|mut file| content.write_to(&mut file));
        written.inspect_err(|_| drop(std::fs::remove_file(&path)))?;
        Ok(path)
    }

    /// Makes an empty file in `drawer` that is named after `name` and replaces nothing.
    pub fn new_file(&self, drawer: &str, name: &Path) -> Result<PathBuf> {
        let mut number = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        loop {
            let mut numbered = OsString::from(format!("{drawer}/{number}-"));
            numbered.push(shortened(name.file_name().unwrap_or_default()));
            let path = self.prepare(numbered)?;
            match File::create_new(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                outcome => return Ok(outcome.map(|_| path)?),
            }
        }
    }
}

/// Keeps the end, where the extension is.
fn shortened(name: &OsStr) -> &OsStr {
    OsStr::from_bytes(&name.as_bytes()[name.len().saturating_sub(LONGEST_NAME)..])
}
