//! Identifies a mod and its version.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::escaped;

/// The name of a mod whose author gave it none starts with this.
pub const DEFAULT_NAME_PREFIX: &str = "Changes to ";

/// Identifies one version of a mod.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    pub version: Option<String>,
    /// A checksum of its paths and files.
    pub checksum: String,
}

impl Release {
    /// Returns whether both are versions of one mod. Letter case does not count, and unrelated mods
    /// may share a default name.
    pub fn is_same_mod(&self, other: &Self) -> bool {
        let has_own_name = !self.name.starts_with(DEFAULT_NAME_PREFIX);
        let is_same_name = self.name.to_lowercase() == other.name.to_lowercase();
        is_same_name && (has_own_name || self.checksum == other.checksum)
    }
}

impl fmt::Display for Release {
    /// Writes its name in quotes, and its version if it has one.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", escaped(&self.name))?;
        match &self.version {
            Some(version) => write!(f, " {}", escaped(version)),
            None => Ok(()),
        }
    }
}
