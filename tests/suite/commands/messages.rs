//! Checks what is said of a wrong source, path or name.

use crate::support::Sandbox;

#[test]
fn other_formats_are_named() {
    let sandbox = Sandbox::empty();
    for (start, name) in [
        ("BIKi", "a Bink movie"),
        ("\0\0\0\x14ftypqt  ", "a QuickTime"),
        ("PK\x03\x04", "a ZIP archive"),
        ("MPQ\x1a", "an MPQ archive"),
    ] {
        sandbox.write("file", format!("{start} and some more"));
        sandbox.relicfs_fails("ls file").assert_says(name);
    }
}

#[test]
fn an_encoding_with_zero_bytes_is_refused() {
    let ls = Sandbox::new().try_relicfs("ls --encoding utf-16 game");
    ls.assert_code(2).assert_says("zero bytes");
}

#[test]
fn each_kind_of_wrong_name_has_its_own_message() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("game/DATA");
    sandbox.rename("game/SHARED.MHK", "game/DATA/SHARED.MHK");
    sandbox.copy_data("movies/1.zrb", "game/1.zrb");
    for (path, message) in [
        ("SHARED.MHK/SND/20001.wav", "lacks a folder; it should be DATA/SHARED.MHK/SND/20001.wav"),
        ("1.zrb/frames/last.png", "make a longer movie"),
        ("SCENES.MHK/NODE/7.json", "the source has none named SCENES.MHK"),
        ("SCENE.MHK/NODE/1000.png", "must be a .json file, not a .png"),
        ("SCENE.MHK/NODE/01000.json", "spelled differently here; it should be SCENE.MHK/NODE/1000"),
        ("SCENE.MHK/NODE/70000.json", "starts with its id, from 0 to 65535"),
        ("SCENE.MHK/tBMP/1100.png", "SCENE.MHK/tBMP/1100 is a folder"),
    ] {
        sandbox.try_import_bytes("game", path, "").assert_code(1).assert_says(message);
    }
    let ls = sandbox.relicfs_fails("ls game SCENE.MHK/NODE/7.json");
    ls.assert_says("NODE has nothing named 7.json");
}

#[test]
fn a_path_at_the_wrong_level_is_refused_with_the_right_one() {
    let sandbox = Sandbox::mounted();
    sandbox.relicfs("extract game out SCENE.MHK/NODE");
    for (arguments, message) in [
        ("ls mnt/SCENE.MHK", "/mnt the source"),
        ("verify mnt/SCENE.MHK", "/game as the source, and SCENE.MHK as a path in it"),
        ("ls mnt/SCENE.MHK/tBMP/100.png", "and SCENE.MHK/tBMP/100.png as a path in it"),
        ("mount mnt new", "mnt is part of a mount"),
        ("revert game/SCENE.MHK/NODE", "give game/SCENE.MHK as the source, and NODE as a path"),
        ("revert game game/SCENE.MHK/NODE", "it should be SCENE.MHK/NODE"),
        ("import out game/SCENE.MHK", "it should be NODE/1000.json"),
        ("import out/SCENE.MHK game", "it should be SCENE.MHK/NODE/1000.json"),
        ("import out/SCENE.MHK/NODE/1000.json game", "1000.json: not a folder"),
        ("extract game new SCENE.MHK/tBMP/110", "`relicfs ls` lists them"),
        ("revert game SCENE.MHK/tBMP/1100/0095.png", "`relicfs ls` lists them"),
        ("status game", "/mnt"),
        ("unmount game", "/mnt"),
    ] {
        sandbox.relicfs_fails(arguments).assert_says(message);
    }
    assert!(!sandbox.exists("new"));
}

#[test]
fn a_mounted_movies_own_file_is_a_source() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "ring.smk");
    sandbox.relicfs("mount ring.smk mnt");
    sandbox.relicfs("verify mnt/movie.smk");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("odd/damaged.mhk", "game/\x1b[2J\n.mhk");
    sandbox.relicfs("mount game mnt");
    sandbox.files_under("mnt");
    let status = sandbox.relicfs("status mnt").said();
    let verify = sandbox.relicfs_fails("verify game").said();
    let log = sandbox.read_text(&sandbox.state_file("log"));
    for text in [status, verify, log] {
        assert!(text.contains(r"\u{1b}[2J\n.mhk"), "{text}");
        assert!(!text.contains('\x1b'), "{text}");
    }
}
