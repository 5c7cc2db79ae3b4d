//! Withdraws the warnings about a save from `relicfs status`, once that save has been replaced or undone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::error::Result;
use crate::tree::transaction::Outcome;
use crate::tree::{Location, Source};
use crate::warning::{Warning, WarningKind};

/// Tells one content of a file from another.
#[derive(PartialEq)]
enum Stamp {
    /// This is the digest of a resource's stored bytes.
    Digest(Option<String>),
    /// This is the time of a file that would have to be decoded for a digest, such as a frame.
    Modified(SystemTime),
}

/// Returns the stamp of the file at `path`, or `None` if there is no such file.
fn stamp_of(source: &Source, path: &Path) -> Result<Option<Stamp>> {
    let Some(entry) = source.entry(path)?.filter(|entry| !entry.is_folder()) else {
        return Ok(None);
    };
    let Location::Inside(container, inner) = source.locate(path)? else { return Ok(None) };
    let version = container.version()?;
    let format = version.format_info();
    if format.whole_file.is_some() || format.is_derived(inner) {
        return Ok(Some(Stamp::Modified(entry.modified)));
    }
    Ok(Some(Stamp::Digest(version.view.digest_at(inner)?)))
}

/// Returns whether a warning describes what its file holds. Others tell where a copy is, or are
/// withdrawn when their problems in the game are mended.
fn describes_content(warning: &Warning) -> bool {
    warning.kind != WarningKind::KeptVersion && warning.problems.is_empty()
}

/// Has the warnings of each file's latest save, with the stamp that this save left.
#[derive(Default)]
pub struct SaveWarnings(Mutex<HashMap<PathBuf, (Stamp, Vec<Warning>)>>);

impl SaveWarnings {
    /// Adds a commit's warnings to the source's journal, in place of earlier ones about its files.
    pub fn add(&self, source: &Source, outcome: &Outcome) {
        let mut by_path = self.0.lock();
        let warned = outcome.warnings.iter().map(|warning| Path::new(&warning.path));
        let mut replaced = Vec::new();
        for path in outcome.changed.iter().map(PathBuf::as_path).chain(warned) {
            if let Some((_, warnings)) = by_path.remove(path) {
                replaced.extend(warnings);
            }
        }
        let journal = source.context().journal();
        journal.forget(&replaced);

        for warning in &outcome.warnings {
            journal.add(warning.clone());
            let path = Path::new(&warning.path);
            if describes_content(warning)
                && let Ok(Some(stamp)) = stamp_of(source, path)
            {
                by_path
                    .entry(path.to_owned())
                    .or_insert((stamp, Vec::new()))
                    .1
                    .push(warning.clone());
            }
        }
    }

    /// Takes the warnings out of the journal whose files have changed since. If a file cannot be
    /// read just now, its warnings stay.
    pub fn forget_outdated(&self, source: &Source) {
        let mut outdated = Vec::new();
        self.0.lock().retain(|path, (stamp, warnings)| match stamp_of(source, path) {
            Ok(now) if now.as_ref() != Some(stamp) => {
                outdated.append(warnings);
                false
            }
            _ => true,
        });
        source.context().journal().forget(&outdated);
    }
}
