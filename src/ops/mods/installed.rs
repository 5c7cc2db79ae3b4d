//! Gathers the records of a game's containers, and keeps them true while a mod goes in or out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use super::record::{Command, Record};
use super::release::Release;
use crate::error::{ErrorContext, Result};
use crate::store::filesystem::{self, folder_of};
use crate::store::mod_record;
use crate::tree::transaction::{Edit, Outcome, Transaction};
use crate::tree::{Container, Source};

/// The mods that a game has.
pub struct InstalledMods<'a> {
    source: &'a Source,
    /// The containers that have a record or are about to, by their paths.
    pub(super) records: BTreeMap<PathBuf, Record>,
    /// The folders that records are kept in. They need not exist.
    folders: BTreeSet<PathBuf>,
    /// A command that may write holds this lock.
    lock: Option<File>,
}

/// One mod of a game.
pub struct ListedMod {
    pub release: Release,
    /// How many of its places hold its version.
    pub held: usize,
    claims: usize,
    /// How many of the containers that it changes have no record of it.
    pub missing_containers: usize,
    pub unfinished: Option<Command>,
}

impl ListedMod {
    pub fn is_whole(&self) -> bool {
        self.held == self.claims && self.missing_containers == 0
    }
}

impl<'a> InstalledMods<'a> {
    /// Reads the records. A mod of which nothing is left, as after a `revert`, is forgotten.
    pub fn read(source: &'a Source, will_write: bool) -> Result<Self> {
        let state_dir = source.context().state_dir();
        let lock = if will_write { Some(mod_record::lock(state_dir)?) } else { None };
        let mut mods = Self { source, records: BTreeMap::new(), folders: BTreeSet::new(), lock };
        for container in source.containers().flatten() {
            let Some(path) = container.location().mod_record_path()? else { continue };
            mods.folders.insert(folder_of(&path).to_owned());
            if filesystem::metadata(&path).at(&path)?.is_some() {
                mods.record_of(&container)?;
            }
        }
        for listed in mods.list() {
            if listed.held == 0 && listed.unfinished.is_none() {
                mods.forget(|release| *release == listed.release);
            }
        }
        Ok(mods)
    }

    pub(super) fn source(&self) -> &'a Source {
        self.source
    }

    pub(super) fn record_of(&mut self, container: &Arc<Container>) -> Result<&Record> {
        let path = container.context().path();
        if !self.records.contains_key(path) {
            let record = Record::read(container.clone()).at(container.context().label())?;
            self.records.insert(path.to_owned(), record);
        }
        Ok(&self.records[path])
    }

    /// Lists the mods in the order of their names.
    pub fn list(&self) -> Vec<ListedMod> {
        let mut all = BTreeMap::new();
        for recorded in self.records.values().flat_map(|record| &record.mods) {
            let listed = all.entry(&recorded.release).or_insert(ListedMod {
                release: recorded.release.clone(),
                held: 0,
                claims: 0,
                missing_containers: recorded.containers,
                unfinished: None,
            });
            listed.held += recorded.held.len();
            listed.claims += recorded.claims.len();
            listed.missing_containers = listed.missing_containers.saturating_sub(1);
            listed.unfinished = listed.unfinished.or(recorded.unfinished);
        }
        all.into_values().collect()
    }

    pub(super) fn forget(&mut self, is_meant: impl Fn(&Release) -> bool) {
        for record in self.records.values_mut() {
            record.mods.retain(|recorded| !is_meant(&recorded.release));
        }
    }

    /// Writes the records that have changed. Those that tell of an unfinished command come last, so
    /// that a kill cannot make it look finished.
    pub(super) fn save(&mut self) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        let mut records = Vec::from_iter(self.records.values_mut());
        records.sort_by_key(|record| record.is_stored_as_unfinished());
        for record in records {
            record.save()?;
        }
        for folder in &self.folders {
            mod_record::remove_folder_if_empty(folder);
        }
        Ok(())
    }

    /// Commits edits, or only tries them if the records were not read for writing.
    ///
    /// `begin` marks a mod as unfinished, and that is saved before any container changes. `finish`
    /// makes the records final, once every container has been written.
    pub(super) fn carry_out(
        &mut self,
        edits: Vec<Edit>,
        begin: impl FnOnce(&mut Self),
        finish: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Outcome {
        let transaction = Transaction::prepare(self.source, edits);
        if self.lock.is_none() {
            // A mod's dry run reports no path as changed.
            return Outcome { changed: Vec::new(), ..transaction.dry_run() };
        }
        if !transaction.can_commit() {
            return transaction.commit();
        }
        begin(self);
        if let Err(error) = self.save() {
            return error.into();
        }
        let mut outcome = transaction.commit();
        // An upgrade both restores and saves a path.
        let mut seen = BTreeSet::new();
        outcome.changed.retain(|path| seen.insert(path.clone()));
        if outcome.errors.is_empty()
            && let Err(error) = finish(self).and_then(|()| self.save())
        {
            outcome.errors.push(error);
        }
        outcome
    }
}
