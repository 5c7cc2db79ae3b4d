//! Makes files that take their name only once they are whole, and removes abandoned ones.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use parking_lot::{Mutex, RwLock};
use tempfile::TempPath;

use super::file::OpenFile;
use super::filesystem::{folder_of, if_exists, if_supported};
use super::output::write_file;
use super::system;
use crate::blob::Output;
use crate::error::{ErrorContext, Result};
use crate::text::escaped;

pub(super) const PREFIX: &str = ".relicfs-tmp-";
/// Where there are no locks, a file that has not changed for this long counts as abandoned.
const ABANDONED_AFTER_SECONDS: i64 = 3600;

/// The temporary files of this process, so that a signal can remove them.
static IN_USE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// This is held for reading from a file's creation until it is in [`IN_USE`], and during a rename,
/// which can take two steps on Windows. A signal waits for it.
static UNINTERRUPTED: RwLock<()> = RwLock::new(());

/// A hidden file that is removed unless it is installed. It is locked while it is in use, which
/// tells it from one that a crash left behind.
pub struct TempFile {
    file: Arc<File>,
    path: TempPath,
    destination: PathBuf,
    _registration: Registration,
}

struct Registration(PathBuf);

impl Drop for Registration {
    fn drop(&mut self) {
        IN_USE.lock().remove(&self.0);
    }
}

impl TempFile {
    /// Makes an empty file beside `destination`, with the permissions of any new file.
    pub fn beside(destination: &Path) -> Result<Self> {
        let folder = folder_of(destination);
        loop {
            let creating = UNINTERRUPTED.read();
            let made = system::create_temporary(folder, PREFIX);
            let (file, path) =
                made.within(format_args!("cannot write in {}", escaped(folder)))?.into_parts();
            IN_USE.lock().insert(path.to_path_buf());
            let _registration = Registration(path.to_path_buf());
            drop(creating);

            if_supported(system::lock(&file))?;
            // Another process may have swept it away before it was locked.
            if system::has_name(&file)? {
                let file = Arc::new(file);
                let destination = destination.to_owned();
                return Ok(Self { file, path, destination, _registration });
            }
        }
    }

    /// Returns the one descriptor for the file. On SMB, its lock shuts out every other.
    pub fn handle(&self) -> &Arc<File> {
        &self.file
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Output) -> Result<()>) -> Result<()> {
        write_file(&self.file, content)
    }

    /// Takes on another file's owner, mode and extended attributes, as far as we are allowed to.
    pub(super) fn resemble(&self, other: &OpenFile) -> Result<()> {
        Ok(system::copy_attributes(other.handle(), other.metadata(), &self.file)?)
    }

    /// Renames it over the destination.
    pub fn install(self) -> Result<()> {
        let destination = self.destination.clone();
        self.install_as(&destination)
    }

    pub(super) fn install_as(self, destination: &Path) -> Result<()> {
        let _renaming = UNINTERRUPTED.read();
        system::rename_over(&self.file, self.path, destination).at(destination)
    }

    /// Renames it to the destination, and fails if something is there.
    pub fn install_new(mut self) -> Result<()> {
        let Err(failure) = self.path.persist_noclobber(&self.destination) else { return Ok(()) };
        // exFAT and some shares have neither RENAME_NOREPLACE nor hard links.
        if system::is_unsupported(&failure.error)
            && if_exists(self.destination.symlink_metadata())?.is_none()
        {
            self.path = failure.path;
            return self.install();
        }
        Err(failure.error).at(&self.destination)
    }
}

/// Removes this process's temporary files, and stops it from making more. Call it just before
/// the process ends.
#[cfg(feature = "cli")]
pub fn remove_temporary_files() {
    std::mem::forget(UNINTERRUPTED.write());
    for path in IN_USE.lock().iter() {
        let _ = fs::remove_file(path);
    }
}

/// Removes the temporary files that crashes have left in `folder`, and returns its subfolders.
/// This is only housekeeping, so what cannot be examined is left for next time.
pub fn sweep(folder: &Path) -> Vec<PathBuf> {
    let mut subfolders = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        let is_temporary = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if kind.is_dir() {
            subfolders.push(entry.path());
        } else if kind.is_file() && is_temporary {
            let _ = remove_if_abandoned(&entry.path());
        }
    }
    subfolders
}

/// Sweeps a folder before a commit, unless this process has just done that. An import of thousands
/// of archives would otherwise list their folder once for each.
pub fn sweep_now_and_then(folder: &Path) {
    static LATEST: Mutex<Option<(PathBuf, Instant, Duration)>> = Mutex::new(None);
    /// The pause after a sweep is this many times as long as the sweep was.
    const PAUSE_PER_SWEEP: u32 = 50;
    if let Some((latest, ended, took)) = &*LATEST.lock()
        && latest == folder
        && ended.elapsed() < *took * PAUSE_PER_SWEEP
    {
        return;
    }
    let started = Instant::now();
    sweep(folder);
    *LATEST.lock() = Some((folder.to_owned(), Instant::now(), started.elapsed()));
}

fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    // A shared lock is the only kind that NFS grants to a descriptor that cannot write.
    let is_abandoned = match system::try_lock_shared(&file) {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
            let [changed, _] = system::changed_time(&file.metadata()?);
            now - changed > ABANDONED_AFTER_SECONDS
        }
    };
    if is_abandoned { fs::remove_file(path) } else { Ok(()) }
}
