//! Makes, installs and removes mods.

use serde_json::json;

use crate::support::{BANK, SPRITE, Sandbox, sha256};

const NODES: &str = "SCENE.MHK/NODE/1000.json";
const PICTURE: &str = "SCENE.MHK/tBMP/100.png";

/// Returns a sandbox in which `flip.zip` turns [`SPRITE`] upside down, as in the game `author`.
pub fn with_mod() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("game", "author");
    sandbox.edit_picture("author", SPRITE, "-flip");
    sandbox.relicfs("mod create author flip.zip");
    sandbox
}

#[test]
fn a_mod_holds_the_changed_files_and_the_digests_of_the_originals() {
    let sandbox = with_mod();
    sandbox.relicfs(&format!("rm author {NODES}"));
    sandbox.copy("edits/sprite-indexed.png", "new/SCENE.MHK/tBMP/7.png");
    sandbox.relicfs("import new author");
    sandbox.relicfs("mod create author flip.zip --name Flip --version 2 --encoding windows-1250");
    sandbox.sh("unzip -q flip.zip -d unzipped");
    sandbox.relicfs("extract --changed author changed");
    sandbox.assert_same_except("changed", "unzipped", &["mod.json"]);

    let mut manifest = sandbox.read_json("unzipped/mod.json");
    let digest_of_sprite = manifest["originals"][SPRITE].take();
    assert_eq!(digest_of_sprite.as_str().unwrap().len(), 64);
    sandbox.relicfs("extract --raw game raw SCENE.MHK/NODE");
    let expected = json!({
        "format": 1,
        "name": "Flip",
        "version": "2",
        "encoding": "windows-1250",
        "removals": [NODES],
        "originals": {
            NODES: sandbox.digest("raw/SCENE.MHK/NODE/1000.bin"),
            SPRITE: null,
            "SCENE.MHK/tBMP/7.png": null,
        },
    });
    assert_eq!(manifest, expected);

    sandbox.relicfs("mod install flip.zip game");
    let authors_changes = sandbox.relicfs("diff --json author").json();
    assert_eq!(sandbox.relicfs("diff --json game").json(), authors_changes);
    sandbox.relicfs("mod remove flip.zip game");
    sandbox.remove("game/SCENE.MHK.orig");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_mod_of_one_movie_has_ffmpegs_digests_and_finds_the_movie_under_any_name() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/tracks.smk", "a.smk");
    sandbox.edit_picture("a.smk", "frames/00002.png", "-negate");
    sandbox.make_folder("dub");
    sandbox.sh("sox -n -r 8000 dub/soundtrack.wav synth 1 sine 300");
    sandbox.relicfs("import dub a.smk");
    sandbox.relicfs("mod create a.smk mod");

    let manifest = sandbox.read_json("mod/mod.json");
    let third_frame = r"-vf 'select=eq(n\,2)' -frames 1 -f rawvideo -pix_fmt rgb24";
    let pixels = sandbox.sh(&format!("ffmpeg -v error -f smk -i a.smk.orig {third_frame} -"));
    assert_eq!(manifest["originals"]["frames/00002.png"], sha256(&pixels.bytes()));
    assert_eq!(manifest["file"], "a.smk");

    sandbox.copy("a.smk.orig", "renamed.smk");
    sandbox.relicfs("mod install mod renamed.smk");
    sandbox.assert_same_frames("a.smk", "renamed.smk");
    sandbox.assert_sounds_alike("a.smk", "renamed.smk");
    sandbox.copy("a.smk.orig", "game/movies/A.SMK");
    sandbox.relicfs("mod install mod game");
    sandbox.assert_same("renamed.smk", "game/movies/A.SMK");
    sandbox.relicfs("mod remove mod renamed.smk");
    sandbox.assert_same("renamed.smk", "a.smk.orig");
}

#[test]
fn the_same_edits_give_the_same_zip() {
    let second = format!("{BANK}/0002.png");
    let sandbox = with_mod();
    sandbox.edit_picture("author", &second, "-flop");
    sandbox.relicfs("mod create author one.zip");

    sandbox.edit_picture("game", &second, "-flop");
    sandbox.edit_picture("game", SPRITE, "-flip");
    sandbox.sh("umask 077\nTZ=Asia/Tokyo relicfs mod create game two.zip");
    sandbox.assert_same("one.zip", "two.zip");
}

