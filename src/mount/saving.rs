//! When a draft is committed, and what becomes of it afterwards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use super::draft::{Draft, Stage};
use super::names::{Local, Names};
use super::status::Refusal;
use crate::error::{Error, Result};
use crate::text::plain;

const REFUSED: &str = "refused";

impl Workspace {
    /// One of possibly many closes: a shell closes a redirect each time a child exits.
    pub fn close(&self, handle: u64) -> Result<()> {
        self.commit_through(handle, |draft| {
            if draft.state().len > 0 {
                draft.expect_release();
            }
            Ok(())
        })
    }

    pub fn sync(&self, handle: u64) -> Result<()> {
        self.commit_through(handle, |draft| {
            let unsaved = draft.state().file().map(Path::to_owned);
            let is_scratch = matches!(draft.state().stage, Stage::Written);
            unsaved
                .filter(|_| is_scratch)
                .map_or(Ok(()), |file| Ok(std::fs::File::open(file)?.sync_all()?))
        })
    }

    fn commit_through(&self, handle: u64, then: impl FnOnce(&Draft) -> Result<()>) -> Result<()> {
        let handle = self.handle(handle)?;
        let Some(draft) = &handle.draft else { return Ok(()) };
        let _gate = draft.gate.lock();
        let Ok(path) = self.path_of(handle.ino) else { return Ok(()) };
        let outcome = self.commit(&path, draft);
        outcome.and(then(draft))
    }

    /// The last close is over. What came through `mmap` since then is committed now.
    pub fn release(&self, handle: u64) {
        let Some(handle) = self.handles.lock().remove(&handle) else { return };
        let Some(draft) = &handle.draft else { return };
        let _gate = draft.gate.lock();
        let path = self.path_of(handle.ino).ok();
        if let Some(path) = path.as_ref().filter(|_| matches!(draft.state().stage, Stage::Written))
        {
            // The stage keeps the error.
            let _ = self.commit(path, draft);
        }
        let mut names = self.names.lock();
        draft.state().writers -= 1;
        if let Some(path) = path {
            self.dispose(&mut names, &path, draft);
        }
        drop(names);
        draft.announce_release();
    }

    /// Commits a changed draft if its name takes saves. The caller has the gate.
    fn commit(&self, path: &Path, draft: &Draft) -> Result<()> {
        let stage = draft.state().stage.clone();
        match stage {
            Stage::Copy | Stage::Saved(_) => Ok(()),
            Stage::Incomplete(error) => Err(error),
            Stage::Written | Stage::Rejected(_) => {
                let outcome = self.save(path, draft);
                match &outcome {
                    Ok(true) => self.save_followers(path),
                    Ok(false) if self.is_copy_of_neighbour(path, draft) => {
                        draft.state().stage = Stage::Copy
                    }
                    Ok(false) => {}
                    Err(error) => {
                        log::warn!("{}: not saved: {error}", plain(path));
                        draft.state().stage = Stage::Rejected(error.clone());
                    }
                }
                outcome.map(drop)
            }
        }
    }

    /// Returns false if there is nothing to save, or `path` is only a scratch name.
    pub(super) fn save(&self, path: &Path, draft: &Draft) -> Result<bool> {
        if draft.state().len == 0 {
            return Ok(false);
        }
        let Some(view) = self.source.acceptor(path)? else { return Ok(false) };
        let base = draft.state().base.get_or_insert(view).clone();
        let has_changed = self.source.save(path, draft.content()?, Some(base))?;
        let is_refused = self.refusals.lock().contains_key(path);
        // After a refusal vim puts its backup back, and the user's edit is still in no archive.
        if is_refused && (has_changed || !self.is_from_backup(path, draft)) {
            self.refusals.lock().remove(path);
        }
        let entry = self.source.entry(path).unwrap_or(None);
        draft.state().stage =
            Stage::Saved(entry.map_or(std::time::UNIX_EPOCH, |entry| entry.modified));
        Ok(true)
    }

