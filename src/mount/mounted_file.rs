//! Defines what a name or an inode stands for, and what `stat` says of it.

use std::sync::Arc;
use std::time::SystemTime;

use super::draft::Draft;
use super::snapshot::Snapshot;
use crate::store::Permissions;

/// The number of an inode.
pub type Ino = u64;

/// A file or a folder on the mount.
#[derive(Clone)]
pub enum MountedFile {
    Snapshot(Snapshot),
    Draft(Arc<Draft>),
}

/// What the kernel is told about an inode.
#[derive(Clone, Copy, Debug)]
pub struct InodeAttributes {
    pub ino: Ino,
    pub is_folder: bool,
    pub len: u64,
    pub modified: SystemTime,
    pub permissions: Permissions,
    /// Whether the kernel may cache these. A draft can lose its name without the kernel knowing.
    pub is_cacheable: bool,
}

impl MountedFile {
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Snapshot(snapshot) if snapshot.is_folder())
    }

    pub fn draft(&self) -> Option<&Arc<Draft>> {
        match self {
            Self::Draft(draft) => Some(draft),
            Self::Snapshot(_) => None,
        }
    }

    /// Returns the attributes that it has now, as the inode `ino`.
    pub fn attributes(&self, ino: Ino) -> InodeAttributes {
        let (len, modified, permissions) = match self {
            Self::Snapshot(found) => (found.len(), found.modified, found.permissions),
            Self::Draft(draft) => {
                let info = draft.info();
                (info.len, info.modified, info.permissions)
            }
        };
        let is_cacheable = self.draft().is_none();
        InodeAttributes {
            ino,
            is_folder: self.is_folder(),
            len,
            modified,
            permissions,
            is_cacheable,
        }
    }
}
