//! Tests what `import` makes of palettes and whole movies, and what it reports.

use serde_json::json;

use crate::support::tools::pillow;
use crate::support::{BANK, PALETTE, SPRITE, Sandbox, TABLE, rows, table};

const BACKDROP: &str = "SCENE.MHK/tBMP/1000.png";

#[test]
fn every_known_edit_gives_its_archive() {
    for row in rows("edits.expected.jsonl") {
        let sandbox = Sandbox::new();
        let path = row["path"].as_str().unwrap();
        let (archive, _) = path.split_once('/').unwrap();
        sandbox.import(path, row["file"].as_str().unwrap());
        assert_eq!(sandbox.digest(&format!("game/{archive}")), row["archive_sha256"], "{path}");
    }
}

#[test]
fn every_error_is_reported_and_then_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out SCENE.MHK MUSIC.MHK");
    sandbox.copy("edits/new-program.mid", "out/MUSIC.MHK/tMID/30000.mid");
    sandbox.write("out/README.txt", "hello");
    assert_eq!(sandbox.relicfs("import out game --dry-run").stdout(), "MUSIC.MHK/tMID/30000.mid");

    sandbox.write("out/SCENE.MHK/NODE/1000.json", "{\n");
    sandbox.copy(&format!("out/{SPRITE}"), &format!("out/{BANK}/0095.png"));
    sandbox.copy("out/SCENE.MHK/tBMP/100.png", "out/SCENE.MHK/tBMP/100.PNG");
    sandbox.copy("out/SCENE.MHK", "out/OTHER.MHK");
    sandbox
        .relicfs_fails("import out game")
        .assert_says("SCENE.MHK/NODE/1000.json: line 2")
        .assert_says("next image is number 91")
        .assert_says("should be SCENE.MHK/tBMP/100.png")
        .assert_says("OTHER.MHK/")
        .assert_says("nothing was written");
    sandbox.assert_game_is_untouched();
}

#[test]
fn warnings_of_one_kind_are_summed_up_in_one_line() {
    let sandbox = Sandbox::new();
    sandbox.relicfs(&format!("extract game work {BANK}/0001.png {BANK}/0002.png"));
    sandbox.sh(&format!("mogrify -fill '#123457' -draw 'point 1,1' -format png32 work/{BANK}/*"));
    for name in ["0001", "0002"] {
        sandbox.rename(&format!("work/{BANK}/{name}.png32"), &format!("work/{BANK}/{name}.png"));
    }
    let import = sandbox.relicfs("import work game");
    assert_eq!(import.stderr().lines().count(), 1, "{import}");
    import.assert_says("which differ by up to").assert_says("2 files in all");
}

#[test]
fn json_lists_the_changes_and_every_warning_and_error() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("work/{TABLE}"), table(7));
    sandbox.sh("touch work/note{1..250}.txt");
    for (flag, is_dry_run) in [("-n", true), ("", false)] {
        let report = sandbox.relicfs(&format!("import work game --json {flag}")).json();
        assert_eq!(report["dry_run"], is_dry_run);
        assert_eq!(report["changed"], json!([TABLE]));
        assert_eq!(report["warnings"].as_array().unwrap().len(), 250);
        assert_eq!(report["errors"], json!([]));
    }

    sandbox.write(&format!("work/{TABLE}"), "junk");
    let report = sandbox.relicfs_fails("import work game --json").json();
    assert_eq!(report["changed"], json!([]));
    assert_eq!(report["errors"][0]["path"], TABLE);
    let report = sandbox.relicfs_fails("import work nowhere --json").json();
    assert_eq!(report["errors"][0]["path"], "nowhere");
}

/// Gives every entry of the palette in `folder` a new colour. The first is `#0033` and `blue`.
fn recolor(sandbox: &Sandbox, folder: &str, blue: u8) {
    sandbox.edit_json(&format!("{folder}/{PALETTE}"), |value| {
        let colors = value["palette"]["colors"].as_array_mut().unwrap();
        for (index, color) in colors.iter_mut().enumerate() {
            *color = json!(format!("#{index:02x}33{blue:02x}"));
        }
    });
}

#[test]
fn importing_a_reversed_palette_twice_changes_that_resource_alone() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out");
    sandbox.edit_json(&format!("out/{PALETTE}"), |value| {
        value["palette"]["colors"].as_array_mut().unwrap().reverse();
    });
    assert_eq!(sandbox.relicfs("import out game").said(), PALETTE);
    sandbox.relicfs("import out game").assert_silent();
    assert_eq!(sandbox.edited_paths(), [PALETTE]);
}

#[test]
fn our_png_keeps_its_indices_in_a_palette_that_the_game_never_had() {
    let sandbox = Sandbox::new();
    sandbox.relicfs(&format!("extract game work {SPRITE} {PALETTE}"));
    sandbox.copy(&format!("work/{SPRITE}"), "old.png");
    sandbox.sh(&format!("ffmpeg -v error -i old.png -vf vflip -y work/{SPRITE}"));
    recolor(&sandbox, "work", 1);
    sandbox.relicfs("import work game");

    sandbox.relicfs("extract --changed game changed");
    recolor(&sandbox, "changed", 2);
    sandbox.copy_data("game", "fresh");
    sandbox.relicfs("import --strict changed fresh");
    sandbox.relicfs(&format!("extract fresh new {SPRITE}"));
    let expected = sandbox.indices_of("old.png", "vflip");
    assert_eq!(sandbox.indices_of(&format!("new/{SPRITE}"), "null"), expected);
}

