//! The kernel's side of a mount. No other module knows `fuser`.

mod attributes;
mod requests;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use fuser::{Config, MountOption, Session, SessionACL, SessionUnmounter};

use crate::error::{Error, Result};
use crate::tree::Workspace;
use requests::Requests;

/// Reading this name at a mount's root gives its status as JSON. It is not listed.
pub const STATUS_FILE: &str = ".relicfs-status";

const DEVICE: &str = "/dev/fuse";
/// A request occupies its thread until it is answered, so slow ones must leave some free.
const THREADS: usize = 16;

/// What the kernel enforces.
#[derive(Clone, Copy)]
pub struct Rules {
    pub read_only: bool,
    pub allow_other: bool,
    pub no_exec: bool,
}

/// A mount that the kernel has accepted. Dropping it unmounts.
pub struct Mount(Session<Requests>);

impl Mount {
    pub fn new(workspace: Arc<Workspace>, point: &Path, rules: Rules) -> Result<Self> {
        let mut config = Config::default();
        config.n_threads = Some(THREADS);
        config.mount_options = vec![
            MountOption::FSName(workspace.source().root().to_string_lossy().into_owned()),
            // `Subtype` reaches only fusermount3, so a mount by root would go without.
            MountOption::CUSTOM("subtype=relicfs".into()),
            MountOption::DefaultPermissions,
            MountOption::NoAtime,
            if rules.read_only { MountOption::RO } else { MountOption::RW },
            if rules.no_exec { MountOption::NoExec } else { MountOption::Exec },
        ];
        config.acl = if rules.allow_other { SessionACL::All } else { SessionACL::Owner };
        let notifier = Arc::new(OnceLock::new());
        let session = Session::new(Requests::new(workspace, notifier.clone()), point, &config)
            .map_err(explain)?;
        notifier.get_or_init(|| session.notifier());
        Ok(Self(session))
    }

    /// Lets another thread end the mount.
    pub fn unmounter(&mut self) -> impl FnMut() -> Result<()> + use<> {
        let mut unmounter: SessionUnmounter = self.0.unmount_callable();
        move || Ok(unmounter.unmount()?)
    }

    /// Answers requests until the mount is gone.
    pub fn serve(self) -> Result<()> {
        Ok(self.0.run()?)
    }
}

fn explain(error: std::io::Error) -> Error {
    let helper_is_missing = error.kind() == std::io::ErrorKind::NotFound;
    match std::fs::File::options().read(true).write(true).open(DEVICE).map_err(Error::from) {
        Err(device) if device.is_os(libc::EACCES) || device.is_os(libc::EPERM) => device
            .within(DEVICE)
            .advise("have root run `chmod 666 /dev/fuse`, as most systems have it"),
        Err(device) => device.within(DEVICE).advise(
            "load FUSE with `sudo modprobe fuse`, or start the container with `--device /dev/fuse`",
        ),
        Ok(_) if helper_is_missing => Error::from(error).advise("install the fuse3 package"),
        Ok(_) => Error::system(libc::EIO, error.to_string().trim_end()),
    }
}
