//! Commits the saves that a crashed mount has left in its logs, or else names them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::group::{SaveResult, commit_group};
use super::log::{Log, LogHeader, LoggedSave, Recovered, Stamp};
use super::search::{FoundLog, find_logs};
use crate::error::{Error, ErrorContext, ErrorKind, Result};
use crate::store::state::{REFUSED_FOLDER, StateDir};
use crate::store::{OpenFile, mounts};
use crate::text::{counted, escaped};
use crate::tree::base::{Base, BaseVersion};
use crate::tree::options::Options;
use crate::tree::source::{Location, Source};
use crate::tree::transaction::Edit;
use crate::warning::{Note, Warning, WarningKind};

/// What a recovery has to report.
#[derive(Default)]
pub struct Recovery {
    pub warnings: Vec<Warning>,
    pub refused: Vec<RefusedSave>,
}

/// A logged save that could not be committed.
pub struct RefusedSave {
    pub path: PathBuf,
    pub cause: Error,
    /// Where its file is now. Without this, it is still in its log.
    pub kept: Option<PathBuf>,
}

/// The logs of one source that were written with the same options, with the oldest first.
struct LogSeries {
    root: PathBuf,
    header: LogHeader,
    logs: Vec<Recovered>,
}

/// Returns a warning for each log of a crashed mount that concerns the source. It writes nothing.
pub fn name_logs(source: &Source) -> Vec<Warning> {
    let mut recovery = Recovery::default();
    for FoundLog { path, header, .. } in recovery.find(source) {
        match header.and_then(|_| Log::recover(&path)) {
            Ok(Some(Recovered { saves, is_damaged, .. })) if is_damaged || !saves.is_empty() => {
                let mut message = "a mount ended before it had packed the saves in this log".into();
                if let Some(first) = saves.first() {
                    message = format!("{message}, such as {}", escaped(&first.path));
                }
                let advice = "a writable mount, or any command that changes the game, packs them";
                recovery.warn(&path, format!("{message}; {advice}"));
            }
            Ok(_) => {}
            Err(error) => recovery.warn_of_unreplayed(&path, error),
        }
    }
    recovery.warnings
}

/// Commits the accepted saves that wait for the source's containers, so that a new edit comes after
/// them. What cannot be committed is kept as files in `keep_in`.
pub fn replay_logs(source: &Source, keep_in: &StateDir) -> Recovery {
    let mut recovery = Recovery::default();
    let mut all_series: Vec<LogSeries> = Vec::new();
    for FoundLog { path, root, header } in recovery.find(source) {
        let header = match header {
            Ok(header) => header,
            Err(error) if error.kind() == ErrorKind::Damaged => {
                recovery.keep_damaged(&path);
                continue;
            }
            Err(error) => {
                recovery.warn_of_unreplayed(&path, error);
                continue;
            }
        };
        match Log::recover(&path) {
            Ok(Some(log)) => {
                let is_same =
                    |it: &&mut LogSeries| it.root == root && it.header.options == header.options;
                match all_series.iter_mut().find(is_same) {
                    Some(series) => series.logs.push(log),
                    None => all_series.push(LogSeries { root, header, logs: vec![log] }),
                }
            }
            Ok(None) => flush_live_mount(&header),
            Err(error) => recovery.warn_of_unreplayed(&path, error),
        }
    }
    for series in all_series {
        recovery.replay_series(source, series, keep_in);
    }
    recovery
}

/// Has the live mount that writes a log commit its saves. One that fails is that mount's to report.
fn flush_live_mount(header: &LogHeader) {
    let Some(place) = &header.place else { return };
    let mounts = mounts::list().unwrap_or_default();
    if mounts.iter().any(|mount| mount.point == place.mount_point) {
        let _ = File::open(&place.mount_point).and_then(|folder| folder.sync_all());
    }
}

impl Recovery {
    /// Returns the warnings, with one for each refused save.
    pub fn into_warnings(mut self) -> Vec<Warning> {
        for RefusedSave { path, cause, kept } in std::mem::take(&mut self.refused) {
            let place = kept.map(|kept| format!("; your file is kept as {}", escaped(kept)));
            self.warn(&path, format!("not saved: {cause}{}", place.unwrap_or_default()));
        }
        self.warnings
    }

    fn warn(&mut self, path: &Path, message: String) {
        self.warnings.push(Note::new(WarningKind::WaitingSaves, message).at(path));
    }

    fn warn_of_unreplayed(&mut self, log: &Path, error: Error) {
        self.warn(log, format!("it holds saves that were never packed: {error}"));
    }

    fn find(&mut self, source: &Source) -> Vec<FoundLog> {
        find_logs(source).unwrap_or_else(|error| {
            let message = format!("cannot look for saves that were never packed: {error}");
            self.warn(&source.context().options().state_folder, message);
            Vec::new()
        })
    }

    /// Moves a damaged log out of the way, so that it is reported once and never committed again.
    fn keep_damaged(&mut self, log: &Path) {
        let state_dir = StateDir { path: log.ancestors().nth(2).unwrap_or(log).to_owned() };
        let moved = state_dir.new_file("damaged", Path::new("saves.log")).and_then(|kept| {
            fs::rename(log, &kept).at(&kept)?;
            Ok(kept)
        });
        match moved {
            Ok(kept) => {
                let problem =
                    "an earlier mount's log is damaged, so some of its saves were not packed";
                self.warn(
                    &kept,
                    format!("{problem}; it is kept here, with each saved file's bytes"),
                );
            }
            Err(error) => self.warn_of_unreplayed(log, error),
        }
    }

