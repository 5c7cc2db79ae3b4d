//! Saves drafts into their containers, and applies the verdicts.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::draft::{Draft, Event, Revision, State};
use super::names::Local;
use super::workspace::Workspace;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Warnings;
use crate::text::escaped;
use crate::tree::base::Base;
use crate::tree::edit::{Save, Target};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::queue::{Interrupt, SaveQueue, Verdict};
use crate::tree::{Container, Location, Version};

/// A save that takes this long is slow.
const SLOW_SAVE: Duration = Duration::from_millis(100);
/// Saves that are further apart than this come from a person, and not from a script.
const RUN_GAP: Duration = Duration::from_secs(10);

/// Where a save under some name goes.
pub struct SaveTarget {
    pub container: Arc<Container>,
    /// The version in which the name was resolved.
    pub version: Version,
    pub file: NodeRef,
    /// The node that has to be saved first, if there is one.
    pub after: Option<NodeId>,
}

impl SaveTarget {
    pub fn check(&self, save: &Save) -> Result<()> {
        let original = self.container.original_for_saves()?;
        let mut warnings = Warnings::default();
        self.version.view.editor()?.check_save(save, original.as_ref(), &mut warnings)?;
        match warnings.notes.iter().find_map(|note| note.strict_refusal()) {
            Some(error) if self.container.context().options().strict => Err(error),
            _ => Ok(()),
        }
    }
}

/// Returns where a save at `path` would go, if anywhere.
pub fn find_target(source: &crate::tree::Source, path: &Path) -> Result<Option<SaveTarget>> {
    let Location::Inside(container, inner) = source.locate(path)? else { return Ok(None) };
    let version = container.version()?;
    let Some(editable) = version.view.editable() else { return Ok(None) };
    let (id, after) = match editable.target(inner)? {
        Target::Save(id) => (id, None),
        Target::Later { id, after } => (id, Some(after)),
        Target::ImportOnly(_) | Target::Scratch => return Ok(None),
    };
    Ok(Some(SaveTarget { container, version, file: NodeRef::new(id, inner), after }))
}

impl Workspace {
    /// Does the same as [`find_target`], but counts the saves that wait to be packed as stored.
    pub(super) fn save_target(&self, path: &Path) -> Result<Option<SaveTarget>> {
        let Some(mut target) = find_target(&self.source, path)? else { return Ok(None) };
        if let (Some(batch), Some(after)) = (&self.batch, target.after)
            && batch.has_node(target.container.context().path(), after)
        {
            target.after = None;
        }
        Ok(Some(target))
    }

    /// Saves a draft that has been closed, if its name takes saves. `base` is the container as it
    /// was when the file was opened, if the name took saves then.
    pub(super) fn save_draft(
        &self,
        path: &Path,
        draft: &Arc<Draft>,
        base: Option<Blob>,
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
                drop(turn);
                if let Some(target) = target {
                    self.wait_as_follower(path, &target);
                }
                return Ok(());
            }
        };

        let (content, revision) = draft.freeze();
        let save = content.map(|content| Save {
            target: target.file.clone(),
            content,
            base: Base { container: base, ..Base::default() },
        });
        match save.and_then(|save| self.store(&target, save, draft, interrupt)) {
            Ok(has_changed) => self.accept_draft(path, draft, revision, has_changed),
            Err(error) => return self.refuse_draft(path, draft, revision, error),
        }
        drop(turn);
        self.save_followers(&target.container, target.file.id);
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
        if self.put_off(target, &save, draft.info().permissions)? {
            return Ok(false);
        }
        let started = Instant::now();
        let committed = self.commit(&target.container, vec![vec![save]], interrupt).remove(0)?;
        let (count, last_ended) = &mut *self.slow_saves.lock();
        let is_in_run = started.saturating_duration_since(*last_ended) < RUN_GAP;
        if started.elapsed() >= SLOW_SAVE {
            *count = if is_in_run { *count + 1 } else { 1 };
            *last_ended = Instant::now();
        }
        Ok(committed.changed.contains(&target.file))
    }

    /// Commits requests through their container's queue, and tells the kernel what went stale.
    pub(super) fn commit(
        &self,
        container: &Arc<Container>,
        requests: Vec<Vec<Save>>,
        interrupt: Interrupt,
    ) -> Vec<Verdict> {
        let key = container.context().path().to_owned();
        let queue = self
            .queues
            .lock()
            .entry(key)
            .or_insert_with(|| SaveQueue::new(container.clone()))
            .clone();
        let verdicts = queue.commit(requests, interrupt);
        let mut commits: Vec<_> = verdicts.iter().flatten().collect();
        commits.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for committed in commits {
            self.invalidate(&committed.stale);
            for warning in &committed.warnings {
                self.source.shared().journal().add(warning.clone());
            }
        }
        self.update_lazy_copies();
        verdicts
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
    fn refuse_draft(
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
        let (info, folder) = (draft.info(), path.parent().unwrap_or(path));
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

    /// Has the draft at `path` saved as soon as the node before it is. `cp -r` copies a new bank's
    /// images in any order, so some wait as scratch files for their turn.
    pub(super) fn wait_as_follower(&self, path: &Path, target: &SaveTarget) {
        let Some(after) = target.after else { return };
        let key = (target.container.context().path().to_owned(), after);
        self.followers.lock().insert(key, path.to_owned());
        // That node may have been saved since the name was resolved.
        if let Ok(Some(SaveTarget { after: None, .. })) = self.save_target(path) {
            self.save_followers(&target.container, after);
        }
    }

    /// Returns the draft that has been waiting for a node, with its path and its target.
    fn take_follower(
        &self,
        container: &Container,
        node: NodeId,
    ) -> Option<(PathBuf, Arc<Draft>, SaveTarget)> {
        let path = self.followers.lock().remove(&(container.context().path().to_owned(), node))?;
        let Local::File(draft) = self.names.lock().local(&path)?.clone() else { return None };
        let info = draft.info();
        if !matches!(info.state, State::Scratch) || info.len == 0 {
            return None;
        }
        let target = self.save_target(&path).ok()??;
        Some((path, draft, target))
    }

    /// Saves the drafts that have been waiting for a node, and for each other, in one commit.
    /// The first bad one is refused, and those after it go on waiting.
    pub(super) fn save_followers(&self, container: &Arc<Container>, mut node: NodeId) {
        let (mut followers, mut requests) = (Vec::new(), Vec::new());
        let refuse = |path: &Path, draft, revision, error| {
            let _ = self.refuse_draft(path, &draft, revision, error);
            self.refusals.announce(path);
        };
        while let Some((path, draft, target)) = self.take_follower(container, node) {
            let (content, revision) = draft.freeze();
            let checked = content.and_then(|content| {
                let save = Save { target: target.file.clone(), content, base: Default::default() };
                target.check(&save).map(|()| save)
            });
            match checked {
                Ok(save) => requests.push(vec![save]),
                Err(error) => {
                    refuse(&path, draft, revision, error);
                    break;
                }
            }
            followers.push((path, draft, revision));
            node = target.file.id;
        }
        if followers.is_empty() {
            return;
        }
        // If packing fails, so do the followers, which report it.
        let _ = self.pack(container);
        let verdicts = self.commit(container, requests, &|| false);
        for ((path, draft, revision), verdict) in followers.into_iter().zip(verdicts) {
            match verdict {
                Ok(_) => self.accept_draft(&path, &draft, revision, true),
                Err(error) => refuse(&path, draft, revision, error),
            }
        }
        // More may have arrived during the commit.
        self.save_followers(container, node);
    }
}
