//! Turns the claims that go into a container, and those that come out of it, into edits.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::claim::{Claim, PathStatus, Place};
use super::record::Record;
use super::release::Release;
use super::table::Table;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::text::escaped;
use crate::tree::base::{Base, BaseVersion};
use crate::tree::transaction::Edit;

/// What is to change in one container.
#[derive(Default)]
pub struct Change {
    /// The edits that save or remove whole files, by the paths of those files.
    pub files: BTreeMap<String, Edit>,
    /// The new values of tables' entries.
    pub entries: BTreeMap<Place, Option<Value>>,
    pub restores: BTreeSet<String>,
    /// The places that hold what they should already.
    pub settled: BTreeSet<Place>,
    /// The tables in which someone else's edit is replaced.
    pub forced_tables: BTreeSet<String>,
    /// The tables that a mod's entries come out of.
    reduced_tables: BTreeSet<String>,
}

/// Returns an edit that saves a file, which was made for the version with this digest.
pub fn put(record: &Record, path: &str, content: Blob, digest: Option<String>) -> Edit {
    let base = Base { version: BaseVersion::Digest(digest), ..Base::default() };
    Edit::put_from(record.versions.container.context().path_of(path), content, base)
}

impl Change {
    /// Takes out those of a mod's claims that still hold, and that no other mod shares. What goes
    /// in must have been added first, since it wins.
    pub fn take_out(&mut self, record: &Record, release: &Release, claims: &[Claim]) -> Result<()> {
        let versions = &record.versions;
        let is_others =
            |place: &Place| record.holder(place, |it| !it.is_same_mod(release)).is_some();
        let mut held = BTreeSet::new();
        let mut overwritten = BTreeSet::new();
        for claim in claims {
            match versions.status_of(claim)? {
                PathStatus::Installed if claim.installed != claim.original => {
                    held.insert(&claim.place)
                }
                status if status.is_conflict() => overwritten.insert(&claim.place),
                _ => false,
            };
        }
        // A picture that the user has painted on since stays, and so do its hot spot and colours.
        for place in overwritten.difference(&held) {
            if !is_others(place) && !self.files.contains_key(&place.path) {
                self.settled.extend(versions.current.hot_spot_of(&place.path)?);
                self.settled.extend(versions.current.colors_of(&place.path)?);
            }
        }

        let mut entries = Vec::new();
        for place in held {
            if is_others(place) || self.settled.contains(place) {
                continue;
            }
            if !versions.has_backup {
                return Err(no_original("it has no .orig backup"));
            }
            let original = versions.unedited.value(place)?;
            if original == versions.current.value(place)? {
                // Another edition may never have had a path that the mod removes.
                if original.is_none() {
                    continue;
                }
                let path = escaped(&place.path);
                return Err(no_original(&format!("its backup has the mod's {path} too")));
            }
            if place.entry.is_some() {
                entries.push(place.clone());
                continue;
            }
            self.restores.insert(place.path.clone());
            entries.extend(versions.current.hot_spot_of(&place.path)?);
            entries.extend(versions.unedited.hot_spot_of(&place.path)?);
        }
        for place in entries {
            let has_original = versions.unedited.table(&place.path)?.is_some();
            if has_original && !is_others(&place) && !self.settled.contains(&place) {
                let original = versions.unedited.value(&place)?;
                self.reduced_tables.insert(place.path.clone());
                self.entries.entry(place).or_insert(original);
            }
        }
        Ok(())
    }

    pub fn into_edits(mut self, record: &Record) -> Result<Vec<Edit>> {
        let versions = &record.versions;
        let mut tables = BTreeMap::new();
        for (Place { path, entry }, value) in self.entries {
            let is_restored = self.restores.contains(&path);
            let before = if is_restored { &versions.unedited } else { &versions.current };
            if let Some(entry) = entry
                && !self.files.contains_key(&path)
                && let Some(table) = before.table(&path)?
                && table.get(entry) != value.as_ref()
            {
                tables.entry(path).or_insert_with(|| Table::clone(&table)).set(entry, value);
            }
        }

        let mut edits = Vec::from_iter(self.files.into_values());
        for (path, table) in tables {
            let is_forced = self.forced_tables.contains(&path);
            let base = if is_forced { &versions.unedited } else { &versions.current };
            edits.push(put(record, &path, table.render(), base.digest(&path)?));
            // Only a restore has the commit keep a copy of what it takes out.
            if self.reduced_tables.contains(&path) {
                self.restores.insert(path);
            }
        }
        for path in &self.restores {
            edits.push(Edit::restore_alone(versions.container.context().path_of(path)));
        }
        Ok(edits)
    }
}

fn no_original(cause: &str) -> Error {
    Error::invalid(format_args!("{cause}, so the mod cannot be taken out"))
        .advise("copy the file from the game's disc again")
}
