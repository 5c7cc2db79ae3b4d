//! Lets a mount point stand for that mount's source and options.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorContext, Result};
use crate::media::TextEncoding;
use crate::mount::fuse::STATUS_FILE;
use crate::mount::{MountStatus, MountedSource};
use crate::store::{filesystem, mounts};
use crate::text::escaped;
use crate::tree::{Options, Source};
use crate::views;

/// Opens the source that was typed, or that of the mount if a mount point was.
/// `encoding` is the command's own, if it has one.
pub fn open(
    given: &Path,
    options: Options,
    encoding: Option<TextEncoding>,
    open: impl FnOnce(&Path, Options) -> Result<Source>,
) -> Result<Source> {
    // A path that does not resolve is no mount point, and opening it says what is wrong.
    let Ok(path) = filesystem::resolved(given) else { return open(given, options) };
    match mounts::list()?.iter().rfind(|mount| path.starts_with(&mount.point)) {
        Some(mount) if mount.point == path => {
            let mounted = source_of_mount(&path).at(given)?;
            open(&mounted.source.into_path(), combine(options, mounted.options, encoding))
        }
        Some(mount) if is_folder(&path)? => open(given, options).map_err(|error| {
            let point = escaped(&mount.point);
            error.advise(format_args!("to use the mount's options too, make {point} the source"))
        }),
        _ => open(given, options),
    }
}

fn is_folder(path: &Path) -> Result<bool> {
    Ok(filesystem::metadata(path).at(path)?.is_some_and(|found| found.is_dir()))
}

/// Opens the source of the mount that a path lies in, if any. The path in its tree comes with it.
pub fn open_around(given: &Path) -> Result<Option<(Source, PathBuf)>> {
    let path = filesystem::resolved(given)?;
    for mount in mounts::list()?.iter().rev() {
        if let Ok(inner) = path.strip_prefix(&mount.point) {
            let mounted = source_of_mount(&mount.point).at(given)?;
            let options = combine(Options::default(), mounted.options, None);
            let source = views::open(&mounted.source.into_path(), options)?;
            return Ok(Some((source, inner.to_owned())));
        }
    }
    Ok(None)
}

/// Asks a mount for its source and its options.
fn source_of_mount(point: &Path) -> Result<MountedSource> {
    let report =
        fs::read(point.join(STATUS_FILE))
            .within("cannot ask the mount for its options")
            .map_err(|error| error.advise("if its daemon has died, `relicfs unmount` clears it"))?;
    let status: MountStatus = serde_json::from_slice(&report).map_err(Error::invalid)?;
    let Some(mounted) = status.options else {
        let error = Error::unsupported("an earlier release of relicfs made this mount");
        return Err(error.advise("mount it again, or give its source and options"));
    };
    if status.pending > 0 {
        // Syncing flushes the saves of `--batch`, so that the command sees what the mount shows.
        let synced = File::open(point).and_then(|folder| folder.sync_all());
        synced
            .within("cannot pack the saves that wait")
            .map_err(|error| error.advise("`relicfs status` says why"))?;
    }
    Ok(mounted)
}

/// Returns a command's options with a mount's added. An overlay, a palette or an `encoding` that the
/// command names comes first.
fn combine(own: Options, mount: Options, encoding: Option<TextEncoding>) -> Options {
    Options {
        overlay: own.overlay.or(mount.overlay),
        palette: own.palette.or(mount.palette),
        encoding: encoding.unwrap_or(mount.encoding),
        raw: own.raw || mount.raw,
        previews: own.previews || mount.previews,
        sheets: own.sheets || mount.sheets,
        strict: own.strict || mount.strict,
        keep_palette: own.keep_palette || mount.keep_palette,
        add_colors: own.add_colors || mount.add_colors,
        backup: own.backup && mount.backup,
        read_only: mount.read_only,
        ..own
    }
}
