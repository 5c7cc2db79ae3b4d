//! Lists and makes folders, and removes names. None of these takes anything out of a container.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use super::Workspace;
use crate::error::{Error, Result};
use crate::mount::inodes::LocalEntry;
use crate::mount::mounted_file::{Ino, InodeAttributes, MountedFile};
use crate::mount::snapshot::Snapshot;
use crate::ops::gallery;
use crate::store::Permissions;

impl Workspace {
    pub fn list(&self, folder: Ino) -> Result<Vec<OsString>> {
        self.names_in(&self.path_of(folder)?)
    }

    pub fn parent(&self, folder: Ino) -> Result<Ino> {
        let path = self.path_of(folder)?;
        Ok(self.inodes.ino_of(path.parent().unwrap_or(&path), true))
    }

    /// Returns the names that the mount shows in a folder, each once.
    pub(super) fn names_in(&self, folder: &Path) -> Result<Vec<OsString>> {
        // The deferred names are read first, so that a flush cannot take one out of both lists.
        let mut added = Vec::new();
        for path in self.pending.deferred_under(folder) {
            if path.parent() == Some(folder) {
                added.extend(path.file_name().map(OsStr::to_owned));
            }
        }
        let mut listing = self.source.names(folder)?;
        if self.is_in_gallery(&folder.join(gallery::PAGE)) && folder == Path::new("") {
            listing.push(gallery::PAGE.into());
        }
        let mut hidden = HashSet::new();
        for (path, entry) in self.inodes.local_under(folder) {
            if path.parent() == Some(folder)
                && let Some(name) = path.file_name()
            {
                if let LocalEntry::Hidden = entry {
                    hidden.insert(name.to_owned());
                } else {
                    added.push(name.to_owned());
                }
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
    ) -> Result<InodeAttributes> {
        let path = self.new_child(parent, name)?;
        self.inodes.add_folder(&path, Snapshot::folder(permissions));
        self.lookup(parent, name)?.ok_or_else(Error::not_found)
    }

    /// Returns what the mount shows at a path, and fails if that is nothing.
    pub(super) fn existing(&self, path: &Path) -> Result<MountedFile> {
        self.resolve(path)?.ok_or_else(Error::not_found)
    }

    /// Fails if `file` is a folder that holds anything.
    pub(super) fn check_empty(&self, path: &Path, file: &MountedFile) -> Result<()> {
        if file.is_folder() && !self.names_in(path)?.is_empty() {
            return Err(Error::io(io::ErrorKind::DirectoryNotEmpty));
        }
        Ok(())
    }

    /// Removes a file or an empty folder. A resource is only hidden: this is usually half a save.
    pub fn remove(&self, parent: Ino, name: &OsStr) -> Result<()> {
        let path = self.child(parent, name)?;
        let file = self.existing(&path)?;
        self.check_empty(&path, &file)?;
        // A read-only file, such as a preview, cannot be removed.
        self.base_for_writing(&path)?;
        self.pending.withdraw(&path);
        let is_stored =
            self.stored(&path)?.is_some() || !self.pending.deferred_under(&path).is_empty();
        self.inodes.remove(&path, file, is_stored);
        Ok(())
    }
}
