//! Implements `relicfs mount`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, FromArgMatches};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::daemon;
use super::mount_options::{MountOptions, as_flags};
use super::mount_point::MountPoint;
use super::notifications;
use crate::cli::exit::Exit;
use crate::cli::output::{complain, log_to, say};
use crate::cli::remembered;
use crate::cli::source::no_containers;
use crate::error::{ErrorContext, Result, ensure};
use crate::mount::Workspace;
use crate::mount::fuse;
use crate::store::filesystem::resolved;
use crate::text::escaped;
use crate::tree::Source;

/// How long programs have to let go of a mount that a signal has ended.
const EXIT_DELAY: Duration = Duration::from_secs(1);

/// Show an archive, a movie or a game's folder as ordinary files
///
/// Returns once the mount is usable. A file that is saved there is repacked when it is closed.
#[derive(clap::Args)]
pub struct MountArgs {
    /// A game's folder, a disc image, an archive or a movie
    source: PathBuf,

    /// An empty folder, or one to make and remove afterwards [default: ./NAME.mnt, after SOURCE]
    mountpoint: Option<PathBuf>,

    #[command(flatten)]
    options: MountOptions,

    /// The same options as a list, such as ro,cache-size=64M
    #[arg(short = 'o', value_name = "OPTIONS", value_delimiter = ',')]
    listed: Vec<String>,
}

impl MountArgs {
    pub fn run(self) -> Result<Exit> {
        let options = self.all_options().unwrap_or_else(|error| error.exit());
        let is_given = self.mountpoint.is_some();
        let point = match self.mountpoint {
            Some(point) => point,
            None => default_point(&self.source)?,
        };
        let exit = mount(&self.source, &point, &options)?;
        if exit == Exit::Done && !is_given && !options.foreground && !daemon::is_daemon() {
            say(format_args!("mounted at {}", escaped(&point)))?;
        }
        Ok(exit)
    }

    /// Parses the command line again, with the `-o` list added to it as flags.
    fn all_options(&self) -> Result<MountOptions, clap::Error> {
        // This reports a mistake in the list's own spelling.
        MountOptions::from_list(&self.listed)?;
        let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        let end = arguments.iter().position(|it| it == "--").unwrap_or(arguments.len());
        arguments.splice(end..end, as_flags(&self.listed).into_iter().map(OsString::from));
        let command = Self::augment_args(clap::Command::new("mount").args_override_self(true));
        MountOptions::from_arg_matches(&command.try_get_matches_from(arguments)?)
    }
}

/// Returns `NAME.mnt`, where NAME is the name of the source.
pub fn default_point(source: &Path) -> Result<PathBuf> {
    let resolved = source.canonicalize().at(source)?;
    let mut name = source.file_name().or(resolved.file_name()).unwrap_or_default().to_owned();
    name.push(".mnt");
    Ok(name.into())
}

/// Mounts for the command line of this process, in the background unless the options forbid it.
pub fn mount(source: &Path, point: &Path, options: &MountOptions) -> Result<Exit> {
    if !options.foreground {
        if !daemon::is_daemon() {
            return daemon::spawn();
        }
        daemon::detach();
    }
    start(source, &MountPoint::new(point)?, options)
}

/// Returns a command that mounts, for another command to give arguments to and run.
pub fn mount_command() -> Result<std::process::Command> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    command.arg("mount");
    Ok(command)
}

/// Opens the source, and serves it in this process until the mount ends.
fn start(path: &Path, point: &MountPoint, options: &MountOptions) -> Result<Exit> {
    let source = crate::views::open(path, options.for_tree())?;
    check_apart(&source, &point.path)?;
    if !source.has_containers() {
        complain(format_args!("warning: {}", no_containers(&source, path)));
    }
    let obstacle = if options.read_only { None } else { source.check_writable().err() };
    if let Some(error) = &obstacle {
        // The error about a disc image names the option itself.
        let advice =
            if source.volume().is_disc() { "" } else { "; to edit, mount with --overlay DIR" };
        complain(format_args!("mounting read-only: {error}{advice}"));
    }
    point.prepare()?;
    remembered::remind(&source, options.encoding().is_none());
    remembered::remember(&source, options.encoding());
    if !options.read_only {
        source.volume().sweep()?;
    }
    let workspace = Workspace::new(source, &point.path, options.batch)?;
    let mut rules = options.for_kernel();
    rules.read_only |= obstacle.is_some();
    workspace.recover(rules.read_only);
    let exit = serve(workspace, point, rules, options.foreground);
    point.tidy();
    exit
}

/// Fails if the daemon would need a file under its own mount point, and so wait on itself.
fn check_apart(source: &Source, point: &Path) -> Result<()> {
    let root = source.volume().root();
    let options = source.context().options();
    ensure!(root != point, invalid, "the mount point is the source itself; give another folder");
    ensure!(
        !resolved(&options.state_folder)?.starts_with(point),
        invalid,
        "the state folder is inside the mount point; mount elsewhere, or set XDG_STATE_HOME"
    );
    if let Some(overlay) = &options.overlay {
        let overlay = resolved(overlay)?;
        let mut takes_copies = false;
        if let Ok(inner) = point.strip_prefix(&overlay) {
            takes_copies = source.volume().examine(inner)?.is_some();
        }
        ensure!(
            !overlay.starts_with(point) && !takes_copies,
            invalid,
            "the overlay and the mount point overlap; give two separate folders"
        );
    }
    Ok(())
}

/// Answers requests until an unmount or a signal, and then logs what is left over.
fn serve(
    workspace: Arc<Workspace>,
    point: &MountPoint,
    rules: fuse::Rules,
    is_foreground: bool,
) -> Result<Exit> {
    let log_path = point.state_dir.log();
    let log = File::options().create(true).append(true).open(&log_path).at(&log_path)?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let mut session = fuse::FuseSession::new(workspace.clone(), &point.path, rules)?;
    // This looks at the mount point, so it comes before anyone is told and can unmount.
    let mut unmount = session.unmounter();
    if !is_foreground {
        daemon::announce_ready()?;
    }
    log_to(log);
    log::info!(
        "mounted {} at {}",
        escaped(workspace.source().volume().root()),
        escaped(&point.path)
    );

    notifications::start(&workspace);
    let finish_requests = session.finisher();
    // The mount ends when the first of two threads sends its result.
    let (after_signal, results) = std::sync::mpsc::channel();
    let after_serving = after_signal.clone();
    std::thread::spawn(move || after_serving.send(session.serve()));
    std::thread::spawn(move || {
        signals.forever().next();
        let unmounted = unmount();
        // The mount is out of sight, but a shell that sits in it would keep it alive for ever.
        std::thread::sleep(EXIT_DELAY);
        after_signal.send(unmounted)
    });
    let outcome = results.recv().unwrap_or(Ok(()));

    finish_requests();
    let leftovers = workspace.finish();
    for line in leftovers.to_string().lines() {
        log::warn!("{line}");
    }
    notifications::report_end(&leftovers);
    log::info!("unmounted");
    crate::store::remove_temporary_files();
    outcome?;
    Ok(Exit::failed_if(leftovers.has_failures()))
}
