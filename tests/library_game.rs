//! Uses `Game` as a program outside the crate would.

use std::error::Error as _;
use std::path::{Path, PathBuf};

use relicfs::{ChangeKind, ErrorKind, FileKind, Game, Options};
use tempfile::TempDir;

const ORIGINAL: &[u8] = include_bytes!("data/game/SCENE.MHK");
const SPRITE: &str = "tBMP/9000/0001.png";

fn open_copy() -> (TempDir, PathBuf, Game) {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("SCENE.MHK");
    std::fs::write(&archive, ORIGINAL).unwrap();
    let mut options = Options::default();
    options.state_folder = folder.path().join("state");
    let game = Game::open(&archive, options).unwrap();
    (folder, archive, game)
}

/// Returns a PNG of one pixel, in a colour that the archive's palette lacks.
fn off_palette_png() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[1, 254, 3]).unwrap();
    file
}

#[test]
fn metadata_gives_the_kind_and_the_exact_size() {
    let (_folder, _, game) = open_copy();
    assert_eq!(game.metadata("tBMP/9000").unwrap().kind, FileKind::Folder);
    let sprite = game.metadata(SPRITE).unwrap();
    assert_eq!(sprite.kind, FileKind::File);
    assert_eq!(sprite.size, game.read(SPRITE).unwrap().len() as u64);
}

#[test]
fn several_files_are_saved_listed_and_reverted() {
    let (_folder, archive, game) = open_copy();
    let table = br#"{"words": [7]}"#.to_vec();
    let saved = game.save_all([(SPRITE, off_palette_png()), ("REGS/5.json", table)]).unwrap();
    assert_eq!(saved.changed, [Path::new("REGS/5.json"), Path::new(SPRITE)]);
    assert!(saved.warnings.iter().any(|it| it.path == SPRITE && it.message.contains("colour")));

    let changes: Vec<_> = game.diff().unwrap().into_iter().map(|it| (it.path, it.change)).collect();
    let expected =
        [("REGS/5.json".into(), ChangeKind::Added), (SPRITE.into(), ChangeKind::Changed)];
    assert_eq!(changes, expected);

    game.revert("").unwrap();
    assert!(std::fs::read(archive).unwrap() == ORIGINAL);
}

#[test]
fn one_bad_file_saves_none_and_is_named() {
    let (_folder, archive, game) = open_copy();
    let files = [(SPRITE, off_palette_png()), ("REGS/5.json", b"junk".to_vec())];
    let error = game.save_all(files).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Invalid, Some(Path::new("REGS/5.json"))));
    assert!(std::fs::read(archive).unwrap() == ORIGINAL);
}

#[test]
fn a_system_error_keeps_its_cause() {
    let error = Game::open("no such file", Options::default()).unwrap_err();
    let cause = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
    assert_eq!(error.path(), Some(Path::new("no such file")));
}
