//! Saves drafts into their containers, and applies the verdicts.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::draft::{Draft, Event, Revision, State};
use super::target::SaveTarget;
use super::workspace::Workspace;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::text::escaped;
use crate::tree::base::{Base, BaseVersion};
use crate::tree::edit::Save;
use crate::tree::pending::Interrupt;

/// A save that takes this long is slow.
const SLOW_SAVE: Duration = Duration::from_millis(100);
/// Saves that are further apart than this come from a person, and not from a script.
const RUN_GAP: Duration = Duration::from_secs(10);

impl Workspace {
    /// Returns where a save at `path` would go. The saves that wait to be packed count as stored.
    pub(super) fn save_target(&self, path: &Path) -> Result<Option<SaveTarget>> {
        let Some(mut target) = SaveTarget::find(&self.source, path)? else { return Ok(None) };
        if target.after.is_some() && self.pending.has_deferred(path, target.after) {
            target.after = None;
        }
        Ok(Some(target))
    }

    /// Says where a file came from that the process `pid` saves at `path`. `container` is the version
    /// that it has had open.
    pub(super) fn base_of_save(&self, path: &Path, pid: u32, container: Option<Blob>) -> Base {
        let version = BaseVersion::Served(self.served_versions.base_of_save(path, pid));
        Base { origin: Some(self.mount_point.join(path)), version, container }
    }

    /// Saves a draft that has been closed, if its name takes saves. `base` is the container as it
    /// was when the file was opened, if the name took saves then.
    pub(super) fn save_draft(
        &self,
        path: &Path,
        draft: &Arc<Draft>,
        base: Option<Blob>,
        pid: u32,
        interrupt: Interrupt,
    ) -> Result<()> {
        let turn = draft.begin_save(interrupt);
        let info = draft.info();
        let refuse = |error: Error| self.refuse_draft(path, draft, info.revision, error);
        if let Err(error) = &turn {
            return refuse(error.clone());
        }
        let target = match (&info.state, self.save_target(path)) {
            (State::Saved(_), _) => return Ok(()),
            (State::Broken(error), Ok(None)) => return Err(error.clone()),
            (State::Broken(error), _) => return refuse(error.clone()),
            _ if info.len == 0 => {
                self.pending.withdraw(path);
                draft.conclude(info.revision, Event::NotSaved);
                return Ok(());
            }
            (_, Ok(Some(target))) if target.after.is_none() => target,
            (_, Err(error)) => return refuse(error),
            _ if base.is_some() => {
                let cause = "its resource was removed while the file was open";
                return refuse(Error::system(io::ErrorKind::StaleNetworkFileHandle, cause));
            }
            (_, Ok(target)) => {
                draft.conclude(info.revision, Event::NotSaved);
                return if target.is_some() { self.block(path, draft, pid) } else { Ok(()) };
            }
        };

        let (content, revision) = draft.freeze();
        let base = self.base_of_save(path, pid, base);
        let save = content.map(|content| Save { target: target.file.clone(), content, base });
        match save.and_then(|save| self.store(&target, save, draft, interrupt)) {
            Ok(has_changed) => self.accept_draft(path, draft, revision, has_changed),
            Err(error) => return self.refuse_draft(path, draft, revision, error),
        }
        Ok(())
    }

    /// Keeps a draft that was never closed, as refused if it was meant as a save.
    pub(super) fn keep_unclosed(&self, path: &Path, draft: &Arc<Draft>) -> Result<()> {
        let info = draft.info();
        if let State::Saved(_) = info.state {
            return Ok(());
        }
        if info.len == 0 || matches!(self.save_target(path), Ok(None)) {
            draft.conclude(info.revision, Event::NotSaved);
            return Ok(());
        }
        let error = match info.state {
            State::Broken(error) => error,
            _ => Error::invalid(
                "it was never closed, so it may be incomplete; if it is whole, copy it here again",
            ),
        };
        self.refuse_draft(path, draft, draft.freeze().1, error)
    }

    /// Makes one save durable: in the container, or under `--batch` in the state folder.
    /// Returns whether it is known to change the container.
    pub(super) fn store(
        &self,
        target: &SaveTarget,
        save: Save,
        draft: &Draft,
        interrupt: Interrupt,
    ) -> Result<bool> {
        if self.defer(target, &save, draft.info().permissions)? {
            return Ok(false);
        }
        let started = Instant::now();
        let container = target.container.context().path();
        let outcome = self.pending.commit(container, target.request(save), interrupt)?;
        let (count, last_ended) = &mut *self.slow_saves.lock();
        let is_in_run = started.saturating_duration_since(*last_ended) < RUN_GAP;
        if started.elapsed() >= SLOW_SAVE {
            *count = if is_in_run { *count + 1 } else { 1 };
            *last_ended = Instant::now();
        }
        Ok(outcome.changed.contains(&target.path()))
    }

    /// Marks a draft as saved, and lets the stored file show in its place.
    pub(super) fn accept_draft(
        &self,
        path: &Path,
        draft: &Arc<Draft>,
        revision: Revision,
        has_changed: bool,
    ) {
        // After a refusal vim puts its backup back, and the user's edit is still in no archive.
        if self.refusals.contains(path) && (has_changed || !self.is_from_backup(path, draft)) {
            self.refusals.remove(path);
        }
        // The save is done, so this must not fail it. With a wrong time the draft is just withdrawn.
        let modified = self.stored(path).unwrap_or(None).map_or(UNIX_EPOCH, |it| it.modified);
        draft.conclude(revision, Event::Saved(modified));
        // JSON reads back as it was saved, because vim checks that a file still has the size and
        // the time that it left.
        let is_json = path.extension().is_some_and(|extension| extension == "json");
        if !is_json || draft.path().is_none() {
            self.names.lock().withdraw(path, draft);
        }
        self.invalidate(&[path]);
    }

    /// Keeps a draft's file, lets the stored file show in its place, and returns the error.
    pub(super) fn refuse_draft(
        &self,
        path: &Path,
        draft: &Arc<Draft>,
        revision: Revision,
        error: Error,
    ) -> Result<()> {
        log::warn!("{}: not saved: {error}", escaped(path));
        let was_broken = matches!(draft.info().state, State::Broken(_));
        if draft.conclude(revision, Event::Refused) {
            // A later write must leave the kept file alone until it has a copy.
            drop(draft.freeze());
            let is_empty = was_broken && draft.path().is_none();
            let kept = if is_empty { None } else { draft.keep_as_refused(path).ok() };
            self.refusals.record(path, &error, kept);
            self.names.lock().withdraw(path, draft);
            self.invalidate(&[path]);
        }
        Err(error)
    }

    /// Returns whether a draft was the stored file itself, or a scratch file beside it is the same.
    fn is_from_backup(&self, path: &Path, draft: &Arc<Draft>) -> bool {
        let info = draft.info();
        let folder = path.parent().unwrap_or(path);
        if info.origin.is_some() {
            return true;
        }
        let neighbours = self.names.lock().drafts_under(folder);
        let is_same = |other: &Draft| other.bytes()?.same_as(&draft.bytes()?);
        neighbours.iter().any(|(_, other)| {
            !Arc::ptr_eq(other, draft)
                && other.info().len == info.len
                && is_same(other).unwrap_or(false)
        })
    }
}
