//! Defines what `relicfs status` and `relicfs unmount` report.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::store::exact_path::ExactPath;
use crate::tree::{Events, Options};

/// What a mount's status file holds, as JSON.
#[derive(Serialize, Deserialize)]
pub struct MountStatus {
    pub source: String,
    pub pid: u32,
    pub log: String,
    #[serde(flatten)]
    pub events: Events,
    #[serde(flatten)]
    pub leftovers: Leftovers,
    /// The stored files and folders that have been removed on the mount, which only hides them.
    #[serde(default)]
    pub hidden: Vec<String>,
    #[serde(default)]
    pub renamed: Vec<RenamedFile>,
    /// How many saves wait to be flushed, under `--batch`.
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

/// A stored file or folder that has another name until the mount ends.
#[derive(Serialize, Deserialize)]
pub struct RenamedFile {
    pub path: String,
    pub shown_as: String,
}

impl MountStatus {
    /// Returns a line for each resource that is hidden or renamed.
    pub fn moved_resources(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for path in &self.hidden {
            lines.push(format!(
                "hidden {path}: the game still has it; `relicfs rm` removes a resource"
            ));
        }
        for RenamedFile { path, shown_as } in &self.renamed {
            lines.push(format!("renamed {path} to {shown_as}: the game keeps the old name"));
        }
        lines
    }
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
    pub unsaved: Vec<KeptFile>,
    pub scratch: Vec<KeptFile>,
}

/// A save that failed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub path: String,
    pub cause: String,
    /// Where the file that was saved is now.
    pub kept: Option<String>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused {}: {}", self.path, self.cause)?;
        match &self.kept {
            Some(kept) => write!(f, "\n  your file is kept as {kept}"),
            None => Ok(()),
        }
    }
}

/// A scratch file that outlasts the mount.
#[derive(Serialize, Deserialize)]
pub struct KeptFile {
    pub path: String,
    /// Where it is in the state folder.
    pub kept: String,
    /// The name under which it would have been saved, if there is a likely one.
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
        for KeptFile { path, kept, reason, .. } in &self.unsaved {
            let reason = reason.as_deref().unwrap_or("its name is not one that takes saves");
            writeln!(f, "unsaved {path}: {reason}\n  your file is kept as {kept}")?;
        }
        for KeptFile { path, kept, .. } in &self.scratch {
            writeln!(f, "scratch file {path} is kept as {kept}")?;
        }
        Ok(())
    }
}
