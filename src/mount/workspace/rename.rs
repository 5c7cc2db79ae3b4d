//! Renames files and folders. Editors often save that way, so a rename can be a save.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::Workspace;
use crate::error::{Error, Result};
use crate::mount::draft::{Draft, Revision};
use crate::mount::inodes::LocalEntry;
use crate::mount::mounted_file::{Ino, MountedFile};
use crate::mount::notices::Notice;
use crate::mount::snapshot::Snapshot;
use crate::mount::target::SaveTarget;
use crate::store::state::REFUSED_FOLDER;
use crate::tree::pending::{Interrupt, Request};

/// One name that a rename moves.
struct Move {
    from: PathBuf,
    to: PathBuf,
    /// Whether `from` has a stored file or folder, which must be hidden afterwards.
    is_stored: bool,
    /// What was at `to` before.
    displaced: Option<MountedFile>,
    /// What is moved. A stored file becomes a draft that is a copy of it.
    file: MountedFile,
    /// Where a file is saved, if its new name takes saves and it is not empty.
    target: Option<SaveTarget>,
    /// The revision that has been saved.
    saved: Option<Revision>,
}

impl Workspace {
    /// Renames a file or a folder. What lands on a name that takes saves is saved first, in one
    /// commit, and if that fails then nothing has moved.
    pub fn rename(
        &self,
        from: (Ino, &OsStr),
        to: (Ino, &OsStr),
        replace: bool,
        pid: u32,
        interrupt: Interrupt,
    ) -> Result<()> {
        let from = self.child(from.0, from.1)?;
        let to = self.child(to.0, to.1)?;
        match self.resolve(&to)? {
            Some(_) if !replace => return Err(Error::io(io::ErrorKind::AlreadyExists)),
            Some(_) if from == to => return Ok(()),
            Some(displaced) => self.check_empty(&to, &displaced)?,
            None => {}
        }
        let is_folder = self.existing(&from)?.is_folder();
        if is_folder {
            self.flush(&from);
            self.flush(&to);
        } else {
            // A read-only file, such as a preview, cannot be moved out of the way.
            self.base_for_writing(&from)?;
        }
        let mut moves = Vec::new();
        self.plan_moves(from, to.clone(), &mut moves)?;

        let drafts: Vec<Arc<Draft>> =
            moves.iter().filter_map(|it| it.file.draft()).cloned().collect();
        let mut turns = Vec::new();
        for draft in &drafts {
            turns.push(draft.begin_save(interrupt)?);
        }
        // A blocked file must not be let through under its old name by its own save.
        let was_blocked: Vec<bool> =
            moves.iter().map(|it| self.pending.withdraw(&it.from)).collect();
        let saved = if is_folder {
            self.save_folder(&mut moves, pid, interrupt)
        } else {
            self.save_file(&mut moves[0], pid, interrupt)
        };
        let has_changed = match saved {
            Ok(has_changed) => has_changed,
            Err(error) => {
                for (moved, was_blocked) in moves.iter().zip(was_blocked) {
                    if was_blocked && let Some(draft) = moved.file.draft() {
                        self.block(&moved.from, draft, pid)?;
                    }
                }
                let is_refusal = !error.is_io(io::ErrorKind::CrossesDevices);
                return Err(if is_refusal { self.refuse_rename(&moves[0], error) } else { error });
            }
        };
        // A folder's contents come after it, and must move before it does.
        for moved in moves.iter().rev() {
            self.carry_out(moved, is_folder, has_changed);
        }
        drop(turns);
        self.notices.send(Notice::Written);

        if is_folder {
            self.refusals.remove(&to);
            self.drafts.update_lazy_copies(|path| self.stored(path));
        }
        for moved in moves.iter().filter(|moved| moved.saved.is_none()) {
            self.pending.withdraw(&moved.to);
            if moved.target.is_some()
                && let Some(draft) = moved.file.draft()
            {
                self.block(&moved.to, draft, pid)?;
            }
        }
        Ok(())
    }

