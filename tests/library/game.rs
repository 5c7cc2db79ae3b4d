//! Uses `Game` as a program outside the crate would.

use std::error::Error as _;
use std::path::{Path, PathBuf};

use relicfs::{ChangeKind, Edit, ErrorKind, FileKind, Game, Options, WarningKind};
use tempfile::TempDir;

const ORIGINAL: &[u8] = include_bytes!("../data/game/SCENE.MHK");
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

/// Returns a script that plays one sound.
fn script_with_sound(id: u16) -> Vec<u8> {
    format!(r#"{{"frames": [{{"cels": [], "event": 0, "sound": {id}}}]}}"#).into()
}

#[test]
fn puts_removals_and_restores_are_one_commit_and_a_later_edit_of_a_path_wins() {
    let (_folder, _, game) = open_copy();
    game.save(SPRITE, off_palette_png()).unwrap();
    let outcome = game.apply([
        Edit::put("REGS/5.json", b"junk".to_vec()),
        Edit::put("REGS/5.json", br#"{"words": [7]}"#.to_vec()),
        Edit::put("tBMP/9000/0002.png", off_palette_png()),
        Edit::restore("tBMP/9000"),
        Edit::remove("NODE/1000.json"),
    ]);
    assert!(outcome.errors.is_empty(), "{outcome:?}");
    assert_eq!(outcome.changed, [SPRITE, "NODE/1000.json", "REGS/5.json"].map(Path::new));

    let differing: Vec<_> = game.diff().unwrap().into_iter().map(|it| it.path).collect();
    assert_eq!(differing, ["NODE/1000.json", "REGS/5.json"].map(Path::new));
    let kept = Game::open(&outcome.kept[0], Options::default()).unwrap();
    assert!(kept.metadata(SPRITE).unwrap().size < game.metadata(SPRITE).unwrap().size);
}

#[test]
fn every_error_is_listed_and_nothing_is_written() {
    let (_folder, archive, game) = open_copy();
    let outcome = game.apply([
        Edit::put(SPRITE, off_palette_png()),
        Edit::put("REGS/5.json", b"junk".to_vec()),
        Edit::remove("NODE/7.json"),
    ]);
    let paths: Vec<_> = outcome.errors.iter().map(|error| error.path().unwrap()).collect();
    assert_eq!(paths, ["NODE/7.json", "REGS/5.json"].map(Path::new));
    assert!(outcome.changed.is_empty());
    assert!(std::fs::read(archive).unwrap() == ORIGINAL);
}

#[test]
fn a_warning_has_a_kind_and_an_amount() {
    let (_folder, _, game) = open_copy();
    let outcome = game.apply([Edit::put(SPRITE, off_palette_png())]);
    let kinds: Vec<_> = outcome.warnings.iter().map(|warning| warning.kind).collect();
    let expected =
        [WarningKind::ApproximatedColors, WarningKind::SolidSprite, WarningKind::SizeChanged];
    assert_eq!(kinds, expected);
    // The sprite was 64 pixels wide, and is now one.
    assert_eq!(outcome.warnings[2].amount, 63);
}

#[test]
fn references_are_checked_against_the_game_as_all_the_edits_leave_it() {
    let (folder, _, _) = open_copy();
    std::fs::write(folder.path().join("OTHER.MHK"), ORIGINAL).unwrap();
    let mut options = Options::default();
    let state = tempfile::tempdir().unwrap();
    options.state_folder = state.path().into();
    let game = Game::open(folder.path(), options).unwrap();
    let sound = game.read("SCENE.MHK/SND/1100.wav").unwrap();
    let warnings_of = |edits: Vec<Edit>| {
        let outcome = game.apply(edits);
        assert!(outcome.errors.is_empty(), "{outcome:?}");
        Vec::from_iter(outcome.warnings.into_iter().map(|warning| (warning.kind, warning.path)))
    };
    let script = "SCENE.MHK/SCRB/5.json";

    let together = vec![
        Edit::put(script, script_with_sound(20001)),
        Edit::put("OTHER.MHK/SND/20001.wav", sound.clone()),
    ];
    assert_eq!(warnings_of(together), []);
    let moved = vec![
        Edit::remove("OTHER.MHK/SND/20001.wav"),
        Edit::put("SCENE.MHK/SND/20001.wav", sound.clone()),
    ];
    assert_eq!(warnings_of(moved), []);
    let moved_back =
        vec![Edit::remove("SCENE.MHK/SND/20001.wav"), Edit::put("OTHER.MHK/SND/20001.wav", sound)];
    assert_eq!(warnings_of(moved_back), []);

    let still_used = (WarningKind::StillUsed, "OTHER.MHK/SND/20001.wav".to_owned());
    assert_eq!(warnings_of(vec![Edit::restore("OTHER.MHK")]), [still_used]);
    let missing = (WarningKind::MissingReference, script.to_owned());
    assert_eq!(warnings_of(vec![Edit::put(script, script_with_sound(20002))]), [missing]);
}
