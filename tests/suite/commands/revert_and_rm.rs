//! Tests `revert` and `rm`, and what `diff` then lists.

use serde_json::json;

use crate::support::{BANK, EDITED_SCENE, SPRITE, Sandbox};

#[test]
fn reverting_one_sprite_leaves_the_others_edit() {
    let other = format!("{BANK}/0007.png");
    let sandbox = Sandbox::mounted();
    sandbox.copy(&format!("mnt/{other}"), "before.png");
    sandbox.save(&other, "edits/sprite-resized.png");
    sandbox.save(SPRITE, "edits/sprite-rgba.png");
    assert_eq!(sandbox.edited_paths(), [SPRITE, &other]);

    sandbox.relicfs(&format!("revert game {other}"));
    sandbox.assert_same("before.png", &format!("mnt/{other}"));
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    sandbox.relicfs(&format!("revert game {SPRITE}"));
    sandbox.assert_is_original("SCENE.MHK");
}

/// Returns the path in the mount of the only resource whose path starts so. The rest is its name.
#[track_caller]
fn path_that_starts(sandbox: &Sandbox, start: &str) -> String {
    let mut paths = sandbox.files_under("mnt");
    paths.retain(|path| path.starts_with(start));
    assert_eq!(paths.len(), 1, "{paths:?}");
    paths.remove(0)
}

#[test]
fn reverting_any_mixture_path_by_path_gives_the_original_bytes() {
    for name in ["odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"] {
        for is_backwards in [false, true] {
            let sandbox = Sandbox::new();
            sandbox.copy_data(name, "a");
            sandbox.relicfs("mount a mnt");
            sandbox.save(&path_that_starts(&sandbox, "SND/7"), "edits/loop-chunk-dropped.wav");
            sandbox.save("tBMP/65535/0002.png", "edits/sprite-rgba.png");
            sandbox.save("tBMP/65535/0004.png", "edits/sprite-rgba.png");
            sandbox.write("mnt/ABC/0.bin", "new");
            sandbox.write("mnt/NEW/1.bin", "new");
            for start in ["A_B_/3", "SND/8"] {
                sandbox.relicfs(&format!("rm a {}", path_that_starts(&sandbox, start)));
            }

            let mut paths = sandbox.relicfs("diff a").lines();
            assert_eq!(paths.len(), 7);
            if is_backwards {
                paths.reverse();
            }
            for path in paths {
                sandbox.relicfs(&format!("revert a {path}"));
            }
            sandbox.assert_same_as_data("a", name);
        }
    }
}

#[test]
fn revert_takes_several_paths_and_names_one_that_is_unchanged() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("mogrify -flip mnt/{BANK}/000[12].png"));
    sandbox
        .relicfs(&format!("revert game SCENE.MHK/NODE {BANK}/0001.png {BANK}/0002.png"))
        .assert_says("nothing at SCENE.MHK/NODE differs")
        .assert_says("0001.png")
        .assert_says("0002.png");
    sandbox.assert_is_original("SCENE.MHK");
    sandbox.relicfs_fails("revert game SCENE.MHK/tBMP/7.png").assert_says("nothing named 7.png");
}

#[test]
fn reverting_everything_keeps_what_it_discards_even_if_that_no_longer_opens() {
    let sandbox = Sandbox::new();
    sandbox.import(SPRITE, "edits/sprite-rgba.png");
    sandbox.sh("truncate -s 999 game/SCENE.MHK");
    sandbox.copy("game/SCENE.MHK", "cut");
    sandbox.relicfs_fails("ls game/SCENE.MHK").assert_says("`relicfs revert` puts its backup back");

    sandbox.assert_same(&sandbox.relicfs("revert game").kept_path(), "cut");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn rm_takes_a_resource_a_bank_or_its_last_image_and_revert_brings_it_back() {
    let sandbox = Sandbox::new();
    for path in
        ["SND/1100.wav", "tBMP/1200", "tBMP/1200/0003.png", "tBMP/2000/0001.png", "NODE/1000.json"]
    {
        sandbox.relicfs(&format!("rm game SCENE.MHK/{path}"));
        sandbox.relicfs("ls game SCENE.MHK").assert_does_not_say(&format!("SCENE.MHK/{path}"));
        sandbox.sh("env --chdir edits extract_mohawk ../game/SCENE.MHK");
        for gone in sandbox.edited_paths() {
            sandbox.relicfs(&format!("revert game {gone}"));
        }
        sandbox.assert_is_original("SCENE.MHK");
    }
    sandbox
        .relicfs_fails("rm game SCENE.MHK/tBMP/1200/0002.png")
        .assert_says("only its last can go, which is 0003.png");

    sandbox.relicfs("rm game/SCENE.MHK SND/1100.wav");
    let changes = sandbox.relicfs("diff game/SCENE.MHK --json").json();
    assert_eq!(changes, json!([{"path": "SND/1100.wav", "change": "removed"}]));
}

#[test]
fn a_new_track_keeps_its_length_through_other_reverts_and_in_changed_files() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/version4.SMK", "m.smk");
    sandbox.relicfs("mount m.smk mnt");
    sandbox.edit_json("mnt/info.json", |info| info["frame_duration_us"] = json!(200_000));
    sandbox.sh("sox -n -r 8000 -b 16 -c 1 new.wav synth 4 sine 200-900");
    sandbox.save("soundtrack.wav", "new.wav");
    sandbox.sh("mogrify -negate mnt/frames/00003.png");
    sandbox.relicfs("unmount mnt");

    sandbox.relicfs("extract --changed m.smk changed");
    sandbox.copy("m.smk.orig", "friend.smk");
    sandbox.relicfs("import changed friend.smk");
    sandbox.assert_sounds_alike("friend.smk", "new.wav");

    for path in ["frames/00003.png", "info.json"] {
        sandbox.relicfs(&format!("revert m.smk {path}"));
        sandbox.assert_sounds_alike("m.smk", "new.wav");
    }
    assert_eq!(sandbox.relicfs("diff m.smk").stdout(), "soundtrack.wav");
}
