//! Defines the options with which a source is opened.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Error;
#[cfg(feature = "mount")]
use crate::error::Result;
use crate::limits::MIB;
use crate::media::TextEncoding;
#[cfg(feature = "mount")]
use crate::store::filesystem;
use crate::store::{exact_path, state};
use crate::warning::Note;

/// How a source is shown and saved.
///
/// A mount's status and its log of saves hold these as JSON. That leaves out the options which concern
/// only the running process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// Show every resource as its stored bytes.
    pub raw: bool,
    /// The most memory, in bytes, to spend on decoded data.
    #[serde(skip)]
    pub cache_size: u64,
    /// Copy an archive or movie to `NAME.orig` before its first change.
    pub backup: bool,
    /// Turn [some kinds](crate::WarningKind::is_refused_by_strict) of warning into errors.
    pub strict: bool,
    /// Never change a picture's or a movie's palette. Other colours take the nearest entry.
    pub keep_palette: bool,
    /// Let a picture that shares its palette change the entries that no other picture uses.
    pub add_colors: bool,
    /// Repeat the rows of movies that are shown at double height.
    #[serde(skip)]
    pub display_size: bool,
    /// Add contact sheets, animations and swatches under `previews/`.
    pub previews: bool,
    /// Add a sprite sheet beside each bank. Saving it saves the sprites that changed.
    pub sheets: bool,
    /// A folder that takes every change, so that the source is never written.
    #[serde(with = "exact_path")]
    pub overlay: Option<PathBuf>,
    /// A palette's JSON or an indexed PNG, to use in place of the archives' own palettes.
    #[serde(with = "exact_path")]
    pub palette: Option<PathBuf>,
    /// The encoding of the game's text.
    pub encoding: TextEncoding,
    /// Where logs, scratch files and refused saves are kept.
    #[serde(skip)]
    pub state_folder: PathBuf,
    /// Whether other users can reach the mount, so that files must be as private as their archives.
    #[serde(skip)]
    pub(crate) allow_other: bool,
    /// Whether the source is reached through a mount that was made with `--read-only`.
    pub(crate) read_only: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            raw: false,
            cache_size: 256 * MIB,
            backup: true,
            strict: false,
            keep_palette: false,
            add_colors: false,
            display_size: false,
            previews: false,
            sheets: false,
            overlay: None,
            palette: None,
            encoding: TextEncoding::default(),
            state_folder: state::home(),
            allow_other: false,
            read_only: false,
        }
    }
}

impl Options {
    /// Returns the same options with paths that mean the same to any process.
    #[cfg(feature = "mount")]
    pub(crate) fn with_resolved_paths(&self) -> Result<Self> {
        let overlay = self.overlay.as_deref().map(filesystem::resolved).transpose()?;
        let palette = self.palette.as_deref().map(filesystem::resolved).transpose()?;
        Ok(Self { overlay, palette, ..self.clone() })
    }

    /// Returns the error that takes a warning's place under these options, if there is one.
    pub(crate) fn refusal_of(&self, note: &Note) -> Option<Error> {
        if self.strict { note.strict_refusal() } else { None }
    }
}
