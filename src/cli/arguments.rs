//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::{Result, ensure};
use crate::text::plain;
use crate::tree::{Options, Source, tree_path};

#[derive(Args, Default)]
pub struct Overlay {
    /// Never write the source: keep edited copies under DIR, and read those
    #[arg(long, value_name = "DIR")]
    pub overlay: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Palette {
    /// Colour pictures that have no palette of their own from a palette's JSON or an indexed PNG
    #[arg(long, value_name = "FILE")]
    pub palette: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Previews {
    /// Add contact sheets, animations and swatches, under previews/ in each archive and movie
    #[arg(long)]
    pub previews: bool,
}

#[derive(Args)]
pub struct SourceArguments {
    /// An archive, a movie, or a folder that holds some
    source: PathBuf,

    #[command(flatten)]
    overlay: Overlay,
}

impl SourceArguments {
    fn with_overlay(&self, options: Options) -> Options {
        Options { overlay: self.overlay.overlay.clone(), ..options }
    }

    pub fn open(&self, options: Options) -> Result<Source> {
        let source = Source::open(&self.source, self.with_overlay(options))?;
        ensure!(
            source.has_containers(),
            invalid,
            "found no Mohawk archive or Smacker movie in {}",
            plain(&self.source)
        );
        Ok(source)
    }

    pub fn unexamined(&self) -> Result<Source> {
        Source::unexamined(&self.source, self.with_overlay(Options::default()))
    }
}

pub fn tree_paths(typed: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    typed.iter().map(|path| tree_path(path.as_ref())).collect()
}
