//! Reads and writes `mod.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::release::Release;
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::json::Int;
use crate::media::{TextEncoding, json};
use crate::text::escaped;
use crate::warning::{Note, WarningKind};

pub const MANIFEST_FILE: &str = "mod.json";
/// A mod has this format unless it needs the next, so that every release can install it.
pub const FIRST_FORMAT: i64 = 1;
/// A mod of this format may hold patches of frames.
pub const PATCHES_FORMAT: i64 = 2;

/// Describes a mod. It says nothing about the new content, so that authors can edit that by hand.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format: Int<FIRST_FORMAT, PATCHES_FORMAT>,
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
    /// The keys that mean nothing to us. They stay when the file is written again.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
    /// Whether the file had bytes that are not UTF-8, which have become U+FFFD here.
    #[serde(skip)]
    pub is_garbled: bool,
}

impl Manifest {
    pub fn parse(file: &Blob) -> Result<Self> {
        let mut manifest: Self = json::parse_stored(file, PATCHES_FORMAT as u64)?;
        (_, _, manifest.is_garbled) = encoding_rs::UTF_8.decode(&file.bytes()?);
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

    /// Returns warnings of what its author probably did not mean.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        if self.is_garbled {
            let note =
                Note::new(WarningKind::Damaged, "it is not UTF-8, so some letters cannot be read");
            notes.push(note.with_remedy("save it as UTF-8"));
        }
        for key in self.unknown.keys() {
            let problem = format!("the key \"{}\" is unknown, and is passed over", escaped(key));
            let known =
                "format, name, version, description, encoding, file, removals and originals";
            notes.push(
                Note::new(WarningKind::LeftOut, problem)
                    .with_remedy(format!("the keys are {known}")),
            );
        }
        notes
    }

    pub fn release(&self, checksum: String) -> Release {
        Release { name: self.name.clone(), version: self.version.clone(), checksum }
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
