//! Tests `extract`, and importing what it wrote.

use serde_json::json;

use crate::support::answers::{check_archives, check_movies};
use crate::support::{PALETTE, SPRITE, Sandbox};

#[test]
fn extracts_have_the_right_answers() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out");
    check_archives(&sandbox, "out", "game.expected.jsonl");
    // An extract's pictures are compressed, unlike those of a mount.
    assert!(sandbox.size_of("out/SCENE.MHK/tBMP/1000.png") < 200_000);

    sandbox.copy_data("movies", "movies");
    sandbox.relicfs("extract movies frames");
    check_movies(&sandbox, "frames");
}

#[test]
fn importing_an_extract_writes_nothing_even_with_litter_in_it() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out");
    sandbox.write("out/.git/1.png", "");
    for litter in [".DS_Store", "Thumbs.db", "._100.png"] {
        sandbox.write(&format!("out/SCENE.MHK/tBMP/{litter}"), "");
    }
    sandbox.relicfs("import out game").assert_silent();

    sandbox.relicfs("extract game raw --raw");
    sandbox.relicfs("import raw game").assert_silent();
    sandbox.assert_game_is_untouched();
}

#[test]
fn only_the_given_paths_are_extracted() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out ./SCENE.MHK/NODE/ MUSIC.MHK/tMID/30001.mid");
    sandbox.relicfs("extract game out SCENE.MHK/NODE");
    let files = [".relicfs/extracted.json", "MUSIC.MHK/tMID/30001.mid", "SCENE.MHK/NODE/1000.json"];
    assert_eq!(sandbox.files_under("out"), files);

    sandbox
        .relicfs_fails("extract game out SCENE.MHK/tBMP/1100/1.png")
        .assert_says("it should be SCENE.MHK/tBMP/1100/0001.png");
    sandbox.relicfs_fails("extract game out ../game").assert_says("from the root of the mount");
}

#[test]
fn nothing_is_written_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/file", "mine");
    sandbox.link("out/SCENE.MHK/NODE/1000.json", sandbox.path("elsewhere/file"));
    sandbox.link("out/SCENE.MHK/PATH", sandbox.path("elsewhere"));

    sandbox.relicfs_fails("extract game out SCENE.MHK/NODE").assert_says("--force overwrites");
    sandbox.relicfs_fails("extract game out SCENE.MHK --force").assert_says("is a link");
    assert!(sandbox.read_text("out/SCENE.MHK/NODE/1000.json").contains("nodes"));
    assert_eq!(sandbox.names_in("elsewhere"), ["file"]);
    assert_eq!(sandbox.read_text("elsewhere/file"), "mine");
}

#[test]
fn an_extract_carries_on_past_damage() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("odd", "odd");
    sandbox.relicfs_fails("extract odd out").assert_says("damaged.mhk/SND/5.bin");
    check_archives(&sandbox, "out", "odd.expected.jsonl");
}

#[test]
fn a_plain_extract_counts_what_it_leaves_out() {
    let extract = Sandbox::new().relicfs("extract game tree");
    extract.assert_says("left out 1 other file").assert_says("--complete");
}

#[test]
fn nine_hundred_recoloured_sprites_are_one_commit_and_extract_as_changed() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("extract game out SHARED.MHK");
    sandbox.sh("mogrify -channel RGB -negate out/SHARED.MHK/tBMP/3000/*.png");
    let (import, renames) = sandbox.trace("-f -e trace=/rename", "import out game");
    import.assert_code(0);
    assert_eq!(renames.iter().filter(|call| call.contains("SHARED.MHK\"")).count(), 1);
    assert_eq!(sandbox.edited_paths().len(), 900);
    assert_eq!(sandbox.relicfs("import out game").stdout(), "");

    sandbox.relicfs("extract game changed --changed");
    sandbox.copy_data("game/SHARED.MHK", "fresh/shared.mhk");
    sandbox.relicfs("import changed fresh");
    sandbox.assert_same("game/SHARED.MHK", "fresh/shared.mhk");
}

#[test]
fn changed_files_carry_a_palette_with_one_of_its_sprites() {
    let sandbox = Sandbox::mounted();
    sandbox.save(SPRITE, "edits/sprite-rgba.png");
    sandbox.replace_text(&format!("mnt/{PALETTE}"), "fefefe", "102030");
    sandbox.relicfs("extract game changed --changed");
    assert_eq!(sandbox.files_under("changed"), [PALETTE, SPRITE]);
    sandbox.copy_data("game", "fresh");
    sandbox.relicfs("import changed fresh");
    sandbox.assert_same("game/SCENE.MHK", "fresh/SCENE.MHK");

    // The sprite may also be in the colours of the old palette.
    sandbox.copy("edits/sprite-rgba.png", &format!("changed/{SPRITE}"));
    sandbox.copy_data("game", "fresh");
    sandbox.relicfs("import changed fresh");
    sandbox.assert_same("game/SCENE.MHK", "fresh/SCENE.MHK");
}

#[test]
fn a_change_that_no_file_can_carry_is_named() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("rm game SCENE.MHK/PATH/1000.json");
    sandbox.relicfs("mount game raw --raw");
    // This moves the cursor's hot spot, which its PNG does not hold.
    sandbox.sh(r"printf '\7' | dd of=raw/SHARED.MHK/CURS/1.bin bs=1 seek=67 conv=notrunc");
    sandbox
        .relicfs("extract game changed --changed")
        .assert_says("PATH/1000.json: it was removed")
        .assert_says("CURS/1.png: it has changed in a way");
}

#[test]
fn a_chosen_palette_colours_pictures_and_keeps_their_indices() {
    let path = "SCENE.MHK/tBMP/100.png";
    let sandbox = Sandbox::new();
    // Each colour is there twice, and all have the same green.
    let colors: Vec<String> = (0..256).map(|index| format!("#{:02x}8000", index & !1)).collect();
    sandbox.write("chosen.json", json!({"first": 0, "flags": 1, "colors": colors}).to_string());
    sandbox.relicfs(&format!("extract game out {path} --palette chosen.json"));
    assert!(sandbox.pixels_of(&format!("out/{path}")).chunks(4).all(|pixel| pixel[1] == 0x80));

    sandbox.relicfs(&format!("extract game again {path} --palette out/{path}"));
    sandbox.assert_same(&format!("out/{path}"), &format!("again/{path}"));

    sandbox.relicfs(&format!("extract game old {path}"));
    sandbox.sh(&format!("ffmpeg -v error -i again/{path} -vf vflip -y out/{path}"));
    sandbox.relicfs("import out game --palette chosen.json");
    sandbox.relicfs(&format!("extract game new {path}"));
    let flipped_back = sandbox.indices_of(&format!("new/{path}"), "vflip");
    assert!(flipped_back == sandbox.indices_of(&format!("old/{path}"), "null"));

    sandbox
        .relicfs_fails("extract game out --palette edits/backdrop-rgb.png")
        .assert_says("has no palette");
}
