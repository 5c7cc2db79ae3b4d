//! Checks what `import` does with an extract that is older than the game's edits.

use crate::support::{Sandbox, TABLE};

const UNDOES: &str = "importing it undoes a later edit";

#[test]
fn a_file_that_undoes_an_edit_is_a_warning_and_the_edit_is_kept() {
    for (extract_flag, import_arguments, game) in [
        ("", "old game", "game"),
        ("--raw", "old game", "game"),
        ("", "old/SCENE.MHK game/SCENE.MHK", "game"),
        ("", "old game --no-backup", "game --no-backup"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.relicfs(&format!("extract game old SCENE.MHK/REGS {extract_flag}"));
        // A second extract of another part must not make the record forget the first.
        sandbox.relicfs("extract game old SCENE.MHK/NODE");
        sandbox.import_table(game, 7);
        sandbox.copy("game/SCENE.MHK", "edited");

        let import = format!("import {import_arguments}");
        let strict = sandbox.relicfs_fails(&format!("{import} --strict"));
        strict.assert_says("REGS/9000.").assert_says(UNDOES);
        sandbox.relicfs(&format!("{import} --dry-run")).assert_says(UNDOES);
        sandbox.assert_same("edited", "game/SCENE.MHK");

        let report = sandbox.relicfs(&format!("{import} --json")).json();
        assert!(report["warnings"][0]["message"].as_str().unwrap().contains(UNDOES), "{report}");
        sandbox.assert_same("edited", report["kept"][0].as_str().unwrap());
        sandbox.assert_is_original("SCENE.MHK");
    }
}

#[test]
fn an_old_extract_of_a_movie_warns_of_the_frame_that_it_undoes() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "m.smk");
    sandbox.relicfs("extract m.smk old");
    sandbox.edit_picture("m.smk", "frames/00003.png", "-flip");
    sandbox
        .relicfs("import old m.smk")
        .assert_says("frames/00003.png: this file is as")
        .assert_says("kept as");
}

#[test]
fn strict_takes_files_that_undo_nothing_or_were_touched_or_have_no_record() {
    let sandbox = Sandbox::new();
    sandbox.copy("game", "fresh");
    sandbox.relicfs("extract game old SCENE.MHK/REGS");
    sandbox.import_table("game", 7);
    sandbox.relicfs("extract game new SCENE.MHK/REGS");
    assert_eq!(sandbox.relicfs("import --strict new fresh").said(), TABLE);

    sandbox.copy("old", "touched");
    sandbox.edit_json(&format!("touched/{TABLE}"), |_| {});
    sandbox
        .relicfs("import --strict touched fresh")
        .assert_says("replaces an edit that the saved file was not made");

    sandbox.copy("old", "bare");
    sandbox.remove("bare/.relicfs");
    assert_eq!(sandbox.relicfs("import --strict bare game").said(), TABLE);
}

#[test]
fn extracting_again_renews_the_record_but_changed_files_get_none() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game old SCENE.MHK/REGS");
    sandbox.import_table("game", 8);
    sandbox.relicfs("extract game old SCENE.MHK/REGS --force");
    sandbox.relicfs("import --strict old game").assert_silent();
    sandbox.import_table("game", 9);
    sandbox.relicfs_fails("import --strict old game").assert_says(UNDOES);

    sandbox.relicfs("extract --changed game changed");
    assert!(!sandbox.exists("changed/.relicfs"));
}

#[test]
fn a_record_of_a_later_format_or_a_damaged_one_is_refused_and_left() {
    for (record, message) in [(r#"{"format": 2}"#, "format 2"), ("{", "it is damaged")] {
        let sandbox = Sandbox::new();
        sandbox.write("out/.relicfs/extracted.json", record);
        for command in ["import out game", "extract game out MUSIC.MHK"] {
            sandbox.relicfs_fails(command).assert_says("extracted.json").assert_says(message);
        }
        assert_eq!(sandbox.names_in("out"), [".relicfs"]);
        assert_eq!(sandbox.read_text("out/.relicfs/extracted.json"), record);
    }
}
