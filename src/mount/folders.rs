//! Listing, making, removing and renaming. None of these takes anything out of an archive.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::SystemTime;

use super::draft::{Draft, Stage};
use super::names::Local;
use super::{Attributes, Ino, Node, Permissions, Workspace};
use crate::error::{Error, Result};

impl Workspace {
    pub fn list(&self, folder: Ino) -> Result<Vec<OsString>> {
        self.names_in(&self.path_of(folder)?)
    }

    pub fn parent(&self, folder: Ino) -> Result<Ino> {
        let path = self.path_of(folder)?;
        Ok(self.names.lock().ino_of(path.parent().unwrap_or(&path), true))
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>> {
        let mut listing = self.source.names(folder)?;
        let (mut covered, mut added) = (HashSet::new(), Vec::new());
        for (path, local) in self.names.lock().local_after(folder, folder) {
            if let Some(name) = path.file_name().filter(|_| path.parent() == Some(folder)) {
                covered.insert(name.to_owned());
                added.extend((!matches!(local, Local::Hidden)).then(|| name.to_owned()));
            }
        }
        listing.retain(|name| !covered.contains(name));
        listing.extend(added);
        Ok(listing)
    }

    /// The folder means something only once a resource is saved in it.
    pub fn make_folder(
        &self,
        parent: Ino,
        name: &OsStr,
        permissions: Permissions,
    ) -> Result<Attributes> {
        let path = self.child(parent, name)?;
        if self.resolve(&path)?.is_some() {
            return Err(Error::os(libc::EEXIST));
        }
        self.names.lock().local.insert(path, Local::Folder(SystemTime::now(), permissions));
        self.lookup(parent, name)?.ok_or_else(|| Error::os(libc::ENOENT))
    }

    fn existing(&self, path: &Path) -> Result<Node> {
        self.resolve(path)?.ok_or_else(|| Error::os(libc::ENOENT))
    }

    fn check_empty(&self, path: &Path, node: &Node) -> Result<()> {
        if node.is_folder() && !self.names_in(path)?.is_empty() {
            return Err(Error::os(libc::ENOTEMPTY));
        }
        Ok(())
    }

    /// Removes a file or an empty folder. A resource is only hidden: this is usually half a save.
    pub fn remove(&self, parent: Ino, name: &OsStr) -> Result<()> {
        let path = self.child(parent, name)?;
        let node = self.existing(&path)?;
        self.check_empty(&path, &node)?;
        let is_stored = self.source.exists(&path);
        let mut names = self.names.lock();
        names.unlink(&path, node);
        names.vacate(&path, is_stored);
        Ok(())
    }

    pub fn rename(&self, from: (Ino, &OsStr), to: (Ino, &OsStr), replace: bool) -> Result<()> {
        let (from, to) = (self.child(from.0, from.1)?, self.child(to.0, to.1)?);
        match self.resolve(&to)? {
            Some(_) if !replace => return Err(Error::os(libc::EEXIST)),
            Some(_) if from == to => return Ok(()),
            Some(Node::Stored(file))
                if !file.is_folder() && self.source.acceptor(&to)?.is_none() =>
            {
                return Err(Error::os(libc::EACCES));
            }
            Some(displaced) => self.check_empty(&to, &displaced)?,
            None => {}
        }
        self.move_node(&from, &to, true)
    }

    /// A copy that is not `detached` stays a reference to the container as it is now.
    fn move_node(&self, from: &Path, to: &Path, detached: bool) -> Result<()> {
        let (node, displaced) = (self.existing(from)?, self.resolve(to)?);
        let permissions = self.describe(0, &node).permissions;
        let draft = match node {
            Node::Draft(draft) => Some(draft),
            Node::Stored(entry) if !entry.is_folder() => Some(Draft::copy_of(entry)),
            _ => None,
        };
        let _gate = draft.as_ref().map(|draft| draft.gate.lock());
        let saved = match &draft {
            Some(draft) => self.arrive(draft, to, detached)?,
            None => {
                self.names
                    .lock()
                    .local
                    .insert(to.to_owned(), Local::Folder(SystemTime::now(), permissions));
                let mut children = self.names_in(from)?;
                children.sort();
                children
                    .iter()
                    .try_for_each(|name| self.move_node(&from.join(name), &to.join(name), false))?;
                false
            }
        };

        let is_stored = self.source.exists(from);
        let mut names = self.names.lock();
        if let Some(displaced) = displaced {
            names.unlink(to, displaced);
        }
        names.rename(from, to);
        names.vacate(from, is_stored);
        if let Some(draft) = &draft {
            names.local.insert(to.to_owned(), Local::File(draft.clone()));
            self.dispose(&mut names, to, draft);
        }
        drop(names);
        if saved {
            self.save_followers(to);
        }
        Ok(())
    }

    /// Readies a draft for its new name, and returns whether that saved it.
    fn arrive(&self, draft: &Draft, to: &Path, detached: bool) -> Result<bool> {
        let view = self.source.acceptor(to)?;
        let stage = draft.state().stage.clone();
        let outcome = match (&stage, &view) {
            (Stage::Incomplete(error), Some(_)) => Err(error.clone()),
            _ => {
                let before = std::mem::replace(&mut draft.state().base, view);
                self.save(to, draft).inspect_err(|_| draft.state().base = before)
            }
        };
        match outcome {
            Ok(true) => {}
            Ok(false) => {
                let is_empty = draft.state().len == 0;
                draft.state().stage = match stage {
                    _ if is_empty => Stage::Written,
                    Stage::Saved(_) => Stage::Copy,
                    Stage::Rejected(_) => Stage::Written,
                    other => other,
                };
                draft.renamed(&self.shelf, to);
                if detached {
                    // A reference would keep each replaced version of the archive on disk.
                    let _ = draft.on_disk(&self.shelf, to);
                }
            }
            Err(ref error) => {
                self.refuse_copy(to, error, draft);
                let mut names = self.names.lock();
                if matches!(names.local.get(to), Some(Local::Hidden)) {
                    names.local.remove(to);
                }
            }
        }
        outcome
    }
}
