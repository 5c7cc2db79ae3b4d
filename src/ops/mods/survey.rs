//! Works out a mod's claims in one container, by trying it on the unedited version.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::claim::{Claim, Place};
use super::contents::{Contents, Versions};
use super::parts::{ModPart, ModPath};
use crate::error::Result;
use crate::tree::ContainerView;
use crate::tree::base::Base;
use crate::tree::transaction::{Edit, InMemoryTransaction};

/// This stands for the digest of a file that cannot be saved into the unedited container.
const UNKNOWN: &str = "unknown";

/// The result of saving some of a mod's files into a copy of a container.
pub struct Trial {
    pub contents: Contents,
    /// The paths in the tree that it changes.
    pub changed: BTreeSet<PathBuf>,
    /// The paths in the tree whose files could not be saved, and were left out.
    pub failed: HashSet<PathBuf>,
}

impl Trial {
    pub fn run(container: &ContainerView, paths: &[&ModPath]) -> Result<Self> {
        let path_of = |path: &ModPath| container.context.path_of(&path.file_name);
        let mut failed = HashSet::new();
        loop {
            let mut remaining = paths.to_vec();
            remaining.retain(|path| !failed.contains(&path_of(path)));
            let mut edits = Vec::new();
            for path in to_save_or_remove(container, &remaining)? {
                edits.push(match &path.content {
                    Some(content) => {
                        Edit::put_from(path_of(path), content.clone(), Base::default())
                    }
                    None => Edit::remove(path_of(path)),
                });
            }
            let trial = InMemoryTransaction::prepare(vec![(container.clone(), edits)]);
            let outcome = trial.outcome(0);
            outcome.check_readable()?;
            if outcome.errors.is_empty() {
                let contents = Contents::new(trial.result(0)?.view);
                return Ok(Self {
                    contents,
                    changed: outcome.changed.into_iter().collect(),
                    failed,
                });
            }
            if failed.is_empty() {
                failed.extend(outcome.failures.into_iter().map(|failure| failure.path));
            } else {
                failed.extend(paths.iter().map(|path| path_of(path)));
            }
        }
    }
}

/// Leaves out the removals that need no edit. A container may lack the path, and a resource that
/// only changes its extension is saved over, so that it keeps its name.
pub fn to_save_or_remove<'a>(
    container: &ContainerView,
    paths: &[&'a ModPath],
) -> Result<Vec<&'a ModPath>> {
    let mut saved_over = HashSet::new();
    for path in paths {
        if path.content.is_some() && container.view.target(&path.inner)?.is_some() {
            saved_over.insert(Path::new(&path.inner).with_extension(""));
        }
    }
    let mut needed = Vec::new();
    for &path in paths {
        let stem = Path::new(&path.inner).with_extension("");
        let is_saved_over = stem.ancestors().any(|stem| saved_over.contains(stem));
        if path.content.is_some() || !is_saved_over && container.view.find(&path.inner)?.is_some() {
            needed.push(path);
        }
    }
    Ok(needed)
}

/// What a mod changes in one container.
pub struct Survey {
    pub part: ModPart,
    pub claims: Vec<Claim>,
    /// The container as the mod alone would leave it.
    pub with_mod: Contents,
}

impl Survey {
    pub fn of(part: ModPart, versions: &Versions) -> Result<Self> {
        let context = part.container.context();
        let Trial { contents: with_mod, mut changed, failed } =
            Trial::run(&versions.unedited_view, &Vec::from_iter(&part.paths))?;
        let mut entries = Vec::new();
        let mut claims = Vec::new();
        let mut doubtful = Vec::new();
        for path in &part.paths {
            changed.remove(&context.path_of(&path.inner));
            let has_failed = failed.contains(&context.path_of(&path.file_name));
            if !has_failed
                && let Some(places) = with_mod.differing_entries(&versions.unedited, &path.inner)?
                && !places.is_empty()
                && versions.unedited.digest(&path.inner)? == path.original
            {
                entries.extend(places);
                continue;
            }
            let installed = match &path.content {
                None => None,
                Some(_) if has_failed => Some(UNKNOWN.into()),
                Some(_) => Some(with_mod.digest(&path.inner)?.unwrap_or(UNKNOWN.into()).into()),
            };
            let original = path.original.clone().map(Into::into);
            let claim = Claim { place: Place::file(&path.inner), original, installed };
            let is_whole_file = path.content.is_some() && path.file_name == path.inner;
            if is_whole_file && versions.status_of(&claim)?.is_conflict() {
                doubtful.push((claims.len(), path));
            }
            claims.push(claim);
        }

        // A file may be stored in other bytes than the trial gave it, and still be the mod's.
        if !doubtful.is_empty() {
            let current = part.container.version()?.in_context(context);
            let again = Trial::run(&current, &Vec::from_iter(doubtful.iter().map(|it| it.1)))?;
            for (index, path) in doubtful {
                let in_tree = context.path_of(&path.inner);
                if !again.changed.contains(&in_tree) && !again.failed.contains(&in_tree) {
                    claims[index].installed = versions.current.value(&claims[index].place)?;
                }
            }
        }

        // An added sprite gets a hot spot, even if the mod has no table.
        for path in changed {
            let inner = path.strip_prefix(context.path()).unwrap_or(&path).to_string_lossy();
            entries.extend(
                with_mod.differing_entries(&versions.unedited, &inner)?.unwrap_or_default(),
            );
        }
        for place in entries {
            let original = versions.unedited.value(&place)?;
            claims.push(Claim { original, installed: with_mod.value(&place)?, place });
        }
        Ok(Self { part, claims, with_mod })
    }
}
