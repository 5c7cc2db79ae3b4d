//! Checks that edits leave the bytes by which ScummVM recognises an edition, or warn.

use relicfs::{Edit, WarningKind};

use crate::support::archives::{archive, hex};
use crate::support::painting::{Picture, tone};
use crate::support::{OutcomeChecks, TestGame};

const CHECKED_BYTES: usize = 5000;
const PICTURE: &str = "a_Data.MHK/tBMP/1.png";
const NAMES: &str = "a_Data.MHK/NAME/1.json";

/// Returns a game whose `a_Data.MHK` has its directory first, as Riven's has, and those bytes.
fn game() -> (TestGame, Vec<u8>) {
    let donor = TestGame::with_files(&[("b_Data.MHK", &archive(&[]))]);
    donor.save("b_Data.MHK/tBMP/1.png", Picture::pattern((300, 200), 1).png());
    donor.save("b_Data.MHK/tWAV/1.wav", tone(440.0).wav());
    let original = archive(&[
        (b"JUNK", 1, vec![7; CHECKED_BYTES]),
        (b"tBMP", 1, donor.read_raw("b_Data.MHK/tBMP/1.bin")),
        (b"tWAV", 1, donor.read_raw("b_Data.MHK/tWAV/1.bin")),
        (b"NAME", 1, hex("0001 0000 0000 6162636465666700")),
        (b"RMAP", 1, hex("00000001 00000002")),
    ]);
    (TestGame::with_files(&[("a_Data.MHK", &original)]), original)
}

fn is_recognised(game: &TestGame, original: &[u8]) -> bool {
    let stored = game.stored("a_Data.MHK");
    stored.len() == original.len() && stored[..CHECKED_BYTES] == original[..CHECKED_BYTES]
}

#[test]
fn edits_that_fit_keep_the_size_and_the_start_and_can_be_undone() {
    let (game, original) = game();
    let old_files = [PICTURE, "a_Data.MHK/tWAV/1.wav", NAMES].map(|path| (path, game.read(path)));
    let mut plain = Picture::pattern((300, 200), 1);
    plain.pixels[..30_000].fill([48, 48, 48]);
    let mut short = tone(440.0);
    short.0.truncate(1000);

    game.save(PICTURE, plain.png()).assert_no_warnings();
    game.save("a_Data.MHK/tWAV/1.wav", short.wav());
    game.save(NAMES, r#"{"names": ["a"]}"#).assert_no_warnings();
    // A record grows into the padding that it was given.
    game.save(NAMES, r#"{"names": ["abcde"]}"#).assert_no_warnings();
    assert!(is_recognised(&game, &original));
    assert_eq!(game.read_json(NAMES)["names"][0], "abcde");
    assert_eq!(game.save(PICTURE, plain.png()).changed.len(), 0);
    game.assert_verifies();

    for (path, file) in old_files {
        game.save(path, file);
    }
    assert!(game.stored("a_Data.MHK") == original);
}

#[test]
fn only_the_first_edit_that_does_not_fit_is_warned_of() {
    let (game, original) = game();
    let outcome = game.save(NAMES, r#"{"names": ["a longer name"]}"#);
    outcome.assert_warns(WarningKind::Compatibility, "25th Anniversary");
    game.save(NAMES, r#"{"names": ["an even longer name"]}"#).assert_no_warnings();

    game.save(NAMES, r#"{"names": ["short"]}"#).assert_no_warnings();
    assert!(is_recognised(&game, &original));
    let outcome = game.apply([Edit::remove("a_Data.MHK/tWAV/1.wav")]);
    outcome.assert_warns(WarningKind::Compatibility, "unknown variant");
}

#[test]
fn a_record_that_runs_to_the_end_of_its_resource_is_not_padded() {
    let (game, _) = game();
    let outcome = game.save("a_Data.MHK/RMAP/1.json", r#"{"codes": [1]}"#);
    outcome.assert_warns(WarningKind::Compatibility, "first 5000 bytes");
    assert_eq!(game.read_raw("a_Data.MHK/RMAP/1.bin"), hex("00000001"));
}
