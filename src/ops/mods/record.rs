//! Reads and writes the record of the mods that one container has.
//!
//! See "The record of installed mods" in docs/mods.md.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::claim::{Claim, PathStatus, Place};
use super::contents::Versions;
use super::release::Release;
use crate::error::{Error, ErrorContext, Result};
use crate::store::{self, filesystem, mod_record};
use crate::tree::Container;
use crate::warning::WarningKind;
use crate::{limits, stored_format};

const FORMAT: u64 = 1;

/// A command that changes a game's mods.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Install,
    Remove,
}

/// What one mod has changed in one container.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedMod {
    #[serde(flatten)]
    pub release: Release,
    /// How many containers the whole mod changes.
    pub containers: usize,
    /// The command that has begun on it, and has not ended.
    pub unfinished: Option<Command>,
    pub claims: Vec<Claim>,
    /// The places that held the mod's version when the record was read.
    #[serde(skip)]
    pub held: BTreeSet<Place>,
}

#[derive(Serialize, Deserialize)]
struct RecordFile {
    format: u64,
    mods: Vec<RecordedMod>,
}

/// A container, with the mods that it has.
pub struct Record {
    pub versions: Versions,
    pub mods: Vec<RecordedMod>,
    path: Option<PathBuf>,
    /// What the file says now. This is `None` if it is damaged.
    stored: Option<Vec<RecordedMod>>,
}

impl Record {
    /// Reads a container's record, which it need not have, and holds each claim against it.
    pub fn read(container: Arc<Container>) -> Result<Self> {
        let path = container.location().mod_record_path()?;
        let mut stored = Some(Vec::new());
        if let Some(path) = &path {
            stored = read_file(path).at(path)?;
            if stored.is_none() {
                let warning = "the record of installed mods is damaged, and is passed over; \
                               install each mod again to have it listed";
                container.context().source().journal().warn(path, WarningKind::Damaged, warning);
            }
        }
        let versions = Versions::of(container)?;
        for recorded in stored.iter_mut().flatten() {
            for claim in &recorded.claims {
                if versions.status_of(claim)? == PathStatus::Installed {
                    recorded.held.insert(claim.place.clone());
                }
            }
        }
        Ok(Self { versions, mods: stored.clone().unwrap_or_default(), path, stored })
    }

    /// Returns a mod whose content a place holds, of those that `is_meant` accepts.
    pub fn holder(&self, place: &Place, is_meant: impl Fn(&Release) -> bool) -> Option<&Release> {
        let whole_table = Place::file(&place.path);
        let whole_movie = self.versions.replaced_file.as_deref().map(Place::file);
        for RecordedMod { release, held, .. } in &self.mods {
            // A file's place sorts just before those of its entries.
            let has_a_part = place.entry.is_none()
                && held.range(place..).next().is_some_and(|next| next.path == place.path);
            let has_the_whole = held.contains(&whole_table)
                || whole_movie.as_ref().is_some_and(|whole| held.contains(whole));
            if is_meant(release) && (held.contains(place) || has_a_part || has_the_whole) {
                return Some(release);
            }
        }
        None
    }

    /// Returns the claims of the mods that `is_meant` accepts.
    pub fn claims_of(&self, is_meant: impl Fn(&Release) -> bool) -> Vec<Claim> {
        let mods = self.mods.iter().filter(|recorded| is_meant(&recorded.release));
        mods.flat_map(|recorded| recorded.claims.iter().cloned()).collect()
    }

    /// Returns whether its file tells of a command that has not ended.
    pub fn is_stored_as_unfinished(&self) -> bool {
        self.stored.iter().flatten().any(|recorded| recorded.unfinished.is_some())
    }

    /// Brings its file up to date. A container with no mods has none.
    pub fn save(&mut self) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        if self.stored.as_ref() == Some(&self.mods) {
            return Ok(());
        }
        if self.mods.is_empty() {
            mod_record::remove(path)?;
        } else {
            let file = RecordFile { format: FORMAT, mods: self.mods.clone() };
            mod_record::write(path, &serde_json::to_vec(&file).map_err(Error::internal)?)?;
        }
        self.stored = Some(self.mods.clone());
        Ok(())
    }
}

/// Returns the mods that a file lists, or `None` if it is damaged.
fn read_file(path: &Path) -> Result<Option<Vec<RecordedMod>>> {
    match filesystem::metadata(path)? {
        None => return Ok(Some(Vec::new())),
        Some(found) if !found.is_file() || found.len() > limits::EXTRACT_RECORD_BYTES => {
            return Ok(None);
        }
        Some(_) => {}
    }
    let file = store::blob_of(path)?;
    let bytes = file.bytes()?;
    stored_format::check(&bytes, FORMAT)?;
    Ok(serde_json::from_slice::<RecordFile>(&bytes).ok().map(|file| file.mods))
}
