//! What `relicfs status` and `relicfs unmount` report.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::Workspace;
use super::draft::{Draft, Stage};
use super::names::Local;
use crate::text::plain;
use crate::tree::journal::Events;
use crate::tree::source::has_resource_extension;

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub source: String,
    pub pid: u32,
    pub log: String,
    #[serde(flatten)]
    pub events: Events,
    #[serde(flatten)]
    pub leftovers: Leftovers,
    /// One for each picture produced.
    pub frames_decoded: u64,
    pub resources_decoded: u64,
    pub cache_bytes: u64,
    pub cache_size: u64,
}

/// Bytes that are in the state folder and in no archive.
#[derive(Default, Serialize, Deserialize)]
pub struct Leftovers {
    pub refusals: Vec<Refusal>,
    /// Scratch files that look as if they were meant as saves.
    pub unsaved: Vec<Kept>,
    pub scratch: Vec<Kept>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub path: String,
    pub cause: String,
    pub kept: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub path: String,
    pub kept: String,
    pub should_be: Option<String>,
}

impl Leftovers {
    /// Whether someone's work did not reach an archive.
    pub fn has_failures(&self) -> bool {
        !self.refusals.is_empty() || !self.unsaved.is_empty()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused {}: {}", self.path, self.cause)?;
        self.kept.iter().try_for_each(|kept| write!(f, "\n  your file is kept as {kept}"))
    }
}

impl fmt::Display for Leftovers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.refusals.iter().try_for_each(|refusal| writeln!(f, "{refusal}"))?;
        for Kept { path, kept, should_be } in &self.unsaved {
            write!(f, "unsaved {path}: no resource has this name")?;
            should_be.iter().try_for_each(|name| write!(f, "; it should be {name}"))?;
            writeln!(f, "\n  your file is kept as {kept}")?;
        }
        self.scratch.iter().try_for_each(|Kept { path, kept, .. }| {
            writeln!(f, "scratch file {path} is kept as {kept}")
        })
    }
}

impl Workspace {
    pub fn status(&self) -> Status {
        let shared = &self.source.shared;
        Status {
            source: plain(self.source.root()),
            pid: std::process::id(),
            log: plain(self.shelf.log()),
            leftovers: self.leftovers(),
            events: shared.journal.events(),
            frames_decoded: shared.frames_decoded.load(Ordering::Relaxed),
            resources_decoded: shared.resources_decoded.load(Ordering::Relaxed),
            cache_bytes: shared.cache.bytes(),
            cache_size: shared.options.cache_size,
        }
    }

    /// The drafts that hold someone's work, with their files.
    fn valuable_drafts(&self) -> Vec<(PathBuf, Arc<Draft>, PathBuf)> {
        let local: Vec<_> = self.names.lock().local.clone().into_iter().collect();
        let valuable = |(path, local): (PathBuf, Local)| {
            let Local::File(draft) = local else { return None };
            draft.settle();
            let state = draft.state();
            let is_work =
                state.base.is_none() && !matches!(state.stage, Stage::Copy | Stage::Saved(_));
            let is_label =
                is_in_trash(&path) && path.extension().is_some_and(|end| end == "trashinfo");
            let file = state.file().filter(|_| is_work && !is_label && state.len > 0)?.to_owned();
            drop(state);
            Some((path, draft, file))
        };
        local.into_iter().filter_map(valuable).collect()
    }

    fn leftovers(&self) -> Leftovers {
        let mut leftovers = Leftovers::default();
        for (path, _, file) in self.valuable_drafts() {
            let is_unsaved = has_resource_extension(&path) && !is_in_trash(&path);
            let should_be = self.source.suggestion(&path).filter(|_| is_unsaved).map(plain);
            let list = if is_unsaved { &mut leftovers.unsaved } else { &mut leftovers.scratch };
            list.push(Kept { path: plain(path), kept: plain(file), should_be });
        }
        leftovers.refusals = self.refusals.lock().values().cloned().collect();
        leftovers
    }

    /// Ends the mount: commits what is still open, keeps what is someone's work, and drops the rest.
    pub fn finish(&self) -> Leftovers {
        let open: Vec<u64> = self.handles.lock().keys().copied().collect();
        open.into_iter().for_each(|handle| self.release(handle));
        let leftovers = self.leftovers();
        for (_, draft, _) in self.valuable_drafts() {
            draft.state().keep();
        }
        *self.names.lock() = super::Names::new();
        leftovers
    }
}

fn is_in_trash(path: &Path) -> bool {
    path.iter().next().is_some_and(|top| top.as_encoded_bytes().starts_with(b".Trash"))
}
