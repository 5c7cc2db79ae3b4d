//! Builds what `relicfs status` and `relicfs unmount` report, and ends a mount.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::kept::{KeptDraft, is_in_trash};
use super::names::Names;
use super::refusals::Refusal;
use super::workspace::Workspace;
use crate::store::exact_path::ExactPath;
use crate::text::escaped;
use crate::tree::Events;
use crate::tree::Options;
use crate::tree::paths::why_not_saved;

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub source: String,
    pub pid: u32,
    pub log: String,
    #[serde(flatten)]
    pub events: Events,
    #[serde(flatten)]
    pub leftovers: Leftovers,
    /// How many saves wait to be packed, under `--batch`.
    #[serde(default)]
    pub pending: usize,
    /// How many times a container has been rewritten.
    #[serde(default)]
    pub commits: u64,
    /// How many saves there were in the latest run of slow ones.
    #[serde(default)]
    pub slow_saves: u32,
    /// How many pictures have been produced from movies.
    pub frames_decoded: u64,
    pub resources_decoded: u64,
    pub cache_bytes: u64,
    pub cache_size: u64,
    /// This is `None` in the status of a daemon from an earlier release.
    #[serde(default)]
    pub options: Option<MountedSource>,
}

/// What another command needs to open a mount's source as the mount has.
#[derive(Serialize, Deserialize)]
pub struct MountedSource {
    pub source: ExactPath,
    #[serde(flatten)]
    pub options: Options,
}

/// The files that are in the state folder and in no container.
#[derive(Default, Serialize, Deserialize)]
pub struct Leftovers {
    pub refusals: Vec<Refusal>,
    /// Scratch files that look as if they were meant as saves.
    pub unsaved: Vec<Kept>,
    pub scratch: Vec<Kept>,
}

#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub path: String,
    pub kept: String,
    pub should_be: Option<String>,
    /// Why an unsaved file was not taken as a save, and what to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Leftovers {
    /// Returns whether someone's work did not reach an archive.
    pub fn has_failures(&self) -> bool {
        !self.refusals.is_empty() || !self.unsaved.is_empty()
    }
}

impl fmt::Display for Leftovers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for refusal in &self.refusals {
            writeln!(f, "{refusal}")?;
        }
        for Kept { path, kept, reason, .. } in &self.unsaved {
            let reason = reason.as_deref().unwrap_or("its name is not one that takes saves");
            writeln!(f, "unsaved {path}: {reason}\n  your file is kept as {kept}")?;
        }
        for Kept { path, kept, .. } in &self.scratch {
            writeln!(f, "scratch file {path} is kept as {kept}")?;
        }
        Ok(())
    }
}

impl Workspace {
    pub fn status(&self) -> Status {
        let source_context = self.source.context();
        Status {
            source: escaped(self.source.volume().root()),
            pid: std::process::id(),
            log: escaped(self.state_dir.log()),
            leftovers: self.leftovers(&self.kept_drafts()),
            pending: self.pending.deferred_under(Path::new("")).len(),
            commits: source_context.counter("commits"),
            slow_saves: self.slow_saves.lock().0,
            events: source_context.journal().events(),
            frames_decoded: source_context.counter("frames_decoded"),
            resources_decoded: source_context.counter("resources_decoded"),
            cache_bytes: source_context.cache().bytes(),
            cache_size: source_context.options().cache_size,
            options: Some(MountedSource {
                source: ExactPath::new(self.source.volume().root()),
                options: source_context.options().clone(),
            }),
        }
    }

    fn leftovers(&self, kept: &[KeptDraft]) -> Leftovers {
        let mut leftovers = Leftovers { refusals: self.refusals.list(), ..Leftovers::default() };
        for KeptDraft { path, file, .. } in kept {
            let kept =
                Kept { path: escaped(path), kept: escaped(file), should_be: None, reason: None };
            if self.source.formats().has_known_extension(path) && !is_in_trash(path) {
                let should_be = self.source.suggestion(path).map(escaped);
                let reason = Some(why_not_saved(&self.source, path));
                leftovers.unsaved.push(Kept { should_be, reason, ..kept });
            } else {
                leftovers.scratch.push(kept);
            }
        }
        leftovers
    }

    /// Ends the mount. It packs the pending saves, keeps what is someone's work, and drops the rest.
    pub fn finish(&self) -> Leftovers {
        let open: Vec<u64> = self.handles.lock().keys().copied().collect();
        for handle in open {
            self.release(handle);
        }
        self.flush(Path::new(""));
        let kept = self.kept_drafts();
        self.keep(&kept);
        let drafts = self.names.lock().drafts_under(Path::new(""));
        for (path, _) in drafts {
            self.pending.withdraw(&path);
        }
        *self.names.lock() = Names::new();
        self.leftovers(&kept)
    }
}
