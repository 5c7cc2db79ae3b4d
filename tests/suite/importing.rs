//! What an import makes of palettes, whole movies, old extracts and mount points, and its JSON.

use serde_json::json;

use crate::sandbox::Sandbox;

const SPRITE: &str = "SCENE.MHK/tBMP/1100/0001.png";
const PALETTE: &str = "SCENE.MHK/SHPL/1000.json";
const TABLE: &str = "SCENE.MHK/REGS/9000.json";
const UNDOES: &str = "importing it undoes a later edit";

/// Defines `indices FILE [FILTER]`, which prints the indices of a PNG.
const PIXELS: &str =
    "indices() { ffmpeg -nostdin -v error -i $1 -vf ${2:-null} -f rawvideo - | head -c -1024; }";

/// Changes every colour of the palette in `folder`, and returns the first.
fn recolor(sandbox: &Sandbox, folder: &str, blue: u8) -> String {
    let mut value = sandbox.json(&format!("cat {folder}/{PALETTE}"));
    for (index, color) in value["palette"]["colors"].as_array_mut().unwrap().iter_mut().enumerate()
    {
        *color = json!(format!("#{index:02x}33{blue:02x}"));
    }
    sandbox.write(&format!("{folder}/{PALETTE}"), value.to_string());
    value["palette"]["colors"][0].as_str().unwrap().into()
}

/// Saves a table of one word into `source`.
fn edit_table(sandbox: &Sandbox, word: u16, source: &str) {
    sandbox.sh(&format!(
        r#"mkdir -p w/SCENE.MHK/REGS; echo '{{"words":[{word}]}}' > w/{TABLE}; relicfs import w {source}"#
    ));
}

#[test]
fn our_png_keeps_its_indices_in_a_palette_that_the_game_never_had() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "relicfs extract game w {SPRITE} {PALETTE}; cp w/{SPRITE} old.png
        ffmpeg -v error -i old.png -vf vflip -y w/{SPRITE}"
    ));
    recolor(&sandbox, "w", 1);
    sandbox.sh("relicfs import w game; relicfs extract --changed game mod");
    recolor(&sandbox, "mod", 2);
    sandbox.sh(&format!(
        "{PIXELS}; cp -r $DATA/game fresh; relicfs import --strict mod fresh
        relicfs extract fresh new {SPRITE}; same_output 'indices new/{SPRITE}' 'indices old.png vflip'"
    ));
}

#[test]
fn a_palette_digest_counts_for_nothing_in_a_rebuilt_palette_or_another_scene() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "relicfs extract game w {SPRITE}; relicfs extract game other JOURNEY.MHK/tBMP/2000.png"
    ));
    // This imitates an editor that reverses the palette and keeps every other chunk.
    sandbox.write(
        "rebuild.py",
        "import sys; from PIL import Image, PngImagePlugin
old, chunks = Image.open(sys.argv[1]), PngImagePlugin.PngInfo()
old.load(); (tag, body), = old.private_chunks; chunks.add(tag, body)
old.remap_palette([0, *range(255, 0, -1)]).save(sys.argv[1], pnginfo=chunks, transparency=0)",
    );
    let changed = sandbox.sh(&format!(
        "/usr/bin/python3 rebuild.py w/{SPRITE}; grep -q rlPd w/{SPRITE}; relicfs import w game"
    ));
    assert_eq!(changed, "");

    sandbox.sh("P=SCENE.MHK/tBMP/1000.png; install -D other/JOURNEY.MHK/tBMP/2000.png ours/$P
        install -D /dev/null rgb/$P; convert ours/$P PNG24:rgb/$P; cp -r game second
        relicfs import ours game; relicfs import rgb second; cmp {game,second}/SCENE.MHK");
}

#[test]
fn a_colour_that_the_same_import_adds_is_used_and_other_pixels_keep_their_entries() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("relicfs extract game w SCENE.MHK/tBMP/1000.png {PALETTE}"));
    let added = recolor(&sandbox, "w", 1);
    sandbox.sh(&format!(
        "{PIXELS}; P=SCENE.MHK/tBMP/1000.png; cp w/$P old.png
        convert old.png -fill '{added}' -draw 'point 0,0' PNG24:w/$P
        relicfs import --strict w game; relicfs extract game new $P
        test \"#$(convert new/$P -format '%[hex:p{{0,0}}]' info: | tr A-F a-f)\" = '{added}'
        indices old.png > old; indices new/$P > now; cmp -i 1 old now
        cp game/SCENE.MHK once; relicfs import w game; cmp once game/SCENE.MHK"
    ));
}

