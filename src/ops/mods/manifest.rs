//! Reads and writes `mod.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::{TextEncoding, json};
use crate::text::escaped;

pub const MANIFEST_FILE: &str = "mod.json";
pub const FORMAT: u64 = 1;

/// Describes a mod. It says nothing about the new content, so that authors can edit that by hand.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default)]
    pub encoding: TextEncoding,
    /// The name of the one archive or movie that the paths lie in, if they do not start with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default)]
    pub removals: BTreeSet<String>,
    /// The SHA-256 of what each path held in the unedited game, or `None` if the mod adds it.
    pub originals: BTreeMap<String, Option<String>>,
}

impl Manifest {
    pub fn parse(file: &Blob) -> Result<Self> {
        let mut manifest: Self = json::parse_stored(file, FORMAT)?;
        for (path, digest) in &mut manifest.originals {
            check_path(path)?;
            if let Some(digest) = digest {
                let is_digest = digest.len() == 64 && digest.chars().all(|c| c.is_ascii_hexdigit());
                ensure!(is_digest, invalid, "the digest of {} is no SHA-256", escaped(path));
                digest.make_ascii_lowercase();
            }
        }
        for path in &manifest.removals {
            ensure!(
                matches!(manifest.originals.get(path), Some(Some(_))),
                invalid,
                "{} is in removals, but has no digest in originals",
                escaped(path)
            );
        }
        Ok(manifest)
    }

    pub fn render(&self) -> Blob {
        let text = serde_json::to_string_pretty(self).expect("a manifest has only string keys");
        (text + "\n").into_bytes().into()
    }

    /// Goes through the paths for which the mod has a file.
    pub fn saved_paths(&self) -> impl Iterator<Item = &String> {
        self.originals.keys().filter(|path| !self.removals.contains(*path))
    }
}

/// Fails unless a path stays inside a mod's tree on every system.
pub fn check_path(path: &str) -> Result<()> {
    let has_drive = matches!(path.as_bytes(), [_, b':', ..]);
    let has_bad_name = path.split('/').any(|name| matches!(name, "" | "." | ".."));
    ensure!(
        !has_drive && !has_bad_name && !path.contains(['\\', '\0']),
        invalid,
        "the path \"{}\" could lead out of the mod",
        escaped(path)
    );
    Ok(())
}

/// Returns a path of the tree as a mod spells it, with `/` between its names.
pub fn portable_path(path: &Path) -> Result<String> {
    let Some(names) = path.iter().map(|name| name.to_str()).collect::<Option<Vec<_>>>() else {
        return Err(Error::invalid("a mod's paths must be UTF-8; rename it").at(path));
    };
    let spelled = names.join("/");
    check_path(&spelled)?;
    Ok(spelled)
}
