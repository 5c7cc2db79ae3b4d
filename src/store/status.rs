//! Describes a file of a source, whether it is on disk or in a disc image.

use std::fs::Metadata;
use std::time::SystemTime;

use super::access::Permissions;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    File,
    Folder,
    /// This is a pipe, a device, or a link on a disc.
    Other,
}

pub struct FileStatus {
    pub kind: FileKind,
    pub len: u64,
    pub modified: SystemTime,
    /// This describes the file itself, or the image that holds it.
    pub(super) on_disk: Metadata,
}

impl FileStatus {
    pub(super) fn of(on_disk: Metadata) -> Result<Self> {
        let kind = if on_disk.is_dir() {
            FileKind::Folder
        } else if on_disk.is_file() {
            FileKind::File
        } else {
            FileKind::Other
        };
        Ok(Self { kind, len: on_disk.len(), modified: on_disk.modified()?, on_disk })
    }

    pub fn is_folder(&self) -> bool {
        self.kind == FileKind::Folder
    }

    pub fn is_file(&self) -> bool {
        self.kind == FileKind::File
    }

    /// Returns the permissions that a mount shows for it.
    pub fn permissions(&self, allow_other: bool) -> Permissions {
        Permissions::inherited(&self.on_disk, allow_other)
    }
}
