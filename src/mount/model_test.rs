//! Does random operations on a workspace, and compares it after each with plain maps of contents.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;

use super::inodes::ROOT;
use super::testing::{PERMISSIONS, TestMount};
use crate::media::{Asset, json, png_write};
use crate::testing::{data, seeded};
use crate::{Game, Options};

/// The paths are few, so that they collide. The third is not in the archive at first, and the last
/// two never are.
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
enum Operation {
    Write {
        path: usize,
        content: usize,
    },
    /// Writes two files piece by piece in turn, and then closes both.
    WriteTwo {
        paths: [usize; 2],
        contents: [usize; 2],
    },
    /// Opens a file and leaves it open. It must go on giving what it gives now.
    Hold {
        path: usize,
        for_writing: bool,
    },
    Rename {
        from: usize,
        to: usize,
    },
    /// Fills a scratch folder with two images, and renames it to a new bank.
    RenameFolder {
        contents: [usize; 2],
    },
    Unlink(usize),
    Outside {
        path: usize,
        content: usize,
        in_place: bool,
    },
    Evict,
    Sync,
    Remount {
        is_crash: bool,
    },
}

fn operation() -> impl Strategy<Value = Operation> {
    let path = || 0..PATHS.len();
    let content = || 0..6usize;
    prop_oneof![
        5 => (path(), content()).prop_map(|(path, content)| Operation::Write { path, content }),
        2 => ([path(), path()], [content(), content()])
            .prop_map(|(paths, contents)| Operation::WriteTwo { paths, contents }),
        3 => (0..RESOURCES, any::<bool>()).prop_map(|(path, for_writing)| Operation::Hold { path, for_writing }),
        4 => (path(), path()).prop_map(|(from, to)| Operation::Rename { from, to }),
        1 => [2..5usize, 2..5usize].prop_map(|contents| Operation::RenameFolder { contents }),
        2 => path().prop_map(Operation::Unlink),
        2 => (0..RESOURCES, content(), any::<bool>())
            .prop_map(|(path, content, in_place)| Operation::Outside { path, content, in_place }),
        1 => Just(Operation::Evict),
        1 => Just(Operation::Sync),
        1 => any::<bool>().prop_map(|is_crash| Operation::Remount { is_crash }),
    ]
}

/// The model: what each of [`PATHS`] must hold, by its index.
#[derive(Default)]
struct ExpectedFiles {
    stored: BTreeMap<usize, Vec<u8>>,
    /// What stands in front of that: hidden names, emptied ones and scratch files.
    local: BTreeMap<usize, Option<Vec<u8>>>,
    /// The images of the banks that renaming a folder has added, by their paths.
    new_images: BTreeMap<String, Vec<u8>>,
    /// The open handles, each with what it must give.
    held: Vec<(u64, Vec<u8>)>,
}

impl ExpectedFiles {
    fn seen(&self, path: usize) -> Option<Vec<u8>> {
        self.local.get(&path).cloned().unwrap_or(self.stored.get(&path).cloned())
    }

    fn fits(path: usize, content: &[u8]) -> bool {
        content.starts_with(if PATHS[path].ends_with("png") { b"\x89" } else { b"{" })
    }

    /// Writes a file, and returns whether that succeeds.
    fn put(&mut self, path: usize, content: Vec<u8>) -> bool {
        if path >= RESOURCES || content.is_empty() {
            self.local.insert(path, Some(content));
            return true;
        }
        self.local.remove(&path);
        let fits = Self::fits(path, &content);
        if fits {
            self.stored.insert(path, content);
        }
        fits
    }
}

/// The mount under test, and the folder that has its archive.
struct Subject {
    mount: TestMount,
    folder: tempfile::TempDir,
}

fn options(folder: &Path) -> Options {
    Options { cache_size: 30_000, backup: false, state_folder: folder.into(), ..Options::default() }
}

fn open_mount(folder: &Path, is_batched: bool) -> TestMount {
    let mount = TestMount::open(&folder.join("archive"), "mount", options(folder), is_batched);
    mount.workspace.recover(false);
    mount
}

impl Subject {
    fn new(is_batched: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("archive"), data("game/SCENE.MHK")).unwrap();
        Self { mount: open_mount(folder.path(), is_batched), folder }
    }

    fn change_outside(&self, path: usize, content: &[u8], in_place: bool) {
        self.mount.workspace.sync_folder(ROOT).unwrap();
        let archive = self.folder.path().join("archive");
        let copy = self.folder.path().join("copy");
        std::fs::copy(&archive, &copy).unwrap();
        Game::open(&copy, options(self.folder.path()))
            .unwrap()
            .save(PATHS[path], content.to_vec())
            .unwrap();
        if in_place {
            // Older kernels stamp files with a coarse clock.
            std::thread::sleep(std::time::Duration::from_millis(11));
            std::fs::copy(&copy, &archive).unwrap();
        } else {
            std::fs::rename(&copy, &archive).unwrap();
        }
    }

    /// Ends the workspace, and opens another. A crash flushes nothing, and leaves that to recovery.
    fn remount(self, is_crash: bool, is_batched: bool) -> Self {
        let Self { mount, folder } = self;
        if !is_crash {
            mount.workspace.finish();
        }
        mount.kill();
        Self { mount: open_mount(folder.path(), is_batched), folder }
    }

    /// Returns two files of each kind in the mount's own form, then junk, and then nothing.
    fn contents(&self) -> [Vec<u8>; 6] {
        let entry = self.mount.workspace.source().entry(Path::new(PATHS[3])).unwrap().unwrap();
        let Asset::Picture(sprite) = entry.asset().unwrap() else { unreachable!() };
        let words = |word: i16| json::render(&serde_json::json!({"words": [word]}));
        let first = png_write::stored(&sprite);
        let second = png_write::stored(&sprite.with_rows_repeated());
        [words(1), words(2), first, second, b"junk".into(), Vec::new()]
    }
}

