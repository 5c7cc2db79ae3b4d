//! Keeps other writers away from an archive or a movie, with `flock` or its like.

use std::fs::{File, TryLockError};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::file::OpenFile;
use super::location::FileLocation;
use super::system;
use crate::error::{Error, Result};

const LOCK_TIMEOUT: Duration = Duration::from_secs(300);

/// The right to replace one version of a file. It ends when this is dropped.
pub struct Lock<'a> {
    location: &'a FileLocation,
    opened: OpenFile,
    /// The descriptor that holds the lock, or `None` if the filesystem has no locks.
    holder: Option<Arc<File>>,
}

impl<'a> Lock<'a> {
    /// Waits for other writers. A lock belongs to the inode, which their commits replace, so
    /// `latest` is asked for the current version again at each try.
    ///
    /// The lock is taken on that version's own descriptor, because on SMB a lock makes reads
    /// through any other descriptor fail.
    pub fn acquire(
        location: &'a FileLocation,
        latest: impl Fn() -> Result<OpenFile>,
    ) -> Result<Self> {
        let started = Instant::now();
        while started.elapsed() < LOCK_TIMEOUT {
            let opened = latest()?;
            let mut holder = opened.handle().clone();
            let mut outcome = system::try_lock(&holder);
            // NFS grants an exclusive lock only to a descriptor that can write.
            if let Err(TryLockError::Error(error)) = &outcome
                && system::lock_needs_writer(error)
                && !location.awaits_copy()?
            {
                holder = Arc::new(File::options().write(true).open(location.current()?)?);
                outcome = system::try_lock(&holder);
            }
            let holder = match outcome {
                Ok(()) => Some(holder),
                Err(TryLockError::Error(error)) if system::is_unsupported(&error) => None,
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
            };
            let lock = Self { location, opened, holder };
            if lock.is_current()? {
                return Ok(lock);
            }
        }
        Err(Error::system(
            io::ErrorKind::ResourceBusy,
            "another program has kept it locked for five minutes; close that program, and try again",
        ))
    }

    pub fn location(&self) -> &'a FileLocation {
        self.location
    }

    /// Returns the version that is locked.
    pub fn file(&self) -> &OpenFile {
        &self.opened
    }

    /// Returns false if the filesystem has no locks, so that nobody is really kept out.
    pub fn is_enforced(&self) -> bool {
        self.holder.is_some()
    }

    /// Returns false if a program that takes no lock has changed or replaced the file meanwhile.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.location.identity()? == self.opened.identity())
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Readers share the descriptor, so it may stay open for long.
        if let Some(holder) = &self.holder {
            let _ = system::unlock(holder);
        }
    }
}
