//! Implements `relicfs extract`.

use std::path::PathBuf;

use super::arguments::{ViewArgs, tree_paths};
use super::exit::Exit;
use super::output::{complain, progress};
use super::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::Result;
use crate::ops::{self, Extraction, Progress};
use crate::text::counted;
use crate::tree::Options;

/// Write the tree as real files, with no need of FUSE
///
/// Carries on past a damaged resource, and then exits 1.
#[derive(clap::Args)]
pub struct ExtractArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Where to write; it is made if need be
    dir: PathBuf,

    /// Write only what is at or under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write only what `diff` lists: a mod that `import` applies to any copy of the game
    #[arg(long)]
    changed: bool,

    /// Write the game's other files too, and all that `build` needs to give back every file exactly
    #[arg(long, conflicts_with_all = ["paths", "changed", "raw", "palette", "previews", "sheets"])]
    complete: bool,

    /// Overwrite files that differ
    #[arg(long)]
    force: bool,

    /// Write every resource as .bin, its stored bytes
    #[arg(long)]
    raw: bool,

    #[command(flatten)]
    view: ViewArgs,
}

impl ExtractArgs {
    pub fn run(self) -> Result<Exit> {
        let options = Options {
            raw: self.raw,
            palette: self.view.palette.palette,
            previews: self.view.previews,
            sheets: self.view.sheets,
            ..Options::default()
        };
        let source = self.source.with_encoding(self.view.encoding.encoding);
        let source = if self.complete {
            source.open_for_complete_tree(options)?
        } else {
            source.open(options)?
        };
        let paths = tree_paths(&self.paths)?;
        let is_plain = paths.is_empty() && !self.changed && !self.complete;
        // The game's files are listed first, since the tree may be written inside the game's folder.
        let game_files = if is_plain { ops::paths_of_files(&source) } else { Ok(Vec::new()) };
        let bar = progress(0);
        let report = |progress| match progress {
            Progress::Listed(files) => bar.inc_length(files as u64),
            Progress::Finished => bar.inc(1),
            Progress::Failed(error) => bar.suspend(|| complain(error)),
        };
        let is_whole = if self.complete {
            ops::extract_complete(&source, &self.dir, self.force, report)?
        } else if self.changed {
            Extraction::of_changes(&source, &paths).write(&self.dir, self.force, report)
        } else {
            Extraction::of_all(&source, &paths).write(&self.dir, self.force, report)
        };
        let is_empty = bar.length() == Some(0);
        drop(bar);
        if is_plain && source.context().options().previews && !is_empty {
            ops::extract_gallery(&source, &self.dir, self.force)?;
        }
        if self.changed && is_empty {
            log::warn!("no file differs from the originals");
            warn_if_overlay_is_missing(&source);
        }
        // A folder that cannot be listed has been reported by now.
        if let Ok(game_files) = game_files
            && let count @ 1.. = ops::count_other_files(&source, &game_files)
        {
            complain(format_args!(
                "left out {}, since only archives and movies are extracted; --complete copies the rest",
                counted(count, "other file")
            ));
        }
        Ok(Exit::failed_if(!is_whole))
    }
}
