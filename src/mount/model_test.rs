//! Random operations on a workspace, compared after each with a plain map from path to content.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use proptest::prelude::*;

use super::{Ino, Permissions, ROOT, Workspace};
use crate::error::Result;
use crate::media::{Asset, json, png_write};
use crate::store::state::Shelf;
use crate::testing::{data_path, seeded};
use crate::tree::{Options, Source};

/// Few, so that they collide. The third is not in the archive at first, and the last two never are.
const PATHS: [&str; 7] = [
    "REGS/9000.json",
    "REGS/9001.json",
    "REGS/5.json",
    "tBMP/9000/0001.png",
    "tBMP/9000/0002.png",
    "REGS/a~",
    "tBMP/b.tmp",
];
const RESOURCES: usize = 5;

#[derive(Clone, Debug)]
enum Step {
    Write { path: usize, content: usize },
    Rename { from: usize, to: usize },
    Unlink(usize),
    Outside { path: usize, content: usize, in_place: bool },
    Evict,
    Remount,
}

fn step() -> impl Strategy<Value = Step> {
    let (path, content) = (0..PATHS.len(), 0..6usize);
    prop_oneof![
        5 => (path.clone(), content.clone()).prop_map(|(path, content)| Step::Write { path, content }),
        4 => (path.clone(), path.clone()).prop_map(|(from, to)| Step::Rename { from, to }),
        2 => path.prop_map(Step::Unlink),
        2 => (0..RESOURCES, content, any::<bool>()).prop_map(|(path, content, in_place)| Step::Outside { path, content, in_place }),
        1 => Just(Step::Evict),
        1 => Just(Step::Remount),
    ]
}

#[derive(Default)]
struct Model {
    stored: BTreeMap<usize, Vec<u8>>,
    /// What stands in front of that: hidden names, emptied ones and scratch files.
    local: BTreeMap<usize, Option<Vec<u8>>>,
}

impl Model {
    fn seen(&self, path: usize) -> Option<Vec<u8>> {
        self.local.get(&path).cloned().unwrap_or(self.stored.get(&path).cloned())
    }

    fn fits(path: usize, content: &[u8]) -> bool {
        content.starts_with(if PATHS[path].ends_with("png") { b"\x89" } else { b"{" })
    }

    /// Returns whether the save succeeds.
    fn put(&mut self, path: usize, content: Vec<u8>) -> bool {
        if path >= RESOURCES || content.is_empty() {
            self.local.insert(path, Some(content));
            return true;
        }
        self.local.remove(&path);
        Self::fits(path, &content) && self.stored.insert(path, content).is_none_or(|_| true)
    }
}

struct Subject {
    folder: tempfile::TempDir,
    workspace: Workspace,
}

fn open_source(folder: &Path, name: &str) -> Source {
    let options = Options {
        cache_size: 30_000,
        backup: false,
        state_folder: folder.into(),
        ..Options::default()
    };
    Source::open(&folder.join(name), options).unwrap()
}

fn open_workspace(folder: &Path) -> Workspace {
    Workspace::new(open_source(folder, "archive"), Shelf::new(folder, Path::new("mount")))
}

