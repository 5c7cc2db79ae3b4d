//! Acts with the rights of the user who sent a request to a mount. This needs Linux.

use std::io;

use rustix::process::{Gid, Uid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};

use super::access::OURS;
use crate::error::{Error, Result};

/// The process that a request comes from.
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
    pub pid: u32,
}

impl Caller {
    /// Returns whether it has all the rights that we have.
    pub fn is_trusted(&self) -> bool {
        self.uid == OURS.0 || self.uid == 0
    }

    /// Runs `check` on a thread that has become this user, so that the kernel judges, with every
    /// folder on the way and every access list.
    pub fn attempt(&self, check: impl FnOnce() -> Result<()> + Send) -> Result<()> {
        let uid = Uid::from_raw(self.uid);
        let gid = Gid::from_raw(self.gid);
        let groups = self.groups();
        let as_caller = || {
            set_thread_groups(&groups)
                .and_then(|()| set_thread_res_gid(gid, gid, gid))
                .and_then(|()| set_thread_res_uid(uid, uid, uid))
                .map_err(|_| Error::io(io::ErrorKind::PermissionDenied))?;
            check()
        };
        std::thread::scope(|scope| scope.spawn(as_caller).join())
            .unwrap_or(Err(Error::io(io::ErrorKind::PermissionDenied)))
    }

    /// Reads the process's supplementary groups, which a request does not carry.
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
