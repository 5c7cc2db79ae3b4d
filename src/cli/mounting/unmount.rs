//! `relicfs unmount`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Ending;
use super::mount_point::MountPoint;
use super::output::complain;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(60);
/// How long to wait for an ended daemon's parent to collect it.
const BURIAL: Duration = Duration::from_millis(50);

/// End a mount, and name any work that did not reach an archive
///
/// Returns once the daemon is gone. Exits 1 if refused or unsaved files remain.
#[derive(clap::Args)]
#[command(alias = "umount")]
pub struct Unmount {
    mountpoint: PathBuf,
}

impl Unmount {
    pub fn run(self) -> Result<Ending> {
        let point = MountPoint::new(&self.mountpoint)?;
        let Some(status) = point.status()? else {
            return point.clear_dead_mount().map(|()| Ending::Done);
        };
        point.unmount(false)?;
        let left = status.leftovers.to_string();
        if !left.is_empty() {
            complain(format_args!(
                "unmounted, but these files are in no archive:\n{}",
                left.trim_end()
            ));
        }
        wait_for(status.pid)?;
        Ok(Ending::failed_if(status.leftovers.has_failures()))
    }
}

fn wait_for(pid: u32) -> Result<()> {
    let mut deadline = Instant::now() + PATIENCE;
    while let Ok(report) = std::fs::read_to_string(format!("/proc/{pid}/status")) {
        let has_ended = report.contains("\nState:\tZ");
        if has_ended {
            deadline = deadline.min(Instant::now() + BURIAL);
        }
        match Instant::now() > deadline {
            true if has_ended => break,
            true => {
                return Err(Error::system(
                    libc::EBUSY,
                    format_args!("unmounted, but process {pid} is still serving it elsewhere"),
                ));
            }
            false => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    Ok(())
}