impl Subject {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::copy(data_path("game/SCENE.MHK"), folder.path().join("archive")).unwrap();
        Self { workspace: open_workspace(folder.path()), folder }
    }

    fn find(&self, path: &Path) -> Option<Ino> {
        path.iter()
            .try_fold(ROOT, |parent, name| Some(self.workspace.lookup(parent, name).unwrap()?.ino))
    }

    fn place(&self, path: usize) -> (Ino, &'static OsStr) {
        let path = Path::new(PATHS[path]);
        (self.find(path.parent().unwrap()).unwrap(), path.file_name().unwrap())
    }

    /// Reads in pieces of `piece` bytes, and checks the size and the listing on the way.
    fn read(&self, path: &str, piece: usize) -> Option<Vec<u8>> {
        let (path, found) = (Path::new(path), self.find(Path::new(path)));
        let listing = self.workspace.list(self.find(path.parent().unwrap()).unwrap()).unwrap();
        assert_eq!(
            listing.iter().filter(|name| path.ends_with(name)).count(),
            usize::from(found.is_some())
        );
        let (attributes, handle) = self.workspace.open_to_read(found?).unwrap();
        let pieces = (0..attributes.len + 1)
            .step_by(piece)
            .map(|at| self.workspace.read(handle, at, piece).unwrap());
        let content: Vec<u8> =
            pieces.flat_map(|piece| piece.bytes().unwrap().into_owned()).collect();
        self.workspace.release(handle);
        assert_eq!(content.len() as u64, attributes.len);
        Some(content)
    }

    fn write(&self, path: usize, content: &[u8]) -> Result<()> {
        let (parent, name) = self.place(path);
        let handle = match self.workspace.lookup(parent, name)? {
            Some(found) => self.workspace.open_to_write(found.ino, true)?,
            None => {
                self.workspace.create(parent, name, Permissions { mode: 0o644, uid: 0, gid: 0 })?.1
            }
        };
        content.chunks(700).try_for_each(|piece| self.workspace.write(handle, None, piece))?;
        let closed = self.workspace.close(handle);
        self.workspace.release(handle);
        closed
    }

    fn change_outside(&self, path: usize, content: &[u8], in_place: bool) {
        let [archive, copy] = ["archive", "copy"].map(|name| self.folder.path().join(name));
        std::fs::copy(&archive, &copy).unwrap();
        open_source(self.folder.path(), "copy")
            .save(Path::new(PATHS[path]), content.to_vec().into(), None)
            .unwrap();
        if in_place {
            // Older kernels stamp files with a coarse clock.
            std::thread::sleep(std::time::Duration::from_millis(11));
            std::fs::copy(&copy, &archive).unwrap();
        } else {
            std::fs::rename(&copy, &archive).unwrap();
        }
    }

    /// Two of each kind in the mount's own form, junk, and nothing.
    fn contents(&self) -> [Vec<u8>; 6] {
        let entry = self.workspace.source.entry(Path::new(PATHS[3])).unwrap().unwrap();
        let Asset::Picture(sprite) = entry.asset().unwrap() else { unreachable!() };
        let words = |word: i16| json::render(&serde_json::json!({"words": [word]}));
        [
            words(1),
            words(2),
            png_write::stored(&sprite),
            png_write::stored(&sprite.with_rows_repeated()),
            b"junk".into(),
            Vec::new(),
        ]
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_workspace_behaves_like_a_map(steps in prop::collection::vec(step(), 1..30), piece in 100..3000usize) {
        let mut subject = Subject::new();
        let contents = subject.contents();
        let mut model = Model::default();
        model.stored.extend((0..RESOURCES).filter_map(|path| Some((path, subject.read(PATHS[path], piece)?))));

        for step in steps {
            match step {
                Step::Write { path, content } => {
                    prop_assert_eq!(subject.write(path, &contents[content]).is_ok(), model.put(path, contents[content].clone()));
                }
                Step::Rename { from, to } => {
                    let was_emptied = model.local.get(&to).cloned().flatten();
                    let works = model.seen(from).is_some_and(|content| from == to || model.put(to, content));
                    if works && from != to {
                        model.local.insert(from, None);
                    } else if was_emptied.is_some() {
                        model.local.insert(to, was_emptied);
                    }
                    prop_assert_eq!(subject.workspace.rename(subject.place(from), subject.place(to), true).is_ok(), works);
                }
                Step::Unlink(path) => {
                    let (parent, name) = subject.place(path);
                    prop_assert_eq!(subject.workspace.remove(parent, name).is_ok(), model.seen(path).is_some());
                    model.local.insert(path, None);
                }
                Step::Outside { path, content, in_place } if Model::fits(path, &contents[content]) => {
                    subject.change_outside(path, &contents[content], in_place);
                    model.stored.insert(path, contents[content].clone());
                }
                Step::Outside { .. } | Step::Evict => drop(subject.read("tBMP/100.png", 9000)),
                Step::Remount => {
                    subject.workspace.finish();
                    subject.workspace = open_workspace(subject.folder.path());
                    model.local.clear();
                }
            }
            // Only a resource can be hidden.
            model.local.retain(|path, local| local.is_some() || model.stored.contains_key(path));
            for (number, path) in PATHS.iter().enumerate() {
                prop_assert!(subject.read(path, piece) == model.seen(number), "{} differs", path);
            }
        }
    }
}
