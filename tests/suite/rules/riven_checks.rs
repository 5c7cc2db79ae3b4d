//! Checks that an edit of Riven is warned of if it would stop the game, and only then.

use relicfs::{Edit, Outcome, WarningKind};
use serde_json::{Value, json};

use crate::support::archives::{archive, hex};
use crate::support::painting::{Picture, tone};
use crate::support::riven::{BUSY, VIEW, command, hotspot, movie_entry, plain_card, record};
use crate::support::{OutcomeChecks, Sandbox, TestGame};

/// Opens these archives of the made-up Riven.
fn riven_with(names: &[&str]) -> TestGame {
    let sandbox = Sandbox::with_riven();
    let files: Vec<_> = names.iter().map(|name| sandbox.read(&format!("game/{name}"))).collect();
    let files: Vec<_> = names.iter().zip(&files).map(|(name, file)| (*name, &file[..])).collect();
    TestGame::with_files(&files)
}

fn riven() -> TestGame {
    riven_with(&["a_Data.MHK", "a_Sounds.MHK", "b_Data.MHK", "b_Sounds.MHK"])
}

#[track_caller]
fn assert_stops(outcome: Outcome, path: &str, message: &str) {
    let mut warnings = outcome.warnings;
    warnings.retain(|warning| warning.kind == WarningKind::StopsGame);
    let is_there = warnings.iter().any(|it| it.path == path && it.message.contains(message));
    assert!(is_there, "no warning for {path} says {message:?}: {warnings:#?}");
}

/// Gives card 2 one hotspot that runs a command.
fn save_command(game: &TestGame, command: Value) -> Outcome {
    game.save(&record("HSPT", 2), json!({"hotspots": [hotspot(1, BUSY, &[command])]}).to_string())
}

#[test]
fn a_command_that_names_what_is_missing_is_warned_of_by_its_field() {
    let game = riven();
    for (name, args, message) in [
        ("go_card", &[7][..], "args[0] names CARD 7, which is missing"),
        ("sound", &[7, 256, 0], "args[0] names tWAV 7, which is missing"),
        ("show_image", &[7], "args[0] names tBMP 7, which is missing"),
        ("show_image", &[3, 0, 313, 0, 0], "args[0] draws the 80 rows of tBMP 3 at `top` 313"),
        ("ambience_inline", &[1, 7, 0, 0, 0, 0, 0, 0, 0, 0], "args[1] names tWAV 7"),
        ("use_picture", &[2], "args[0] names `index` 2, which no entry of PLST 2 has"),
        ("use_ambience", &[1], "args[0] names `index` 1, which no entry of SLST 2 has"),
        ("use_movie_play", &[1], "args[0] names `index` 1, which no entry of MLST 2 has"),
        ("use_water", &[1], "args[0] names `index` 1, which no entry of FLST 2 has"),
        ("at_movie_time", &[1, 0, 0, 40, 3], "args[4] names `index` 3, which no entry of SLST 2"),
        ("hotspot_on", &[5], "args[0] names `id` 5, which no entry of HSPT 2 has"),
        ("movie_play", &[1], "args[0] plays channel 1"),
        ("set", &[2, 0], "args[0] names string 2, which is past the end of NAME 4"),
        ("external", &[0, 0], "args[0] names string 0, which is past the end of NAME 3"),
        ("transition", &[7], "args[0] names transition 7"),
    ] {
        let message = format!("field hotspots[0].handlers[0].commands[0].{message}");
        assert_stops(save_command(&game, command(name, args)), &record("HSPT", 2), &message);
    }
    save_command(&game, command("sound", &[2, 256, 0])).assert_no_warnings();
}

