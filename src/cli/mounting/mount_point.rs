//! Makes a mount point ready, and clears it afterwards.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::mount::UnmountFlags;

use crate::error::{Error, ErrorContext, ErrorKind, Result, ensure};
use crate::mount::MountStatus;
use crate::mount::fuse::STATUS_FILE;
use crate::store::mounts;
use crate::store::state::{self, StateDir};
use crate::text::escaped;

/// The file that says that we made the mount point. It is in the state folder, so that the fact
/// outlasts a daemon that is killed.
const MADE_BY_US: &str = "made-mount-point";

/// A folder that a game is, was or will be mounted on.
pub struct MountPoint {
    pub path: PathBuf,
    pub state_dir: StateDir,
}

impl MountPoint {
    /// Resolves a path. It need not exist, and may be a dead mount, which cannot be examined.
    pub fn new(given: &Path) -> Result<Self> {
        let path = crate::store::filesystem::resolved(given)?;
        Ok(Self { state_dir: StateDir::new(&state::home(), &path), path })
    }

    pub fn is_mounted(&self) -> Result<bool> {
        Ok(mounts::list()?.iter().any(|mount| mount.point == self.path))
    }

    pub fn is_alive(&self) -> bool {
        matches!(self.status(), Ok(Some(_)))
    }

    /// Asks the daemon for its status. Returns `None` if the daemon is dead.
    pub fn status(&self) -> Result<Option<MountStatus>> {
        let name = escaped(&self.path);
        if !self.is_mounted()? {
            let error = Error::invalid(format_args!("{name} is not a relicfs mount point"));
            let is_related = |mount: &mounts::Mount| {
                mount.source == self.path || self.path.starts_with(&mount.point)
            };
            return Err(match mounts::list()?.into_iter().find(is_related) {
                Some(mount) => error.advise(format_args!("give {}", escaped(mount.point))),
                None => error,
            });
        }
        let report = fs::read(self.path.join(STATUS_FILE)).map_err(Error::from);
        if let Err(error) = &report
            && let ErrorKind::System(libc::ENOTCONN | libc::ECONNABORTED) = error.kind()
        {
            return Ok(None);
        }
        serde_json::from_slice(&report.at(&self.path)?).map_err(Error::invalid).at(&self.path)
    }

    /// Makes sure that there is an empty folder with nothing mounted on it.
    pub fn prepare(&self) -> Result<()> {
        let name = escaped(&self.path);
        if self.is_mounted()? {
            let is_alive = self.status()?.is_some();
            ensure!(
                !is_alive,
                invalid,
                "{name} is already mounted; run `relicfs unmount` on it, or choose another folder"
            );
            self.clear_dead_mount()?;
        }
        let marker = self.state_dir.prepare(MADE_BY_US)?;
        if !self.path.try_exists().at(&self.path)? {
            fs::create_dir_all(&self.path)
                .within(format_args!("cannot make the mount point {name}"))?;
            File::create(marker)?;
            return Ok(());
        }
        let _ = fs::remove_file(marker);
        ensure!(
            self.path.metadata().at(&self.path)?.is_dir(),
            invalid,
            "the mount point {name} is not a folder; give an empty or a new one"
        );
        let is_empty = self.path.read_dir().at(&self.path)?.next().is_none();
        ensure!(
            is_empty,
            invalid,
            "the mount point {name} is not empty; give an empty or a new folder"
        );
        let is_busy = mounts::is_mount_point(&self.path)?;
        ensure!(
            !is_busy,
            invalid,
            "the mount point {name} is busy: another filesystem is mounted on it; choose another folder"
        );
        Ok(())
    }

    /// Removes the folder if a mount made it.
    pub fn tidy(&self) {
        if matches!(self.is_mounted(), Ok(false))
            && fs::remove_file(self.state_dir.path.join(MADE_BY_US)).is_ok()
        {
            let _ = fs::remove_dir(&self.path);
        }
    }

    /// Unmounts a mount whose daemon has died, and says where its files are.
    pub fn clear_dead_mount(&self) -> Result<()> {
        self.unmount(true)?;
        self.tidy();
        log::warn!(
            "cleared {}, whose daemon had died; any unsaved files are in {}, and the next mount or edit packs the saves of --batch",
            escaped(&self.path),
            escaped(&self.state_dir.path)
        );
        Ok(())
    }

    /// Unmounts directly if this user may, and otherwise through `fusermount3`.
    pub fn unmount(&self, even_if_busy: bool) -> Result<()> {
        let busy = || {
            Error::system(
                io::ErrorKind::ResourceBusy,
                format_args!("{} is busy", escaped(&self.path)),
            )
            .advise("close the programs and leave the shells that use it (`fuser -vm` lists them)")
        };
        let flags = if even_if_busy { UnmountFlags::DETACH } else { UnmountFlags::empty() };
        match rustix::mount::unmount(&self.path, flags) {
            Err(rustix::io::Errno::BUSY) => return Err(busy()),
            Err(rustix::io::Errno::PERM) => {}
            outcome => return outcome.at(&self.path),
        }
        let mut helper = Command::new("fusermount3");
        helper
            .env("LC_ALL", "C")
            .arg(if even_if_busy { "-uz" } else { "-u" })
            .arg("--")
            .arg(&self.path);
        let output = helper.output().within("cannot run fusermount3, from the fuse3 package")?;
        match String::from_utf8_lossy(&output.stderr).trim() {
            _ if output.status.success() => Ok(()),
            message if message.ends_with("busy") => Err(busy()),
            message => Err(Error::system(io::ErrorKind::PermissionDenied, escaped(message))),
        }
    }
}
