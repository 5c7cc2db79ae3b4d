//! Installs and removes a mod. Every container is planned before the first is written.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::manifest::Manifest;
use super::package::Package;
use super::parts::{self, Part};
use super::survey::{State, Survey, digest_at};
use crate::error::{Error, ErrorContext, Result};
use crate::ops::diff::warn_of_doubtful_backup;
use crate::tree::edit::Plan;
use crate::tree::{Source, Version};

/// A mod, compared with a game. Nothing has been written yet.
pub struct Installation<'a> {
    source: &'a Source,
    parts: Vec<(Part, Version, Survey)>,
    homeless: Vec<PathBuf>,
}

/// What has been written so far.
#[derive(Default)]
pub struct Outcome {
    pub changed: Vec<PathBuf>,
    /// Where the versions that a forced installation replaced are kept.
    pub kept: Vec<PathBuf>,
}

impl<'a> Installation<'a> {
    pub fn survey(source: &'a Source, package: &mut Package, manifest: &Manifest) -> Result<Self> {
        let (found, homeless) = parts::split(source, package, manifest)?;
        let mut parts = Vec::new();
        for part in found {
            let label = part.container.context().label();
            let version = part.container.version().at(label)?;
            let survey = Survey::new(&part, &version).at(label)?;
            parts.push((part, version, survey));
        }
        Ok(Self { source, parts, homeless })
    }

    /// Lists the mod's paths as the game spells them, with what each holds.
    pub fn states(&self) -> Vec<(PathBuf, State)> {
        let mut states = Vec::new();
        for (part, _, survey) in &self.parts {
            for (path, state) in part.paths.iter().zip(&survey.states) {
                states.push((part.container.context().path_of(&path.inner), *state));
            }
        }
        states.extend(self.homeless.iter().map(|path| (path.clone(), State::Missing)));
        states
    }

    /// Lists what is wrong with the mod's files, as saves into this game.
    pub fn errors(&self) -> Vec<Error> {
        let mut errors = Vec::new();
        for (part, _, survey) in &self.parts {
            for (file, error) in &survey.plan.errors {
                errors.push(error.clone().at(&part.container.context().path_of(&file.path)));
            }
        }
        errors
    }

    /// Gives every path the mod's version, whatever it holds. The caller has judged the conflicts.
    pub fn install(self, outcome: &mut Outcome) -> Result<()> {
        let mut planned = Vec::new();
        for (part, version, Survey { states, plan }) in self.parts {
            if states.iter().any(|state| *state != State::Installed) {
                let discards_edits = states.iter().any(|state| state.is_conflict());
                planned.push((part, version, Plan { discards_edits, ..plan }));
            }
        }
        commit(planned, outcome)
    }

    /// Puts back the paths that hold the mod's version.
    pub fn remove(self, outcome: &mut Outcome) -> Result<()> {
        let mut planned = Vec::new();
        for (part, version, survey) in self.parts {
            let label = part.container.context().label();
            if let Some(plan) = plan_revert(self.source, &part, &version, &survey).at(label)? {
                planned.push((part, version, plan));
            }
        }
        commit(planned, outcome)
    }
}

fn plan_revert(
    source: &Source,
    part: &Part,
    version: &Version,
    survey: &Survey,
) -> Result<Option<Plan>> {
    let (mut paths, mut needs_backup) = (Vec::new(), false);
    for (path, state) in part.paths.iter().zip(&survey.states) {
        if *state == State::Installed {
            paths.push(&*path.inner);
            needs_backup |= digest_at(&*version.view, &path.inner)? != path.original;
        }
    }
    if !needs_backup {
        return Ok(None);
    }
    let Some(original) = part.container.original()? else {
        let error = Error::invalid("it has no .orig backup, so the mod cannot be taken out");
        return Err(error.advise("copy it from the game's disc again"));
    };
    let container = &part.container;
    warn_of_doubtful_backup(source, container.location(), container.context().label())?;
    version.view.editor()?.plan_revert(&original.file.blob(), &paths).map(Some)
}

fn commit(planned: Vec<(Part, Version, Plan)>, outcome: &mut Outcome) -> Result<()> {
    // What is sure to fail should do so before the first container has changed.
    for (part, ..) in &planned {
        let location = part.container.location();
        location.check_permitted_or_advise("add --overlay DIR")?;
        location.check_not_in_use()?;
        location.original()?;
    }
    for (part, version, plan) in planned {
        let (context, plan) = (part.container.context(), Arc::new(plan));
        let committed = part.container.commit(|latest| {
            if Arc::ptr_eq(&latest.view, &version.view) {
                return Ok(plan.clone());
            }
            let cause = "another program changed it meanwhile; run the command again";
            Err(Error::system(io::ErrorKind::ResourceBusy, cause))
        });
        let committed = committed.at(context.label())?;
        outcome.changed.extend(committed.changed.iter().map(|file| context.path_of(&file.path)));
        for warning in committed.warnings {
            context.shared().journal().add(warning);
        }
        outcome.kept.extend(committed.discarded);
    }
    Ok(())
}
