//! Tests the commands that take files and folders on a mount.

use crate::support::{Finished, Sandbox};

const BANK: &str = "SCENE.MHK/tBMP/1100";

/// Returns a mounted game in which sprites 1 and 2 of one bank are edited.
fn with_two_edits() -> Sandbox {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("mogrify -flip mnt/{BANK}/000[12].png"));
    sandbox
}

/// Runs relicfs in the bank's folder.
#[track_caller]
fn in_bank(sandbox: &Sandbox, arguments: &str) -> Finished {
    sandbox.sh(&format!("cd mnt/{BANK}\nrelicfs {arguments}"))
}

#[test]
fn diff_lists_only_the_paths_that_it_is_given() {
    let sandbox = with_two_edits();
    let second = [format!("{BANK}/0002.png")];
    assert_eq!(sandbox.relicfs(&format!("diff game {BANK}/0002.png")).lines(), second);
    assert_eq!(in_bank(&sandbox, "diff 0002.png 0003.png").lines(), second);
    assert_eq!(in_bank(&sandbox, "diff .").lines().len(), 2);
    assert_eq!(sandbox.relicfs(&format!("diff game {BANK}.sheet.png")).lines().len(), 2);
    sandbox.relicfs("diff mnt/MUSIC.MHK").assert_silent();
    sandbox.relicfs_fails("diff mnt/SCENE.MHK/tBMP/77").assert_says("77");
}

#[test]
fn a_folder_before_a_file_in_it_only_says_where_that_is() {
    for arguments in ["revert 0002.png", "revert . 0002.png", "revert ../../../../game 0002.png"] {
        let sandbox = with_two_edits();
        in_bank(&sandbox, arguments);
        assert_eq!(sandbox.relicfs("diff game").lines(), [format!("{BANK}/0001.png")]);
    }
}

#[test]
fn status_refs_and_rm_take_what_is_on_a_mount() {
    let sandbox = with_two_edits();
    in_bank(&sandbox, "status .").assert_says("2 saves");
    let expected = sandbox.relicfs(&format!("refs game {BANK}")).stdout();
    assert_eq!(in_bank(&sandbox, "refs .").stdout(), expected);
    sandbox.relicfs(&format!("rm mnt/{BANK}"));
    sandbox.relicfs_fails(&format!("ls game {BANK}"));
    sandbox.relicfs(&format!("revert mnt/{BANK}"));
    sandbox.assert_same("game/SCENE.MHK", "game/SCENE.MHK.orig");

    sandbox.try_relicfs("rm game").assert_code(2);
    sandbox
        .relicfs_fails(&format!("revert mnt/{BANK} game/SCENE.MHK"))
        .assert_says("not on the mount");
}
