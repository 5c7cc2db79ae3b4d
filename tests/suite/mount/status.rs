//! Tests that `status` shows what is true now.

use serde_json::json;

use crate::support::scenes::with_edited_entry;
use crate::support::{MOUNTED_SPRITE, Sandbox};

fn paint_new_color(sandbox: &Sandbox) {
    sandbox.sh(&format!("mogrify -fill '#01ff7f' -draw 'point 3,4' {MOUNTED_SPRITE}"));
    sandbox.relicfs("status mnt").assert_says("outside the palette");
}

#[test]
fn a_warning_goes_when_its_file_is_saved_again_or_reverted() {
    let sandbox = Sandbox::mounted();
    paint_new_color(&sandbox);
    sandbox.sh("mogrify -flip mnt/SCENE.MHK/tBMP/1100/0003.png");
    sandbox.relicfs("status mnt").assert_says("outside the palette");
    sandbox.sh(&format!("mogrify -flip {MOUNTED_SPRITE}"));
    sandbox.relicfs("status mnt").assert_says("0 warnings");

    paint_new_color(&sandbox);
    sandbox.relicfs("revert game");
    sandbox.relicfs("status mnt").assert_says("0 warnings");
}

#[test]
fn an_edited_colormap_that_is_not_saved_is_kept_with_or_without_batch() {
    for options in ["", "--batch"] {
        let sandbox = Sandbox::mounted_with(options);
        let edited = with_edited_entry(&sandbox.read(MOUNTED_SPRITE), 60, [1, 2, 3]);
        sandbox.write(MOUNTED_SPRITE, edited.clone());
        sandbox.sh("sync mnt");
        let status = sandbox.relicfs("status mnt");
        assert_eq!(std::fs::read(status.assert_says("colormap").kept_path()).unwrap(), edited);
    }
}

#[test]
fn hidden_and_renamed_resources_are_listed() {
    let sandbox = Sandbox::mounted();
    sandbox.remove("mnt/SCENE.MHK/SHPL");
    sandbox.rename("mnt/SCENE.MHK/tBMP/1100", "mnt/SCENE.MHK/tBMP/1100_walker");
    let status = sandbox.status();
    assert_eq!(status["hidden"], json!(["SCENE.MHK/SHPL"]));
    let renamed =
        json!([{"path": "SCENE.MHK/tBMP/1100", "shown_as": "SCENE.MHK/tBMP/1100_walker"}]);
    assert_eq!(status["renamed"], renamed);

    sandbox.rename("mnt/SCENE.MHK/tBMP/1100_walker", "mnt/SCENE.MHK/tBMP/1100");
    assert_eq!(sandbox.status()["renamed"], json!([]));
    sandbox.relicfs("unmount mnt").assert_says("hidden SCENE.MHK/SHPL");
}

#[test]
fn a_cut_sound_has_a_line_of_its_own_beside_its_conversion() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies/1.zrb", "game/1.zrb");
    sandbox.make_folder("work/1.zrb");
    sandbox.sh("sox -n -r 48000 -c 2 -b 24 work/1.zrb/soundtrack.wav synth 60 sine 300");
    let import = sandbox.relicfs("import work game");
    assert!(import.said().lines().any(|line| line.ends_with("so it was cut")), "{}", import.said());
}
