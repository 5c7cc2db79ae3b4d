//! Where an archive or a movie lives, and how it is replaced without ever being half written.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustix::fs::{Access, AtFlags, CWD, accessat};

use super::file::{Identity, Opened};
use super::temporary::{self, Temporary, folder_of};
use crate::blob::Blob;
use crate::error::{Context, Error, Result};
use crate::text::plain;

const BACKUP_SUFFIX: &str = ".orig";
const LOCK_PATIENCE: Duration = Duration::from_secs(300);

/// Whether a name is that of a backup or a temporary file.
pub fn is_ours(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.ends_with(BACKUP_SUFFIX.as_bytes()) || name.starts_with(temporary::PREFIX.as_bytes())
}

pub struct Place {
    source: PathBuf,
    /// Takes every change instead of the source, which then stands in for the backup.
    overlay: Option<PathBuf>,
}

impl Place {
    pub fn new(source: PathBuf, overlay: Option<PathBuf>) -> Self {
        Self { source, overlay }
    }

    /// The file that holds today's content.
    fn current(&self) -> &Path {
        self.overlay.as_deref().filter(|copy| copy.exists()).unwrap_or(&self.source)
    }

    /// Whether the next commit makes the overlay's copy.
    fn awaits_copy(&self) -> bool {
        self.overlay.as_ref().is_some_and(|copy| !copy.exists())
    }

    pub fn metadata(&self) -> Result<Metadata> {
        Ok(self.current().metadata()?)
    }

    pub fn open(&self) -> Result<Opened> {
        Opened::new(self.current())
    }

    /// The file that a commit replaces. A symbolic link stays, and its target changes.
    fn destination(&self) -> Result<PathBuf> {
        self.overlay.clone().map_or_else(|| Ok(self.source.canonicalize()?), Ok)
    }

    fn backup(&self) -> Result<PathBuf> {
        let mut path = self.destination()?.into_os_string();
        path.push(BACKUP_SUFFIX);
        Ok(path.into())
    }

    /// The content before the first edit, if it has been kept.
    pub fn original(&self) -> Result<Option<Opened>> {
        if self.overlay.is_some() {
            return (!self.awaits_copy()).then(|| Opened::new(&self.source)).transpose();
        }

        let backup = self.backup()?;
        backup.exists().then(|| Opened::new(&backup).at(&backup)).transpose()
    }

    /// Renaming would replace even a write-protected file, so that is asked about too.
    pub fn check_writable(&self) -> Result<()> {
        let destination = self.destination()?;
        for path in destination
            .ancestors()
            .filter(|path| path.exists())
            .take(if self.awaits_copy() { 1 } else { 2 })
        {
            accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)
                .within(format_args!("cannot write to {}", plain(path)))?;
        }
        Ok(())
    }

    /// Waits for other writers. The lock belongs to the inode, which their commits replace.
    pub fn lock(&self) -> Result<Lock<'_>> {
        let started = Instant::now();
        loop {
            // NFS grants an exclusive lock only to a descriptor that can write.
            let path = self.current();
            let file = File::options()
                .read(true)
                .write(!self.awaits_copy())
                .open(path)
                .or_else(|_| File::open(path))?;
            match file.try_lock() {
                Ok(()) => {
                    let lock = Lock { place: self, held: Opened::of(file)? };
                    if lock.is_current() {
                        return Ok(lock);
                    }
                }
                Err(TryLockError::WouldBlock) if started.elapsed() > LOCK_PATIENCE => {
                    return Err(Error::system(
                        libc::EBUSY,
                        "another program has kept it locked for five minutes",
                    ));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }
}

pub struct Lock<'a> {
    place: &'a Place,
    held: Opened,
}

impl Lock<'_> {
    pub fn identity(&self) -> Identity {
        self.held.identity()
    }

    pub fn content(&self) -> Blob {
        self.held.blob()
    }

    /// False if a program that takes no lock has changed or replaced the file meanwhile.
    pub fn is_current(&self) -> bool {
        self.place.metadata().is_ok_and(|now| Identity::of(&now) == self.identity())
    }

    /// Writes and syncs the new content, and then the backup if one is due. The file is untouched.
    pub fn stage(
        &self,
        backup: bool,
        content: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<Staged> {
        self.place.check_writable()?;
        let destination = self.place.destination()?;
        fs::create_dir_all(folder_of(&destination))?;
        temporary::sweep(folder_of(&destination));
        let new = Temporary::beside(&destination)?;
        if !self.place.awaits_copy() {
            new.resemble(&self.held);
        }
        new.write(content)?;
        let soonest = self.held.metadata.modified()? + Duration::from_millis(1);
        new.file().set_modified(soonest.max(SystemTime::now()))?;
        new.file().sync_all()?;
        if backup && self.place.overlay.is_none() {
            self.back_up()?;
        }
        Ok(Staged { new, folder: File::open(folder_of(&destination))? })
    }

    /// A copy, since a hard link would follow a program that later writes in place.
    fn back_up(&self) -> Result<()> {
        let path = self.place.backup()?;
        if path.symlink_metadata().is_ok() {
            return Ok(());
        }
        let copy = Temporary::beside(&path)?;
        copy.resemble(&self.held);
        std::io::copy(&mut &*self.held.file, &mut copy.file()).at(&path)?;
        copy.file().set_modified(self.held.metadata.modified()?)?;
        copy.file().sync_all()?;
        if self.is_current() {
            copy.install_new()?;
        }
        Ok(File::open(folder_of(&path))?.sync_all()?)
    }
}

pub struct Staged {
    new: Temporary,
    folder: File,
}

impl Staged {
    /// Renames the new content into place.
    pub fn install(self) -> Result<Installed> {
        let reader = self.new.reopen()?;
        let lock = self.new.install()?;
        Ok(Installed { opened: Opened::of(reader)?, folder: self.folder, _lock: lock })
    }
}

pub struct Installed {
    pub opened: Opened,
    folder: File,
    _lock: File,
}

impl Installed {
    /// Makes the rename durable.
    pub fn sync(self) -> Result<()> {
        Ok(self.folder.sync_all()?)
    }
}
