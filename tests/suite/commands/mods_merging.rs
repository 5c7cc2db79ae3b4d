//! Makes and installs mods that hold only part of a table or of a frame.

use serde_json::json;

use crate::support::Sandbox;

const BANK: &str = "ISLAND.MHK/tBMP/1100";
const FRAME: &str = "INTRO.SMK/frames/00010.png";

/// Gives one of the walker's first two sprites a hat, in a colour that the palette lacks.
fn paint_hat(sandbox: &Sandbox, sprite: usize) {
    let left = 100 * sprite - 65;
    sandbox.relicfs("mount game mnt --sheets --add-colors");
    let hat =
        format!("-fill '#{sprite}1fe77' +antialias -draw 'rectangle {left},10 {},20'", left + 20);
    sandbox.sh(&format!("convert mnt/{BANK}.sheet.png {hat} PNG32:sheet.png"));
    sandbox.save(&format!("{BANK}.sheet.png"), "sheet.png");
    sandbox.relicfs("unmount mnt");
}

#[test]
fn two_hats_bring_their_own_hot_spots_and_colours() {
    let sandbox = Sandbox::with_demo();
    paint_hat(&sandbox, 1);
    sandbox.copy("game", "one-hat");
    paint_hat(&sandbox, 2);
    sandbox.copy("fresh", "player");
    for number in [1, 2] {
        let create =
            format!("mod create game hat{number} {BANK}/000{number}.png --name Hat{number}");
        sandbox.relicfs(&create).assert_says("3 changes").assert_does_not_say("warning");
        assert_eq!(sandbox.read_json(&format!("hat{number}/mod.json"))["format"], 1);
        sandbox.relicfs(&format!("mod install hat{number} player")).assert_does_not_say("warning");
    }
    sandbox.assert_same("player/ISLAND.MHK", "game/ISLAND.MHK");

    sandbox.relicfs("mod remove Hat2 player");
    sandbox.relicfs("extract player left");
    sandbox.relicfs("extract one-hat expected");
    sandbox.assert_same("left", "expected");
    sandbox.relicfs("mod remove Hat1 player");
    sandbox.assert_same_except("player", "fresh", &["*.orig"]);
    sandbox.relicfs_fails(&format!("mod create game hat3 {BANK}/0099.png"));
}

#[test]
fn creating_warns_of_a_picture_that_needs_another_mods_colours() {
    let sandbox = Sandbox::with_demo();
    paint_hat(&sandbox, 1);
    sandbox.relicfs("mod create game hat --name Hat");
    sandbox.relicfs("mod install hat game");
    sandbox.edit_picture("game", &format!("{BANK}/0001.png"), "-flop");
    sandbox.relicfs("mod create game own --name Own").assert_says("players will see other colours");
}

#[test]
fn a_frame_ships_as_its_changed_pixels_and_the_player_gets_the_authors_frame() {
    let sandbox = Sandbox::with_demo();
    sandbox.edit_picture("game", FRAME, "-font DejaVu-Sans -fill white -annotate +20+100 Hello");
    sandbox.relicfs("mod create game mod --name Hello");
    let patch = "INTRO.SMK/frames/00010.patch.png";
    assert_eq!(sandbox.files_under("mod"), [patch, "mod.json"]);
    assert_eq!(sandbox.read_json("mod/mod.json")["format"], 2);
    let pixels = sandbox.pixels_of(&format!("mod/{patch}"));
    assert!((1..500).contains(&pixels.chunks(4).filter(|pixel| pixel[3] > 0).count()));

    for command in ["mod install mod", "import mod"] {
        sandbox.copy_afresh("fresh", "player");
        sandbox.relicfs(&format!("{command} player")).assert_says(FRAME);
        sandbox.assert_same_frames("player/INTRO.SMK", "game/INTRO.SMK");
    }

    sandbox.edit_picture("game", FRAME, "-negate");
    assert_eq!(sandbox.relicfs("mod create game mod --json").json()["withdrawn"], json!([]));
    assert_eq!(sandbox.files_under("mod"), [FRAME, "mod.json"]);
    assert_eq!(sandbox.read_json("mod/mod.json")["format"], 1);
}

#[test]
fn a_whole_movie_conflicts_with_a_frame_unless_they_are_versions_of_one_mod() {
    let sandbox = Sandbox::with_demo();
    sandbox.edit_picture("game", FRAME, "-flop");
    sandbox.relicfs("mod create game frame.zip --name Frame");
    sandbox.relicfs("mod create game movie2.zip --name Movie --version 2");
    sandbox.relicfs("encode-movie fresh/INTRO.SMK game/INTRO.SMK --end 2");
    sandbox.relicfs("mod create game movie.zip --name Movie");
    sandbox.copy("fresh", "player");

    sandbox.relicfs("mod install movie.zip player");
    sandbox.relicfs_fails("mod install frame.zip player").assert_says("\"Movie\"");
    sandbox.relicfs("mod install movie2.zip player");
    sandbox.relicfs("mod install movie.zip player");
    sandbox.relicfs("mod install frame.zip player --force");
    sandbox.relicfs_fails("mod install movie.zip player").assert_says("\"Frame\"");
    sandbox.relicfs("mod remove Frame player");
    sandbox.assert_same_except("player", "fresh", &["*.orig"]);
}
