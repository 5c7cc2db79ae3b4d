//! Installs a mod, in place of any other version of it.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::change::{self, Change};
use super::claim::{Claim, PathState, PathStates, PathStatus, Place, add_state};
use super::contents::Contents;
use super::installed::InstalledMods;
use super::manifest::Manifest;
use super::package::Package;
use super::parts;
use super::record::{Command, Record, RecordedMod};
use super::release::Release;
use super::survey::{Survey, to_save_or_remove};
use crate::error::{ErrorContext, Result};
use crate::tree::transaction::{Edit, Outcome};

/// A mod, compared with a game. Nothing has been written yet.
pub struct Installation<'a> {
    pub(super) installed: InstalledMods<'a>,
    pub release: Release,
    /// What it changes in each container, by that container's path.
    pub(super) surveys: BTreeMap<PathBuf, Survey>,
    pub(super) paths_without_container: Vec<PathBuf>,
}

impl<'a> Installation<'a> {
    pub fn survey(
        mut installed: InstalledMods<'a>,
        package: &mut Package,
        manifest: &Manifest,
    ) -> Result<Self> {
        let parts::SplitMod { parts, paths_without_container, checksum } =
            parts::split(installed.source(), package, manifest)?;
        let mut surveys = BTreeMap::new();
        for part in parts {
            let container = part.container.clone();
            let versions = &installed.record_of(&container)?.versions;
            let survey = Survey::of(part, versions).at(container.context().label())?;
            surveys.insert(container.context().path().to_owned(), survey);
        }
        Ok(Self {
            installed,
            release: manifest.release(checksum),
            surveys,
            paths_without_container,
        })
    }

    /// Lists the other versions of the mod that the game has, and that this one replaces.
    pub fn other_versions(&self) -> Vec<Release> {
        let releases = self.installed.list().into_iter().map(|listed| listed.release);
        releases.filter(|it| it.is_same_mod(&self.release) && *it != self.release).collect()
    }

    /// Lists the mod's paths as the game spells them, with what each holds.
    pub fn states(&self) -> Result<PathStates> {
        let mut states = PathStates::new();
        for (path, survey) in &self.surveys {
            let record = &self.installed.records[path];
            for claim in &survey.claims {
                let path = survey.part.container.context().path_of(&claim.place.path);
                add_state(&mut states, path, self.state_of(record, claim)?);
            }
        }
        for path in &self.paths_without_container {
            states.insert(path.clone(), PathState { status: PathStatus::Missing, other_mod: None });
        }
        Ok(states)
    }

    fn state_of(&self, record: &Record, claim: &Claim) -> Result<PathState> {
        let versions = &record.versions;
        let status = versions.status_of(claim)?;
        if !status.is_conflict() {
            return Ok(PathState { status, other_mod: None });
        }
        // A whole movie takes the place of every part that has been edited.
        let mut places = vec![claim.place.clone()];
        if versions.unedited_view.format.info().is_whole_file(&claim.place.path) {
            let edited = versions.current.view.editor()?.diff(&versions.unedited_view.file)?;
            places = edited.iter().map(|(file, _)| Place::file(&file.path)).collect();
        }
        let is_own = |release: &Release| release.is_same_mod(&self.release);
        let other_mod = places.iter().find_map(|place| record.holder(place, |it| !is_own(it)));
        let is_other_version = status == PathStatus::OtherMod
            && other_mod.is_none()
            && places.iter().all(|place| record.holder(place, is_own).is_some());
        let status = if is_other_version { PathStatus::OtherVersion } else { status };
        Ok(PathState { status, other_mod: other_mod.cloned() })
    }

    /// Returns the change that gives each claim of one container the mod's version.
    fn change_for(&self, record: &Record, survey: &Survey) -> Result<Change> {
        let versions = &record.versions;
        let mut change = Change::default();
        // This has the digest that each file is known to replace.
        let mut bases = HashMap::new();
        for claim in &survey.claims {
            let Place { path, entry } = &claim.place;
            let status = self.state_of(record, claim)?.status;
            if status == PathStatus::Installed {
                change.settled.insert(claim.place.clone());
                continue;
            }
            if versions.is_in_replaced_file(&claim.place)? {
                change.restores.insert(versions.replaced_file.as_ref().unwrap_or(path).clone());
            }
            if entry.is_some() {
                change.entries.insert(claim.place.clone(), claim.installed.clone());
                if status.is_conflict() {
                    change.forced_tables.insert(path.clone());
                }
            } else if status.is_conflict() {
                bases
                    .insert(path, claim.original.as_ref().and_then(|it| Some(it.as_str()?.into())));
                for place in survey.with_mod.hot_spot_of(path)? {
                    change.entries.insert(place.clone(), survey.with_mod.value(&place)?);
                }
            } else {
                bases.insert(path, versions.current.digest(path)?);
            }
        }

        let context = versions.container.context();
        let current = versions.container.version()?.in_context(context);
        let mut paths = Vec::from_iter(&survey.part.paths);
        paths.retain(|path| bases.contains_key(&path.inner));
        for path in to_save_or_remove(&current, &paths)? {
            let edit = match path.content.clone() {
                Some(content) => {
                    change::put(record, &path.file_name, content, bases[&path.inner].clone())
                }
                None => Edit::remove(context.path_of(&path.inner)),
            };
            change.files.insert(path.inner.clone(), edit);
        }
        Ok(change)
    }

    /// Returns the edits that put the mod in, and take out what only its other versions have.
    fn edits(&self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for (path, record) in &self.installed.records {
            let of_container = || {
                let mut change = match self.surveys.get(path) {
                    Some(survey) => self.change_for(record, survey)?,
                    None => Change::default(),
                };
                let old_claims = record.claims_of(|release| release.is_same_mod(&self.release));
                change.take_out(record, &self.release, &old_claims)?;
                change.into_edits(record)
            };
            edits.extend(of_container().at(record.versions.container.context().label())?);
        }
        Ok(edits)
    }

    /// Gives every path the mod's version, whatever it holds. The caller has judged the conflicts.
    pub fn carry_out(mut self) -> Outcome {
        let edits = match self.edits() {
            Ok(edits) => edits,
            Err(error) => return error.into(),
        };
        let release = &self.release;
        let surveys = &self.surveys;
        let containers = surveys.len() + usize::from(!self.paths_without_container.is_empty());
        let add = |mods: &mut InstalledMods, path: &PathBuf, claims, unfinished| {
            let release = release.clone();
            let recorded = RecordedMod { release, containers, unfinished, claims, held: [].into() };
            if let Some(record) = mods.records.get_mut(path) {
                record.mods.push(recorded);
            }
        };
        let begin = |mods: &mut InstalledMods| {
            mods.forget(|other| other == release);
            for (path, survey) in surveys {
                add(mods, path, survey.claims.clone(), Some(Command::Install));
            }
        };
        let finish = |mods: &mut InstalledMods| {
            mods.forget(|other| other.is_same_mod(release));
            for (path, survey) in surveys {
                add(mods, path, claims_as_written(survey)?, None);
            }
            Ok(())
        };
        self.installed.carry_out(edits, begin, finish)
    }
}

/// Returns a mod's claims with the values that the game now has. Another mod's palette may have
/// given a picture other bytes than the trial did.
fn claims_as_written(survey: &Survey) -> Result<Vec<Claim>> {
    let written = Contents::new(survey.part.container.version()?.view);
    let mut claims = survey.claims.clone();
    for claim in &mut claims {
        claim.installed = written.value(&claim.place)?;
    }
    Ok(claims)
}
