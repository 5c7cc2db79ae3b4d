//! Saves drafts into their containers, and applies the results.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, UNIX_EPOCH};

use super::Workspace;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::mount::draft::{Draft, DraftEvent, DraftState, Revision};
use crate::mount::target::SaveTarget;
use crate::text::escaped;
use crate::tree::base::{Base, BaseVersion};
use crate::tree::edit::Save;
use crate::tree::pending::Interrupt;

impl Workspace {
    /// Returns where a save at `path` would go. The saves that wait to be flushed count as stored.
    pub(super) fn save_target(&self, path: &Path) -> Result<Option<SaveTarget>> {
        let Some(mut target) = SaveTarget::find(&self.source, path)? else { return Ok(None) };
        if target.after.is_some() && self.pending.has_deferred(path, target.after) {
            target.after = None;
        }
        Ok(Some(target))
    }

    /// Freezes a draft that the process `pid` saves at `path`. Returns the save, and the revision that
    /// it holds. `container` is the version that the process has had open.
    pub(super) fn freeze_for_save(
        &self,
        path: &Path,
        draft: &Draft,
        target: &SaveTarget,
        pid: u32,
        container: Option<Blob>,
    ) -> (Result<Save>, Revision) {
        let (content, revision) = draft.freeze();
        let version = BaseVersion::Served(self.served_versions.base_of_save(path, pid));
        let base = Base { origin: Some(self.mount_point.join(path)), version, container };
        (content.map(|content| Save { target: target.file.clone(), content, base }), revision)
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
            (DraftState::Saved(_), _) => return Ok(()),
            (DraftState::Broken(error), Ok(None)) => return Err(error.clone()),
            (DraftState::Broken(error), _) => return refuse(error.clone()),
            _ if info.len == 0 => {
                self.pending.withdraw(path);
                draft.conclude(info.revision, DraftEvent::NotSaved);
                return Ok(());
            }
            (_, Ok(Some(target))) if target.after.is_none() => target,
            (_, Err(error)) => return refuse(error),
            _ if base.is_some() => {
                let cause = "its resource was removed while the file was open";
                return refuse(Error::system(io::ErrorKind::StaleNetworkFileHandle, cause));
            }
            (_, Ok(target)) => {
                draft.conclude(info.revision, DraftEvent::NotSaved);
                return if target.is_some() { self.block(path, draft, pid) } else { Ok(()) };
            }
        };

        let (save, revision) = self.freeze_for_save(path, draft, &target, pid, base);
        match save.and_then(|save| self.store(&target, save, draft, interrupt)) {
            Ok(has_changed) => self.accept_draft(path, draft, revision, has_changed),
            Err(error) => return self.refuse_draft(path, draft, revision, error),
        }
        Ok(())
    }

    /// Keeps a draft that was never closed, as refused if it was meant as a save.
    pub(super) fn keep_unclosed(&self, path: &Path, draft: &Arc<Draft>) -> Result<()> {
        let info = draft.info();
        if let DraftState::Saved(_) = info.state {
            return Ok(());
        }
        if info.len == 0 || matches!(self.save_target(path), Ok(None)) {
            draft.conclude(info.revision, DraftEvent::NotSaved);
            return Ok(());
        }
        let error = match info.state {
            DraftState::Broken(error) => error,
            _ => Error::invalid(
                "it was never closed, so it may be incomplete; if it is whole, copy it here again",
            ),
        };
        let (_, revision) = draft.freeze();
        self.refuse_draft(path, draft, revision, error)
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
        self.slow_saves.note_save(started);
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
        let modified = match self.stored(path) {
            Ok(Some(stored)) => stored.modified,
            _ => UNIX_EPOCH,
        };
        draft.conclude(revision, DraftEvent::Saved(modified));
        // JSON reads back as it was saved, because vim checks that a file still has the size and
        // the time that it left.
        let is_json = path.extension().is_some_and(|extension| extension == "json");
        if !is_json || draft.path().is_none() {
            self.inodes.withdraw(path, draft);
        }
        self.inodes.invalidate(&[path]);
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
        let was_broken = matches!(draft.info().state, DraftState::Broken(_));
        if draft.conclude(revision, DraftEvent::Refused) {
            // Freezing makes a later write go to a copy, and leave the kept file alone.
            let _ = draft.freeze();
            let is_empty = was_broken && draft.path().is_none();
            let kept = if is_empty { None } else { draft.keep_as_refused(path).ok() };
            self.refusals.record(path, &error, kept);
            self.inodes.withdraw(path, draft);
            self.inodes.invalidate(&[path]);
        }
        Err(error)
    }

    /// Returns whether a draft was the stored file itself, or a scratch file beside it is the same.
    fn is_from_backup(&self, path: &Path, draft: &Arc<Draft>) -> bool {
        let info = draft.info();
        if info.origin.is_some() {
            return true;
        }
        let has_same_bytes = |other: &Draft| other.bytes()?.same_as(&draft.bytes()?);
        for (_, other) in self.inodes.drafts_under(path.parent().unwrap_or(path)) {
            if !Arc::ptr_eq(&other, draft)
                && other.info().len == info.len
                && has_same_bytes(&other).unwrap_or(false)
            {
                return true;
            }
        }
        false
    }
}
