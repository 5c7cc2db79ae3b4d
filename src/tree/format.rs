//! Defines how a kind of container is recognised and opened.

#[cfg(feature = "cli")]
use std::path::Path;
use std::sync::Arc;

#[cfg(feature = "cli")]
use super::blueprint::Rebuild;
use super::context::ViewContext;
#[cfg(feature = "cli")]
use super::node::PREVIEWS;
use super::view::View;
use crate::blob::Blob;
use crate::error::{Error, Result};

/// This many of a file's first bytes are read once for all the formats.
const HEAD_BYTES: usize = 12;

/// A kind of container.
pub trait Format: Sync {
    /// Returns its name, and the rules for the names of its files.
    fn info(&self) -> &'static FormatInfo;

    /// Returns whether a file is of this format. Every file of a game is probed, so this should read
    /// little. The first 12 bytes are in memory already.
    fn probe(&self, file: &Blob) -> Result<bool>;

    /// Reads as little of the file as will show whether it can be used.
    fn open(&self, file: Blob, context: &ViewContext) -> Result<Arc<dyn View>>;

    /// Returns what makes its containers from their files. Without that, a complete tree stores each
    /// container whole.
    #[cfg(feature = "cli")]
    fn rebuilder(&self) -> Option<&dyn Rebuild> {
        None
    }
}

/// Holds what is true of all the containers of a format.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub struct FormatInfo {
    /// No other format has this name. Complete trees store it.
    pub name: &'static str,
    /// The extensions of the files that can be saved into it.
    pub extensions: &'static [&'static str],
    /// How the names in a container's top folder start, where that is not with a digit.
    pub top_level_prefixes: &'static [&'static str],
    /// What a message says about the names that can be saved, if it can suggest no one path.
    pub naming_advice: &'static str,
    /// The name under which a container shows itself as one file, such as `movie.smk`.
    pub whole_file: Option<&'static str>,
    /// What is in the names of files that are made from others, besides previews and the whole file.
    pub derived_marker: Option<&'static str>,
    /// Whether a file can be removed from a container.
    pub has_removable_files: bool,
}

impl FormatInfo {
    /// Describes a format with no special names, into which nothing can be saved.
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            extensions: &[],
            top_level_prefixes: &[],
            naming_advice: "follow the names that `relicfs ls` lists",
            whole_file: None,
            derived_marker: None,
            has_removable_files: false,
        }
    }

    /// Returns whether a path stands for the whole container.
    pub fn is_whole_file(&self, path: &str) -> bool {
        self.whole_file == Some(path)
    }

    /// Returns whether what lies at a path is made from other files. It need not exist yet.
    #[cfg(feature = "cli")]
    pub fn is_derived(&self, path: &str) -> bool {
        let is_marked = self.derived_marker.is_some_and(|marker| path.contains(marker));
        is_marked || path.starts_with(PREVIEWS) || self.is_whole_file(path)
    }
}

/// The formats that a source is searched for.
pub struct Formats {
    pub all: &'static [&'static dyn Format],
    /// Says what is wrong with a file of none of them, or fails if the file cannot be read.
    pub explain_unknown: fn(&Blob) -> Result<Error>,
}

impl Formats {
    /// Returns a file's format, if it has one of these.
    pub fn detect(&self, file: &Blob) -> Result<Option<&'static dyn Format>> {
        let head = file.read(0, HEAD_BYTES)?.into_owned();
        let rest = file.after(head.len() as u64);
        let file = Blob::join([head.into(), rest]);
        for &format in self.all {
            if format.probe(&file)? {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }

    /// Does the same, but fails if the file has none of the formats.
    pub fn require(&self, file: &Blob) -> Result<&'static dyn Format> {
        match self.detect(file)? {
            Some(format) => Ok(format),
            None => Err((self.explain_unknown)(file)?),
        }
    }

    /// Returns whether a file's extension suggests that it was meant to be saved into a container.
    #[cfg(feature = "cli")]
    pub fn has_known_extension(&self, path: &Path) -> bool {
        let Some(extension) = path.extension() else { return false };
        let mut known = self.all.iter().flat_map(|format| format.info().extensions);
        known.any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// Returns whether a name, in lower case, is like those in a container's top folder.
    #[cfg(feature = "cli")]
    pub fn is_top_level_name(&self, name: &str) -> bool {
        self.all.iter().any(|format| {
            let info = format.info();
            let has_prefix = info.top_level_prefixes.iter().any(|prefix| name.starts_with(prefix));
            has_prefix || info.is_whole_file(name)
        })
    }
}
