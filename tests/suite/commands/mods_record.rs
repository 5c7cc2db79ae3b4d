//! Lists, upgrades and removes mods by the record that a game keeps of them.

use serde_json::json;

use crate::support::{BANK, SPRITE, Sandbox};

const RECORD: &str = "game/.relicfs-mods/SCENE.MHK.json";
const PICTURE: &str = "JOURNEY.MHK/tBMP/900.png";

/// Makes a mod that turns some pictures upside down.
fn make_mod(sandbox: &Sandbox, arguments: &str, paths: &[&str]) {
    sandbox.remove("author");
    sandbox.copy_data("game", "author");
    for path in paths {
        sandbox.edit_picture("author", path, "-flip");
    }
    sandbox.relicfs(&format!("mod create author {arguments}"));
}

/// Returns a sandbox whose game has the mod "Flip" 1, from `1.zip`.
fn with_installed_mod() -> Sandbox {
    let sandbox = Sandbox::new();
    make_mod(&sandbox, "1.zip --name Flip --version 1", &[SPRITE, PICTURE]);
    sandbox.relicfs("mod install 1.zip game");
    sandbox
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    sandbox.relicfs("mod list game").stdout().lines().map(String::from).collect()
}

#[test]
fn the_record_moves_with_the_game_and_goes_with_the_last_mod() {
    let sandbox = with_installed_mod();
    assert_eq!(sandbox.read_json(RECORD)["format"], 1);
    sandbox.relicfs("build game built");
    sandbox.relicfs("mount game mnt");
    assert!(!sandbox.exists("built/.relicfs-mods") && !sandbox.exists("mnt/.relicfs-mods"));
    sandbox.relicfs("unmount mnt");

    sandbox.remove("1.zip");
    sandbox.copy("game", "moved/DATA");
    let flip = json!({"name": "Flip", "version": "1", "whole": true, "unfinished": null});
    assert_eq!(sandbox.relicfs("mod list moved --json").json(), json!([flip]));
    sandbox.relicfs("mod remove flip moved").assert_says("removed \"Flip\" 1");
    sandbox.copy_data("game", "fresh");
    sandbox.assert_same_except("moved/DATA", "fresh", &["*.orig"]);
    sandbox.relicfs_fails("mod remove Flip moved").assert_says("neither an installed mod");
}

#[test]
fn a_discs_record_is_in_its_overlay() {
    let sandbox = Sandbox::new();
    make_mod(&sandbox, "1.zip --name Flip", &[SPRITE]);
    sandbox.sh("genisoimage -quiet -o game.iso game");
    sandbox.relicfs("mod list game.iso").assert_says("no mod is installed");
    sandbox.relicfs("mod install 1.zip game.iso --overlay over");
    sandbox.relicfs("mod list game.iso --overlay over").assert_says("\"Flip\": whole");
    sandbox.relicfs("mod remove Flip game.iso --overlay over");
    assert_eq!(sandbox.files_under("over"), ["SCENE.MHK"]);
}

#[test]
fn another_version_replaces_the_old_one_and_takes_out_what_it_dropped() {
    let sandbox = with_installed_mod();
    sandbox.relicfs("revert author JOURNEY.MHK");
    sandbox.edit_picture("author", SPRITE, "-flop");
    sandbox.relicfs("mod create author 2.zip --name Flip --version 2");
    sandbox.relicfs("mod create author lower.zip --name flip --version 2");
    sandbox.relicfs("mod install lower.zip game --dry-run").assert_does_not_say("conflict");
    let install = sandbox.relicfs("mod install 2.zip game");
    install
        .assert_says("installed \"Flip\" 2 in place of \"Flip\" 1")
        .assert_does_not_say("replaces");
    sandbox.assert_same("game/SCENE.MHK", "author/SCENE.MHK");
    sandbox.assert_is_original("JOURNEY.MHK");
    assert_eq!(listed(&sandbox), ["\"Flip\" 2: whole"]);
    sandbox.relicfs_fails("mod remove 1.zip game").assert_says("the game has \"Flip\" 2");
}

#[test]
fn mods_with_no_name_of_their_own_are_not_versions_of_each_other() {
    let sandbox = Sandbox::new();
    make_mod(&sandbox, "1.zip", &[SPRITE]);
    make_mod(&sandbox, "2.zip", &[&format!("{BANK}/0002.png")]);
    sandbox.relicfs("mod install 1.zip game");
    sandbox.relicfs("mod install 2.zip game");
    assert_eq!(sandbox.edited_paths().len(), 2);
    sandbox.relicfs_fails("mod remove 'Changes to SCENE.MHK' game").assert_says("several mods");
    sandbox.relicfs("mod remove 2.zip game");
    assert_eq!(sandbox.edited_paths(), [SPRITE]);
}

