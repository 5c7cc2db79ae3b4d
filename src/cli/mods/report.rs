//! Describes a mod, and what a game holds of it, in words and as JSON.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::outcome::{all_warnings, print_findings};
use crate::cli::output::{announce, say_json};
use crate::cli::warnings::print_warnings;
use crate::error::{Error, Result};
use crate::ops::mods::{Manifest, PathStatus};
use crate::text::escaped;
use crate::tree::Source;
use crate::tree::transaction::Outcome;

/// Says how much of a mod a game holds.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ModStatus {
    Installed,
    PartlyInstalled,
    NotInstalled,
}

impl fmt::Display for ModStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Installed => "installed",
            Self::PartlyInstalled => "partly installed",
            Self::NotInstalled => "not installed",
        })
    }
}

/// What a game held of a mod, and what has been done about it.
pub struct ModReport {
    pub states: Vec<(PathBuf, PathStatus)>,
    pub outcome: Outcome,
}

impl ModReport {
    /// Says how much of the mod the game held before the command.
    pub fn status(&self) -> ModStatus {
        match self.states.iter().filter(|(_, state)| *state == PathStatus::Installed).count() {
            all if all == self.states.len() => ModStatus::Installed,
            0 => ModStatus::NotInstalled,
            _ => ModStatus::PartlyInstalled,
        }
    }

    pub fn print_outcome(&self) {
        self.outcome.changed.iter().map(escaped).for_each(announce);
        print_findings(&self.outcome);
    }

    pub fn print_json(&self, manifest: &Manifest, source: &Source) -> Result<()> {
        print_warnings(&self.outcome.warnings);
        let changed: HashSet<&Path> = self.outcome.changed.iter().map(PathBuf::as_path).collect();
        let mut paths = Vec::new();
        for (path, state) in &self.states {
            let is_changed = changed.contains(path.as_path());
            paths.push(json!({"path": escaped(path), "held": state, "changed": is_changed}));
        }
        let mut report = common_json(manifest, source, &self.outcome);
        report["status"] = json!(self.status());
        report["paths"] = json!(paths);
        report["kept"] = json!(Vec::from_iter(self.outcome.kept.iter().map(escaped)));
        report["errors"] = json!(Vec::from_iter(self.outcome.errors.iter().map(Error::to_string)));
        say_json(&report)
    }
}

/// Returns the JSON fields that the three commands have in common.
pub fn common_json(manifest: &Manifest, source: &Source, outcome: &Outcome) -> Value {
    json!({
        "name": escaped(&manifest.name),
        "version": manifest.version.as_ref().map(escaped),
        "description": manifest.description,
        "warnings": all_warnings(source, outcome),
    })
}

/// Returns the mod's name in quotes, and its version if it has one.
pub fn title(manifest: &Manifest) -> String {
    match &manifest.version {
        Some(version) => format!("\"{}\" {}", escaped(&manifest.name), escaped(version)),
        None => format!("\"{}\"", escaped(&manifest.name)),
    }
}

/// Says in words what a path holds.
pub fn explain(state: PathStatus) -> &'static str {
    match state {
        PathStatus::Original => "it holds the original",
        PathStatus::Installed => "it holds the mod's version",
        PathStatus::OtherMod => "it looks like another mod, or an edit of your own, has changed it",
        PathStatus::OtherEdition => {
            "it looks like the mod was made for another edition of the game"
        }
        PathStatus::Missing => "this game lacks the file, so it is another game or another edition",
    }
}