    /// Whether a draft was the stored file itself, or a scratch file beside `path` holds the same.
    fn is_from_backup(&self, path: &Path, draft: &Draft) -> bool {
        let folder = path.parent().unwrap_or(path);
        let beside = |(name, local): (&PathBuf, &Local)| match local {
            Local::File(other) if name.parent() == Some(folder) => Some(other.clone()),
            _ => None,
        };
        let others: Vec<_> =
            self.names.lock().local_after(folder, folder).filter_map(beside).collect();
        let is_same = |other: &Draft| other.content()?.same_as(&draft.content()?);
        let is_copy = matches!(draft.state().stage, Stage::Copy);
        is_copy
            || others
                .iter()
                .any(|other| !std::ptr::eq(&**other, draft) && is_same(other).unwrap_or(false))
    }

    /// `cp -r` copies a new bank's images in any order, so some wait as scratch files for their turn.
    pub(super) fn save_followers(&self, path: &Path) {
        let mut path = path.to_owned();
        while let Some((next, draft)) = self.follower(&path) {
            let Some(_gate) = draft.gate.try_lock() else { return };
            match self.save(&next, &draft) {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => draft.state().stage = Stage::Rejected(error),
            }
            self.dispose(&mut self.names.lock(), &next, &draft);
            path = next;
        }
    }

    fn follower(&self, path: &Path) -> Option<(PathBuf, Arc<Draft>)> {
        let number: usize = path.file_stem()?.to_str()?.parse().ok()?;
        let next = path.with_file_name(format!("{:04}.png", number.checked_add(1)?));
        let Local::File(draft) = self.names.lock().local.get(&next)?.clone() else { return None };
        let state = draft.state();
        let is_waiting = state.writers == 0 && matches!(state.stage, Stage::Written | Stage::Copy);
        drop(state);
        is_waiting.then_some((next, draft))
    }

    /// Whether a scratch file such as `F~` or `F.bak` holds just what `F` does.
    fn is_copy_of_neighbour(&self, path: &Path, draft: &Draft) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let (len, ends) =
            (draft.state().len, name.match_indices(|c: char| !c.is_ascii_alphanumeric()));
        let neighbours = ends
            .filter_map(|(end, _)| self.source.entry(&path.with_file_name(&name[..end])).ok()?);
        let mut alike = neighbours.filter(|entry| len > 0 && entry.len() == len);
        alike.any(|entry| {
            entry.served().and_then(|served| served.same_as(&draft.content()?)).unwrap_or(false)
        })
    }

    /// Decides what a name shows once nobody is writing its draft.
    pub(super) fn dispose(&self, names: &mut Names, path: &Path, draft: &Arc<Draft>) {
        let mut state = draft.state();
        if state.writers > 0 {
            return;
        }
        let takes_saves = state.base.take().is_some();
        let stage = state.stage.clone();
        drop(state);
        match stage {
            // vim checks that a file still has the size and time that it left.
            Stage::Saved(_) if path.extension().is_some_and(|extension| extension == "json") => {
                return;
            }
            Stage::Saved(_) => {}
            Stage::Copy if takes_saves => {}
            Stage::Incomplete(_) if !takes_saves => return,
            Stage::Copy | Stage::Written => return,
            Stage::Rejected(error) | Stage::Incomplete(error) => {
                // Where it cannot be moved, it is kept where it is.
                let _ = draft.refile(&self.shelf, REFUSED, path);
                let kept = draft.state().keep();
                self.refuse(path, &error, kept);
            }
        }
        names.withdraw(path, draft);
        self.mark_stale(path);
    }

    /// Records the refusal of a draft that lives on under another name.
    pub(super) fn refuse_copy(&self, path: &Path, error: &Error, draft: &Draft) {
        let kept = draft.content().and_then(|content| self.shelf.keep(REFUSED, path, &content));
        self.refuse(path, error, kept.ok());
    }

    fn refuse(&self, path: &Path, cause: &Error, kept: Option<PathBuf>) {
        let refusal =
            Refusal { path: plain(path), cause: cause.to_string(), kept: kept.map(plain) };
        log::error!("{refusal}");
        let _ = self.listener.get().map(|listener| listener.send(refusal.clone()));
        self.refusals.lock().insert(path.to_owned(), refusal);
    }
}
