//! Keeps the inode numbers, and the names that this mount has added or hidden.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::draft::{Draft, DraftState};
use super::mounted_file::{Ino, MountedFile};
use super::snapshot::Snapshot;

pub const ROOT: Ino = 1;

/// What the mount shows at a path, in front of the source.
#[derive(Clone)]
pub enum LocalEntry {
    /// The stored file or folder has been removed or renamed on this mount.
    Hidden,
    Folder(Snapshot),
    File(Arc<Draft>),
}

/// Says how an inode is found.
#[derive(Clone)]
pub enum Inode {
    At(Arc<Path>),
    /// It has lost its name, but may still be open.
    Unlinked(Box<MountedFile>),
}

/// The mount's inodes and names.
///
/// A path keeps its number for the whole mount, and a file takes its number along when renamed.
/// Numbers and local entries share one lock, so that a write never meets half of a rename.
pub struct InodeTable {
    names: Mutex<NameMaps>,
    /// Tells the kernel to forget an inode's attributes.
    invalidator: OnceLock<Box<dyn Fn(Ino) + Send + Sync>>,
}

#[derive(Default)]
struct NameMaps {
    /// Each inode is at the index of its number, since a long movie has very many.
    inodes: Vec<Option<Inode>>,
    /// Each path's number, and whether it was a folder when it got that number.
    numbers: BTreeMap<Arc<Path>, (Ino, bool)>,
    local: BTreeMap<PathBuf, LocalEntry>,
}

impl InodeTable {
    pub fn new() -> Self {
        Self { names: Mutex::new(NameMaps::with_root()), invalidator: OnceLock::new() }
    }

    /// Drops every inode but the root, and every local entry.
    pub fn clear(&self) {
        *self.names.lock() = NameMaps::with_root();
    }

    /// Returns a path's number, which it gives out if need be.
    pub fn ino_of(&self, path: &Path, is_folder: bool) -> Ino {
        self.names.lock().ino_of(path, is_folder)
    }

    pub fn inode(&self, ino: Ino) -> Option<Inode> {
        self.names.lock().inode(ino).cloned()
    }

    pub fn path_of(&self, ino: Ino) -> Option<Arc<Path>> {
        self.names.lock().path_of(ino)
    }

    /// Drops an inode that the kernel has no more use for, if it has lost its name.
    pub fn forget(&self, ino: Ino) {
        let mut names = self.names.lock();
        if let Some(Inode::Unlinked(_)) = names.inode(ino) {
            names.inodes[ino as usize] = None;
        }
    }

    /// Sets the function that [`Self::invalidate`] calls for each inode.
    pub fn set_invalidator(&self, invalidator: impl Fn(Ino) + Send + Sync + 'static) {
        self.invalidator.get_or_init(|| Box::new(invalidator));
    }

    /// Tells the kernel that what is at or under the paths has changed.
    pub fn invalidate(&self, paths: &[impl AsRef<Path>]) {
        let Some(invalidator) = self.invalidator.get() else { return };
        for path in paths {
            let stale = self.names.lock().inodes_under(path.as_ref());
            for ino in stale {
                invalidator(ino);
            }
        }
    }

    pub fn local(&self, path: &Path) -> Option<LocalEntry> {
        self.names.lock().local.get(path).cloned()
    }

    /// Returns the local entries under a folder, at any depth.
    pub fn local_under(&self, folder: &Path) -> Vec<(PathBuf, LocalEntry)> {
        let names = self.names.lock();
        let later = names.local.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        let under = later.take_while(|(path, _)| path.starts_with(folder));
        under.map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }

    /// Returns the drafts under a folder, at any depth.
    pub fn drafts_under(&self, folder: &Path) -> Vec<(PathBuf, Arc<Draft>)> {
        let mut drafts = Vec::new();
        for (path, entry) in self.local_under(folder) {
            if let LocalEntry::File(draft) = entry {
                drafts.push((path, draft));
            }
        }
        drafts
    }

