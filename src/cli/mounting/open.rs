//! `relicfs open`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::mount::default_point;
use super::mount_point::MountPoint;
use super::output::say;
use super::{Ending, desktop};
use crate::error::{Context, Error, Result};
use crate::store::mounts;
use crate::text::plain;

/// Mount with previews, and show the folder in the file manager
///
/// This is what "Open with relicfs" runs. It mounts at ~/NAME.mnt, unless you have SOURCE mounted
/// already.
#[derive(clap::Args)]
pub struct Open {
    /// An archive, a movie, or a folder that holds some
    source: PathBuf,
}

impl Open {
    pub fn run(self) -> Result<Ending> {
        let summary = format!("Cannot open {}", plain(self.source.file_name().unwrap_or_default()));
        self.open().inspect_err(|error| desktop::notify(&summary, &error.to_string()))
    }

    fn open(&self) -> Result<Ending> {
        let source = self.source.canonicalize().at(&self.source)?;
        let known = mounts::own().find(|mount| mount.source == source).map(|mount| mount.point);
        let point = MountPoint::new(&known.map_or_else(|| free_point(&source), Ok)?)?;
        if !point.is_alive() {
            mount(&source, &point.path)?;
        }
        say(format_args!("mounted at {}", plain(&point.path)))?;
        let shown = Command::new("xdg-open").arg(&point.path).status();
        let shown = shown.within("cannot run xdg-open, from the xdg-utils package")?;
        Ok(Ending::failed_if(!shown.success()))
    }
}

/// An empty folder is free: a power cut leaves one behind.
fn free_point(source: &Path) -> Result<PathBuf> {
    let usual = std::env::home_dir().unwrap_or_default().join(default_point(source)?);
    let is_taken = |point: &Path| {
        let is_empty = || point.read_dir().is_ok_and(|mut names| names.next().is_none());
        mounts::is_mount_point(point) || point.exists() && !is_empty()
    };
    let (mut point, mut number) = (usual.clone(), 1);
    while is_taken(&crate::store::resolved(&point)?) {
        number += 1;
        point = usual.with_extension(format!("{number}.mnt"));
    }
    Ok(point)
}

/// In a process of its own, so that its message can go to the desktop.
fn mount(source: &Path, point: &Path) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.args(["mount", "--previews"]).args([source, point]).output()?;
    let said = String::from_utf8_lossy(&output.stderr).replace("relicfs: ", "");
    match said.trim_end() {
        said if !output.status.success() => return Err(Error::invalid(said)),
        "" => {}
        said => {
            log::warn!("{said}");
            desktop::notify("Mounted, with a warning", said);
        }
    }
    Ok(())
}
