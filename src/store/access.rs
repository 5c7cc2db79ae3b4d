//! Who may do what with a file, on a mount that other users can reach.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use rustix::process::{Gid, Uid, getegid, geteuid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use crate::error::{Error, Result};

static OURS: LazyLock<(u32, u32)> = LazyLock::new(|| (geteuid().as_raw(), getegid().as_raw()));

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

    /// For the files that come out of `origin`. Only root can save on behalf of others.
    pub fn inherited(origin: &Metadata, allow_other: bool) -> Self {
        let (mode, gid) = (origin.mode() as u16, origin.gid());
        match allow_other {
            false => Self::ours(0o644),
            true if OURS.0 == 0 => Self { mode: mode & 0o666, uid: origin.uid(), gid },
            true => Self { mode: 0o600 | mode & 0o044, uid: OURS.0, gid },
        }
    }

    /// Those who may read may also search.
    pub fn for_folder(self) -> Self {
        Self { mode: self.mode | (self.mode & 0o444) >> 2, ..self }
    }

    pub fn writable_if(self, writable: bool) -> Self {
        Self { mode: if writable { self.mode } else { self.mode & !0o222 }, ..self }
    }
}

/// The process that a request comes from.
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
    pub pid: u32,
}

impl Caller {
    /// Whether it has all the rights that we have.
    pub fn is_trusted(&self) -> bool {
        self.uid == OURS.0 || self.uid == 0
    }

    /// Runs `check` on a thread that has become this user, so that the kernel judges, with every
    /// folder on the way and every access list.
    pub fn attempt(&self, check: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let (uid, gid, groups) = (Uid::from_raw(self.uid), Gid::from_raw(self.gid), self.groups());
        let as_caller = || {
            set_thread_groups(&groups)
                .and_then(|()| set_thread_res_gid(gid, gid, gid))
                .and_then(|()| set_thread_res_uid(uid, uid, uid))
                .map_err(|_| Error::os(libc::EACCES))?;
            check()
        };
        std::thread::scope(|scope| scope.spawn(as_caller).join())
            .unwrap_or(Err(Error::os(libc::EACCES)))
    }

    /// A request does not carry the supplementary groups.
    fn groups(&self) -> Vec<Gid> {
        let status = std::fs::read(format!("/proc/{}/status", self.pid)).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let listed =
            status.lines().find_map(|line| line.strip_prefix("Groups:")).unwrap_or_default();
        listed
            .split_whitespace()
            .filter_map(|group| group.parse().ok())
            .map(Gid::from_raw)
            .collect()
    }
}
