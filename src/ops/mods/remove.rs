//! Removes a mod, which is given by its name or by its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::change::Change;
use super::claim::{Claim, PathState, PathStates, PathStatus, add_state};
use super::install::Installation;
use super::installed::InstalledMods;
use super::record::Command;
use super::release::Release;
use crate::error::{Error, ErrorContext, Result};
use crate::text::escaped;
use crate::tree::transaction::{Edit, Outcome};

/// A mod that is to come out of a game. Nothing has been written yet.
pub struct Removal<'a> {
    installed: InstalledMods<'a>,
    pub release: Release,
    /// Whether the game has a record of it.
    pub is_recorded: bool,
    /// Whether it also changed containers that the source lacks, or that have lost their record.
    pub reaches_further: bool,
    /// Its claims, by the paths of their containers.
    claims: BTreeMap<PathBuf, Vec<Claim>>,
    paths_without_container: Vec<PathBuf>,
}

impl<'a> Removal<'a> {
    /// Finds a mod by its name, in any letter case.
    pub fn by_name(mut installed: InstalledMods<'a>, name: &str) -> Result<Self> {
        let mut listed = installed.list();
        let names = Vec::from_iter(listed.iter().map(|it| it.release.to_string()));
        listed.retain(|it| it.release.is_called(name));
        let name = escaped(name);
        let Some(last) = listed.last() else {
            // The record may have had a mod of which nothing is left.
            installed.save()?;
            let cause =
                format!("\"{name}\" is neither an installed mod, nor a mod's zip or folder");
            let names = if names.is_empty() { "no mods".to_owned() } else { names.join(", ") };
            return Err(Error::invalid(cause).advise(format_args!("the game has {names}")));
        };
        if !listed.iter().all(|it| it.release.is_same_mod(&last.release)) {
            let cause = format!("several mods are called \"{name}\"");
            return Err(
                Error::invalid(cause).advise("give the zip or the folder of the one to remove")
            );
        }
        let reaches_further =
            listed.iter().any(|it| it.missing_containers > 0 && it.unfinished.is_none());
        Ok(Self { reaches_further, ..Self::as_recorded(installed, last.release.clone()) })
    }

    /// Finds a mod by its files, which also works if the game has no record of it.
    pub fn by_files(installation: Installation<'a>) -> Result<Self> {
        let Installation { installed, release, surveys, paths_without_container } = installation;
        let mut versions = installed.list();
        versions.retain(|it| it.release.is_same_mod(&release));
        if let Some(other) = versions.first()
            && versions.iter().all(|it| it.release.version != release.version)
        {
            let cause = format!("the game has {}, and this is {release}", other.release);
            return Err(Error::invalid(cause).advise("to remove that, give its name"));
        }
        let mut removal = Self { paths_without_container, ..Self::as_recorded(installed, release) };
        for (path, survey) in surveys {
            removal.claims.entry(path).or_default().extend(survey.claims);
        }
        Ok(removal)
    }

    fn as_recorded(installed: InstalledMods<'a>, release: Release) -> Self {
        let mut claims = BTreeMap::new();
        for (path, record) in &installed.records {
            claims.insert(path.clone(), record.claims_of(|it| it.is_same_mod(&release)));
        }
        let is_recorded = claims.values().any(|claims| !claims.is_empty());
        let paths_without_container = Vec::new();
        Self {
            installed,
            release,
            is_recorded,
            reaches_further: false,
            claims,
            paths_without_container,
        }
    }

    /// Lists the mod's paths, with what each holds and the other mod that has it too.
    pub fn states(&self) -> Result<PathStates> {
        let mut states = PathStates::new();
        for (path, claims) in &self.claims {
            let record = &self.installed.records[path];
            // A place has two claims if an upgrade was cut short, and either may hold.
            let mut held = BTreeSet::new();
            for claim in claims {
                if record.versions.status_of(claim)? == PathStatus::Installed {
                    held.insert(&claim.place);
                }
            }
            for claim in claims {
                let is_held = held.contains(&claim.place);
                let status = if is_held {
                    PathStatus::Installed
                } else {
                    record.versions.status_of(claim)?
                };
                let other_mod = record.holder(&claim.place, |it| !it.is_same_mod(&self.release));
                let path = record.versions.container.context().path_of(&claim.place.path);
                add_state(&mut states, path, PathState { status, other_mod: other_mod.cloned() });
            }
        }
        for path in &self.paths_without_container {
            states.insert(path.clone(), PathState { status: PathStatus::Missing, other_mod: None });
        }
        Ok(states)
    }

    fn edits(&self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for (path, claims) in &self.claims {
            let record = &self.installed.records[path];
            let label = record.versions.container.context().label();
            let mut change = Change::default();
            change.take_out(record, &self.release, claims).at(label)?;
            edits.extend(change.into_edits(record).at(label)?);
        }
        Ok(edits)
    }

    /// Puts back the places that hold the mod's version, and that no other mod shares.
    pub fn carry_out(mut self) -> Outcome {
        let edits = match self.edits() {
            Ok(edits) => edits,
            Err(error) => return error.into(),
        };
        let is_meant = |release: &Release| release.is_same_mod(&self.release);
        let begin = |mods: &mut InstalledMods| {
            for recorded in mods.records.values_mut().flat_map(|record| &mut record.mods) {
                if is_meant(&recorded.release) {
                    recorded.unfinished = Some(Command::Remove);
                }
            }
        };
        let finish = |mods: &mut InstalledMods| {
            mods.forget(is_meant);
            Ok(())
        };
        self.installed.carry_out(edits, begin, finish)
    }
}
