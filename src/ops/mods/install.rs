//! Turns a mod into the edits that install it, or into those that remove it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::manifest::Manifest;
use super::package::Package;
use super::parts::{self, ModPart};
use super::survey::{self, PathStatus};
use crate::error::{Error, ErrorContext, Result};
use crate::tree::Source;
use crate::tree::transaction::{Edit, Transaction};

/// A mod, compared with a game. Nothing has been written yet.
pub struct Installation<'a> {
    source: &'a Source,
    /// Each part, with the state of each of its paths.
    parts: Vec<(ModPart, Vec<PathStatus>)>,
    paths_without_container: Vec<PathBuf>,
    /// The edits that give every path the mod's version.
    edits: Vec<Edit>,
    /// Those edits, prepared.
    transaction: Transaction<'a>,
}

impl<'a> Installation<'a> {
    pub fn survey(source: &'a Source, package: &mut Package, manifest: &Manifest) -> Result<Self> {
        let (found, paths_without_container) = parts::split(source, package, manifest)?;
        let mut edits = Vec::new();
        for part in &found {
            let label = part.container.context().label();
            let view = part.container.version().at(label)?.view;
            edits.extend(survey::edits_for(part, &view).at(label)?);
        }

        let transaction = Transaction::prepare(source, edits.clone());
        let mut differing: HashSet<PathBuf> = transaction.changed_paths().into_iter().collect();
        for failure in transaction.findings().failures {
            // Such a failure does not tell what any one path holds.
            if failure.edit.is_none() || failure.cause.is_system() {
                return Err(failure.to_error());
            }
            differing.insert(failure.path);
        }
        let mut parts = Vec::new();
        for part in found {
            let states =
                survey::states_of(&part, &differing).at(part.container.context().label())?;
            parts.push((part, states));
        }
        Ok(Self { source, parts, paths_without_container, edits, transaction })
    }

    /// Lists the mod's paths as the game spells them, with what each holds.
    pub fn states(&self) -> Vec<(PathBuf, PathStatus)> {
        let mut all = Vec::new();
        for (part, states) in &self.parts {
            for (path, state) in part.paths.iter().zip(states) {
                all.push((part.container.context().path_of(&path.inner), *state));
            }
        }
        all.extend(
            self.paths_without_container.iter().map(|path| (path.clone(), PathStatus::Missing)),
        );
        all
    }

    /// Prepares to give every path the mod's version, whatever it holds. The caller has judged the
    /// conflicts.
    pub fn prepare_install(mut self) -> Transaction<'a> {
        let mut installed = HashSet::new();
        for (path, state) in self.states() {
            if state == PathStatus::Installed {
                installed.insert(path);
            }
        }
        if installed.is_empty() {
            return self.transaction;
        }
        self.edits.retain(|edit| !installed.contains(&edit.path));
        Transaction::prepare(self.source, self.edits)
    }

    /// Prepares to put back the paths that hold the mod's version.
    pub fn prepare_removal(self) -> Result<Transaction<'a>> {
        let mut edits = Vec::new();
        for (part, states) in &self.parts {
            edits.extend(restores_for(part, states).at(part.container.context().label())?);
        }
        Ok(Transaction::prepare(self.source, edits))
    }
}

/// Returns the edits that take one part of a mod out.
fn restores_for(part: &ModPart, states: &[PathStatus]) -> Result<Vec<Edit>> {
    let view = part.container.version()?.view;
    let mut paths = Vec::new();
    let mut needs_backup = false;
    for (path, state) in part.paths.iter().zip(states) {
        if *state == PathStatus::Installed {
            paths.push(&*path.inner);
            needs_backup |= view.digest_at(&path.inner)? != path.original;
        }
    }
    if !needs_backup {
        return Ok(Vec::new());
    }
    let Some(original) = part.container.original()? else {
        let error = Error::invalid("it has no .orig backup, so the mod cannot be taken out");
        return Err(error.advise("copy it from the game's disc again"));
    };

    let mut edits = Vec::new();
    for path in paths {
        // Another edition may never have had a path that the mod removes.
        if view.find(path)?.is_some() || original.view.find(path)?.is_some() {
            edits.push(Edit::restore(part.container.context().path_of(path)));
        }
    }
    Ok(edits)
}