#[test]
fn a_whole_extract_of_an_edited_or_longer_movie_imports_into_a_fresh_copy() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/ring.smk m.smk; relicfs extract m.smk w frames/00003.png
        mogrify -flip w/frames/*; relicfs import w m.smk; relicfs extract m.smk all
        cp m.smk.orig fresh.smk; relicfs import --strict all fresh.smk; cmp m.smk fresh.smk

        cp all/frames/00003.png all/frames/00009.png; relicfs encode-movie all/frames long.smk --fps 10
        relicfs extract long.smk long; cp m.smk.orig second.smk; rm long/.relicfs/*
        relicfs import long second.smk; cmp long.smk second.smk; cp m.smk.orig third.smk");
    sandbox.expect("rm long/movie.smk; relicfs import long third.smk", 1, &["has only 9 frames"]);
    sandbox.expect(
        "rm all/frames/00009.png; mogrify -flop all/frames/00005.png; relicfs import all third.smk",
        1,
        &["do not agree with it"],
    );
    sandbox.sh("cmp third.smk m.smk.orig");
}

#[test]
fn an_old_extract_that_undoes_an_edit_warns_and_keeps_it_or_is_refused() {
    for (extract, import, edited) in [
        ("game old SCENE.MHK/REGS", "old game", "game"),
        ("game old SCENE.MHK/REGS --raw", "old game", "game"),
        ("game old SCENE.MHK/REGS", "old/SCENE.MHK game/SCENE.MHK", "game"),
        ("game old SCENE.MHK/REGS", "old game --no-backup", "game --no-backup"),
    ] {
        let sandbox = Sandbox::new();
        // A second extract of another part must not make the record forget the first.
        sandbox.sh(&format!("relicfs extract {extract}; relicfs extract game old SCENE.MHK/NODE"));
        edit_table(&sandbox, 7, edited);
        sandbox.sh("cp game/SCENE.MHK edited");
        sandbox.expect(&format!("relicfs import --strict {import}"), 1, &["REGS/9000.", UNDOES]);
        sandbox.expect(&format!("relicfs import -n {import}"), 0, &[UNDOES]);
        sandbox.sh("cmp edited game/SCENE.MHK");
        let report = sandbox.json(&format!("relicfs import --json {import}"));
        assert!(report["warnings"][0]["message"].as_str().unwrap().contains(UNDOES), "{report}");
        sandbox.sh(&format!("cmp edited {}; cmp {{game,$DATA/game}}/SCENE.MHK", report["kept"][0]));
    }
}

#[test]
fn an_old_extract_of_a_movie_warns_of_the_frame_that_it_undoes() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "cp $DATA/movies/ring.smk m.smk; relicfs extract m.smk old
        relicfs extract m.smk w frames/00003.png; mogrify -flip w/frames/*; relicfs import w m.smk",
    );
    sandbox.expect(
        "relicfs import old m.smk",
        0,
        &["frames/00003.png: this file is as", "kept as"],
    );
}

#[test]
fn strict_takes_files_that_undo_nothing_or_were_touched_or_have_no_record() {
    let sandbox = Sandbox::new();
    let import = |arguments: &str| sandbox.sh(&format!("relicfs import --strict {arguments} 2>&1"));
    sandbox.sh("relicfs extract game old SCENE.MHK/REGS; cp -r $DATA/game fresh");
    edit_table(&sandbox, 7, "game");
    sandbox.sh("relicfs extract game new SCENE.MHK/REGS
        relicfs extract --changed game mod; test ! -e mod/.relicfs");
    assert_eq!(import("new fresh"), TABLE);

    sandbox.sh(&format!(
        "cp -r old touched; echo >> touched/{TABLE}; cp -r old bare; rm -r bare/.relicfs"
    ));
    assert!(import("touched fresh").contains("replaces an edit that the saved file was not made"));
    assert_eq!(import("bare game"), TABLE);

    edit_table(&sandbox, 8, "game");
    sandbox.sh("relicfs extract game old SCENE.MHK/REGS --force");
    assert_eq!(import("old game"), "");
    edit_table(&sandbox, 9, "game");
    sandbox.expect("relicfs import --strict old game", 1, &[UNDOES]);
}

#[test]
fn a_record_of_a_later_format_or_a_damaged_one_is_refused_and_left() {
    for (record, message) in [(r#"{"format": 2}"#, "format 2"), ("{", "it is damaged")] {
        let sandbox = Sandbox::new();
        sandbox.sh("mkdir -p out/.relicfs");
        sandbox.write("out/.relicfs/extracted.json", record);
        for command in ["import out game", "extract game out MUSIC.MHK"] {
            sandbox.expect(&format!("relicfs {command}"), 1, &["extracted.json", message]);
        }
        assert_eq!(sandbox.sh("ls out; cat out/.relicfs/extracted.json"), record);
    }
}

#[test]
fn a_mount_point_stands_for_its_source_and_options() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        r#"relicfs mount game mnt --overlay $'over\xff' --batch --strict
        echo '{{"words":[1]}}' > mnt/{TABLE}; mkdir elsewhere"#
    ));
    assert_eq!(sandbox.sh("cd elsewhere; relicfs diff ../mnt/"), TABLE);
    edit_table(&sandbox, 7, "mnt");
    let table = sandbox.json(&format!("relicfs extract --changed mnt mod; cat mod/{TABLE}"));
    assert_eq!(table["words"], json!([7]));
    sandbox.expect(
        &format!(
            "relicfs extract mnt art {SPRITE}; mogrify -fill '#00ff7f' -draw 'point 9,9' art/{SPRITE}
            relicfs import art mnt"
        ),
        1,
        &["--strict refuses"],
    );
    sandbox.sh(r"relicfs revert mnt; cmp {game,$'over\xff'}/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_mount_gives_its_encoding_unless_one_is_typed_and_may_forbid_writing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mhk", crate::archives::archive(&[(b"STRL", 1, b"\x01\xe9\0".to_vec())]));
    sandbox.sh("relicfs mount a.mhk mnt --encoding windows-1252 --read-only
        relicfs extract mnt same; grep é same/STRL/1.json
        relicfs extract mnt typed --encoding macintosh; grep È typed/STRL/1.json");
    sandbox.expect("relicfs import typed mnt", 1, &["the mount is read-only"]);
    sandbox.sh("test ! -e a.mhk.orig");
}

#[test]
fn json_lists_the_changes_and_every_warning_and_error() {
    let sandbox = Sandbox::new();
    edit_table(&sandbox, 7, "game -n");
    sandbox.sh("for n in $(seq 250); do touch w/note$n.txt; done");
    for (flag, is_dry) in [("-n", true), ("", false)] {
        let report = sandbox.json(&format!("relicfs import w game --json {flag}"));
        assert_eq!((&report["dry_run"], &report["changed"]), (&json!(is_dry), &json!([TABLE])));
        assert_eq!(report["warnings"].as_array().unwrap().len(), 250);
        assert_eq!(report["errors"], json!([]));
    }
    let report =
        sandbox.json(&format!("echo junk > w/{TABLE}; fails relicfs import w game --json"));
    assert_eq!((&report["changed"], &report["errors"][0]["path"]), (&json!([]), &json!(TABLE)));
    assert_eq!(
        sandbox.json("fails relicfs import w nowhere --json")["errors"][0]["path"],
        "nowhere"
    );
}

#[test]
fn a_mod_is_made_from_a_raw_overlay_mount_and_installed_through_another() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        r"relicfs mount game mnt --overlay edits2 --raw; printf '\0\7' > mnt/SCENE.MHK/REGS/9000.bin
        relicfs mod create mnt mod; test -e mod/{TABLE}
        relicfs mount game player --overlay theirs --raw --encoding windows-1252
        relicfs mod install mod player; cmp {{edits2,theirs}}/SCENE.MHK"
    ));
    sandbox.assert_game_is_untouched();
}
