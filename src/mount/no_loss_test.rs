//! Saves sprites and sheets through two mounts of one archive, which are killed at random, and checks
//! that no accepted save is lost.
//!
//! Every save has pixels that no other has. It may vanish only if a later save followed on from it.
//! Otherwise it must be in the game, or in a copy whose path the user has been told.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

use proptest::prelude::*;

use super::inodes::ROOT;
use super::notices::Notice;
use super::testing::TestMount;
use crate::media::aseprite::SheetData;
use crate::media::picture::{Palette, Picture};
use crate::media::png_read::DecodedPng;
use crate::media::png_write;
use crate::media::sprite_sheet::SheetLayout;
use crate::testing::{data, seeded};
use crate::{Game, Options, WarningKind};

const SHEET: &str = "tBMP/9000.sheet.png";
/// The bank starts with four images. The others must wait until those before them exist.
const IMAGES: usize = 8;
const MOUNT_POINTS: [&str; 2] = ["first", "second"];

#[derive(Clone, Debug)]
enum UserAction {
    SaveSprite {
        mount: usize,
        image: usize,
    },
    OpenSheet {
        mount: usize,
    },
    /// Paints one sprite on one of the open sheets, and saves that.
    SaveSheet {
        sheet: usize,
        image: usize,
    },
    Sync {
        mount: usize,
    },
    Remount {
        mount: usize,
        is_crash: bool,
    },
}

fn user_action() -> impl Strategy<Value = UserAction> {
    let mount = || 0..MOUNT_POINTS.len();
    prop_oneof![
        6 => (mount(), 0..IMAGES).prop_map(|(mount, image)| UserAction::SaveSprite { mount, image }),
        2 => mount().prop_map(|mount| UserAction::OpenSheet { mount }),
        4 => (0..8usize, 0..IMAGES).prop_map(|(sheet, image)| UserAction::SaveSheet { sheet, image }),
        1 => mount().prop_map(|mount| UserAction::Sync { mount }),
        2 => (mount(), any::<bool>()).prop_map(|(mount, is_crash)| UserAction::Remount { mount, is_crash }),
    ]
}

/// A sheet that is open in an editor.
struct OpenSheet {
    mount: usize,
    /// Whether the mount that handed it out still runs.
    is_remembered: bool,
    /// Whether the mount that runs now has handed it out, or has taken a save of it.
    has_been_seen: bool,
    picture: Picture,
    layout: SheetLayout,
}

impl OpenSheet {
    fn pixels_of(&self, image: usize) -> Vec<u8> {
        let Picture { pixels, width, .. } = &self.picture;
        let points = self.layout.cells[image].area.points();
        points.map(|(x, y)| pixels[y as usize * width + x as usize]).collect()
    }
}

/// A save whose `close` succeeded.
struct AcceptedSave {
    image: usize,
    pixels: Vec<u8>,
    /// The mount and the path that it was saved to.
    origin: (usize, String),
}

struct World {
    folder: tempfile::TempDir,
    is_batched: [bool; 2],
    mounts: Vec<(TestMount, Receiver<Notice>)>,
    sheets: Vec<OpenSheet>,
    /// Whether each mount has been given a sheet that an earlier mount handed out.
    has_unknown_sheets: [bool; 2],
    /// The saves that no later one has followed on from.
    accepted: Vec<AcceptedSave>,
    /// The copies that a warning, a refusal or an unmount has named.
    named_copies: Vec<PathBuf>,
    palette: Palette,
    saves: usize,
}

fn sprite_path(image: usize) -> String {
    format!("tBMP/9000/{:04}.png", image + 1)
}

fn options(folder: &Path) -> Options {
    Options { sheets: true, state_folder: folder.join("state"), ..Options::default() }
}

fn indices_of(png: Vec<u8>) -> Vec<u8> {
    DecodedPng::read(&png.into()).unwrap().indexed.unwrap().indices
}

