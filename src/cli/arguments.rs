//! Defines the arguments that several commands take.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::{Result, ensure};
use crate::media::TextEncoding;
use crate::text::escaped;
use crate::tree::pending::recovery;
use crate::tree::{Options, Source, tree_path};
use crate::views;

#[derive(Args, Clone, Default)]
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
pub struct KeepPalette {
    /// Never change a picture's or a movie's palette; other colours take the nearest entry
    #[arg(long)]
    pub keep_palette: bool,
}

#[derive(Args, Default)]
pub struct Strict {
    /// Refuse a file that would lose colours or paint, or undo a later edit, instead of warning
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args, Default)]
pub struct Encoding {
    /// The encoding of the game's text, such as windows-1252, windows-1250 or euc-kr
    #[arg(long, value_name = "LABEL", default_value_t)]
    pub encoding: TextEncoding,
}

#[derive(Args, Default)]
pub struct ExtraFiles {
    /// Add contact sheets, animations, swatches and movie.mkv, under previews/ in each archive and movie
    #[arg(long)]
    pub previews: bool,

    /// Add each bank as one picture, such as tBMP/1100.sheet.png, which can be edited and saved
    #[arg(long)]
    pub sheets: bool,
}

#[derive(Args, Clone)]
pub struct SourceArguments {
    /// A game's folder, a disc image, an archive, a movie, or a mount point of one of those
    source: PathBuf,

    #[command(flatten)]
    overlay: Overlay,

    #[arg(skip)]
    will_write: bool,
}

impl SourceArguments {
    pub fn new(source: PathBuf, overlay: Overlay) -> Self {
        Self { source, overlay, will_write: false }
    }

    /// Opens the source with `open`. A mount point stands for that mount's source and options.
    fn open_with(
        &self,
        options: Options,
        open: impl FnOnce(&Path, Options) -> Result<Source>,
    ) -> Result<Source> {
        let options = Options { overlay: self.overlay.overlay.clone(), ..options };
        #[cfg(feature = "mount")]
        let source = super::mounted_source::open(&self.source, options, open)?;
        #[cfg(not(feature = "mount"))]
        let source = open(&self.source, options)?;
        settle_waiting_saves(&source, self.will_write);
        Ok(source)
    }

    /// Says whether the command changes the game, so that saves which wait must be packed first.
    pub fn writing(&self, will_write: bool) -> Self {
        Self { will_write, ..self.clone() }
    }

    pub fn open(&self, options: Options) -> Result<Source> {
        self.require_containers(self.open_with(options, views::open)?)
    }

    /// Opens a source as a complete tree shows it, whatever a mount's options are. It need not hold
    /// any archive or movie.
    pub fn open_for_complete_tree(&self, options: Options) -> Result<Source> {
        self.open_with(options, |path, options| {
            let plain =
                Options { raw: false, previews: false, sheets: false, palette: None, ..options };
            views::open(path, plain)
        })
    }

    /// Opens a source as a mod sees it, whatever a mount's options are: converted, and with its text
    /// in the mod's `encoding` if it has one yet.
    pub fn open_for_mod(&self, options: Options, encoding: Option<TextEncoding>) -> Result<Source> {
        let source = self.open_with(options, |path, options| {
            let encoding = encoding.unwrap_or(options.encoding);
            views::open(path, Options { encoding, raw: false, ..options })
        })?;
        self.require_containers(source)
    }

    fn require_containers(&self, source: Source) -> Result<Source> {
        ensure!(
            source.has_containers(),
            invalid,
            "found no Mohawk archive or Smacker movie in {}; give the folder that holds the game's .MHK or .SMK files, or its disc image",
            escaped(&self.source)
        );
        Ok(source)
    }

    /// Opens a source that may be too damaged to show.
    pub fn open_unchecked(&self, options: Options) -> Result<Source> {
        self.open_with(options, views::open_unchecked)
    }
}

/// Deals with the saves that a mount has accepted and not packed. A command that writes packs them,
/// so that its own edits come later. Any other only warns of them.
pub fn settle_waiting_saves(source: &Source, will_write: bool) {
    let source_context = source.context();
    let warnings = if will_write && !source_context.options().read_only {
        recovery::replay_logs(source, source_context.state_dir()).into_warnings()
    } else {
        recovery::name_logs(source)
    };
    for warning in warnings {
        source_context.journal().add(warning);
    }
}

/// Warns a command that looks for edits that it will find none, if its source is a bare disc image.
pub fn warn_if_overlay_is_missing(source: &Source) {
    if source.volume().is_disc() && source.context().options().overlay.is_none() {
        log::warn!("a disc image holds no edits; add the --overlay DIR that you mounted it with");
    }
}

pub fn tree_paths(typed: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    typed.iter().map(|path| tree_path(path.as_ref())).collect()
}