#[test]
fn creating_again_drops_what_was_withdrawn_and_keeps_the_rest() {
    let sandbox = with_mod();
    sandbox.relicfs("mod create author mod --name Flip --description Upside");
    sandbox.write("mod/README", "hello");
    sandbox.sh("env --chdir mod zip -qr ../mod.zip .");
    let withdrawn = sandbox.read(&format!("mod/{SPRITE}"));
    sandbox.relicfs("revert author");
    sandbox.edit_picture("author", PICTURE, "-flop");

    for name in ["mod", "mod.zip"] {
        let report = sandbox.relicfs(&format!("mod create author {name} --json")).json();
        assert_eq!(report["name"], "Flip");
        assert_eq!(report["withdrawn"], json!([SPRITE]));
        let kept = sandbox.sh(&format!("unzip -p {} {SPRITE}", report["kept"][0]));
        assert!(kept.bytes() == withdrawn);
    }
    assert_eq!(sandbox.files_under("mod"), ["README", PICTURE, "mod.json"]);
    assert!(!sandbox.exists(&format!("mod/{BANK}")));
    sandbox.sh("unzip -q mod.zip -d unzipped");
    sandbox.assert_same("mod", "unzipped");
}

#[test]
fn a_whole_movie_is_a_warning() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/ring.smk", "game/a.smk");
    sandbox.copy_data("movies/tracks.smk", "other.smk");
    sandbox.import("a.smk/movie.smk", "other.smk");
    let create = sandbox.relicfs("mod create game mod.zip");
    create.assert_says("a.smk/movie.smk: the mod holds this whole movie");
}

#[test]
fn a_conflict_writes_nothing_and_says_what_it_looks_like() {
    let sandbox = with_mod();
    sandbox.edit_picture("author", "JOURNEY.MHK/tBMP/900.png", "-flop");
    sandbox.relicfs("mod create author flip.zip");
    sandbox.edit_picture("game", SPRITE, "-flop");
    sandbox.copy("game", "before");
    sandbox
        .relicfs_fails("mod install flip.zip game")
        .assert_says(SPRITE)
        .assert_says("another mod")
        .assert_says("nothing was written");
    sandbox.assert_same("before", "game");

    sandbox.remove("game/SCENE.MHK.orig");
    let install = sandbox.relicfs_fails("mod install flip.zip game");
    install.assert_says(SPRITE).assert_says("another edition");

    sandbox.remove("game/JOURNEY.MHK");
    let report = sandbox.relicfs_fails("mod install flip.zip game --json").json();
    let other_edition = json!({"path": SPRITE, "held": "other_edition", "changed": false});
    assert_eq!(report["paths"][0], other_edition);
    assert_eq!(report["paths"][1]["held"], "missing");
}

#[test]
fn force_keeps_what_it_replaces() {
    let sandbox = with_mod();
    sandbox.edit_picture("game", SPRITE, "-flop");
    sandbox.copy("game/SCENE.MHK", "before");
    let report = sandbox.relicfs("mod install flip.zip game --force --json").json();
    sandbox.assert_same("before", report["kept"][0].as_str().unwrap());
    sandbox.assert_same("game/SCENE.MHK", "author/SCENE.MHK");
}

#[test]
fn a_dry_run_tells_whether_a_mod_is_installed() {
    let sandbox = with_mod();
    let dry_run = sandbox.relicfs("mod install -n flip.zip game");
    dry_run.assert_says(SPRITE).assert_says("is not installed");
    sandbox.assert_game_is_untouched();
    sandbox.relicfs("mod install flip.zip game");
    sandbox.relicfs("mod install -n flip.zip game").assert_says("is installed");
    sandbox.relicfs("mod install flip.zip game").assert_says("is installed already");
}

