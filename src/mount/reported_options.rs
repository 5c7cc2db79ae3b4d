//! Describes a mount's source and options in its status, so that other commands can use them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::media::TextEncoding;
use crate::tree::{Options, Source};

/// The options that decide what a mount shows and how it saves.
#[derive(Serialize, Deserialize)]
pub struct ReportedOptions {
    source: ExactPath,
    overlay: Option<ExactPath>,
    palette: Option<ExactPath>,
    encoding: TextEncoding,
    raw: bool,
    previews: bool,
    #[serde(default)]
    sheets: bool,
    strict: bool,
    keep_palette: bool,
    backup: bool,
    read_only: bool,
}

/// A path in JSON. One that is not UTF-8 is a list of its bytes.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum ExactPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl ExactPath {
    fn new(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.into()),
            None => Self::Bytes(path.as_os_str().as_bytes().into()),
        }
    }

    fn into_path(self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => OsString::from_vec(bytes).into(),
        }
    }
}

impl ReportedOptions {
    pub(super) fn of(source: &Source) -> Self {
        let options = source.context().options();
        Self {
            source: ExactPath::new(source.volume().root()),
            overlay: options.overlay.as_deref().map(ExactPath::new),
            palette: options.palette.as_deref().map(ExactPath::new),
            encoding: options.encoding,
            raw: options.raw,
            previews: options.previews,
            sheets: options.sheets,
            strict: options.strict,
            keep_palette: options.keep_palette,
            backup: options.backup,
            read_only: options.read_only,
        }
    }

    /// Returns the mount's source, and a command's options with the mount's added. An overlay or a
    /// palette that the command names comes first, and so does its encoding if `has_own_encoding`.
    pub fn add_to(self, own: Options, has_own_encoding: bool) -> (PathBuf, Options) {
        let options = Options {
            overlay: own.overlay.or(self.overlay.map(ExactPath::into_path)),
            palette: own.palette.or(self.palette.map(ExactPath::into_path)),
            encoding: if has_own_encoding { own.encoding } else { self.encoding },
            raw: own.raw || self.raw,
            previews: own.previews || self.previews,
            sheets: own.sheets || self.sheets,
            strict: own.strict || self.strict,
            keep_palette: own.keep_palette || self.keep_palette,
            backup: own.backup && self.backup,
            read_only: self.read_only,
            ..own
        };
        (self.source.into_path(), options)
    }
}
