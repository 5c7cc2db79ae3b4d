//! Defines the arguments that several commands take.
//!
//! clap makes the help from the doc comments of the fields, so users read those.

use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::error::Result;
use crate::media::TextEncoding;
use crate::tree::tree_path;

#[derive(Args, Clone)]
pub struct OverlayArgs {
    /// Never write the source: keep edited copies under DIR, and read those
    #[arg(long, value_name = "DIR")]
    pub overlay: Option<PathBuf>,
}

#[derive(Args)]
pub struct PaletteArgs {
    /// Colour pictures that have no palette of their own from a palette's JSON or an indexed PNG
    #[arg(long, value_name = "FILE")]
    pub palette: Option<PathBuf>,
}

#[derive(Args)]
pub struct KeepPaletteArgs {
    /// Never change a picture's or a movie's palette; other colours take the nearest entry
    #[arg(long)]
    pub keep_palette: bool,
}

#[derive(Args)]
pub struct AddColorsArgs {
    /// Give a saved picture the colours that it needs, in entries of its shared palette that no other picture uses
    ///
    /// This is off by default, since the game's program may draw with an entry that no picture uses.
    #[arg(long, conflicts_with_all = ["keep_palette", "palette"])]
    pub add_colors: bool,
}

#[derive(Args)]
pub struct StrictArgs {
    /// Refuse a file that would lose colours or paint, stop the game, or undo a later edit, instead of warning
    #[arg(long)]
    pub strict: bool,
}

/// `--encoding` as clap knows it, with the default that the help shows.
#[derive(Args)]
struct EncodingFlag {
    /// The encoding of the game's text, such as windows-1252, windows-1250 or euc-kr
    #[arg(long, value_name = "LABEL", default_value_t)]
    encoding: TextEncoding,
}

/// `--encoding`, if it was typed. A typed one overrides a mount's, even if it names the default.
pub struct EncodingArgs {
    pub encoding: Option<TextEncoding>,
}

impl Args for EncodingArgs {
    fn augment_args(command: Command) -> Command {
        EncodingFlag::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        EncodingFlag::augment_args_for_update(command)
    }
}

impl FromArgMatches for EncodingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flag = EncodingFlag::from_arg_matches(matches)?;
        let is_typed = matches.value_source("encoding") == Some(ValueSource::CommandLine);
        Ok(Self { encoding: if is_typed { Some(flag.encoding) } else { None } })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.encoding = Self::from_arg_matches(matches)?.encoding.or(self.encoding);
        Ok(())
    }
}

/// The arguments that say how archives are shown, on a mount and in an extract.
#[derive(Args)]
pub struct ViewArgs {
    #[command(flatten)]
    pub palette: PaletteArgs,

    #[command(flatten)]
    pub encoding: EncodingArgs,

    /// Add a gallery, index.html, and under previews/ in each archive and movie add contact sheets, animations, cards, swatches and movie.mkv
    #[arg(long)]
    pub previews: bool,

    /// Add each bank as one picture, such as tBMP/1100.sheet.png, which can be edited and saved
    #[arg(long)]
    pub sheets: bool,
}

/// Turns the paths that were typed into paths of the tree.
pub fn tree_paths(typed: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    typed.iter().map(|path| tree_path(path.as_ref())).collect()
}

/// Returns whether a path that changed is what was meant by `wanted`, or part of it.
pub fn is_related(wanted: &Path, changed: &Path) -> bool {
    // The sprites of `1100.sheet.png` are under `1100`.
    let bank = wanted.with_extension("").with_extension("");
    let is_on_sheet = wanted.to_string_lossy().contains(".sheet") && changed.starts_with(bank);
    changed.starts_with(wanted) || wanted.starts_with(changed) || is_on_sheet
}