    /// Adds the move of one name to `moves`, and then those of all that is under it.
    fn plan_moves(&self, from: PathBuf, to: PathBuf, moves: &mut Vec<Move>) -> Result<()> {
        let file = match self.existing(&from)? {
            MountedFile::Snapshot(file) if !file.is_folder() => {
                MountedFile::Draft(self.drafts.start(file, Some(&from)))
            }
            file => file,
        };
        let mut children = Vec::new();
        let mut target = None;
        match &file {
            MountedFile::Snapshot(_) => children = self.names_in(&from)?,
            MountedFile::Draft(draft) => {
                self.base_for_writing(&to)?;
                if draft.info().len > 0 {
                    target = self.save_target(&to)?;
                }
            }
        }
        let is_stored = self.stored(&from)?.is_some();
        let displaced = self.resolve(&to)?;
        moves.push(Move {
            from: from.clone(),
            to: to.clone(),
            is_stored,
            displaced,
            file,
            target,
            saved: None,
        });
        for name in children {
            self.plan_moves(from.join(&name), to.join(&name), moves)?;
        }
        Ok(())
    }

    /// Saves a renamed file, unless it has to wait for another. Returns whether that changed anything.
    fn save_file(&self, moved: &mut Move, pid: u32, interrupt: Interrupt) -> Result<bool> {
        let Some(draft) = moved.file.draft() else { return Ok(false) };
        let Some(target @ SaveTarget { after: None, .. }) = &moved.target else { return Ok(false) };
        let (save, revision) = self.freeze_for_save(&moved.to, draft, target, pid, None);
        moved.saved = Some(revision);
        self.store(target, save?, draft, interrupt)
    }

    /// Saves the files of a renamed folder, all or none. Returns whether that changed anything.
    fn save_folder(&self, moves: &mut [Move], pid: u32, interrupt: Interrupt) -> Result<bool> {
        let mut container = None;
        let mut request = Request::default();
        for moved in moves {
            let Some(draft) = moved.file.draft() else { continue };
            let Some(target) = &moved.target else { continue };
            if !Arc::ptr_eq(container.get_or_insert(target.container.clone()), &target.container) {
                // Two containers cannot change as one. On this error, `mv` copies the files.
                return Err(Error::io(io::ErrorKind::CrossesDevices));
            }
            let (save, revision) = self.freeze_for_save(&moved.to, draft, target, pid, None);
            target.add_to(&mut request, save?);
            moved.saved = Some(revision);
        }
        let Some(container) = container else { return Ok(false) };
        let outcome = self.pending.commit(container.context().path(), request, interrupt)?;
        Ok(!outcome.changed.is_empty())
    }

    /// Records that a rename has failed, and returns the error. A file is copied to be kept,
    /// because programs remove their temporary files.
    fn refuse_rename(&self, moved: &Move, error: Error) -> Error {
        let mut kept = None;
        if let Some(draft) = moved.file.draft()
            && let Ok(content) = draft.bytes()
        {
            kept = self.state_dir.keep(REFUSED_FOLDER, &moved.to, &content).ok();
            self.inodes.unhide(&moved.to);
        }
        self.refusals.record_final(&moved.to, &error, kept);
        error
    }

    /// Gives a file or a folder its new name, once all saves have succeeded.
    fn carry_out(&self, moved: &Move, is_in_folder: bool, has_changed: bool) {
        let Move { from, to, .. } = moved;
        let entry = match &moved.file {
            MountedFile::Snapshot(folder) => {
                LocalEntry::Folder(Snapshot::folder(folder.permissions))
            }
            MountedFile::Draft(draft) => {
                draft.rename(from, to);
                if moved.saved.is_none() && draft.path().is_none() {
                    if is_in_folder {
                        self.drafts.add_lazy_copy(draft);
                    } else {
                        // Where this fails, the copy goes on reading from its container.
                        let _ = draft.make_file(to);
                    }
                }
                LocalEntry::File(draft.clone())
            }
        };
        self.inodes.rename(from, to, entry, moved.displaced.clone(), moved.is_stored);
        if let Some(revision) = moved.saved
            && let Some(draft) = moved.file.draft()
        {
            self.accept_draft(to, draft, revision, has_changed);
        }
    }
}
