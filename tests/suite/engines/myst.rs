//! Plays the made-up Myst after edits through a mount, and compares its screen and its sound.

use serde_json::json;

use super::scummvm::{Engine, MYST};
use crate::support::Sandbox;
use crate::support::myst::{
    BUSY, CARD, EXIT, Edition, NEXT, area, command, in_window, overlay_area, plain_card, play,
    record, script_area,
};
use crate::support::painting::{Picture, Sound, tone};
use crate::support::stored::pictures::myst_picture;

fn start(sandbox: &Sandbox) -> Engine {
    Engine::start(&MYST, &sandbox.path("game"))
}

/// Plays a game in which an area has moved, and leads to an added card that has an overlay and
/// another background sound.
fn assert_edits_play(edition: Edition) {
    let sandbox = Sandbox::with_myst(edition);
    sandbox.relicfs("mount game mnt");
    let save = |path: &str, bytes: Vec<u8>| sandbox.write(&format!("mnt/{path}"), bytes);
    let background = Picture::pattern(CARD, 7);
    let overlay = background.part(31, 9, (80, 80));
    let rain = tone(300.0);
    save(&edition.picture(7), background.png());
    save(&edition.picture(8), overlay.png());
    save("INTRO.DAT/MSND/7_rain.wav", rain.wav());
    for (path, value) in plain_card(7, 7, play(7), vec![overlay_area((200, 100), 8)]) {
        save(&path, value.to_string().into());
    }
    let new_place = (270, 60);
    sandbox.edit_json(&format!("mnt/{}", record("RLST", 1)), |list| {
        list["areas"][1] = area(new_place, 7)
    });
    assert_eq!(sandbox.status()["warnings"], json!([]));

    let mut engine = start(&sandbox);
    engine.assert_shows(&in_window(&Picture::pattern(CARD, 1)));
    engine.assert_plays(&tone(440.0));
    engine.click(NEXT);
    engine.click(new_place);
    engine.assert_shows(&in_window(&background).with(&overlay, 160, 60));
    engine.assert_plays(&rain);
    assert!(!engine.log().contains("changeToCard(2)"));
}

#[test]
fn edits_of_the_original_play() {
    assert_edits_play(Edition::Original);
}

#[test]
fn edits_of_the_masterpiece_edition_play() {
    assert_edits_play(Edition::Masterpiece);
}

#[test]
fn an_added_and_a_replaced_jpeg_are_drawn() {
    let sandbox = Sandbox::with_myst(Edition::Masterpiece);
    sandbox.relicfs("mount game mnt");
    let pictures = [4, 5].map(|seed| Picture::pattern(CARD, seed));
    let save_jpeg = |id: u16, picture: &Picture, options: &str| {
        sandbox.write("new.png", picture.png());
        sandbox.sh(&format!("convert new.png -quality 95 {options} new.jpg"));
        sandbox.save(&format!("INTRO.DAT/PICT/{id}.jpg"), "new.jpg");
        sandbox.assert_same(&format!("mnt/INTRO.DAT/PICT/{id}.jpg"), "new.jpg");
    };
    save_jpeg(11, &pictures[1], "");
    save_jpeg(11, &pictures[0], "");
    save_jpeg(12, &pictures[1], "-interlace JPEG");
    save_jpeg(13, &pictures[1], "-colorspace Gray");
    for (card, picture) in [(1, 11), (2, 12), (9, 13)] {
        sandbox.edit_json(&format!("mnt/{}", record("VIEW", card)), |view| {
            view["picture"] = picture.into()
        });
    }

    let mut engine = start(&sandbox);
    engine.assert_shows_roughly(&in_window(&pictures[0]), 0, 0, 3.0);
    engine.click(NEXT);
    engine.assert_shows_roughly(&in_window(&pictures[1]), 0, 0, 3.0);
    engine.click(EXIT);
    let grey = sandbox.pixels_of("new.jpg");
    let pixels = grey.chunks(4).map(|pixel| [pixel[0]; 3]).collect();
    engine.assert_shows_roughly(&in_window(&Picture { pixels, ..pictures[1] }), 0, 0, 3.0);
}

#[test]
fn an_uncompressed_picture_and_padded_resources_play() {
    for edition in [Edition::Original, Edition::Masterpiece] {
        let sandbox = Sandbox::with_myst(edition);
        let plain = myst_picture(4, &[10; 4], &[[0; 3]; 256]);
        sandbox.try_import_bytes("game", "INTRO.DAT/WDIB/20.bin", plain).assert_code(0);
        sandbox
            .try_import_bytes("game", "INTRO.DAT/WDIB/20.png", Picture::pattern(CARD, 3).png())
            .assert_code(0);

        // Only an archive of this name is padded, and the game starts in the other.
        sandbox.rename("game/INTRO.DAT", "MYST.DAT");
        let size = sandbox.size_of("MYST.DAT");
        sandbox.relicfs("mount MYST.DAT mnt");
        let mut simple = Picture::pattern(CARD, 2);
        let first = simple.pixels[0];
        simple.pixels[..100_000].fill(first);
        let mut short = tone(600.0);
        short.0.truncate(2000);
        sandbox.write(&edition.picture(2).replace("INTRO.DAT", "mnt"), simple.png());
        sandbox.write("mnt/MSND/1_wind.wav", short.wav());
        sandbox.edit_json("mnt/VIEW/1.json", |view| view["picture"] = 20.into());
        let areas = [script_area(BUSY, &[command("go_card", &[2, 11])])];
        sandbox.write("mnt/RLST/1.json", json!({"areas": areas}).to_string());
        assert_eq!(sandbox.size_of("MYST.DAT"), size);
        sandbox.copy("MYST.DAT", "game/INTRO.DAT");

        let mut engine = start(&sandbox);
        engine.assert_shows(&in_window(&Picture::pattern(CARD, 3)));
        // The loop starts again right after its last sample.
        engine.assert_plays(&Sound(short.0.repeat(2)));
        engine.click(BUSY);
        engine.assert_shows(&in_window(&simple));
    }
}

#[test]
fn a_cards_preview_is_the_engines_screen() {
    for edition in [Edition::Original, Edition::Masterpiece] {
        let sandbox = Sandbox::with_myst(edition);
        sandbox.relicfs("mount game mnt --previews");
        let preview = |id: u16| {
            let rgba = sandbox.pixels_of(&format!("mnt/INTRO.DAT/previews/VIEW/{id}.png"));
            Picture::of_rgba((CARD.0, CARD.1 - 1), &rgba)
        };
        let mut engine = start(&sandbox);
        engine.assert_shows(&preview(1));
        engine.click(BUSY);
        engine.assert_shows(&preview(3));
        assert!(preview(3).pixels != preview(1).pixels);
    }
}
