//! `relicfs mount`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::daemon::{self, Starter};
use super::mount_options::MountOptions;
use super::mount_point::MountPoint;
use super::output::{complain, log_to, say};
use super::{Ending, desktop};
use crate::error::{Context, Result, ensure};
use crate::fuse;
use crate::text::plain;
use crate::tree::{Source, Workspace};

/// How long programs have to let go of a mount that a signal has ended.
const LAST_CALL: Duration = Duration::from_secs(1);

/// Show an archive, a movie or a game's folder as ordinary files
///
/// Returns once the mount is usable. A file that is saved there is repacked when it is closed.
#[derive(clap::Args)]
pub struct Mount {
    /// An archive, a movie, or a folder that holds some
    source: PathBuf,

    /// An empty folder, or one to make and remove afterwards [default: ./NAME.mnt, after SOURCE]
    mountpoint: Option<PathBuf>,

    #[command(flatten)]
    options: MountOptions,

    /// The same options as a list, such as ro,cache-size=64M
    #[arg(short = 'o', value_name = "OPTIONS", value_delimiter = ',')]
    listed: Vec<String>,
}

impl Mount {
    pub fn run(self) -> Result<Ending> {
        let options = self.options.merge(&self.listed).unwrap_or_else(|error| error.exit());
        let (point, is_given) = match self.mountpoint {
            Some(point) => (point, true),
            None => (default_point(&self.source)?, false),
        };
        let ending = mount(&self.source, &point, &options)?;
        if ending == Ending::Done && !is_given && !options.foreground {
            say(format_args!("mounted at {}", plain(&point)))?;
        }
        Ok(ending)
    }
}

pub fn default_point(source: &Path) -> Result<PathBuf> {
    let resolved = source.canonicalize().at(source)?;
    let mut name = source.file_name().or(resolved.file_name()).unwrap_or_default().to_owned();
    name.push(".mnt");
    Ok(name.into())
}

pub fn mount(source: &Path, point: &Path, options: &MountOptions) -> Result<Ending> {
    let run = |starter| start(source, &MountPoint::new(point)?, options, starter);
    if options.foreground { run(Starter::foreground()) } else { daemon::spawn(run) }
}

fn start(
    path: &Path,
    point: &MountPoint,
    options: &MountOptions,
    starter: Starter,
) -> Result<Ending> {
    let source = Source::open(path, options.for_tree())?;
    ensure!(
        source.root() != point.path,
        invalid,
        "the mount point is the source itself; give another folder"
    );
    if !source.has_containers() {
        complain(format_args!(
            "warning: found no Mohawk archive or Smacker movie in {}",
            plain(path)
        ));
    }
    let obstacle = if options.read_only { None } else { source.check_writable().err() };
    if let Some(error) = &obstacle {
        complain(format_args!("mounting read-only: {error}; to edit, mount with --overlay DIR"));
    }
    point.prepare()?;
    let workspace = Arc::new(Workspace::new(source, point.shelf.clone()));
    let mut rules = options.for_kernel();
    rules.read_only |= obstacle.is_some();
    let ending = serve(workspace, point, rules, starter);
    point.tidy();
    ending
}

fn serve(
    workspace: Arc<Workspace>,
    point: &MountPoint,
    rules: fuse::Rules,
    starter: Starter,
) -> Result<Ending> {
    let log_path = point.shelf.log();
    let log = File::options().create(true).append(true).open(&log_path).at(&log_path)?;
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let mut mount = fuse::Mount::new(workspace.clone(), &point.path, rules)?;
    starter.announce()?;
    log_to(log);
    log::info!("mounted {} at {}", plain(workspace.source().root()), plain(&point.path));

    desktop::announce_refusals(workspace.subscribe());
    let (mut unmount, (ended, end)) = (mount.unmounter(), std::sync::mpsc::channel());
    let served = ended.clone();
    std::thread::spawn(move || served.send(mount.serve()));
    std::thread::spawn(move || {
        signals.forever().next();
        let unmounted = unmount();
        // The mount is out of sight, but a shell that sits in it would keep it alive for ever.
        std::thread::sleep(LAST_CALL);
        ended.send(unmounted)
    });
    let outcome = end.recv().unwrap_or(Ok(()));

    let leftovers = workspace.finish();
    leftovers.to_string().lines().for_each(|line| log::warn!("{line}"));
    log::info!("unmounted");
    outcome.map(|()| Ending::failed_if(leftovers.has_failures()))
}
