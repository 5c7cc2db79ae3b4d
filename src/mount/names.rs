//! Keeps the inode numbers, and the names that this mount has added or hidden.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::{Draft, State};
use super::snapshot::Snapshot;

pub type Ino = u64;
pub const ROOT: Ino = 1;

/// What a name stands for.
#[derive(Clone)]
pub enum Node {
    Snapshot(Snapshot),
    Draft(Arc<Draft>),
}

impl Node {
    pub fn is_folder(&self) -> bool {
        matches!(self, Node::Snapshot(snapshot) if snapshot.is_folder())
    }
}

/// What the mount shows at a path, in front of the source.
#[derive(Clone)]
pub enum Local {
    Hidden,
    Folder(Snapshot),
    File(Arc<Draft>),
}

/// Says how an inode is found.
#[derive(Clone)]
pub enum Inode {
    At(Arc<Path>),
    /// It has lost its name, but may still be open.
    Unlinked(Box<Node>),
}

/// A path keeps its number for the whole mount, and a file takes its number along when renamed.
pub struct Names {
    inodes: HashMap<Ino, Inode>,
    /// Each path's number, and whether it was a folder when it got that number.
    numbers: BTreeMap<Arc<Path>, (Ino, bool)>,
    next: Ino,
    local: BTreeMap<PathBuf, Local>,
}

impl Names {
    pub fn new() -> Self {
        let mut names = Self {
            inodes: HashMap::new(),
            numbers: BTreeMap::new(),
            next: ROOT,
            local: BTreeMap::new(),
        };
        names.ino_of(Path::new(""), true);
        names
    }

    /// Returns a path's number, which it gives out if need be.
    pub fn ino_of(&mut self, path: &Path, is_folder: bool) -> Ino {
        match self.numbers.get(path) {
            Some(&(ino, was_folder)) if was_folder == is_folder => ino,
            _ => {
                self.next += 1;
                self.bind(path, (self.next - 1, is_folder));
                self.next - 1
            }
        }
    }

    fn bind(&mut self, path: &Path, number: (Ino, bool)) {
        let path: Arc<Path> = path.into();
        self.inodes.insert(number.0, Inode::At(path.clone()));
        if let Some((displaced, _)) = self.numbers.insert(path, number) {
            self.inodes.remove(&displaced);
        }
    }

    pub fn inode(&self, ino: Ino) -> Option<Inode> {
        self.inodes.get(&ino).cloned()
    }

    pub fn path_of(&self, ino: Ino) -> Option<Arc<Path>> {
        if let Inode::At(path) = self.inodes.get(&ino)? { Some(path.clone()) } else { None }
    }

    /// Separates the inode at `path` from its name.
    pub fn unlink(&mut self, path: &Path, node: Node) {
        if let Some((ino, _)) = self.numbers.remove(path) {
            self.set_unlinked(ino, node);
        }
    }

    pub fn set_unlinked(&mut self, ino: Ino, node: Node) {
        self.inodes.insert(ino, Inode::Unlinked(Box::new(node)));
    }

    /// Moves an inode's number to another path.
    pub fn rename(&mut self, from: &Path, to: &Path) {
        if let Some(number) = self.numbers.remove(from) {
            self.bind(to, number);
        }
    }

    pub fn forget(&mut self, ino: Ino) {
        if let Some(Inode::Unlinked(_)) = self.inodes.get(&ino) {
            self.inodes.remove(&ino);
        }
    }

    pub fn inodes_under(&self, path: &Path) -> impl Iterator<Item = Ino> {
        let from_here = self.numbers.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.take_while(move |(found, _)| found.starts_with(path)).map(|(_, (ino, _))| *ino)
    }

    pub fn local(&self, path: &Path) -> Option<&Local> {
        self.local.get(path)
    }

    pub fn set_local(&mut self, path: &Path, local: Local) {
        self.local.insert(path.to_owned(), local);
    }

    /// Leaves nothing to be seen at `path`.
    pub fn vacate(&mut self, path: &Path, is_stored: bool) {
        if is_stored {
            self.set_local(path, Local::Hidden);
        } else {
            self.local.remove(path);
        }
    }

    /// Lets a stored file that was hidden show again.
    pub fn unhide(&mut self, path: &Path) {
        if let Some(Local::Hidden) = self.local.get(path) {
            self.local.remove(path);
        }
    }

    /// Lets the stored file show in a draft's place, unless the draft is being written again.
    pub fn withdraw(&mut self, path: &Path, draft: &Arc<Draft>) {
        if matches!(self.local.get(path), Some(Local::File(held)) if Arc::ptr_eq(held, draft))
            && !matches!(draft.info().state, State::Writing)
        {
            self.local.remove(path);
        }
    }

    /// Goes through the local names under a folder, at any depth.
    pub fn local_under(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &Local)> {
        let later = self.local.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.take_while(move |(found, _)| found.starts_with(folder))
    }

    /// Returns the drafts under a folder, at any depth.
    pub fn drafts_under(&self, folder: &Path) -> Vec<(PathBuf, Arc<Draft>)> {
        let mut drafts = Vec::new();
        for (path, local) in self.local_under(folder) {
            if let Local::File(draft) = local {
                drafts.push((path.clone(), draft.clone()));
            }
        }
        drafts
    }
}
