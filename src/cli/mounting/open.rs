//! Implements `relicfs open`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::desktop;
use super::mount::{default_point, mount_command};
use super::mount_options::MountOptions;
use super::mount_point::MountPoint;
use crate::cli::exit::Exit;
use crate::cli::output::say;
use crate::cli::remembered;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::ops::gallery;
use crate::store::mounts;
use crate::text::escaped;
use crate::tree::Options;
use crate::views;

/// Mount with previews and sheets, and show the folder in the file manager
///
/// This is what "Open with relicfs" runs. It mounts at ~/NAME.mnt, unless you have SOURCE mounted
/// already. It uses the overlay and the encoding that SOURCE last had. A disc image that has had no
/// overlay gets ~/NAME.edits.
#[derive(clap::Args)]
#[command(mut_arg("foreground", |flag| flag.hide(true)))]
pub struct OpenArgs {
    /// A game's folder, a disc image, an archive or a movie
    source: PathBuf,

    #[command(flatten)]
    options: MountOptions,
}

impl OpenArgs {
    pub fn run(self) -> Result<Exit> {
        let summary =
            format!("Cannot open {}", escaped(self.source.file_name().unwrap_or_default()));
        self.open().inspect_err(|error| desktop::notify(&summary, &error.to_string()))
    }

    fn open(&self) -> Result<Exit> {
        ensure!(!self.options.foreground, invalid, "only `relicfs mount` takes --foreground");
        let source = self.source.canonicalize().at(&self.source)?;
        let point = match mounts::own()?.into_iter().find(|mount| mount.source == source) {
            Some(mount) => MountPoint::new(&mount.point)?,
            None => MountPoint::new(&free_point(&source)?)?,
        };
        // These are the arguments after `open`, which `mount` takes too.
        let typed = Vec::from_iter(std::env::args_os().skip(2));
        if !point.is_alive() {
            let mut command = mount_command()?;
            let overlay = self.add_options(&source, &mut command)?;
            run_mount(command.args(typed).arg(&point.path))?;
            if let Some(overlay) = overlay {
                say(format_args!("edits go to {}", escaped(overlay)))?;
            }
        } else if typed.iter().filter(|argument| *argument != "--").count() > 1 {
            log::warn!(
                "it is mounted already, so these options apply only after `relicfs unmount`"
            );
        }
        say(format_args!("mounted at {}", escaped(&point.path)))?;
        let shown = Command::new("xdg-open").arg(&point.path).status();
        let shown = shown.within("cannot run xdg-open, from the xdg-utils package")?;
        if !shown.success() {
            let gallery = escaped(point.path.join(gallery::PAGE));
            log::warn!(
                "no file manager could show it, but it is mounted; its gallery is {gallery}"
            );
        }
        Ok(Exit::failed_if(!shown.success()))
    }

    /// Gives the command the options that were not typed. Returns the overlay, if that is one of them.
    fn add_options(&self, path: &Path, command: &mut Command) -> Result<Option<PathBuf>> {
        let typed = self.options.for_tree();
        if !typed.previews {
            command.arg("--previews");
        }
        if !typed.sheets {
            command.arg("--sheets");
        }
        let source = views::open_unchecked(path, Options::default())?;
        let last_used = remembered::last_used(&source)?;
        if self.options.encoding().is_none() {
            command.arg(format!("--encoding={}", last_used.encoding));
        }
        let overlay = match last_used.overlay {
            _ if typed.overlay.is_some() => return Ok(None),
            Some(overlay) => overlay,
            None if source.volume().is_disc() && !typed.read_only => new_overlay(path)?,
            None => return Ok(None),
        };
        command.arg("--overlay").arg(&overlay);
        Ok(Some(overlay))
    }
}

/// Makes an overlay for a disc image in the home folder. One that exists may be another disc's.
fn new_overlay(disc: &Path) -> Result<PathBuf> {
    let usual = std::env::home_dir().unwrap_or_default().join(default_point(disc)?);
    let mut overlay = usual.with_extension("edits");
    let mut number = 1;
    while overlay.try_exists().at(&overlay)? {
        number += 1;
        overlay = usual.with_extension(format!("{number}.edits"));
    }
    std::fs::create_dir(&overlay).at(&overlay)?;
    let body = format!("A disc image is never written, so they go to {}", escaped(&overlay));
    desktop::notify("Your edits have a folder of their own", &body);
    Ok(overlay)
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
fn run_mount(command: &mut Command) -> Result<()> {
    let output = command.output()?;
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
