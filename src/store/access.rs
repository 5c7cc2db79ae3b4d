//! Decides who may do what with a file, on a mount that other users can reach.

use std::fs::Metadata;
use std::sync::LazyLock;

use super::system;

/// The user and the group of this process.
pub(super) static OURS: LazyLock<(u32, u32)> = LazyLock::new(system::effective_user_and_group);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Permissions {
    pub mode: u16,
    pub uid: u32,
    pub gid: u32,
}

impl Permissions {
    pub fn ours(mode: u16) -> Self {
        Self { mode, uid: OURS.0, gid: OURS.1 }
    }

    /// Returns the permissions of the files that are shown inside `origin`. Other users can write
    /// them only on a mount by root, since only root can save on their behalf.
    pub fn inherited(origin: &Metadata, allow_other: bool) -> Self {
        let (mode, uid, gid) = system::mode_and_owner(origin);
        if !allow_other {
            Self::ours(0o644)
        } else if OURS.0 == 0 {
            Self { mode: mode & 0o666, uid, gid }
        } else {
            Self { mode: 0o600 | (mode & 0o044), uid: OURS.0, gid }
        }
    }

    /// Adds the right to search for those who may read.
    pub fn for_folder(self) -> Self {
        Self { mode: self.mode | (self.mode & 0o444) >> 2, ..self }
    }

    pub fn writable_if(self, writable: bool) -> Self {
        Self { mode: if writable { self.mode } else { self.mode & !0o222 }, ..self }
    }
}
