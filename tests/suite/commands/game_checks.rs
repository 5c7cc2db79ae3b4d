//! Checks how each command reports an edit that would stop Riven or Myst.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::myst::Edition;
use crate::support::painting::Picture;
use crate::support::riven::{BUSY, VIEW, command, hotspot, plain_card, record};

const PROBLEM: &str = "names CARD 7, which is missing";

/// Returns an `HSPT` that leads to card 7, which the made-up Riven lacks.
fn way_to_card_7(hotspot_id: u16) -> String {
    json!({"hotspots": [hotspot(hotspot_id, BUSY, &[command("go_card", &[7])])]}).to_string()
}

/// Returns a game in which an edit leads to card 7.
fn broken_game() -> Sandbox {
    let sandbox = Sandbox::with_riven();
    let import = sandbox.try_import_bytes("game", &record("HSPT", 2), way_to_card_7(1));
    import.assert_code(0).assert_says(PROBLEM);
    sandbox
}

#[test]
fn a_warning_leaves_the_status_once_it_is_mended() {
    let sandbox = Sandbox::with_riven();
    sandbox.relicfs("mount game mnt");
    sandbox.write(&format!("mnt/{}", record("HSPT", 2)), way_to_card_7(1));
    assert_eq!(sandbox.status()["warnings"][0]["kind"], "stops_game");

    let mut card = plain_card(7, 1, Vec::new());
    let mut save_next = || {
        let (path, value) = card.pop().unwrap();
        sandbox.write(&format!("mnt/{path}"), value.to_string());
    };
    save_next();
    sandbox.relicfs("status mnt").assert_does_not_say(PROBLEM).assert_says("needs SLST 7");
    for left in (0..6).rev() {
        save_next();
        assert_eq!(sandbox.status()["warnings"].as_array().unwrap().len(), left);
    }
}

#[test]
fn a_strict_batch_refuses_at_the_close() {
    let sandbox = Sandbox::with_riven();
    sandbox.relicfs("mount game mnt --strict --batch");
    sandbox.write("new.json", way_to_card_7(1));
    sandbox.save_is_refused(&record("HSPT", 2), "new.json");
    sandbox.relicfs("status mnt").assert_says(PROBLEM);
}

#[test]
fn verify_fails_only_for_the_problems_that_the_original_lacks() {
    let sandbox = broken_game();
    sandbox.relicfs_fails("verify game").assert_says(PROBLEM);
    let report = sandbox.relicfs_fails("verify game --json").json();
    assert_eq!(report["problems"][0]["path"], record("HSPT", 2));

    sandbox.remove("game/a_Data.MHK.orig");
    sandbox.relicfs("verify game").assert_says("as in the original").assert_says(PROBLEM);
    // Alone, the archive also lacks its sounds.
    sandbox.relicfs("verify game/a_Data.MHK").assert_does_not_say("missing");
}

#[test]
fn mod_create_warns() {
    broken_game().relicfs("mod create game mod").assert_says(PROBLEM);
}

#[test]
fn build_warns_of_a_new_tree() {
    let sandbox = Sandbox::with_riven();
    sandbox.write(&format!("tree/{}", record("HSPT", 2)), way_to_card_7(1));
    sandbox.relicfs("build tree out").assert_says(PROBLEM);
    sandbox.relicfs_fails("build tree strict --strict").assert_says(PROBLEM);
}

#[test]
fn build_warns_only_of_what_the_edits_of_a_complete_tree_bring_in() {
    let sandbox = broken_game();
    sandbox.remove("game/a_Data.MHK.orig");
    sandbox.relicfs("extract game whole --complete");
    sandbox.write(&format!("whole/{}", record("HSPT", 2)), way_to_card_7(2));
    let mut plain = Picture::pattern(VIEW, 2);
    plain.pixels[..100_000].fill([56, 56, 56]);
    sandbox.write("whole/a_Data.MHK/tBMP/2.png", plain.png());
    sandbox.relicfs("build whole same").assert_does_not_say("warning");
    assert_eq!(sandbox.size_of("same/a_Data.MHK"), sandbox.size_of("game/a_Data.MHK"));

    sandbox.edit_json(&format!("whole/{}", record("PLST", 3)), |list| {
        list["pictures"].as_array_mut().unwrap().pop();
    });
    sandbox.remove("whole/a_Sounds.MHK/tWAV/2.wav");
    sandbox.relicfs("build whole broken").assert_says("no entry of PLST 3").assert_says("tWAV 2");
}

#[test]
fn refs_knows_mysts_records() {
    let sandbox = Sandbox::with_myst(Edition::Masterpiece);
    let usage = sandbox.relicfs("refs game INTRO.DAT/PICT/3.png").lines();
    assert_eq!(usage, ["used by INTRO.DAT/RLST/3.json", "used by INTRO.DAT/VIEW/3.json"]);
    sandbox
        .relicfs("refs game INTRO.DAT/VIEW/1.json")
        .assert_says("uses INTRO.DAT/MSND/1_wind.wav")
        .assert_says("uses INTRO.DAT/PICT/1.png")
        .assert_says("uses INTRO.DAT/RLST/1.json");
}

#[test]
fn build_copies_a_dat_folder_that_holds_no_resources() {
    let sandbox = Sandbox::empty();
    sandbox.write("tree/SAVES.DAT/1.txt", "mine");
    sandbox.relicfs("build tree game");
    sandbox.assert_same("tree", "game");
}
