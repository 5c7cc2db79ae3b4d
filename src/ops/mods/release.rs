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
    /// Returns whether it has this name, in any letter case.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    /// Returns whether both are versions of one mod. Unrelated mods may share a default name.
    pub fn is_same_mod(&self, other: &Self) -> bool {
        let has_own_name = !self.name.starts_with(DEFAULT_NAME_PREFIX);
        self.is_called(&other.name) && (has_own_name || self.checksum == other.checksum)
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
