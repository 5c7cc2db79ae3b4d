//! Describes a mod, and what a game holds of it, in words and as JSON.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use crate::cli::outcome::{all_warnings, print_findings};
use crate::cli::output::{announce, complain, say_json};
use crate::cli::source::SourceArgs;
use crate::cli::warnings::print_warnings;
use crate::error::{Error, Result};
use crate::ops::mods::{Manifest, Package, PathState, PathStatus, Release};
use crate::text::escaped;
use crate::tree::transaction::Outcome;
use crate::tree::{Options, Source};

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
    pub states: BTreeMap<PathBuf, PathState>,
    pub outcome: Outcome,
}

impl ModReport {
    /// Says how much of the mod the game held before the command.
    pub fn status(&self) -> ModStatus {
        match self.states.values().filter(|state| state.status == PathStatus::Installed).count() {
            all if all == self.states.len() => ModStatus::Installed,
            0 => ModStatus::NotInstalled,
            _ => ModStatus::PartlyInstalled,
        }
    }

    pub fn print_outcome(&self, release: &Release) {
        self.outcome.changed.iter().map(escaped).for_each(announce);
        print_findings(&self.outcome);
        if !self.outcome.errors.is_empty() && !self.outcome.changed.is_empty() {
            complain(format_args!(
                "{release} is only partly in the game; run this again to finish"
            ));
        }
    }

    pub fn print_json(
        &self,
        release: &Release,
        description: Option<&str>,
        source: &Source,
    ) -> Result<()> {
        print_warnings(&self.outcome.warnings);
        let changed: HashSet<&Path> = self.outcome.changed.iter().map(PathBuf::as_path).collect();
        let mut paths = Vec::new();
        let mut states = Vec::from_iter(&self.states);
        states.sort_by_key(|(_, state)| state.status == PathStatus::Missing);
        for (path, state) in states {
            let is_changed = changed.contains(path.as_path());
            let mut entry =
                json!({"path": escaped(path), "held": state.status, "changed": is_changed});
            if let Some(other) = &state.other_mod {
                entry["other_mod"] = escaped(&other.name).into();
            }
            paths.push(entry);
        }
        let mut report = common_json(release, description, source, &self.outcome);
        report["status"] = json!(self.status());
        report["paths"] = json!(paths);
        report["kept"] = json!(Vec::from_iter(self.outcome.kept.iter().map(escaped)));
        report["errors"] = json!(Vec::from_iter(self.outcome.errors.iter().map(Error::to_string)));
        say_json(&report)
    }
}

/// Reads a mod's manifest, and then opens the game in the mod's encoding.
pub fn open_mod_and_game(
    package: &mut Package,
    game: &SourceArgs,
    options: Options,
) -> Result<(Manifest, Source)> {
    let manifest = package.manifest()?;
    let source = game.with_encoding(Some(manifest.encoding)).open_for_mod(options)?;
    for note in manifest.notes() {
        source.context().journal().add(note.at(&package.manifest_path()));
    }
    Ok((manifest, source))
}

/// Returns the JSON fields that `create`, `install` and `remove` have in common.
pub fn common_json(
    release: &Release,
    description: Option<&str>,
    source: &Source,
    outcome: &Outcome,
) -> Value {
    json!({
        "name": escaped(&release.name),
        "version": release.version.as_ref().map(escaped),
        "description": description,
        "warnings": all_warnings(source, outcome),
    })
}

/// Says in words why a path is in a mod's way, or stays when the mod goes.
pub fn explain(state: &PathState) -> String {
    match (&state.other_mod, state.status) {
        (Some(other), PathStatus::Installed) => format!("the mod {other} has it too"),
        (Some(other), _) => format!("another mod, {other}, has changed it"),
        (None, PathStatus::Missing) => {
            "this game lacks the file, so it is another game or another edition".into()
        }
        (None, PathStatus::OtherEdition) => {
            "it looks like the mod was made for another edition of the game".into()
        }
        (None, _) => "it looks like another mod, or an edit of your own, has changed it".into(),
    }
}