#[test]
fn a_field_that_would_stop_the_game_is_warned_of() {
    let game = riven();
    for (tag, id, pointer, number, message) in [
        ("PLST", 1, "/pictures/0/index", 2, "it has no entry with `index` 1"),
        ("PLST", 1, "/pictures/0/top", 1, "draws the 392 rows of tBMP 1 at `top` 1"),
        ("PLST", 2, "/pictures/0/left", 609, "draws tBMP 2 at `left` 609"),
        ("SLST", 3, "/ambiences/0/index", 3, "it has no entry with `index` 1"),
        ("SLST", 3, "/ambiences/1/sounds/0/sound", 9, "ambiences[1].sounds[0].sound names tWAV 9"),
        ("MLST", 3, "/movies/0/left", 545, "shows tMOV 1, of 64x48, at `left` 545"),
        ("MLST", 3, "/movies/0/channel", 2, "this breaks a_Data.MHK/HSPT/3.json"),
        ("BLST", 3, "/switches/0/hotspot", 2, "switches[0].hotspot names `id` 2"),
        ("FLST", 3, "/effects/0/effect", 2, "effects[0].effect names SFXE 2"),
        ("CARD", 1, "/zip", 1, "field name names string 65535"),
        ("SFXE", 1, "/area/top", 391, "frames[0].rows[1] copies pixels past the edge"),
        ("RMAP", 1, "/codes/0", 1, "lacks the code 7940"),
    ] {
        let path = record(tag, id);
        let outcome = game.edit_json(&path, |it| *it.pointer_mut(pointer).unwrap() = number.into());
        assert_stops(outcome, &path, message);
        game.apply([Edit::restore(&path)]).assert_no_warnings();
    }
}

#[test]
fn an_edit_that_takes_away_what_a_record_needs_is_warned_of() {
    let game = riven();
    let tall = Picture::pattern((100, 93), 1).png();
    for (path, content, message) in [
        (record("NAME", 4), json!({"names": ["adoit"]}), "names string 1, which is past the end"),
        (record("NAME", 4), json!({"names": ["adoit", "mine"]}), "`mine`, which the retail game"),
        (record("RMAP", 1), json!({"codes": [0x1f04, 1, 2, 3]}), "needs a code at `codes[9]`"),
    ] {
        assert_stops(game.save(&path, content.to_string()), &path, message);
        game.apply([Edit::restore(&path)]);
    }
    let picture = "a_Data.MHK/tBMP/3.png";
    assert_stops(game.save(picture, tall), picture, "draws the 93 rows of tBMP 3 at `top` 300");

    for (path, message) in [
        ("a_Sounds.MHK/tWAV/2.wav", "SLST/3.json: field ambiences[0].sounds[0].sound names tWAV 2"),
        ("a_Data.MHK/BLST/2.json", "CARD/2.json: it needs BLST 2, which is missing"),
        ("a_Data.MHK/NAME/5.json", "it needs NAME 5"),
    ] {
        let outcome = game.apply([Edit::remove(path)]);
        assert_eq!(outcome.warnings.len(), 1, "{outcome:#?}");
        assert_stops(outcome, path, message);
    }
}

