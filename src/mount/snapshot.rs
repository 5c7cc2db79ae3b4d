//! Defines a file or a folder as it was at one moment.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};
use crate::store::Permissions;
use crate::tree::Entry;

/// A file or a folder whose content never changes.
#[derive(Clone)]
pub struct Snapshot {
    pub modified: SystemTime,
    pub permissions: Permissions,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Folder,
    /// This is decoded when it is read, so holding it takes no memory.
    Stored(Entry),
    Bytes(Blob),
}

impl From<Entry> for Snapshot {
    fn from(entry: Entry) -> Self {
        let modified = entry.modified;
        let permissions = entry.permissions;
        let content = if entry.is_folder() { Content::Folder } else { Content::Stored(entry) };
        Self { modified, permissions, content }
    }
}

impl Snapshot {
    pub fn folder(permissions: Permissions) -> Self {
        Self { modified: SystemTime::now(), permissions, content: Content::Folder }
    }

    pub fn file(bytes: Blob, modified: SystemTime, permissions: Permissions) -> Self {
        Self { modified, permissions, content: Content::Bytes(bytes) }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.content, Content::Folder)
    }

    pub fn len(&self) -> u64 {
        match &self.content {
            Content::Folder => 0,
            Content::Stored(entry) => entry.len(),
            Content::Bytes(bytes) => bytes.len(),
        }
    }

    pub fn bytes(&self) -> Result<Blob> {
        match &self.content {
            Content::Folder => Err(Error::io(io::ErrorKind::IsADirectory)),
            // Versions share what they have decoded, so an overwritten one must decode nothing.
            Content::Stored(entry) => {
                entry.check_intact()?;
                entry.served()
            }
            Content::Bytes(bytes) => Ok(bytes.clone()),
        }
    }

    /// Returns the modification time of the container's version that a stored file is from.
    pub fn version_time(&self) -> Result<Option<SystemTime>> {
        match &self.content {
            Content::Stored(entry) => entry.version_time().map(Some),
            Content::Folder | Content::Bytes(_) => Ok(None),
        }
    }

    /// Returns the bytes without decoding them yet, for when many files are needed at once.
    pub fn lazy_bytes(&self) -> Blob {
        Blob::lazy(Arc::new(self.clone()), self.len())
    }

    /// Fails if what has been read may not be this version, since its container was written over.
    pub fn check_intact(&self) -> Result<()> {
        match &self.content {
            Content::Stored(entry) => entry.check_intact(),
            Content::Folder | Content::Bytes(_) => Ok(()),
        }
    }
}

impl ReadAt for Snapshot {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.bytes()?.fill(buffer, offset)?;
        self.check_intact()
    }
}