fn rename_folder(subject: &Subject, model: &mut ExpectedFiles, number: usize, images: [&[u8]; 2]) {
    let scratch = format!("d{number}");
    let bank = format!("tBMP/{}", 9001 + number);
    subject.mount.workspace.make_folder(ROOT, scratch.as_ref(), PERMISSIONS).unwrap();
    let names = |folder: &str| [1, 2].map(|image| format!("{folder}/{image:04}.png"));
    let [first, second] = names(&scratch);
    assert_eq!(subject.mount.write(&[(&first, images[0]), (&second, images[1])]), [true; 2]);

    let works = images.iter().all(|image| ExpectedFiles::fits(3, image));
    assert_eq!(subject.mount.rename(&scratch, &bank), works);
    let (full, gone) = if works { (&bank, &scratch) } else { (&scratch, &bank) };
    assert!(subject.mount.find(Path::new(gone)).is_none());
    for (path, image) in names(full).into_iter().zip(images) {
        assert!(subject.mount.read(&path, 5000).unwrap() == image);
        if works {
            model.new_images.insert(path, image.to_vec());
        }
    }
}

fn run(steps: Vec<Operation>, piece: usize, is_batched: bool) {
    let mut subject = Subject::new(is_batched);
    let contents = subject.contents();
    let mut model = ExpectedFiles::default();
    for (number, path) in PATHS[..RESOURCES].iter().enumerate() {
        if let Some(content) = subject.mount.read(path, piece) {
            model.stored.insert(number, content);
        }
    }
    let mut was_overwritten = false;

    for (number, step) in steps.into_iter().enumerate() {
        match step {
            Operation::Write { path, content } => {
                let works = model.put(path, contents[content].clone());
                assert_eq!(subject.mount.write(&[(PATHS[path], &contents[content])]), [works]);
            }
            Operation::WriteTwo { paths, contents: chosen } if paths[0] != paths[1] => {
                let works = [0, 1].map(|n| model.put(paths[n], contents[chosen[n]].clone()));
                assert_eq!(
                    subject.mount.write(&[0, 1].map(|n| (PATHS[paths[n]], &*contents[chosen[n]]))),
                    works
                );
            }
            // An emptied file is a draft, whose readers see later writes as they would on a disk.
            Operation::Hold { path, for_writing } if !model.local.contains_key(&path) => {
                if let Some(ino) = subject.mount.find(Path::new(PATHS[path])) {
                    let workspace = &subject.mount.workspace;
                    let handle = if for_writing {
                        workspace.open_to_write(ino, false, 0)
                    } else {
                        workspace.open_to_read(ino, 0)
                    };
                    model.held.push((handle.unwrap(), model.stored[&path].clone()));
                }
            }
            Operation::Rename { from, to } => {
                let was_emptied = model.local.get(&to).cloned().flatten();
                let works = match model.seen(from) {
                    Some(_) if from == to => true,
                    Some(content) => model.put(to, content),
                    None => false,
                };
                if works && from != to {
                    model.local.insert(from, None);
                } else if was_emptied.is_some() {
                    model.local.insert(to, was_emptied);
                }
                assert_eq!(subject.mount.rename(PATHS[from], PATHS[to]), works);
            }
            Operation::RenameFolder { contents: chosen } => {
                rename_folder(&subject, &mut model, number, chosen.map(|n| &*contents[n]));
            }
            Operation::Unlink(path) => {
                let (parent, name) = subject.mount.place(PATHS[path]);
                assert_eq!(
                    subject.mount.workspace.remove(parent, name).is_ok(),
                    model.seen(path).is_some()
                );
                model.local.insert(path, None);
            }
            Operation::Outside { path, content, in_place }
                if ExpectedFiles::fits(path, &contents[content]) =>
            {
                subject.change_outside(path, &contents[content], in_place);
                model.stored.insert(path, contents[content].clone());
                was_overwritten |= in_place;
            }
            Operation::Sync => subject.mount.workspace.sync_folder(ROOT).unwrap(),
            Operation::Remount { is_crash } => {
                subject = subject.remount(is_crash, is_batched);
                model.local.clear();
                model.held.clear();
                was_overwritten = false;
            }
            // A large picture fills the cache. This also stands in for a step that does not apply.
            _ => {
                subject.mount.read("tBMP/100.png", 9000);
            }
        }

        // Only a resource can be hidden.
        model.local.retain(|path, local| local.is_some() || model.stored.contains_key(path));
        for (number, path) in PATHS.iter().enumerate() {
            assert!(subject.mount.read(path, piece) == model.seen(number), "{path} differs");
        }
        for (path, image) in &model.new_images {
            assert!(subject.mount.read(path, piece).as_ref() == Some(image), "{path} differs");
        }
        for (handle, content) in &model.held {
            match subject.mount.read_handle(*handle, piece) {
                Ok(found) => assert!(found == *content, "an open file has changed"),
                Err(error) => assert!(was_overwritten, "an open file fails: {error}"),
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn a_workspace_behaves_like_a_map(
        steps in prop::collection::vec(operation(), 1..30),
        piece in 100..3000usize,
        is_batched: bool,
    ) {
        run(steps, piece, is_batched);
    }
}
