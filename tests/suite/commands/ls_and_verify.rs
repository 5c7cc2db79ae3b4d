//! Tests `ls` and `verify`.

use crate::support::Sandbox;

#[test]
fn ls_agrees_with_the_mount() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/ring.smk", "game/ring.smk");
    sandbox.relicfs("mount game mnt");
    let listing = sandbox.relicfs("ls game --json").json();
    let files = listing.as_array().unwrap();
    let mut lines = Vec::new();
    for file in files {
        lines.push(format!("{} {}", file["path"].as_str().unwrap(), file["size"]));
    }
    assert_eq!(lines, sandbox.sh(r"find mnt -type f -printf '%P %s\n'").lines());

    let backdrop = files.iter().find(|file| file["path"] == "JOURNEY.MHK/tBMP/2000.png").unwrap();
    assert_eq!(backdrop["width"], 640);
    assert_eq!(backdrop["palette"], "JOURNEY.MHK/SHPL/2000.json");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.sh("relicfs ls game | head -c 1").said(), "B");
    sandbox.sh("relicfs verify game --json | true").assert_silent();
}

#[test]
fn verify_reproduces_the_game() {
    let sandbox = Sandbox::new();
    sandbox
        .relicfs("verify game")
        .assert_says("14 reproduced")
        .assert_does_not_say("decoded")
        .assert_does_not_say("not converted");
    assert_eq!(sandbox.relicfs("verify game --json").json()["types"]["tBMP"]["reproduced"], 14);
}

#[test]
fn verify_names_what_is_damaged() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("odd/damaged.mhk", "a.mhk");
    let mut verify = sandbox.relicfs_fails("verify a.mhk");
    for path in ["tBMP/3.bin", "tBMP/4.bin", "SND/5.bin", "SCRB/6.bin"] {
        verify = verify.assert_says(path);
    }
}

#[test]
fn verify_names_a_picture_that_the_games_encoder_did_not_write() {
    let sandbox = Sandbox::new();
    // This copies the same pixels of picture 1200 from another slot of the LZSS ring.
    let mut archive = sandbox.read("game/JOURNEY.MHK");
    let at = archive.windows(4).position(|bytes| bytes == [0x01, 0x32, 0xb3, 0xbe]).unwrap();
    archive[at + 2] = 0xb7;
    sandbox.write("game/JOURNEY.MHK", archive);
    sandbox.relicfs_fails("verify game").assert_says("JOURNEY.MHK/tBMP/1200.png: mismatch");
}

#[test]
fn verify_tries_saves_without_writing_and_names_each_problem_by_its_path() {
    let mut sandbox = Sandbox::new();
    sandbox.set_variable("XDG_STATE_HOME", "/proc/nowhere");
    sandbox.copy_data("movies/ring.smk", "game/ring.smk");
    sandbox.copy("game", "before");
    let report = sandbox.relicfs("verify game --json").json();
    sandbox.assert_same("game", "before");
    assert!(report["rewrites"]["passed"].as_u64().unwrap() > 40, "{report}");
    assert_eq!(report["rewrites"]["failed"], 0);
    assert_eq!(sandbox.relicfs("verify game/ring.smk --json").json()["rewrites"]["passed"], 1);

    sandbox.sh("truncate -s 999 game/SCENE.MHK");
    let report = sandbox.relicfs_fails("verify game --json").json();
    assert_eq!(report["problems"][0]["path"], "SCENE.MHK");
}
