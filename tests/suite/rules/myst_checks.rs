//! Checks the warnings for edits of Myst, and the forms that its new resources take.

use relicfs::WarningKind::{Compatibility, Palette, StillUsed, StopsGame};
use relicfs::{Edit, Outcome};
use serde_json::{Value, json};

use crate::support::myst::{BUSY, CARD, Edition, command, overlay_area, play, record, script_area};
use crate::support::painting::{Picture, tone};
use crate::support::tools::{filter, output_of};
use crate::support::{OutcomeChecks, Sandbox, TestGame};

fn myst(edition: Edition) -> TestGame {
    TestGame::with_files(&[("INTRO.DAT", &Sandbox::with_myst(edition).read("game/INTRO.DAT"))])
}

/// Gives card 2 just this area.
fn save_area(game: &TestGame, area: Value) -> Outcome {
    game.save(&record("RLST", 2), json!({"areas": [area]}).to_string())
}

#[test]
fn a_command_that_would_stop_the_game_is_warned_of_by_its_field() {
    let game = myst(Edition::Original);
    for (name, args, message) in [
        ("go_card", &[7, 11][..], "script[0].args[0] names VIEW 7, which is missing"),
        ("go_card", &[1, 12], "script[0].args[1] names transition 12"),
        ("go_card", &[1], "script[0].args has 1 argument, which is too few for `go_card`"),
        ("go_by_variable", &[1, 7], "script[0].args[1] names VIEW 7"),
        ("go_forward", &[], "destination names VIEW 0"),
        ("sound", &[7], "script[0].args[0] names MSND 7"),
        ("background", &[8, 100], "script[0].args names MSND 8"),
        ("background", &[1], "script[0].args is no whole sound block"),
        ("cursor", &[2], "script[0].args[0] names CLRC 2"),
        ("areas_on", &[1, 1], "script[0].args[1] names area 1, which is past the end of RLST 2"),
        ("areas_on", &[2, 0], "script[0].args has 2 arguments, which is too few"),
        ("show_image", &[7, 0, 0, 9, 9, 0, 0], "script[0].args[0] names WDIB 7"),
        ("show_image", &[2, 0, 330, 9, 339, 0, 0], "script[0].args[0] draws 9 rows from 0,330"),
        ("show_image", &[2, 0, 0, 9, 9, 600, 0], "script[0].args[0] draws WDIB 2 into the box"),
        ("show_image", &[2, 0, 0, 9, 0, 5, 5], "script[0].args[0] draws WDIB 2 into the box"),
    ] {
        let outcome = save_area(&game, script_area(BUSY, &[command(name, args)]));
        outcome.assert_warns(StopsGame, &format!("field areas[0].{message}"));
    }
}

#[test]
fn a_zip_card_in_an_age_without_zip_mode_is_warned_of() {
    myst(Edition::Original)
        .edit_json(&record("VIEW", 2), |card| card["flags"] = 1.into())
        .assert_warns(StopsGame, "field flags has bit 0 set");
}

#[test]
fn taking_away_what_a_card_needs_is_warned_of() {
    let game = myst(Edition::Masterpiece);
    for (path, message) in [
        ("INTRO.DAT/PICT/2.png", "VIEW/2.json: field picture names WDIB 2"),
        ("INTRO.DAT/MSND/1_wind.wav", "field sound.sound names MSND 1"),
        ("INTRO.DAT/VIEW/2.json", "RLST/1.json: field areas[1].destination names VIEW 2"),
        ("INTRO.DAT/HINT/3.json", "names HINT 3"),
        ("INTRO.DAT/CLRC/100.json", "names CLRC 100"),
    ] {
        game.apply([Edit::remove(path)]).assert_warns(StopsGame, message);
        game.apply([Edit::restore(path)]).assert_no_warnings();
    }
    game.edit_json(&record("RLST", 3), |list| list["areas"].as_array_mut().unwrap().truncate(2))
        .assert_warns(StopsGame, "INIT/3.json: field commands[0].area names area 2");
}

#[test]
fn a_picture_that_is_only_loaded_ahead_is_still_used_but_stops_nothing() {
    let game = myst(Edition::Original);
    game.save("INTRO.DAT/WDIB/7.png", Picture::pattern((8, 8), 1).png());
    game.edit_json(&record("VIEW", 2), |view| {
        view["preload"] = json!([{"kind": "picture", "id": 7}])
    });
    let outcome = game.apply([Edit::remove("INTRO.DAT/WDIB/7.png")]);
    assert_eq!(outcome.assert_warns(StillUsed, "VIEW/2.json").warnings.len(), 1);
}

#[test]
fn a_background_sound_that_would_never_start_is_warned_of() {
    let game = myst(Edition::Original);
    let use_sound = |id: u16| game.edit_json(&record("VIEW", 2), |view| view["sound"] = play(id));
    game.save("INTRO.DAT/MSND/5.wav", tone(300.0).wav()).assert_no_warnings();
    use_sound(5).assert_warns(Compatibility, "MSND/5.wav: it has no name");
    game.save("INTRO.DAT/MSND/6_win.wav", tone(300.0).wav());
    use_sound(6).assert_warns(Compatibility, "starts like that of MSND 1");
    game.save("INTRO.DAT/MSND/7_rain.wav", tone(300.0).wav());
    use_sound(7).assert_no_warnings();
}

#[test]
fn an_added_picture_takes_the_palette_of_the_card_that_it_is_cut_from() {
    let game = myst(Edition::Original);
    game.save("INTRO.DAT/WDIB/7.png", Picture::pattern(CARD, 2).part(50, 50, (80, 80)).png());
    save_area(&game, overlay_area(BUSY, 7)).assert_no_warnings();

    let other_colors = Picture::pattern((80, 80), 4).png();
    game.save("INTRO.DAT/WDIB/8.png", &*other_colors);
    save_area(&game, overlay_area(BUSY, 8)).assert_warns(Palette, "draws WDIB 8 over WDIB 2");

    let masterpiece = myst(Edition::Masterpiece);
    masterpiece.save("INTRO.DAT/WDIB/8.png", other_colors);
    save_area(&masterpiece, overlay_area(BUSY, 8)).assert_no_warnings();
}

#[test]
fn each_edition_gets_its_own_form_of_sound() {
    for (edition, start) in [(Edition::Original, b"MHWK"), (Edition::Masterpiece, b"RIFF")] {
        assert!(myst(edition).read_raw("INTRO.DAT/MSND/1_wind.bin").starts_with(start));
    }
}

#[test]
fn a_jpeg_that_the_engine_cannot_draw_is_refused() {
    let game = myst(Edition::Masterpiece);
    let path = "INTRO.DAT/PICT/7.jpg";
    let jpeg = output_of("convert rose: jpg:-");
    let png = output_of("convert rose: png:-");
    game.assert_refuses(path, &*png, "it holds a .png file");
    game.assert_refuses("INTRO.DAT/PICT/7.png", &*jpeg, "it holds a .jpg file");

    game.save(path, &*jpeg);
    game.assert_refuses(path, png, "not a JPEG");
    game.assert_refuses(path, &jpeg[..jpeg.len() - 100], "cut short");
    game.assert_refuses(path, output_of("convert rose: -colorspace CMYK jpg:-"), "is in CMYK");
    game.assert_refuses(
        path,
        filter("ffmpeg -v error -i - -c ljpeg -f image2pipe -", &jpeg),
        "lossless",
    );
}
