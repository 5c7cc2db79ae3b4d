//! Applies `--batch`: a save is checked and logged, and committed to its container later.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Workspace;
use crate::error::{Error, Result};
use crate::mount::draft::{DraftEvent, DraftState};
use crate::mount::inodes::LocalEntry;
use crate::mount::mounted_file::Ino;
use crate::mount::target::SaveTarget;
use crate::store::Permissions;
use crate::store::state::REFUSED_FOLDER;
use crate::tree::Location;
use crate::tree::edit::Save;
use crate::tree::pending::DeferredFile;
use crate::tree::pending::recovery::{self, RefusedSave};
use crate::tree::transaction::quick_check;

impl Workspace {
    /// Under `--batch`, checks a save and logs it. Returns false if it must be committed now.
    pub(super) fn defer(
        &self,
        target: &SaveTarget,
        save: &Save,
        permissions: Permissions,
    ) -> Result<bool> {
        if !self.is_batched {
            return Ok(false);
        }
        let request = target.request(save.clone());
        if request.is_alone {
            return Ok(false);
        }
        quick_check(&self.source, &target.container, &target.version, save)?;

        let workspace = self.this.clone();
        let path = target.path();
        let callback = move |file: &DeferredFile, result: &Result<_>| {
            let Some(workspace) = workspace.upgrade() else { return result.is_ok() };
            workspace.conclude_deferred(&path, file, result.as_ref().err())
        };
        let container = target.container.context().path();
        let deferred =
            self.pending.defer(container, &target.version.file, request, permissions, callback);
        if let Err(error) = &deferred {
            log::warn!("cannot log a save, so it is packed at once: {error}");
        }
        Ok(deferred.is_ok())
    }

    /// Lets the stored file show in a deferred one's place. If its commit has failed, it is refused.
    /// Returns whether it is now safe without its log.
    fn conclude_deferred(&self, path: &Path, file: &DeferredFile, error: Option<&Error>) -> bool {
        let mut is_safe = true;
        if let Some(error) = error {
            let kept = self.state_dir.keep_durably(REFUSED_FOLDER, path, &file.content).ok();
            is_safe = kept.is_some();
            self.refusals.record_final(path, error, kept);
        } else {
            self.keep_showing_draft(path, file);
        }
        self.inodes.invalidate(&[path]);
        is_safe
    }

    /// Lets JSON go on reading back as it was saved, now that the stored file has its own time.
    fn keep_showing_draft(&self, path: &Path, file: &DeferredFile) {
        let Some(LocalEntry::File(draft)) = self.inodes.local(path) else { return };
        let info = draft.info();
        if let DraftState::Saved(time) = info.state
            && time == file.modified
            && let Ok(Some(entry)) = self.source.entry(path)
        {
            draft.conclude(info.revision, DraftEvent::Saved(entry.modified));
        }
    }

    /// Commits the waiting saves in a folder, and in the container that the folder is part of.
    pub fn sync_folder(&self, folder: Ino) -> Result<()> {
        let Ok(path) = self.path_of(folder) else { return Ok(()) };
        self.pending.flush(&path)
    }

    /// Returns the path of an inode, or of `name` in it, if that is made from files whose saves wait.
    /// The caller must then [flush](Self::flush) that path before it answers the kernel.
    pub fn outdated_path(&self, ino: Ino, name: Option<&OsStr>) -> Option<PathBuf> {
        if !self.is_batched {
            return None;
        }
        let path: PathBuf = self.path_of(ino).ok()?.iter().chain(name).collect();
        if !self.pending.has_deferred(&path, None) {
            return None;
        }
        // Whoever asked meets any error again.
        let Ok(Location::Inside(container, inner)) = self.source.locate(&path) else { return None };
        let is_derived = container.version().ok()?.format_info().is_derived(inner);
        if is_derived { Some(path) } else { None }
    }

    /// Commits the waiting saves of the container that a path is in. One that fails is refused.
    pub fn flush(&self, path: &Path) {
        let _ = self.pending.flush(path);
    }

    /// Commits the saves that a killed mount has left. A read-only mount only warns of them.
    pub fn recover(&self, is_read_only: bool) {
        let warnings = if is_read_only {
            recovery::name_logs(&self.source)
        } else {
            let recovery = recovery::replay_logs(&self.source, &self.state_dir);
            for RefusedSave { path, cause, kept } in recovery.refused {
                self.refusals.record_final(&path, &cause, kept);
            }
            recovery.warnings
        };
        for warning in warnings {
            self.source.context().journal().add(warning);
        }
    }
}
