//! Serves a workspace to the kernel. No other module knows `fuser`.

mod handles;
mod process;
mod replies;
mod requests;
mod waiting;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fuser::{Config, INodeNo, MountOption, Session, SessionACL};
use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

pub use requests::STATUS_FILE;

use super::workspace::Workspace;
use crate::error::{Error, Result};
use requests::Requests;
use waiting::WaitingRequests;

const DEVICE: &str = "/dev/fuse";
/// How many threads answer requests. A read occupies one while it decodes.
const THREADS: usize = 16;

/// The rules that the kernel enforces.
#[derive(Clone, Copy)]
pub struct Rules {
    pub read_only: bool,
    pub allow_other: bool,
    pub no_exec: bool,
}

/// A mount that the kernel has accepted. Dropping it unmounts.
pub struct FuseSession {
    session: Session<Requests>,
    point: PathBuf,
    waiting: Arc<WaitingRequests>,
}

/// Returns the device number of the filesystem at a path, without a request to any daemon.
fn device_at(path: &Path) -> Option<(u32, u32)> {
    let found = statx(CWD, path, AtFlags::STATX_DONT_SYNC, StatxFlags::empty()).ok()?;
    Some((found.stx_dev_major, found.stx_dev_minor))
}

impl FuseSession {
    /// Mounts a workspace. Requests wait until [`Self::serve`] is called.
    pub fn new(workspace: Arc<Workspace>, point: &Path, rules: Rules) -> Result<Self> {
        let mut config = Config::default();
        config.n_threads = Some(THREADS);
        config.mount_options = vec![
            MountOption::FSName(workspace.source().volume().root().to_string_lossy().into_owned()),
            // `Subtype` reaches only fusermount3, so a mount by root would go without.
            MountOption::CUSTOM("subtype=relicfs".into()),
            MountOption::DefaultPermissions,
            MountOption::NoAtime,
            if rules.read_only { MountOption::RO } else { MountOption::RW },
            if rules.no_exec { MountOption::NoExec } else { MountOption::Exec },
        ];
        config.acl = if rules.allow_other { SessionACL::All } else { SessionACL::Owner };
        let waiting = WaitingRequests::new(workspace.clone());
        let requests = Requests::new(workspace.clone(), waiting.clone());
        let session = Session::new(requests, point, &config).map_err(explain)?;
        let notifier = session.notifier();
        // This withdraws only attributes. Withdrawing data or names would wait for other requests.
        workspace.on_stale(move |ino| {
            let _ = notifier.inval_inode(INodeNo(ino), -1, 0);
        });
        Ok(Self { session, point: point.to_owned(), waiting })
    }

    /// Returns a function with which another thread can unmount. After `umount -l`, another mount
    /// may have taken the mount point, and that one is left alone.
    pub fn unmounter(&mut self) -> impl FnMut() -> Result<()> + use<> {
        let mut unmounter = self.session.unmount_callable();
        let point = self.point.clone();
        let own_device = device_at(&self.point);
        move || if device_at(&point) == own_device { Ok(unmounter.unmount()?) } else { Ok(()) }
    }

    /// Returns a function that interrupts the waiting saves, and waits for those being committed.
    pub fn finisher(&self) -> impl FnOnce() + use<> {
        let waiting = self.waiting.clone();
        move || waiting.end()
    }

    /// Answers requests until the mount is gone.
    pub fn serve(self) -> Result<()> {
        Ok(self.session.run()?)
    }
}

/// Says why mounting failed, and what to do about it.
fn explain(error: io::Error) -> Error {
    let helper_is_missing = error.kind() == io::ErrorKind::NotFound;
    match std::fs::File::options().read(true).write(true).open(DEVICE).map_err(Error::from) {
        Err(device)
            if matches!(device.kind(), crate::ErrorKind::System(libc::EACCES | libc::EPERM)) =>
        {
            device
                .within(DEVICE)
                .advise("have root run `chmod 666 /dev/fuse`, as most systems have it")
        }
        Err(device) => device.within(DEVICE).advise(
            "load FUSE with `sudo modprobe fuse`, or start the container with `--device /dev/fuse`",
        ),
        Ok(_) if helper_is_missing => Error::from(error).advise("install the fuse3 package"),
        Ok(_) => Error::system(io::ErrorKind::Other, error.to_string().trim_end()),
    }
}
