//! Finds out what each path of a mod holds in the player's game.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::parts::{ModPart, ModPath};
use crate::error::{ErrorContext, Result};
use crate::tree::base::{Base, BaseVersion};
use crate::tree::transaction::{Edit, InMemoryTransaction};
use crate::tree::view::View;

/// Says what a path holds.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathStatus {
    /// It holds what the mod was made for.
    Original,
    /// It holds the mod's own version.
    Installed,
    /// It held what the mod was made for, and has been changed since.
    OtherMod,
    /// As far as the backup shows, it never held what the mod was made for.
    OtherEdition,
    /// The game has no such archive or movie.
    Missing,
}

impl PathStatus {
    pub fn is_conflict(self) -> bool {
        !matches!(self, Self::Original | Self::Installed)
    }
}

/// Returns the edits that give every path of a part the mod's version, in a container that is `view`.
pub fn edits_for(part: &ModPart, view: &Arc<dyn View>) -> Result<Vec<Edit>> {
    // A resource that only changes its extension is saved over, so that it keeps its name.
    let mut saved_over = HashSet::new();
    for path in &part.paths {
        if path.content.is_some() && view.target(&path.inner)?.is_some() {
            saved_over.insert(Path::new(&path.inner).with_extension(""));
        }
    }

    let mut edits = Vec::new();
    for ModPath { inner, original, content } in &part.paths {
        let path = part.container.context().path_of(inner);
        if let Some(content) = content {
            let base = Base { version: BaseVersion::Digest(original.clone()), ..Base::default() };
            edits.push(Edit::put_from(path, content.clone(), base));
            continue;
        }
        let stem = Path::new(inner).with_extension("");
        let is_saved_over = stem.ancestors().any(|stem| saved_over.contains(stem));
        if !is_saved_over && view.find(inner)?.is_some() {
            edits.push(Edit::remove(path));
        }
    }
    Ok(edits)
}

/// Returns the state of each of a part's paths, in their order. `differing` has the paths at which
/// saving the mod's file would change something, or would fail.
pub fn states_of(part: &ModPart, differing: &HashSet<PathBuf>) -> Result<Vec<PathStatus>> {
    let view = part.container.version()?.view;
    let mut states = Vec::new();
    let mut backup = None;
    for path in &part.paths {
        let digest = view.digest_at(&path.inner).within(&path.inner)?;
        let is_installed = match path.content {
            Some(_) => !differing.contains(&part.container.context().path_of(&path.inner)),
            None => digest.is_none(),
        };
        if is_installed {
            states.push(PathStatus::Installed);
        } else if digest == path.original {
            states.push(PathStatus::Original);
        } else {
            if backup.is_none() {
                backup = Some(Backup::open(part)?);
            }
            states.push(match &backup {
                Some(Some(backup)) => backup.judge(path, digest)?,
                _ => PathStatus::OtherEdition,
            });
        }
    }
    Ok(states)
}

/// A container before its first edit, and as the mod alone would leave it.
struct Backup {
    unedited: Arc<dyn View>,
    with_mod: Arc<dyn View>,
}

impl Backup {
    fn open(part: &ModPart) -> Result<Option<Self>> {
        let Some(original) = part.container.original()? else { return Ok(None) };
        let edits = edits_for(part, &original.view)?;
        let unedited = original.in_context(part.container.context());
        let trial = InMemoryTransaction::prepare(vec![(unedited, edits)]);
        trial.outcome(0).check_readable()?;
        Ok(Some(Self { unedited: original.view, with_mod: trial.result(0)?.view }))
    }

    /// Returns the state of a path that holds `digest`, which is not the original's.
    ///
    /// It can be the mod's version although saving the mod's file would change it, since colours
    /// that had to be approximated may be chosen differently the second time.
    fn judge(&self, path: &ModPath, digest: Option<String>) -> Result<PathStatus> {
        if self.unedited.digest_at(&path.inner)? != path.original {
            Ok(PathStatus::OtherEdition)
        } else if self.with_mod.digest_at(&path.inner)? == digest {
            Ok(PathStatus::Installed)
        } else {
            Ok(PathStatus::OtherMod)
        }
    }
}
