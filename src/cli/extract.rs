//! `relicfs extract`.

use std::path::PathBuf;

use super::Ending;
use super::arguments::{Palette, Previews, SourceArguments, tree_paths};
use super::output::progress;
use crate::error::Result;
use crate::tree::Options;
use crate::tree::batch::Extraction;

/// Write the tree as real files, with no need of FUSE
///
/// Carries on past a damaged resource, and then exits 1.
#[derive(clap::Args)]
pub struct Extract {
    #[command(flatten)]
    source: SourceArguments,

    /// Where to write; it is made if need be
    dir: PathBuf,

    /// Write only what is at or under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write only what `diff` lists: a mod that `import` applies to any copy of the game
    #[arg(long)]
    changed: bool,

    /// Overwrite files that differ
    #[arg(long)]
    force: bool,

    /// Write every resource as .bin, its stored bytes
    #[arg(long)]
    raw: bool,

    #[command(flatten)]
    palette: Palette,

    #[command(flatten)]
    previews: Previews,
}

impl Extract {
    pub fn run(self) -> Result<Ending> {
        let source = self.source.open(Options {
            raw: self.raw,
            palette: self.palette.palette,
            previews: self.previews.previews,
            ..Options::default()
        })?;
        let extraction = Extraction::new(&source, &tree_paths(&self.paths)?, self.changed);
        if self.changed && extraction.len() == 0 {
            log::warn!("no file differs from the originals");
        }
        let bar = progress(extraction.len());
        let errors = extraction.write(&source, &self.dir, self.force, || bar.inc(1));
        drop(bar);
        Ok(Ending::after(&errors))
    }
}
