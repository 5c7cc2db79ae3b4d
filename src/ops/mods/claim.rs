//! Defines what a mod changes, and what a game may hold in its place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::release::Release;

/// The smallest thing that a mod can change: a file of a container, or one entry of a table.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<usize>,
}

impl Place {
    pub fn file(path: &str) -> Self {
        Self { path: path.to_owned(), entry: None }
    }

    pub fn entry(path: &str, entry: usize) -> Self {
        Self { path: path.to_owned(), entry: Some(entry) }
    }
}

/// Says what one place holds before and after a mod. A value is a file's digest or an entry's own
/// value, and is `None` if there is no such file or entry.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    #[serde(flatten)]
    pub place: Place,
    pub original: Option<Value>,
    pub installed: Option<Value>,
}

/// Says what a place holds. A path with several places has the last status that any of them has.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathStatus {
    /// It holds the mod's own version.
    Installed,
    /// It holds what the mod was made for.
    Original,
    /// It holds what another version of the same mod has put there.
    OtherVersion,
    /// It held what the mod was made for, and has been changed since.
    OtherMod,
    /// As far as the backup shows, it never held what the mod was made for.
    OtherEdition,
    /// The game has no such archive or movie.
    Missing,
}

impl PathStatus {
    pub fn is_conflict(self) -> bool {
        self >= Self::OtherMod
    }
}

/// What one path of a mod holds in a game.
#[derive(Clone)]
pub struct PathState {
    pub status: PathStatus,
    /// Another mod whose content it holds.
    pub other_mod: Option<Release>,
}

/// The state of each path of a mod, by its path in the game's tree.
pub type PathStates = BTreeMap<PathBuf, PathState>;

/// Adds the state of one of a path's places.
pub fn add_state(states: &mut PathStates, path: PathBuf, state: PathState) {
    let known = states.entry(path).or_insert_with(|| state.clone());
    if state.status > known.status {
        *known = state;
    } else if state.status == known.status && known.other_mod.is_none() {
        known.other_mod = state.other_mod;
    }
}
