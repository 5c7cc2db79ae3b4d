//! Inode numbers, and the names that this mount has added or hidden.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::draft::Draft;
use super::{Node, Permissions};

pub type Ino = u64;
pub const ROOT: Ino = 1;

/// What stands in front of the source at a path.
#[derive(Clone)]
pub enum Local {
    Hidden,
    Folder(SystemTime, Permissions),
    File(Arc<Draft>),
}

#[derive(Clone)]
pub(super) enum Place {
    At(Arc<Path>),
    /// It has lost its name, but may still be open.
    Unlinked(Box<Node>),
}

/// A path keeps its number for the whole mount, and a file takes its number along when renamed.
pub struct Names {
    places: HashMap<Ino, Place>,
    /// With whether it is a folder.
    numbers: BTreeMap<Arc<Path>, (Ino, bool)>,
    next: Ino,
    pub local: BTreeMap<PathBuf, Local>,
}

impl Names {
    pub fn new() -> Self {
        let mut names = Self {
            places: HashMap::new(),
            numbers: BTreeMap::new(),
            next: ROOT,
            local: BTreeMap::new(),
        };
        names.ino_of(Path::new(""), true);
        names
    }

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
        self.places.insert(number.0, Place::At(path.clone()));
        if let Some((displaced, _)) = self.numbers.insert(path, number) {
            self.places.remove(&displaced);
        }
    }

    pub(super) fn place_of(&self, ino: Ino) -> Option<Place> {
        self.places.get(&ino).cloned()
    }

    pub fn path_of(&self, ino: Ino) -> Option<Arc<Path>> {
        if let Place::At(path) = self.places.get(&ino)? { Some(path.clone()) } else { None }
    }

    /// Separates the inode at `path` from its name.
    pub(super) fn unlink(&mut self, path: &Path, node: Node) {
        if let Some((ino, _)) = self.numbers.remove(path) {
            self.places.insert(ino, Place::Unlinked(Box::new(node)));
        }
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        if let Some(number) = self.numbers.remove(from) {
            self.bind(to, number);
        }
    }

    pub fn forget(&mut self, ino: Ino) {
        if let Some(Place::Unlinked(_)) = self.places.get(&ino) {
            self.places.remove(&ino);
        }
    }

    /// Leaves nothing to be seen at `path`.
    pub fn vacate(&mut self, path: &Path, is_stored: bool) {
        match is_stored {
            true => self.local.insert(path.to_owned(), Local::Hidden),
            false => self.local.remove(path),
        };
    }

    pub fn holds(&self, path: &Path, draft: &Arc<Draft>) -> bool {
        matches!(self.local.get(path), Some(Local::File(held)) if Arc::ptr_eq(held, draft))
    }

    /// Lets the source show through again, unless someone is writing the draft.
    pub fn withdraw(&mut self, path: &Path, draft: &Arc<Draft>) {
        if self.holds(path, draft) && draft.state().writers == 0 {
            self.local.remove(path);
        }
    }

    pub fn inodes_under(&self, path: &Path) -> impl Iterator<Item = Ino> {
        let from_here = self.numbers.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here.take_while(move |(found, _)| found.starts_with(path)).map(|(_, (ino, _))| *ino)
    }

    /// The local names that sort after `path`, as far as they lie under `folder`.
    pub fn local_after(
        &self,
        path: &Path,
        folder: &Path,
    ) -> impl Iterator<Item = (&PathBuf, &Local)> {
        let later = self.local.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        later.take_while(move |(found, _)| found.starts_with(folder))
    }
}
