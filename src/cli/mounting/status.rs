//! Implements `relicfs status`.

use std::path::PathBuf;

use serde_json::json;

use super::mount_point::MountPoint;
use crate::cli::exit::Exit;
use crate::cli::mounted_paths;
use crate::cli::output::{say, say_json};
use crate::error::{Error, Result};
use crate::limits::MIB;
use crate::store::mounts;
use crate::text::{counted, escaped};

/// This many of the latest saves are listed.
const SAVES_SHOWN: usize = 10;
/// After this many slow saves in a row, `--batch` is suggested.
const SLOW_RUN: u32 = 5;

/// Show a mount's saves, warnings and refusals, and where its log is
///
/// Without MOUNTPOINT, lists your mounts.
#[derive(clap::Args)]
pub struct StatusArgs {
    /// A mount point, or any file or folder on a mount
    mountpoint: Option<PathBuf>,

    /// Print JSON, with the daemon's pid and counters
    #[arg(long)]
    json: bool,
}

impl StatusArgs {
    pub fn run(self) -> Result<Exit> {
        let Some(point) = &self.mountpoint else {
            list(self.json)?;
            return Ok(Exit::Done);
        };
        let (point, _) = mounted_paths::split(point, &[])?;
        let point = MountPoint::new(&point)?;
        let Some(status) = point.status()? else {
            let error = Error::invalid("its daemon has died; `relicfs unmount` clears it");
            return Err(error.within(escaped(&point.path)));
        };
        if self.json {
            say_json(&status)?;
            return Ok(Exit::Done);
        }
        say(format_args!("{} is mounted at {}", status.source, escaped(&point.path)))?;
        say(format_args!("log: {}", status.log))?;
        say(format_args!(
            "cache: {} of {} MiB",
            status.cache_bytes.div_ceil(MIB),
            status.cache_size.div_ceil(MIB)
        ))?;
        let events = &status.events;
        let saves = counted(events.saves as usize, "save");
        let warnings = counted(events.warnings.len(), "warning");
        let refusals = counted(status.leftovers.refusals.len(), "refusal");
        say(format_args!("{saves}, {warnings}, {refusals}"))?;
        if status.pending > 0 {
            say(format_args!("{} not packed yet", counted(status.pending, "more save")))?;
        }
        if status.slow_saves >= SLOW_RUN {
            say(format_args!(
                "{} saves in a row were slow, since each rewrites a whole file; mount with --batch to pack many at once",
                status.slow_saves
            ))?;
        }
        for path in events.saved.iter().skip(events.saved.len().saturating_sub(SAVES_SHOWN)) {
            say(format_args!("saved {path}"))?;
        }
        for warning in &events.warnings {
            say(format_args!("warning {}: {}", warning.path, warning.message))?;
        }
        status.moved_resources().iter().try_for_each(say)?;
        status.leftovers.to_string().lines().try_for_each(say)?;
        Ok(Exit::Done)
    }
}

/// Lists this user's mounts. It asks no daemon, so a dead or busy one cannot hold the list up.
fn list(json: bool) -> Result<()> {
    let own = mounts::own()?;
    if json {
        let mut rows = Vec::new();
        for mount in own {
            rows.push(json!({"source": escaped(mount.source), "mountpoint": escaped(mount.point)}));
        }
        return say_json(&rows);
    }
    if own.is_empty() {
        return say("nothing is mounted");
    }
    for mount in own {
        say(format_args!("{} is mounted at {}", escaped(mount.source), escaped(mount.point)))?;
    }
    Ok(())
}
