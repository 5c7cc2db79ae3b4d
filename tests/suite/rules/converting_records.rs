//! Tests text encodings, odd records, and records that an engine cannot use.

use relicfs::WarningKind::{Compatibility, MissingReference};
use serde_json::json;

use crate::support::archives::{archive, hex};
use crate::support::{OutcomeChecks, TestGame, data};

const STRINGS: &str = "a.mhk/STRL/1.json";

fn with_encoding(game: TestGame, label: &str) -> TestGame {
    game.with_options(|options| options.encoding = label.parse().unwrap())
}

#[test]
fn text_is_read_in_the_chosen_encoding() {
    let game = TestGame::of_resources(&[(b"STRL", 1, hex("01 bcb6 00"))]);
    assert_eq!(with_encoding(game, "euc-kr").read_json(STRINGS), json!({"strings": ["섬"]}));
}

#[test]
fn text_is_composed_and_written_in_an_encoding_that_has_its_letters() {
    let game = TestGame::of_resources(&[(b"STRL", 1, hex("01 bcb6 00"))]);
    let polish = "{\"strings\": [\n\"z\u{307}ółw\"]}";
    game.assert_refuses(STRINGS, polish, "line 2, field strings[0]: 'ż' (U+017C)");
    game.assert_refuses(STRINGS, polish, "--encoding");

    let game = with_encoding(game, "windows-1250");
    game.save(STRINGS, polish).assert_no_warnings();
    assert_eq!(game.extracted("a.mhk", "STRL", 1), hex("01 bf f3 b3 77 00"));
}

#[test]
fn bytes_that_the_encoding_lacks_survive_unless_their_string_is_edited() {
    let game = TestGame::of_resources(&[(b"STRL", 1, hex("02 61ff00 6200"))]);
    let game = with_encoding(game, "utf-8");
    game.save(STRINGS, r#"{"strings": ["c", "a\ufffd"]}"#).assert_no_warnings();
    assert_eq!(game.extracted("a.mhk", "STRL", 1), hex("02 6300 61ff00"));
    game.assert_refuses(STRINGS, r#"{"strings": ["c", "b\ufffd"]}"#, "U+FFFD");
}

#[test]
fn a_list_of_strings_without_a_count_stays_so() {
    // A count of 40 is also a printable character.
    let counted = [&[40][..], &b"a\0".repeat(40)].concat();
    let uncounted = b"One\0Two\0".to_vec();
    let game = TestGame::of_resources(&[(b"STRL", 1, uncounted), (b"STRL", 2, counted)]);
    assert_eq!(game.read_json(STRINGS), json!({"counted": false, "strings": ["One", "Two"]}));
    assert_eq!(game.read_json("a.mhk/STRL/2.json"), json!({"strings": vec!["a"; 40]}));

    game.save(STRINGS, r#"{"strings": ["Uno"]}"#).assert_no_warnings();
    assert_eq!(game.extracted("a.mhk", "STRL", 1), b"Uno\0");
}

#[test]
fn the_padding_after_a_record_is_kept() {
    let game = TestGame::of_resources(&[(b"NODE", 1, hex("0001 0002 0003 dead00"))]);
    game.save("a.mhk/NODE/1.json", r#"{"nodes": []}"#).assert_no_warnings();
    assert_eq!(game.extracted("a.mhk", "NODE", 1), hex("0000 dead00"));
}

#[test]
fn a_script_is_warned_of_only_what_it_newly_lacks() {
    let other = archive(&[(b"\0SND", 20777, vec![0])]);
    let scene = data("game/SCENE.MHK");
    let game = TestGame::with_files(&[("OTHER.MHK", &other), ("SCENE.MHK", &scene)]);
    let path = "SCENE.MHK/SCRB/1100.json";
    let script = |image: u16, x: i16, sound: u16| {
        let cel = json!({"image": image, "x": x, "y": 0});
        json!({"frames": [{"cels": [cel], "event": 0, "sound": sound}]}).to_string()
    };

    game.save(path, script(1, 0, 20777)).assert_no_warnings();
    game.save(path, script(999, 0, 20778))
        .assert_warns(MissingReference, "a cel draws image 999")
        .assert_warns(MissingReference, "sound 20778, which no archive of the source has");
    game.save(path, script(999, 5, 20778)).assert_no_warnings();
    game.save(path, r#"{"frames": []}"#).assert_warns(Compatibility, "has no frames");
}

const CARD: &str = "a.mhk/CARD/1.json";
const GO_CARD: u16 = 2;
const EXTERNAL: u16 = 17;

/// Returns a game whose [`CARD`] has only the command 99, which would crash Riven.
fn game_with_card() -> TestGame {
    TestGame::of_resources(&[(b"CARD", 1, hex("0000 0000 0001 0006 0001 0063 0000"))])
}

/// Returns that card with one more command.
fn card_with(command: u16, arguments: &[u16]) -> String {
    let commands = json!([{"command": 99}, {"command": command, "args": arguments}]);
    json!({"name": 0, "zip": 0, "handlers": [{"event": 6, "commands": commands}]}).to_string()
}

#[test]
fn a_riven_command_that_would_crash_is_refused_unless_it_was_there() {
    let game = game_with_card();
    game.assert_refuses(CARD, card_with(99, &[]), "no command 99, and would crash");
    let too_few = "`go_card` takes 1 argument, but has 0, which would crash";
    game.assert_refuses(CARD, card_with(GO_CARD, &[]), too_few);
    game.assert_refuses(CARD, card_with(EXTERNAL, &[1, 2, 3]), "`external` takes 4 arguments");
    game.save(CARD, card_with(GO_CARD, &[1])).assert_no_warnings();
}

#[test]
fn a_riven_command_that_would_only_misbehave_is_a_warning() {
    let game = game_with_card();
    game.save(CARD, card_with(42, &[]))
        .assert_warns(Compatibility, "no command 42, so it does nothing");
    game.save(CARD, card_with(GO_CARD, &[7, 8])).assert_warns(Compatibility, "but has 2; check");
}

#[test]
fn new_names_are_sorted_in_lower_case_and_a_wrong_order_is_named() {
    let path = "a.mhk/NAME/1.json";
    let game = TestGame::of_resources(&[(b"NAME", 1, hex("0001 0000 0000 6100"))]);
    game.save(path, r#"{"names": ["B", "_"]}"#).assert_no_warnings();
    assert_eq!(game.extracted("a.mhk", "NAME", 1), hex("0002 0000 0002 0001 0000 4200 5f00"));

    game.assert_refuses(path, r#"{"names": ["B", "_"], "order": [0, 2]}"#, "would crash");
    game.save(path, r#"{"names": ["B", "_"], "order": [0, 1]}"#)
        .assert_warns(Compatibility, "will not find");
}