#[test]
fn a_link_to_another_stack_is_checked_from_both_ends() {
    let game = riven();
    game.save(&record("NAME", 5), r#"{"names": ["bspit"]}"#);
    game.save("b_Data.MHK/RMAP/1.json", r#"{"codes": [5, 65543]}"#);
    game.save("b_Data.MHK/CARD/1.json", r#"{"name": -1, "zip": 0, "handlers": []}"#);
    let outcome = save_command(&game, command("go_stack", &[0, 0, 5]));
    assert_stops(outcome, &record("HSPT", 2), "the code 5, which no card of stack b has");
    save_command(&game, command("go_stack", &[0, 1, 7])).assert_no_warnings();

    let outcome = game.save("b_Data.MHK/RMAP/1.json", r#"{"codes": [5, 6]}"#);
    assert_stops(outcome, "b_Data.MHK/RMAP/1.json", "this breaks a_Data.MHK/HSPT/2.json");
}

#[test]
fn strict_refuses_a_broken_edit_and_takes_a_whole_card() {
    let game = riven().with_options(|options| options.strict = true);
    let card = plain_card(7, 1, Vec::new());
    let (path, value) = card.last().unwrap();
    game.assert_refuses(path, value.to_string(), "which is missing, which --strict refuses");

    // The `CARD` comes last.
    for (path, value) in card {
        game.save(&path, value.to_string()).assert_no_warnings();
    }
}

#[test]
fn a_loose_end_is_reported_only_when_an_edit_brings_it_in() {
    let game = riven();
    let lost = || hotspot(1, BUSY, &[command("go_card", &[7])]);
    let save = |hotspots: &[Value]| {
        game.save(&record("HSPT", 2), json!({"hotspots": hotspots}).to_string())
    };
    save(&[lost()]);
    save(&[hotspot(2, BUSY, &[]), lost()]).assert_no_warnings();
    game.save("a_Data.MHK/tBMP/2.png", Picture::pattern(VIEW, 5).png()).assert_no_warnings();

    let outcome = save(&[hotspot(2, BUSY, &[]), lost(), lost()]);
    assert_eq!(outcome.warnings.len(), 1);
    assert_stops(outcome, &record("HSPT", 2), "field hotspots[2]");
}

#[test]
fn an_archive_without_its_stack_may_name_what_it_named_before() {
    let game = riven_with(&["a_Data.MHK"]);
    save_command(&game, command("sound", &[2, 256, 0])).assert_no_warnings();
    let outcome = save_command(&game, command("sound", &[3, 256, 0]));
    assert_stops(
        outcome,
        &record("HSPT", 2),
        "unless an archive that is not in this source has it",
    );
}

#[test]
fn a_movie_counts_at_the_size_that_its_matrix_gives_it() {
    let game = riven();
    let path = "a_Data.MHK/tMOV/1.mov";
    let full_size = game.read(path);
    let mut half_size = full_size.clone();
    let matrix = half_size.windows(4).position(|kind| kind == b"tkhd").unwrap() + 44;
    for at in [matrix, matrix + 16] {
        half_size[at..at + 4].copy_from_slice(&0x8000u32.to_be_bytes());
    }
    let change = "size on the screen was 64x48 and is now 32x24";
    game.save(path, half_size).assert_warns(WarningKind::MovieForm, change);
    game.save(&record("MLST", 3), json!({"movies": [movie_entry(1, 576, 0)]}).to_string())
        .assert_no_warnings();
    assert_stops(game.save(path, full_size), path, "shows tMOV 1, of 64x48, at `left` 576");
}

#[test]
fn a_tall_picture_is_warned_of_in_every_form() {
    let game = riven();
    game.save("b_Data.MHK/tBMP/1.bin", hex(&format!("0004 0001 000c 0004 {}", "00".repeat(12))));
    let outcome = game.save("b_Data.MHK/tBMP/1.png", Picture::pattern((4, 393), 1).png());
    outcome.assert_warns(WarningKind::TallerThanScreen, "392");
}

#[test]
fn a_first_picture_and_sound_take_rivens_forms() {
    let picture = || Picture::pattern((8, 8), 1).png();
    let empty = archive(&[]);
    let game = TestGame::with_files(&[
        ("t_Sounds.MHK", &empty),
        ("work.mhk", &empty),
        ("other.mhk", &empty),
    ]);
    game.apply([
        Edit::put("t_Sounds.MHK/tWAV/1.wav", tone(440.0).wav()),
        Edit::put("work.mhk/tBMP/1.png", picture()),
        Edit::put("work.mhk/BLST/1.json", br#"{"switches": []}"#.to_vec()),
        Edit::put("other.mhk/tBMP/1.png", picture()),
    ]);
    assert_eq!(game.read_raw("work.mhk/tBMP/1.bin")[6..8], hex("040a"));
    assert_eq!(game.read_raw("other.mhk/tBMP/1.bin")[6..8], hex("0112"));
    let sound = game.read_raw("t_Sounds.MHK/tWAV/1.bin");
    let fields = sound.windows(4).position(|tag| tag == b"Data").unwrap() + 8;
    assert_eq!(sound[fields..][..10], hex("5622 0000113a 10 01 0001"));
}