#[test]
fn a_shared_path_stays_until_both_mods_are_gone() {
    let sandbox = with_installed_mod();
    make_mod(&sandbox, "also.zip --name Also", &[SPRITE]);
    sandbox.relicfs("mod install also.zip game");
    sandbox
        .relicfs("mod remove Flip game")
        .assert_says("\"Also\" has it too")
        .assert_does_not_say("removed");
    assert_eq!(sandbox.edited_paths(), [SPRITE]);
    sandbox.relicfs("mod remove Also game");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn a_stale_record_changes_nothing_that_the_user_has_made() {
    let sandbox = with_installed_mod();
    sandbox.edit_picture("game", SPRITE, "-flop");
    assert_eq!(listed(&sandbox), ["\"Flip\" 1: only partly installed"]);
    sandbox.relicfs("mod remove Flip game").assert_says("except for 1 path");
    assert_eq!(sandbox.edited_paths(), [SPRITE]);

    sandbox.relicfs("mod install 1.zip game --force");
    sandbox.relicfs("revert game");
    assert!(listed(&sandbox).is_empty());
}

#[test]
fn a_mod_whose_record_is_lost_or_damaged_is_recorded_by_installing_it_again() {
    let sandbox = with_installed_mod();
    sandbox.write(RECORD, "{\"format\": 1, \"mods\": [{");
    sandbox.relicfs("mod list game").assert_says("is damaged").assert_says("only partly");
    sandbox.relicfs("mod install 1.zip game").assert_says("installed already");
    assert_eq!(listed(&sandbox), ["\"Flip\" 1: whole"]);

    sandbox.write(RECORD, "{\"format\": 2}");
    sandbox.relicfs_fails("mod remove Flip game").assert_says("it has format 2");
    sandbox.remove("game/.relicfs-mods");
    sandbox.relicfs("mod remove 1.zip game").assert_says("removed");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn a_kill_half_way_is_reported_and_the_same_command_finishes_it() {
    let sandbox = with_installed_mod();
    let mut reports = 0;
    for number in 1..12 {
        sandbox.relicfs("mod install 1.zip game");
        sandbox.trace(
            &format!("-e inject=/^rename:signal=KILL:when={number}"),
            "mod remove Flip game",
        );
        if sandbox.edited_paths().len() == 1 {
            assert_eq!(
                listed(&sandbox),
                ["\"Flip\" 1: its removal was cut short; remove it again"]
            );
            sandbox.relicfs("mod remove Flip game").assert_says("removed");
            assert!(sandbox.edited_paths().is_empty());
            reports += 1;
        }
    }
    assert!(reports > 0);
}

#[test]
fn a_mod_that_is_in_the_backup_is_not_called_removed() {
    let sandbox = with_installed_mod();
    sandbox.remove("game/SCENE.MHK.orig");
    sandbox.relicfs_fails("mod remove Flip game").assert_says("no .orig backup");
    sandbox.import_table("game", 7);
    sandbox.relicfs_fails("mod remove Flip game").assert_says("its backup has the mod's");
    assert_eq!(listed(&sandbox), ["\"Flip\" 1: whole"]);
}

#[test]
fn creating_leaves_out_other_mods_and_does_not_empty_a_release() {
    let sandbox = with_installed_mod();
    let own = format!("{BANK}/0002.png");
    sandbox.edit_picture("game", &own, "-flop");
    let created = sandbox.relicfs("mod create game own.zip --name Own --json");
    assert_eq!(created.assert_says("the mod \"Flip\" 1").json()["files"], json!([own]));
    let next = sandbox.relicfs("mod create game 2.zip --name Flip --json").json();
    assert_eq!(next["files"], json!([PICTURE, SPRITE, own]));
    let in_lower_case = sandbox.relicfs("mod create game 3.zip --name flip --json").json();
    assert_eq!(in_lower_case["files"], next["files"]);

    sandbox.relicfs("revert game");
    sandbox.copy("own.zip", "before.zip");
    sandbox.relicfs_fails("mod create game own.zip").assert_says("would become empty");
    sandbox.assert_same("own.zip", "before.zip");
    sandbox.relicfs("mod create game own.zip --force").assert_says("0 changes");
}