    /// Returns the outermost folder around a path that was made on this mount.
    pub fn scratch_folder_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let names = self.names.lock();
        let is_local =
            |folder: &&Path| matches!(names.local.get(*folder), Some(LocalEntry::Folder(_)));
        path.ancestors().filter(is_local).last()
    }

    pub fn add_folder(&self, path: &Path, folder: Snapshot) {
        self.names.lock().set_local(path, LocalEntry::Folder(folder));
    }

    /// Shows a new draft at a path, and returns its number.
    pub fn add_draft(&self, path: &Path, draft: Arc<Draft>) -> Ino {
        let mut names = self.names.lock();
        names.set_local(path, LocalEntry::File(draft));
        names.ino_of(path, false)
    }

    /// Returns the unsaved draft that is under an inode's name. If there is none, the inode gets the
    /// one that `start` returns.
    pub fn join_or_start_draft(&self, ino: Ino, start: impl FnOnce() -> Arc<Draft>) -> Arc<Draft> {
        let mut names = self.names.lock();
        let path = names.path_of(ino);
        if let Some(path) = &path
            && let Some(LocalEntry::File(draft)) = names.local.get(&**path)
            && !draft.is_saved()
        {
            return draft.clone();
        }
        let draft = start();
        match path {
            Some(path) => names.set_local(&path, LocalEntry::File(draft.clone())),
            None => names.set_unlinked(ino, MountedFile::Draft(draft.clone())),
        }
        draft
    }

    /// Lets the stored file show in a draft's place, unless the draft is being written again.
    pub fn withdraw(&self, path: &Path, draft: &Arc<Draft>) {
        let mut names = self.names.lock();
        if let Some(LocalEntry::File(shown)) = names.local.get(path)
            && Arc::ptr_eq(shown, draft)
            && !matches!(draft.info().state, DraftState::Writing)
        {
            names.local.remove(path);
        }
    }

    /// Shows a withdrawn draft under its inode's name again, unless another entry is there by now.
    pub fn reinstate(&self, ino: Ino, draft: Arc<Draft>) {
        let mut names = self.names.lock();
        if let Some(path) = names.path_of(ino)
            && !names.local.contains_key(&*path)
        {
            names.set_local(&path, LocalEntry::File(draft));
        }
    }

    /// Lets a stored file that was hidden show again.
    pub fn unhide(&self, path: &Path) {
        let mut names = self.names.lock();
        if let Some(LocalEntry::Hidden) = names.local.get(path) {
            names.local.remove(path);
        }
    }

    /// Takes a file's name away. `is_stored` says whether the source has something there to hide.
    pub fn remove(&self, path: &Path, file: MountedFile, is_stored: bool) {
        let mut names = self.names.lock();
        names.unlink(path, file);
        names.vacate(path, is_stored);
    }

    /// Moves an inode's number to `to`, and shows `entry` there in place of `displaced`.
    /// `is_stored` says whether the source has something at `from` to hide.
    pub fn rename(
        &self,
        from: &Path,
        to: &Path,
        entry: LocalEntry,
        displaced: Option<MountedFile>,
        is_stored: bool,
    ) {
        let mut names = self.names.lock();
        if let Some(displaced) = displaced {
            names.unlink(to, displaced);
        }
        if let Some((ino, is_folder)) = names.numbers.remove(from) {
            names.bind(to, ino, is_folder);
        }
        names.vacate(from, is_stored);
        names.set_local(to, entry);
    }
}

impl NameMaps {
    fn with_root() -> Self {
        let mut names = Self { inodes: vec![None; ROOT as usize + 1], ..Self::default() };
        names.bind(Path::new(""), ROOT, true);
        names
    }

    fn ino_of(&mut self, path: &Path, is_folder: bool) -> Ino {
        if let Some(&(ino, was_folder)) = self.numbers.get(path)
            && was_folder == is_folder
        {
            return ino;
        }
        let ino = self.inodes.len() as Ino;
        self.inodes.push(None);
        self.bind(path, ino, is_folder);
        ino
    }

    fn inode(&self, ino: Ino) -> Option<&Inode> {
        self.inodes.get(ino as usize)?.as_ref()
    }

    /// Gives a path a number, and drops the inode that it had before.
    fn bind(&mut self, path: &Path, ino: Ino, is_folder: bool) {
        let path: Arc<Path> = path.into();
        self.inodes[ino as usize] = Some(Inode::At(path.clone()));
        if let Some((displaced, _)) = self.numbers.insert(path, (ino, is_folder)) {
            self.inodes[displaced as usize] = None;
        }
    }

    fn path_of(&self, ino: Ino) -> Option<Arc<Path>> {
        match self.inode(ino)? {
            Inode::At(path) => Some(path.clone()),
            Inode::Unlinked(_) => None,
        }
    }

    fn inodes_under(&self, path: &Path) -> Vec<Ino> {
        let from_here = self.numbers.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        let under = from_here.take_while(|(found, _)| found.starts_with(path));
        under.map(|(_, (ino, _))| *ino).collect()
    }

    /// Separates the inode at `path` from its name.
    fn unlink(&mut self, path: &Path, file: MountedFile) {
        if let Some((ino, _)) = self.numbers.remove(path) {
            self.set_unlinked(ino, file);
        }
    }

    fn set_unlinked(&mut self, ino: Ino, file: MountedFile) {
        if let Some(inode) = self.inodes.get_mut(ino as usize) {
            *inode = Some(Inode::Unlinked(Box::new(file)));
        }
    }

    fn set_local(&mut self, path: &Path, entry: LocalEntry) {
        self.local.insert(path.to_owned(), entry);
    }

    /// Leaves nothing to be seen at `path`.
    fn vacate(&mut self, path: &Path, is_stored: bool) {
        if is_stored {
            self.set_local(path, LocalEntry::Hidden);
        } else {
            self.local.remove(path);
        }
    }
}
