//! Checks that a mount point, given to a command, stands for its source and its options.

use serde_json::json;

use crate::support::archives::archive;
use crate::support::{SPRITE, Sandbox, TABLE, table};

#[test]
fn a_mount_point_stands_for_its_source_and_options() {
    let sandbox = Sandbox::new();
    // The overlay's name is not UTF-8.
    sandbox.sh(r"relicfs mount game mnt --overlay $'over\xff' --batch --strict");
    sandbox.write(&format!("mnt/{TABLE}"), table(1));
    assert_eq!(sandbox.sh("env --chdir edits relicfs diff ../mnt/").stdout(), TABLE);

    sandbox.import_table("mnt", 7);
    sandbox.relicfs("extract --changed mnt changed");
    assert_eq!(sandbox.read_json(&format!("changed/{TABLE}"))["words"], json!([7]));

    sandbox.relicfs(&format!("extract mnt art {SPRITE}"));
    sandbox.sh(&format!("mogrify -fill '#00ff7f' -draw 'point 9,9' art/{SPRITE}"));
    sandbox.relicfs_fails("import art mnt").assert_says("--strict refuses");

    sandbox.relicfs("revert mnt");
    sandbox.sh(r"cmp game/SCENE.MHK $'over\xff'/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_mount_gives_its_encoding_unless_one_is_typed_and_may_forbid_writing() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.mhk", archive(&[(b"STRL", 1, b"\x01\xe9\0".to_vec())]));
    sandbox.relicfs("mount a.mhk mnt -o encoding=windows-1252 --read-only");
    assert_eq!(sandbox.read_json("mnt/STRL/1.json"), json!({"strings": ["é"]}));
    sandbox.relicfs("extract mnt same");
    assert_eq!(sandbox.read_json("same/STRL/1.json"), json!({"strings": ["é"]}));
    sandbox.relicfs("extract mnt typed --encoding macintosh");
    assert_eq!(sandbox.read_json("typed/STRL/1.json"), json!({"strings": ["È"]}));

    sandbox.relicfs_fails("import typed mnt").assert_says("the mount is read-only");
    assert!(!sandbox.exists("a.mhk.orig"));
}

#[test]
fn a_mod_is_made_from_a_raw_overlay_mount_and_installed_through_another() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("mount game mnt --overlay mine --raw");
    sandbox.write("mnt/SCENE.MHK/REGS/9000.bin", [0, 7]);
    sandbox.relicfs("mod create mnt mod");
    assert!(sandbox.exists(&format!("mod/{TABLE}")));

    sandbox.relicfs("mount game player --overlay theirs --raw --encoding windows-1252");
    sandbox.relicfs("mod install mod player");
    sandbox.assert_same("mine/SCENE.MHK", "theirs/SCENE.MHK");
    sandbox.assert_game_is_untouched();
}
