//! Making a mount point ready, and clearing it afterwards.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::mount::UnmountFlags;

use crate::error::{Context, Error, Result, ensure};
use crate::fuse::STATUS_FILE;
use crate::store::mounts;
use crate::store::state::{self, Shelf};
use crate::text::plain;
use crate::tree::workspace::Status;

/// In the state folder, so that it is known even after a daemon has been killed.
const MADE_BY_US: &str = "made-mount-point";

pub struct MountPoint {
    pub path: PathBuf,
    pub shelf: Shelf,
}

impl MountPoint {
    /// Works on a path that does not exist, and on a dead mount, which cannot be examined.
    pub fn new(given: &Path) -> Result<Self> {
        let path = crate::store::resolved(given)?;
        Ok(Self { shelf: Shelf::new(&state::home(), &path), path })
    }

    pub fn is_mounted(&self) -> bool {
        mounts::list().iter().any(|mount| mount.point == self.path)
    }

    pub fn is_alive(&self) -> bool {
        self.status().is_ok_and(|status| status.is_some())
    }

    /// `None` if the daemon is dead.
    pub fn status(&self) -> Result<Option<Status>> {
        let name = plain(&self.path);
        if !self.is_mounted() {
            let error = Error::invalid(format_args!("{name} is not a relicfs mount point"));
            let is_related = |mount: &mounts::Mount| {
                mount.source == self.path || self.path.starts_with(&mount.point)
            };
            return Err(match mounts::list().into_iter().find(is_related) {
                Some(mount) => error.advise(format_args!("give {}", plain(mount.point))),
                None => error,
            });
        }
        match fs::read(self.path.join(STATUS_FILE)).map_err(Error::from) {
            Err(error) if error.is_os(libc::ENOTCONN) || error.is_os(libc::ECONNABORTED) => {
                Ok(None)
            }
            report => serde_json::from_slice(&report.at(&self.path)?)
                .map_err(Error::invalid)
                .at(&self.path),
        }
    }

    /// Makes sure that there is an empty folder with nothing mounted on it.
    pub fn prepare(&self) -> Result<()> {
        let name = plain(&self.path);
        if self.is_mounted() {
            let is_alive = self.status()?.is_some();
            ensure!(
                !is_alive,
                invalid,
                "{name} is already mounted; run `relicfs unmount` on it, or choose another folder"
            );
            self.clear_dead_mount()?;
        }
        let marker = self.shelf.prepare(MADE_BY_US)?;
        if !self.path.exists() {
            fs::create_dir_all(&self.path)
                .within(format_args!("cannot make the mount point {name}"))?;
            return Ok(File::create(marker).map(drop)?);
        }
        let _ = fs::remove_file(marker);
        ensure!(
            self.path.is_dir(),
            invalid,
            "the mount point {name} is not a folder; give an empty or a new one"
        );
        let is_empty = self.path.read_dir().at(&self.path)?.next().is_none();
        ensure!(
            is_empty,
            invalid,
            "the mount point {name} is not empty; give an empty or a new folder"
        );
        let is_busy = mounts::is_mount_point(&self.path);
        ensure!(
            !is_busy,
            invalid,
            "the mount point {name} is busy: another filesystem is mounted on it; choose another folder"
        );
        Ok(())
    }

    /// Removes the folder if a mount made it.
    pub fn tidy(&self) {
        if !self.is_mounted() && fs::remove_file(self.shelf.path.join(MADE_BY_US)).is_ok() {
            let _ = fs::remove_dir(&self.path);
        }
    }

    pub fn clear_dead_mount(&self) -> Result<()> {
        self.unmount(true)?;
        self.tidy();
        log::warn!(
            "cleared {}, whose daemon had died; any unsaved files are in {}",
            plain(&self.path),
            plain(&self.shelf.path)
        );
        Ok(())
    }

    pub fn unmount(&self, even_if_busy: bool) -> Result<()> {
        let busy = || {
            Error::system(libc::EBUSY, format_args!("{} is busy", plain(&self.path))).advise(
                "close the programs and leave the shells that use it (`fuser -vm` lists them)",
            )
        };
        match rustix::mount::unmount(
            &self.path,
            if even_if_busy { UnmountFlags::DETACH } else { UnmountFlags::empty() },
        ) {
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
            message => Err(Error::system(libc::EPERM, plain(message))),
        }
    }
}
