//! Implements `relicfs open`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::desktop;
use super::mount::{command_with_previews, default_point};
use super::mount_point::MountPoint;
use crate::cli::exit::Exit;
use crate::cli::output::say;
use crate::error::{Error, ErrorContext, Result};
use crate::store::mounts;
use crate::text::escaped;

/// Mount with previews, and show the folder in the file manager
///
/// This is what "Open with relicfs" runs. It mounts at ~/NAME.mnt, unless you have SOURCE mounted
/// already.
#[derive(clap::Args)]
pub struct OpenArgs {
    /// A game's folder, a disc image, an archive or a movie
    source: PathBuf,
}

impl OpenArgs {
    pub fn run(self) -> Result<Exit> {
        let summary =
            format!("Cannot open {}", escaped(self.source.file_name().unwrap_or_default()));
        self.open().inspect_err(|error| desktop::notify(&summary, &error.to_string()))
    }

    fn open(&self) -> Result<Exit> {
        let source = self.source.canonicalize().at(&self.source)?;
        let point = match mounts::own()?.into_iter().find(|mount| mount.source == source) {
            Some(mount) => MountPoint::new(&mount.point)?,
            None => MountPoint::new(&free_point(&source)?)?,
        };
        if !point.is_alive() {
            mount(&source, &point.path)?;
        }
        say(format_args!("mounted at {}", escaped(&point.path)))?;
        let shown = Command::new("xdg-open").arg(&point.path).status();
        let shown = shown.within("cannot run xdg-open, from the xdg-utils package")?;
        Ok(Exit::failed_if(!shown.success()))
    }
}

/// Returns an unused mount point in the home folder. An empty folder counts as unused, because a
/// power cut leaves one behind.
fn free_point(source: &Path) -> Result<PathBuf> {
    let usual = std::env::home_dir().unwrap_or_default().join(default_point(source)?);
    let is_taken = |point: &Path| -> Result<bool> {
        let is_empty = || point.read_dir().is_ok_and(|mut names| names.next().is_none());
        Ok(mounts::is_mount_point(point)? || (point.try_exists()? && !is_empty()))
    };
    let mut point = usual.clone();
    let mut number = 1;
    while is_taken(&crate::store::filesystem::resolved(&point)?)? {
        number += 1;
        point = usual.with_extension(format!("{number}.mnt"));
    }
    Ok(point)
}

/// Mounts in another process, so that its messages can be passed to the desktop.
fn mount(source: &Path, point: &Path) -> Result<()> {
    let output = command_with_previews(source, point)?.output()?;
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
