//! Implements `relicfs unmount`.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::mount_point::MountPoint;
use crate::cli::exit::Exit;
use crate::cli::output::complain;
use crate::error::{Error, Result};

/// How long to wait for the daemon to end.
const EXIT_TIMEOUT: Duration = Duration::from_secs(60);
/// How long to wait for an ended daemon's parent to collect it.
const REAP_TIMEOUT: Duration = Duration::from_millis(50);

/// End a mount, and name any work that did not reach an archive
///
/// Returns once the daemon is gone. Exits 1 if refused or unsaved files remain.
#[derive(clap::Args)]
#[command(alias = "umount")]
pub struct UnmountArgs {
    /// The folder that was given to `mount`
    mountpoint: PathBuf,
}

impl UnmountArgs {
    pub fn run(self) -> Result<Exit> {
        let point = MountPoint::new(&self.mountpoint)?;
        let Some(mut status) = point.status()? else {
            point.clear_dead_mount()?;
            return Ok(Exit::Done);
        };
        if status.pending > 0 || !status.leftovers.unsaved.is_empty() {
            // Syncing the folder flushes the saves. Those that fail are in the next status.
            let _ = std::fs::File::open(&point.path).and_then(|folder| folder.sync_all());
            status = point.status()?.unwrap_or(status);
        }
        unmount_once_idle(&point)?;
        status.moved_resources().iter().for_each(complain);
        let left = status.leftovers.to_string();
        if !left.is_empty() {
            complain(format_args!(
                "unmounted, but these files are in no archive:\n{}",
                left.trim_end()
            ));
        }
        wait_for(status.pid)?;
        Ok(Exit::failed_if(status.leftovers.has_failures()))
    }
}

/// Unmounts, and tries again for a moment if the mount is busy. Any program's look at a path makes
/// it busy for that instant, and desktops look at every new mount.
fn unmount_once_idle(point: &MountPoint) -> Result<()> {
    const RETRIES: usize = 10;
    for _ in 0..RETRIES {
        match point.unmount(false) {
            Err(error) if error.is_io(io::ErrorKind::ResourceBusy) => {
                std::thread::sleep(Duration::from_millis(20));
            }
            outcome => return outcome,
        }
    }
    point.unmount(false)
}

/// Waits until a process that is not our child has gone.
fn wait_for(pid: u32) -> Result<()> {
    let mut deadline = Instant::now() + EXIT_TIMEOUT;
    while let Ok(report) = std::fs::read_to_string(format!("/proc/{pid}/status")) {
        let has_ended = report.contains("\nState:\tZ");
        if has_ended {
            deadline = deadline.min(Instant::now() + REAP_TIMEOUT);
        }
        if Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        } else if has_ended {
            break;
        } else {
            let cause = format!("unmounted, but process {pid} is still serving it elsewhere");
            return Err(Error::system(io::ErrorKind::ResourceBusy, cause));
        }
    }
    Ok(())
}