#[test]
fn archives_are_found_in_any_letter_case_or_folder_unless_that_is_ambiguous() {
    let sandbox = with_mod();
    sandbox.copy("game/SCENE.MHK", "copy/cd/data/scene.mhk");
    sandbox.relicfs("mod install flip.zip copy");
    sandbox.assert_same("copy/cd/data/scene.mhk", "author/SCENE.MHK");
    sandbox.relicfs("mod install flip.zip game/SCENE.MHK");
    sandbox.assert_same("game/SCENE.MHK", "author/SCENE.MHK");

    sandbox.copy_data("game/SCENE.MHK", "copy/hd/SCENE.MHK");
    let install = sandbox.relicfs_fails("mod install flip.zip copy");
    install.assert_says("cd/data/scene.mhk or hd/SCENE.MHK");
}

#[test]
fn removing_leaves_later_edits_and_names_them() {
    let sandbox = with_mod();
    sandbox.edit_picture("author", PICTURE, "-flop");
    sandbox.relicfs("mod create author flip.zip");
    sandbox.relicfs("mod install flip.zip game");
    sandbox.edit_picture("game", SPRITE, "-flop");
    sandbox.relicfs("mod remove flip.zip game").assert_says(&format!("left alone: {SPRITE}"));
    assert_eq!(sandbox.edited_paths(), [SPRITE]);
}

#[test]
fn files_that_were_edited_by_hand_install_and_come_out_again() {
    let frame = "tracks.smk/frames/00001.png";
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/tracks.smk", "game/tracks.smk");
    sandbox.copy("game", "author");
    sandbox.edit_picture("author", SPRITE, "-flip");
    sandbox.edit_picture("author", frame, "-negate");
    sandbox.relicfs("mod create author mod");
    for path in [SPRITE, frame] {
        let size = sandbox.picture_size(&format!("mod/{path}"));
        sandbox.sh(&format!("convert -seed 1 -size {size} plasma: PNG24:mod/{path}"));
    }

    sandbox.relicfs("mod install mod game");
    sandbox.relicfs("mod install mod game").assert_says("installed already");
    sandbox.relicfs("mod remove mod game");
    sandbox.assert_same_as_data("game/tracks.smk", "movies/tracks.smk");
    sandbox.assert_is_original("SCENE.MHK");

    sandbox.copy("edits/sprite-indexed.png", &format!("mod/{BANK}/0002.png"));
    sandbox.relicfs_fails("mod install mod game").assert_says("0002.png, but mod.json lacks it");
}

#[test]
fn a_removed_bank_and_a_mod_in_an_overlay_come_back() {
    let sandbox = with_mod();
    sandbox.relicfs("rm author SCENE.MHK/tBMP/9000");
    sandbox.relicfs("mod create author flip.zip");
    sandbox.relicfs("mod install flip.zip game --overlay over");
    let authors_files = sandbox.relicfs("ls author").lines();
    assert!(sandbox.relicfs("ls game --overlay over").lines() == authors_files);
    sandbox.relicfs("mod remove flip.zip game --overlay over");
    sandbox.assert_same("over/SCENE.MHK", "game/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_name_that_a_disc_has_cut_short_still_matches() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("game/SCENE.MHK", "disc/BASECAMP.MHK");
    sandbox.copy_data("game/SCENE.MHK", "installed/basecamp2.mhk");
    sandbox.edit_picture("disc", "BASECAMP.MHK/tBMP/1100/0001.png", "-flip");
    sandbox.relicfs("mod create disc from-disc.zip");
    sandbox.relicfs("mod install from-disc.zip installed");
    sandbox.assert_same("disc/BASECAMP.MHK", "installed/basecamp2.mhk");

    sandbox.edit_picture("installed", "basecamp2.mhk/tBMP/1100/0001.png", "-flop");
    sandbox.relicfs("mod create installed from-installed.zip");
    sandbox.relicfs("revert disc");
    sandbox.relicfs("mod install from-installed.zip disc");
    sandbox.assert_same("disc/BASECAMP.MHK", "installed/basecamp2.mhk");

    sandbox.rename("disc/BASECAMP.MHK", "disc/basecamp3.mhk");
    sandbox.relicfs_fails("mod install from-installed.zip disc").assert_says("lacks the file");
}
