//! Makes, installs and removes mods.

use serde_json::json;

use crate::sandbox::{Sandbox, sha256};

pub const FIRST: &str = "SCENE.MHK/tBMP/1100/0001.png";

/// Defines `edit GAME PATH OPTION...`, which saves a picture after `mogrify` has changed it.
pub const EDIT: &str = r#"edit() {
    local game=$1 path=$2; shift 2
    rm -rf work; relicfs extract "$game" work "$path"
    mogrify "$@" "work/$path"; relicfs import work "$game" > /dev/null
}; "#;

/// Returns a sandbox in which `flip.zip` turns [`FIRST`] upside down, as in the game `author`.
pub fn with_mod() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "{EDIT} cp -r game author; edit author {FIRST} -flip; relicfs mod create author flip.zip"
    ));
    sandbox
}

#[test]
fn a_mod_holds_the_changed_files_and_the_digests_of_the_originals() {
    let sandbox = with_mod();
    sandbox.sh("relicfs rm author SCENE.MHK/NODE/1000.json
        mkdir -p new/SCENE.MHK/tBMP; cp edits/sprite-indexed.png new/SCENE.MHK/tBMP/7.png
        relicfs import new author
        relicfs mod create author flip.zip --name Flip --version 2 --encoding windows-1250
        unzip -q flip.zip -d unzipped
        relicfs extract --changed author changed
        diff -r -x mod.json changed unzipped
        relicfs extract --raw game raw SCENE.MHK/NODE");
    let mut manifest = sandbox.json("cat unzipped/mod.json");
    assert_eq!(manifest["originals"][FIRST].take().as_str().unwrap().len(), 64);
    let expected = json!({
        "format": 1, "name": "Flip", "version": "2", "encoding": "windows-1250",
        "removals": ["SCENE.MHK/NODE/1000.json"],
        "originals": {
            "SCENE.MHK/NODE/1000.json": sandbox.digest("raw/SCENE.MHK/NODE/1000.bin"),
            FIRST: null,
            "SCENE.MHK/tBMP/7.png": null,
        },
    });
    assert_eq!(manifest, expected);

    sandbox.sh("relicfs mod install flip.zip game
        same_output 'relicfs diff --json game' 'relicfs diff --json author'
        relicfs mod remove flip.zip game; rm game/*.orig");
    sandbox.assert_game_is_untouched();
}

#[test]
fn the_digests_of_a_movie_are_those_of_what_ffmpeg_decodes() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "{EDIT} cp $DATA/movies/tracks.smk a.smk; edit a.smk frames/00002.png -negate
        mkdir dub; sox -n -r 8000 dub/soundtrack.wav synth 1 sine 300; relicfs import dub a.smk
        relicfs mod create a.smk mod"
    ));
    let manifest = sandbox.json("cat mod/mod.json");
    let pixels = sandbox.bytes(
        "ffmpeg -v error -f smk -i a.smk.orig -vf 'select=eq(n\\,2)' -frames 1 -f rawvideo -pix_fmt rgb24 -",
    );
    assert_eq!(manifest["originals"]["frames/00002.png"], sha256(&pixels));
    assert_eq!(manifest["file"], "a.smk");

    // It installs into that file under any name, and into a folder that holds it.
    sandbox.sh("cp a.smk.orig renamed.smk; mkdir game/movies; cp a.smk.orig game/movies/A.SMK
        for source in renamed.smk game; do relicfs mod install mod $source; done
        cmp renamed.smk game/movies/A.SMK
        for stream in '-map 0:v' '-map 0:a:0'; do
            same_output \"ffmpeg -v error -i a.smk $stream -f md5 -\" \"ffmpeg -v error -i renamed.smk $stream -f md5 -\"
        done
        relicfs mod remove mod renamed.smk; cmp renamed.smk a.smk.orig");
}

#[test]
fn the_same_edits_give_the_same_zip() {
    let second = "SCENE.MHK/tBMP/1100/0002.png";
    with_mod().sh(&format!(
        "{EDIT} edit author {second} -flop; relicfs mod create author one.zip
        edit game {second} -flop; edit game {FIRST} -flip
        umask 077; TZ=Asia/Tokyo relicfs mod create game two.zip
        cmp one.zip two.zip"
    ));
}

#[test]
fn creating_again_drops_what_was_withdrawn_and_keeps_the_rest() {
    let sandbox = with_mod();
    sandbox.sh(&format!(
        "{EDIT} relicfs mod create author mod --name Flip --description Upside; echo hello > mod/README
        (cd mod; zip -qr ../mod.zip .); cp mod/{FIRST} by-hand.png
        relicfs revert author; edit author SCENE.MHK/tBMP/100.png -flop"
    ));
    for name in ["mod", "mod.zip"] {
        let report = sandbox.json(&format!("relicfs mod create author {name} --json"));
        assert_eq!((&report["name"], &report["withdrawn"]), (&json!("Flip"), &json!([FIRST])));
        sandbox.sh(&format!("unzip -p {} {FIRST} | cmp - by-hand.png", report["kept"][0]));
    }
    assert_eq!(
        sandbox.sh("unzip -q mod.zip -d unzipped; diff -r mod unzipped; find mod | sort | xargs"),
        "mod mod/README mod/SCENE.MHK mod/SCENE.MHK/tBMP mod/SCENE.MHK/tBMP/100.png mod/mod.json"
    );
}

#[test]
fn a_whole_movie_is_a_warning() {
    Sandbox::new().expect(
        "cp $DATA/movies/ring.smk game/a.smk; mkdir -p new/a.smk
        cp $DATA/movies/tracks.smk new/a.smk/movie.smk; relicfs import new game
        relicfs mod create game mod.zip",
        0,
        &["a.smk/movie.smk: the mod holds this whole movie"],
    );
}

#[test]
fn a_conflict_writes_nothing_and_says_what_it_looks_like() {
    let sandbox = with_mod();
    sandbox.sh(&format!(
        "{EDIT} edit author JOURNEY.MHK/tBMP/900.png -flop; relicfs mod create author flip.zip
        edit game {FIRST} -flop; cp -r game before"
    ));
    let install = "relicfs mod install flip.zip game";
    sandbox.expect(install, 1, &[FIRST, "another mod", "nothing was written"]);
    sandbox.sh("diff -r before game; rm game/*.orig");
    sandbox.expect(install, 1, &[FIRST, "another edition"]);
    sandbox.sh("rm game/JOURNEY.MHK");
    let report = sandbox.json(&format!("fails {install} --json"));
    assert_eq!(
        report["paths"][0],
        json!({"path": FIRST, "held": "other_edition", "changed": false})
    );
    assert_eq!(report["paths"][1]["held"], "missing");
}

#[test]
fn force_keeps_what_it_replaces() {
    let sandbox = with_mod();
    sandbox.sh(&format!("{EDIT} edit game {FIRST} -flop; cp game/SCENE.MHK before"));
    let report = sandbox.json("relicfs mod install flip.zip game --force --json");
    sandbox.sh(&format!("cmp before {}; cmp game/SCENE.MHK author/SCENE.MHK", report["kept"][0]));
}

#[test]
fn a_dry_run_tells_whether_a_mod_is_installed() {
    let sandbox = with_mod();
    sandbox.expect("relicfs mod install -n flip.zip game", 0, &[FIRST, "is not installed"]);
    sandbox.assert_game_is_untouched();
    sandbox.sh("relicfs mod install flip.zip game");
    sandbox.expect("relicfs mod install -n flip.zip game", 0, &["is installed"]);
    sandbox.expect("relicfs mod install flip.zip game", 0, &["is installed already"]);
}

#[test]
fn archives_are_found_in_any_letter_case_or_folder_unless_that_is_ambiguous() {
    let sandbox = with_mod();
    sandbox.sh("mkdir -p copy/cd/data; cp game/SCENE.MHK copy/cd/data/scene.mhk
        relicfs mod install flip.zip copy; cmp copy/cd/data/scene.mhk author/SCENE.MHK
        relicfs mod install flip.zip game/SCENE.MHK; cmp game/SCENE.MHK author/SCENE.MHK
        mkdir copy/hd; cp $DATA/game/SCENE.MHK copy/hd");
    let choices = "cd/data/scene.mhk or hd/SCENE.MHK";
    sandbox.expect("relicfs mod install flip.zip copy", 1, &[choices]);
}

#[test]
fn removing_leaves_later_edits_and_names_them() {
    let sandbox = with_mod();
    sandbox.sh(&format!(
        "{EDIT} edit author SCENE.MHK/tBMP/100.png -flop; relicfs mod create author flip.zip
        relicfs mod install flip.zip game; edit game {FIRST} -flop"
    ));
    sandbox.expect("relicfs mod remove flip.zip game", 0, &[&format!("left alone: {FIRST}")]);
    assert_eq!(sandbox.sh("relicfs diff game"), FIRST);
}

#[test]
fn files_that_were_edited_by_hand_install_and_come_out_again() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "{EDIT} cp $DATA/movies/tracks.smk game; cp -r game author
        edit author {FIRST} -flip; edit author tracks.smk/frames/00001.png -negate
        relicfs mod create author mod
        for file in mod/{FIRST} mod/tracks.smk/frames/00001.png; do
            convert -seed 1 -size $(identify -format %wx%h $file) plasma: PNG24:$file
        done
        relicfs mod install mod game
        relicfs mod install mod game | grep 'installed already'
        relicfs mod remove mod game
        cmp game/tracks.smk $DATA/movies/tracks.smk; cmp game/SCENE.MHK $DATA/game/SCENE.MHK"
    ));
    sandbox.sh("cp edits/sprite-indexed.png mod/SCENE.MHK/tBMP/1100/0002.png");
    sandbox.expect("relicfs mod install mod game", 1, &["0002.png, but mod.json lacks it"]);
}

#[test]
fn a_removed_bank_and_a_mod_in_an_overlay_come_back() {
    let sandbox = with_mod();
    sandbox.sh("relicfs rm author SCENE.MHK/tBMP/9000; relicfs mod create author flip.zip
        relicfs mod install flip.zip game --overlay over
        same_output 'relicfs ls game --overlay over' 'relicfs ls author'
        relicfs mod remove flip.zip game --overlay over; cmp over/SCENE.MHK game/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_name_that_a_disc_has_cut_short_still_matches() {
    let sandbox = Sandbox::new();
    let (short, long) = ("BASECAMP.MHK/tBMP/1100/0001.png", "basecamp2.mhk/tBMP/1100/0001.png");
    sandbox.sh(&format!(
        "{EDIT} mkdir disc installed; cp game/SCENE.MHK disc/BASECAMP.MHK; cp game/SCENE.MHK installed/basecamp2.mhk
        edit disc {short} -flip; relicfs mod create disc from-disc.zip
        relicfs mod install from-disc.zip installed; cmp disc/BASECAMP.MHK installed/basecamp2.mhk
        edit installed {long} -flop; relicfs mod create installed from-installed.zip; relicfs revert disc
        relicfs mod install from-installed.zip disc; cmp disc/BASECAMP.MHK installed/basecamp2.mhk
        mv disc/BASECAMP.MHK disc/basecamp3.mhk"
    ));
    sandbox.expect("relicfs mod install from-installed.zip disc", 1, &["lacks the file"]);
}