    fn replay_series(&mut self, ours: &Source, series: LogSeries, keep_in: &StateDir) {
        let LogSeries { root, header, logs } = series;
        let own = ours.context().options();
        let options = Options {
            cache_size: own.cache_size,
            state_folder: own.state_folder.clone(),
            ..header.options.clone()
        };
        let source = Source::new(&root, options, ours.formats());

        // Every log is judged before the first commit, since that changes its container.
        let mut by_container: HashMap<PathBuf, Vec<Recovered>> = HashMap::new();
        for log in logs {
            let container = match &source {
                Ok(source) => container_for(source, &log),
                Err(error) => Err(error.clone()),
            };
            match container {
                Ok(container) => by_container.entry(container).or_default().push(log),
                Err(cause) => {
                    let saves = latest_of_each(&log.saves);
                    let results = vec![Err(cause); saves.len()];
                    let is_safe = self.conclude(&saves, results, keep_in);
                    self.dispose_of(&log, is_safe);
                }
            }
        }
        let Ok(source) = source else { return };
        for logs in by_container.into_values() {
            self.replay_container(&source, &header, logs, keep_in);
        }
    }

    fn replay_container(
        &mut self,
        source: &Source,
        header: &LogHeader,
        mut logs: Vec<Recovered>,
        keep_in: &StateDir,
    ) {
        let all: Vec<LoggedSave> =
            logs.iter_mut().flat_map(|it| std::mem::take(&mut it.saves)).collect();
        let saves = latest_of_each(&all);
        let edits: Vec<Edit> = saves.iter().map(|save| edit_for(save, header)).collect();
        let requests: Vec<&[Edit]> = edits.chunks(1).collect();

        let logs = Mutex::new(logs);
        let note_version = |file: &OpenFile| {
            for Recovered { log, .. } in logs.lock().iter_mut() {
                // Without the note, another crash would have the saves kept as files too.
                let _ = Stamp::of(file).and_then(|stamp| log.add_version(stamp));
            }
        };
        let results = commit_group(source, &requests, &note_version);
        let committed = results.iter().flatten().count();
        if committed > 0 {
            let message =
                format!("packed {} that an earlier mount had left", counted(committed, "save"));
            self.warn(source.volume().root(), message);
        }
        let is_safe = self.conclude(&saves, results, keep_in);
        for log in logs.into_inner() {
            self.dispose_of(&log, is_safe);
        }
    }

    /// Reports the results, and copies the refused saves out. Returns whether that worked.
    fn conclude(
        &mut self,
        saves: &[&LoggedSave],
        results: Vec<SaveResult>,
        keep_in: &StateDir,
    ) -> bool {
        let mut outcomes: Vec<_> = results.iter().flatten().collect();
        outcomes.dedup_by(|a, b| std::sync::Arc::ptr_eq(a, b));
        for outcome in outcomes {
            self.warnings.extend(outcome.warnings.iter().cloned());
        }
        let mut is_safe = true;
        for (save, result) in saves.iter().zip(results) {
            let Err(cause) = result else { continue };
            let kept = keep_in.keep_durably(REFUSED_FOLDER, &save.path, &save.content).ok();
            is_safe &= kept.is_some();
            self.refused.push(RefusedSave { path: save.path.clone(), cause, kept });
        }
        is_safe
    }

    /// Removes a log whose saves are all in the game or in files of their own.
    fn dispose_of(&mut self, recovered: &Recovered, is_safe: bool) {
        let path = recovered.log.path();
        if !is_safe {
            self.warn_of_unreplayed(path, Error::invalid("they could not be copied out of it"));
        } else if recovered.is_damaged {
            self.keep_damaged(path);
        } else if let Err(error) = recovered.log.remove() {
            self.warn(path, format!("its saves are done, but it cannot be removed: {error}"));
        }
    }
}

/// Returns the path of the container that a log's saves go to. Fails if they must not be committed.
fn container_for(source: &Source, Recovered { log, saves, .. }: &Recovered) -> Result<PathBuf> {
    let refusal = |cause| Error::invalid(cause).advise("if the game lacks it, copy it there again");
    if !log.has_versions() {
        return Err(refusal("it had to wait for another file, and then its mount was killed"));
    }
    if let Some(first) = saves.first()
        && let Location::Inside(container, _) = source.locate(&first.path)?
        && log.has_version(Stamp::of(&container.version()?.file)?)
    {
        return Ok(container.context().path().to_owned());
    }
    Err(refusal(
        "an earlier mount ended before packing it, and its archive or movie has changed since",
    ))
}

fn edit_for(save: &LoggedSave, header: &LogHeader) -> Edit {
    let base = Base {
        origin: header.place.as_ref().map(|place| place.mount_point.join(&save.path)),
        version: save.served.map_or(BaseVersion::Unknown, BaseVersion::Served),
        container: None,
    };
    Edit::put_from(&save.path, save.content.clone(), base)
}

/// Returns the last of the saves of each path, in the place of its first. That keeps a bank's new
/// images in their order.
fn latest_of_each(saves: &[LoggedSave]) -> Vec<&LoggedSave> {
    let mut latest = Vec::new();
    let mut places = HashMap::new();
    for save in saves {
        let place = *places.entry(&save.path).or_insert(latest.len());
        if place == latest.len() {
            latest.push(save);
        } else {
            latest[place] = save;
        }
    }
    latest
}
