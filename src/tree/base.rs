//! Describes where a saved file came from, so that a save can be told from one that undoes an edit.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::blob::Blob;
use crate::error::Result;

/// What is known of a saved file's past. By default nothing is, and the file is then taken as meant
/// to replace whatever is there.
#[derive(Clone, Default)]
pub struct Base {
    /// The absolute path that it is saved from. A save follows on from earlier ones with this path.
    pub origin: Option<PathBuf>,
    pub version: BaseVersion,
    /// The whole container as it was when the file was opened. A program may close a file many
    /// times while it writes it, and each of those saves starts from here again.
    pub container: Option<Blob>,
}

/// Identifies the version that a saved file was made from.
#[derive(Clone, Default)]
pub enum BaseVersion {
    #[default]
    Unknown,
    /// A mount handed it out when its container had this modification time.
    Served(SystemTime),
    /// `extract` wrote it with this CRC-32, from a container that had a backup or had none.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Extracted { crc32: u32, is_from_edited_container: bool },
    /// A mod was made for the version with this digest, or for a game that lacks the file.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Digest(Option<String>),
}

impl Base {
    /// Returns whether `content` is known to be just as it was extracted.
    pub fn is_untouched(&self, content: &Blob) -> Result<bool> {
        match self.version {
            BaseVersion::Extracted { crc32, .. } => Ok(content.crc32()? == crc32),
            _ => Ok(false),
        }
    }

    /// Returns whether it was extracted from a container that is known to have had no edits.
    pub fn is_from_unedited_container(&self) -> bool {
        matches!(self.version, BaseVersion::Extracted { is_from_edited_container: false, .. })
    }
}
