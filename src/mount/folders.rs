//! Lists, makes, removes and renames. None of these takes anything out of a container.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::{Draft, Revision};
use super::names::{Ino, Local, Node};
use super::snapshot::Snapshot;
use super::target::SaveTarget;
use super::workspace::{Attributes, Workspace};
use crate::error::{Error, Result};
use crate::store::Permissions;
use crate::tree::edit::Save;
use crate::tree::pending::recovery::REFUSED_FOLDER;
use crate::tree::pending::{Interrupt, Request};

/// One name that a rename moves.
struct Move {
    from: PathBuf,
    to: PathBuf,
    /// Whether `from` has a stored file or folder, which must be hidden afterwards.
    is_stored: bool,
    displaced: Option<Node>,
    /// What is moved. A stored file becomes a draft that is a copy of it.
    node: Node,
    /// Where a file is saved, if its new name takes saves and it is not empty.
    target: Option<SaveTarget>,
    /// The revision that has been saved.
    saved: Option<Revision>,
}

impl Workspace {
    pub fn list(&self, folder: Ino) -> Result<Vec<OsString>> {
        self.names_in(&self.path_of(folder)?)
    }

    pub fn parent(&self, folder: Ino) -> Result<Ino> {
        let path = self.path_of(folder)?;
        Ok(self.names.lock().ino_of(path.parent().unwrap_or(&path), true))
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>> {
        // The pending names come first, so that packing cannot take one out of both lists.
        let mut added = Vec::new();
        for path in self.pending.deferred_under(folder) {
            if path.parent() == Some(folder) {
                added.extend(path.file_name().map(OsStr::to_owned));
            }
        }
        let mut listing = self.source.names(folder)?;
        let mut hidden = HashSet::new();
        for (path, local) in self.names.lock().local_under(folder) {
            match (path.file_name(), local) {
                _ if path.parent() != Some(folder) => {}
                (Some(name), Local::Hidden) => drop(hidden.insert(name.to_owned())),
                (name, _) => added.extend(name.map(OsStr::to_owned)),
            }
        }
        if !added.is_empty() || !hidden.is_empty() {
            listing.extend(added);
            // Hiding each name as it passes also removes the repeated ones.
            listing.retain(|name| hidden.insert(name.clone()));
        }
        Ok(listing)
    }

    /// Makes a folder. It means something to a container only once a resource is saved in it.
    pub fn make_folder(
        &self,
        parent: Ino,
        name: &OsStr,
        permissions: Permissions,
    ) -> Result<Attributes> {
        let path = self.child(parent, name)?;
        if self.resolve(&path)?.is_some() {
            return Err(Error::io(io::ErrorKind::AlreadyExists));
        }
        self.names.lock().set_local(&path, Local::Folder(Snapshot::folder(permissions)));
        self.lookup(parent, name)?.ok_or_else(Error::not_found)
    }

    fn existing(&self, path: &Path) -> Result<Node> {
        self.resolve(path)?.ok_or_else(Error::not_found)
    }

    fn check_empty(&self, path: &Path, node: &Node) -> Result<()> {
        if node.is_folder() && !self.names_in(path)?.is_empty() {
            return Err(Error::io(io::ErrorKind::DirectoryNotEmpty));
        }
        Ok(())
    }

    /// Removes a file or an empty folder. A resource is only hidden: this is usually half a save.
    pub fn remove(&self, parent: Ino, name: &OsStr) -> Result<()> {
        let path = self.child(parent, name)?;
        let node = self.existing(&path)?;
        self.check_empty(&path, &node)?;
        self.base_for_writing(&path)?;
        self.pending.withdraw(&path);
        let is_stored =
            self.stored(&path)?.is_some() || !self.pending.deferred_under(&path).is_empty();
        let mut names = self.names.lock();
        names.unlink(&path, node);
        names.vacate(&path, is_stored);
        Ok(())
    }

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

        let drafts: Vec<Arc<Draft>> = moves.iter().filter_map(Move::draft).cloned().collect();
        let turns: Result<Vec<_>> =
            drafts.iter().map(|draft| draft.begin_save(interrupt)).collect();
        let turns = turns?;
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
                    if was_blocked && let Some(draft) = moved.draft() {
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

        if is_folder {
            self.refusals.remove(&to);
            self.update_lazy_copies();
        }
        for moved in moves.iter().filter(|moved| moved.saved.is_none()) {
            self.pending.withdraw(&moved.to);
            if let (Some(draft), Some(_)) = (moved.draft(), &moved.target) {
                self.block(&moved.to, draft, pid)?;
            }
        }
        Ok(())
    }

    /// Adds the move of one name to `moves`, and then those of all that is under it.
    fn plan_moves(&self, from: PathBuf, to: PathBuf, moves: &mut Vec<Move>) -> Result<()> {
        let mut children = Vec::new();
        let mut target = None;
        let node = match self.existing(&from)? {
            Node::Snapshot(file) if !file.is_folder() => {
                Node::Draft(Draft::new(file, Some(&from), &self.state_dir))
            }
            node => node,
        };
        match &node {
            Node::Snapshot(_) => children = self.names_in(&from)?,
            Node::Draft(draft) => {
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
            node,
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
        let (Node::Draft(draft), Some(target @ SaveTarget { after: None, .. })) =
            (&moved.node, &moved.target)
        else {
            return Ok(false);
        };
        let (content, revision) = draft.freeze();
        let base = self.base_of_save(&moved.to, pid, None);
        let save = Save { target: target.file.clone(), content: content?, base };
        moved.saved = Some(revision);
        self.store(target, save, draft, interrupt)
    }

    /// Saves the files of a renamed folder, all or none. Returns whether that changed anything.
    fn save_folder(&self, moves: &mut [Move], pid: u32, interrupt: Interrupt) -> Result<bool> {
        let mut container = None;
        let mut request = Request::default();
        for moved in moves {
            let (Node::Draft(draft), Some(target)) = (&moved.node, &moved.target) else { continue };
            if !Arc::ptr_eq(container.get_or_insert(target.container.clone()), &target.container) {
                // Two containers cannot change as one. On this error, `mv` copies the files.
                return Err(Error::io(io::ErrorKind::CrossesDevices));
            }
            let (content, revision) = draft.freeze();
            let base = self.base_of_save(&moved.to, pid, None);
            let save = Save { target: target.file.clone(), content: content?, base };
            target.add_to(&mut request, save);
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
        if let Some(Ok(content)) = moved.draft().map(|draft| draft.bytes()) {
            kept = self.state_dir.keep(REFUSED_FOLDER, &moved.to, &content).ok();
            self.names.lock().unhide(&moved.to);
        }
        self.refusals.record(&moved.to, &error, kept);
        self.refusals.announce(&moved.to);
        error
    }

    /// Gives a file or a folder its new name, once all saves have succeeded.
    fn carry_out(&self, moved: &Move, is_in_folder: bool, has_changed: bool) {
        let Move { from, to, .. } = moved;
        let local = match &moved.node {
            Node::Snapshot(folder) => Local::Folder(Snapshot::folder(folder.permissions)),
            Node::Draft(draft) => {
                draft.rename(from, to);
                if moved.saved.is_none() && draft.path().is_none() {
                    if is_in_folder {
                        self.lazy_copies.lock().push(Arc::downgrade(draft));
                    } else {
                        // Where this fails, the copy goes on reading from its container.
                        let _ = draft.make_file(to);
                    }
                }
                Local::File(draft.clone())
            }
        };
        let mut names = self.names.lock();
        if let Some(displaced) = &moved.displaced {
            names.unlink(to, displaced.clone());
        }
        names.rename(from, to);
        names.vacate(from, moved.is_stored);
        names.set_local(to, local);
        drop(names);
        if let (Some(draft), Some(revision)) = (moved.draft(), moved.saved) {
            self.accept_draft(to, draft, revision, has_changed);
        }
    }
}

impl Move {
    fn draft(&self) -> Option<&Arc<Draft>> {
        if let Node::Draft(draft) = &self.node { Some(draft) } else { None }
    }
}
