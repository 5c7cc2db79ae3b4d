//! Describes a file of a source, whether it is on disk or in a disc image.

use std::fs::Metadata;
use std::time::SystemTime;

use super::access::Permissions;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum FileType {
    File,
    Folder,
    /// This is a pipe, a device, or a link on a disc.
    Other,
}

pub struct FileStatus {
    pub kind: FileType,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub len: u64,
    pub modified: SystemTime,
    /// This describes the file itself, or the image that holds it.
    pub(super) on_disk: Metadata,
}

impl FileStatus {
    pub(super) fn of(on_disk: Metadata) -> Result<Self> {
        let kind = if on_disk.is_dir() {
            FileType::Folder
        } else if on_disk.is_file() {
            FileType::File
        } else {
            FileType::Other
        };
        Ok(Self { kind, len: on_disk.len(), modified: on_disk.modified()?, on_disk })
    }

    pub fn is_folder(&self) -> bool {
        self.kind == FileType::Folder
    }

    pub fn is_file(&self) -> bool {
        self.kind == FileType::File
    }

    /// Returns the permissions that a mount shows for it.
    pub fn permissions(&self, allow_other: bool) -> Permissions {
        Permissions::inherited(&self.on_disk, allow_other)
    }
}