impl World {
    fn new(is_batched: [bool; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let archive = folder.path().join("archive");
        std::fs::write(&archive, data("game/SCENE.MHK")).unwrap();
        let source = crate::views::open(&archive, options(folder.path())).unwrap();
        let sprite = source.entry(Path::new(&sprite_path(0))).unwrap().unwrap();
        let palette = sprite.asset().unwrap().into_picture().unwrap().palette.clone().unwrap();

        let mut world = Self {
            folder,
            is_batched,
            mounts: Vec::new(),
            sheets: Vec::new(),
            has_unknown_sheets: [false; 2],
            accepted: Vec::new(),
            named_copies: Vec::new(),
            palette,
            saves: 0,
        };
        for mount in 0..MOUNT_POINTS.len() {
            world.start_mount(mount);
        }
        world
    }

    fn archive(&self) -> PathBuf {
        self.folder.path().join("archive")
    }

    fn start_mount(&mut self, number: usize) {
        let options = options(self.folder.path());
        let mount = TestMount::open(
            &self.archive(),
            MOUNT_POINTS[number],
            options,
            self.is_batched[number],
        );
        let notices = mount.workspace.subscribe();
        mount.workspace.recover(false);
        self.has_unknown_sheets[number] = false;
        self.mounts.insert(number, (mount, notices));
    }

    /// Ends a mount, and notes the copies that it has named.
    fn end_mount(&mut self, number: usize, is_crash: bool) {
        let (mount, notices) = self.mounts.remove(number);
        if !is_crash {
            for unsaved in mount.workspace.finish().unsaved {
                self.named_copies.push(unsaved.kept.into());
            }
        }
        for warning in mount.kill().context().journal().events().warnings {
            if warning.kind == WarningKind::KeptVersion {
                self.named_copies.push(warning.message.split_once("kept as ").unwrap().1.into());
            }
        }
        for notice in notices.try_iter() {
            if let Notice::Refused(refusal) = notice {
                self.named_copies.extend(refusal.kept.map(PathBuf::from));
            }
        }
        for sheet in self.sheets.iter_mut().filter(|sheet| sheet.mount == number) {
            sheet.is_remembered = false;
            sheet.has_been_seen = false;
        }
    }

    /// Returns a picture whose pixels spell the number of this save.
    fn unique_picture(&mut self, width: usize, height: usize) -> Picture {
        self.saves += 1;
        let digit = |place: usize| 10 + ((self.saves >> (4 * (place % 2))) & 15) as u8;
        let pixels = (0..width * height).map(digit).collect();
        Picture::new(width, height, pixels, Some(self.palette.clone()))
    }

    /// Returns the pixels of each image that an archive has.
    fn images_in(&self, archive: &Path) -> Vec<Vec<u8>> {
        let game = Game::open(archive, options(self.folder.path())).unwrap();
        (0..IMAGES).map_while(|image| game.read(sprite_path(image)).ok()).map(indices_of).collect()
    }

    /// Notes a save, which follows on from earlier saves of the same file, and from what its program
    /// had `shown` in that sprite's place.
    fn accept(&mut self, save: AcceptedSave, shown: Option<Vec<u8>>) {
        self.accepted.retain(|earlier| {
            let is_followed =
                earlier.origin == save.origin || Some(&earlier.pixels) == shown.as_ref();
            earlier.image != save.image || !is_followed
        });
        self.accepted.push(save);
    }

    fn save_sprite(&mut self, mount: usize, image: usize) {
        let picture = self.unique_picture(26, 16);
        let path = sprite_path(image);
        assert_eq!(self.mounts[mount].0.write(&[(&path, &png_write::stored(&picture))]), [true]);
        self.accept(AcceptedSave { image, pixels: picture.pixels, origin: (mount, path) }, None);
    }

    fn open_sheet(&mut self, number: usize) {
        let mount = &self.mounts[number].0;
        // The kernel's requests do this before they touch a sheet.
        let (folder, name) = mount.place(SHEET);
        if let Some(path) = mount.workspace.outdated_path(folder, Some(name)) {
            mount.workspace.flush(&path);
        }
        let pixels = indices_of(mount.read(SHEET, 1 << 20).unwrap());
        let json = mount.read("tBMP/9000.sheet.json", 1 << 20).unwrap();
        let layout = SheetData::parse(&json.into()).unwrap().layout;
        let picture = Picture::new(layout.width, layout.height, pixels, Some(self.palette.clone()));
        self.sheets.push(OpenSheet {
            mount: number,
            is_remembered: true,
            has_been_seen: true,
            picture,
            layout,
        });
    }

    fn save_sheet(&mut self, number: usize, image: usize) {
        let cells = &self.sheets[number].layout.cells;
        let image = image % cells.len();
        let area = cells[image].area;
        let paint = self.unique_picture(area.width(), area.height());

        let sheet = &self.sheets[number];
        let mut painted = sheet.picture.clone();
        let shown = sheet.pixels_of(image);
        painted.draw(&paint, area.left, area.top);

        let mount = &self.mounts[sheet.mount].0;
        let _ = mount.workspace.sync_folder(ROOT);
        let mut expected = self.images_in(&self.archive());
        expected[image] = paint.pixels.clone();
        let is_accepted = mount.write(&[(SHEET, &png_write::stored(&painted))]) == [true];
        if sheet.is_remembered {
            assert!(is_accepted, "a sheet that this mount handed out is refused");
        } else {
            self.has_unknown_sheets[sheet.mount] = true;
        }
        // A mount that knows of one copy takes a save of a second one for an undo, and keeps a copy.
        if !self.has_unknown_sheets[sheet.mount] {
            assert!(self.images_in(&self.archive()) == expected, "other sprites have changed");
        }
        if is_accepted {
            let origin = (sheet.mount, SHEET.to_owned());
            if !sheet.is_remembered {
                // The mount has never seen this copy, so it looks like the last one painted over.
                self.accepted.retain(|earlier| earlier.origin != origin);
            }
            if !sheet.has_been_seen {
                self.excuse_paint_over_new_copies(sheet.mount);
            }
            self.sheets[number].has_been_seen = true;
            self.sheets[number].picture = painted;
            self.accept(AcceptedSave { image, pixels: paint.pixels, origin }, Some(shown));
        }
    }

    /// Forgets the saves that a sheet from an earlier mount has just replaced, if they show on a copy
    /// which this mount has seen. The old sheet cannot be told from paint on that copy.
    fn excuse_paint_over_new_copies(&mut self, mount: usize) {
        let in_game = self.images_in(&self.archive());
        for sheet in self.sheets.iter().filter(|it| it.mount == mount && it.has_been_seen) {
            for image in 0..sheet.layout.cells.len() {
                let shown = sheet.pixels_of(image);
                if !in_game.contains(&shown) {
                    self.accepted.retain(|save| save.pixels != shown);
                }
            }
        }
    }

    /// Ends both mounts, and looks for every accepted save.
    fn check_nothing_is_lost(mut self) {
        for mount in (0..MOUNT_POINTS.len()).rev() {
            self.end_mount(mount, false);
        }
        let mut found: HashSet<Vec<u8>> = self.images_in(&self.archive()).into_iter().collect();
        for copy in &self.named_copies {
            if copy.extension().is_some_and(|extension| extension == "png") {
                found.insert(indices_of(std::fs::read(copy).unwrap()));
            } else {
                found.extend(self.images_in(copy));
            }
        }
        for save in &self.accepted {
            assert!(
                found.contains(&save.pixels),
                "image {} from {:?} is lost",
                save.image,
                save.origin
            );
        }
    }
}

fn run(steps: Vec<UserAction>, is_batched: [bool; 2]) {
    let mut world = World::new(is_batched);
    for step in steps {
        match step {
            UserAction::SaveSprite { mount, image } => world.save_sprite(mount, image),
            UserAction::OpenSheet { mount } => world.open_sheet(mount),
            UserAction::SaveSheet { .. } if world.sheets.is_empty() => {}
            UserAction::SaveSheet { sheet, image } => {
                world.save_sheet(sheet % world.sheets.len(), image)
            }
            UserAction::Sync { mount } => {
                world.mounts[mount].0.workspace.sync_folder(ROOT).unwrap()
            }
            UserAction::Remount { mount, is_crash } => {
                world.end_mount(mount, is_crash);
                world.start_mount(mount);
            }
        }
    }
    world.check_nothing_is_lost();
}

#[test]
fn a_sheet_from_an_earlier_mount_stays_older_than_a_later_edit() {
    let steps = vec![
        UserAction::OpenSheet { mount: 1 },
        UserAction::Remount { mount: 1, is_crash: false },
        UserAction::SaveSprite { mount: 0, image: 2 },
        UserAction::OpenSheet { mount: 1 },
        UserAction::SaveSheet { sheet: 0, image: 0 },
        UserAction::SaveSheet { sheet: 0, image: 2 },
    ];
    run(steps, [false, false]);
}

proptest! {
    #![proptest_config(seeded(std::env::var("RELICFS_CASES").map_or(60, |it| it.parse().unwrap())))]

    #[test]
    fn no_accepted_save_is_lost(steps in prop::collection::vec(user_action(), 1..30), is_batched: [bool; 2]) {
        run(steps, is_batched);
    }
}