#[test]
fn the_palette_digest_of_a_png_counts_for_nothing_once_its_palette_is_rebuilt() {
    let sandbox = Sandbox::new();
    sandbox.relicfs(&format!("extract game work {SPRITE}"));
    sandbox.sh(&pillow(&format!("reverse-palette work/{SPRITE}")));
    sandbox.sh(&format!("grep -q rlPd work/{SPRITE}"));
    assert_eq!(sandbox.relicfs("import work game").stdout(), "");
}

#[test]
fn the_palette_digest_of_a_png_counts_for_nothing_in_another_scene() {
    let sandbox = Sandbox::new();
    sandbox.copy("game", "second");
    sandbox.relicfs("extract game/JOURNEY.MHK other tBMP/2000.png");
    sandbox.import(BACKDROP, "other/tBMP/2000.png");

    let without_palette = sandbox.sh("convert other/tBMP/2000.png PNG24:-").bytes();
    sandbox.try_import_bytes("second", BACKDROP, without_palette).assert_code(0);
    sandbox.assert_same("game/SCENE.MHK", "second/SCENE.MHK");
}

#[test]
fn a_colour_that_the_same_import_adds_is_used_and_other_pixels_keep_their_entries() {
    let sandbox = Sandbox::new();
    sandbox.relicfs(&format!("extract game work {BACKDROP} {PALETTE}"));
    recolor(&sandbox, "work", 1);
    sandbox.copy(&format!("work/{BACKDROP}"), "old.png");
    sandbox.sh(&format!("convert old.png -fill '#003301' -draw 'point 0,0' PNG24:work/{BACKDROP}"));
    sandbox.relicfs("import --strict work game");

    sandbox.relicfs(&format!("extract game new {BACKDROP}"));
    let new = format!("new/{BACKDROP}");
    assert_eq!(sandbox.pixels_of(&new)[..3], [0x00, 0x33, 0x01]);
    assert!(sandbox.indices_of(&new, "null")[1..] == sandbox.indices_of("old.png", "null")[1..]);

    sandbox.copy("game/SCENE.MHK", "once");
    sandbox.relicfs("import work game");
    sandbox.assert_same("game/SCENE.MHK", "once");
}

#[test]
fn a_whole_extract_of_an_edited_movie_imports_into_a_fresh_copy() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "edited.smk");
    sandbox.edit_picture("edited.smk", "frames/00003.png", "-flip");
    sandbox.relicfs("extract edited.smk all");
    sandbox.copy_data("movies/ring.smk", "fresh.smk");
    sandbox.relicfs("import --strict all fresh.smk");
    sandbox.assert_same("edited.smk", "fresh.smk");

    sandbox.sh("mogrify -flop all/frames/00005.png");
    sandbox.copy_data("movies/ring.smk", "third.smk");
    sandbox.relicfs_fails("import all third.smk").assert_says("do not agree with it");
    sandbox.assert_same_as_data("third.smk", "movies/ring.smk");
}

#[test]
fn a_whole_extract_of_a_longer_movie_imports_but_its_frames_alone_do_not() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "short.smk");
    sandbox.relicfs("extract short.smk all");
    sandbox.copy("all/frames/00003.png", "all/frames/00009.png");
    sandbox.relicfs("encode-movie all/frames long.smk --fps 10");
    sandbox.relicfs("extract long.smk long");
    sandbox.remove("long/.relicfs");
    sandbox.relicfs("import long short.smk");
    sandbox.assert_same("long.smk", "short.smk");

    sandbox.remove("long/movie.smk");
    sandbox.copy_data("movies/ring.smk", "other.smk");
    sandbox.relicfs_fails("import long other.smk").assert_says("has only 9 frames");
    sandbox.assert_same_as_data("other.smk", "movies/ring.smk");
}

/// Imports `out` into `m.smk` twice. Only the first time may change the movie.
#[track_caller]
fn assert_twice_is_as_once(sandbox: &Sandbox) {
    let before = sandbox.digest("m.smk");
    sandbox.relicfs("import out m.smk");
    let once = sandbox.digest("m.smk");
    assert_ne!(once, before);
    sandbox.relicfs("import out m.smk");
    assert_eq!(sandbox.digest("m.smk"), once);
}

#[test]
fn importing_an_extracted_movie_twice_is_the_same_as_once() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/version4.SMK", "m.smk");
    sandbox.relicfs("extract m.smk out");
    sandbox.sh("mogrify -flip out/frames/0000[3-6].png");
    assert_twice_is_as_once(&sandbox);

    // This extract is of an edited movie, so its movie.smk will be neither current nor original.
    sandbox.remove("out");
    sandbox.relicfs("extract m.smk out");
    sandbox.sh("mogrify -flop out/frames/00004.png");
    assert_twice_is_as_once(&sandbox);

    // Here movie.smk itself is the edit.
    sandbox.copy("m.smk", "edited.smk");
    sandbox.relicfs("revert m.smk");
    sandbox.remove("out");
    sandbox.relicfs("extract m.smk out");
    sandbox.copy("edited.smk", "out/movie.smk");
    assert_twice_is_as_once(&sandbox);
}
