//! Saves MIDI files as tunes.

use relicfs::WarningKind;

use crate::support::stored::sounds::{midi_file, tune};
use crate::support::{OutcomeChecks, TestGame};

const TUNE: &str = "a.mhk/tMID/1.mid";

fn game_with_tune(events: &str) -> TestGame {
    TestGame::of_resources(&[(b"tMID", 1, tune(events))])
}

/// Returns a marker event in hex.
fn marker(text: &str) -> String {
    format!("00 ff06 {:02x} {}", text.len(), hex::encode(text))
}

#[test]
fn midi_that_would_crash_the_game_is_refused() {
    let game = game_with_tune("");
    game.assert_refuses(TUNE, midi_file(0, ""), "a division of 0");
    game.assert_refuses(TUNE, midi_file(480, "00 ff5103 000000"), "a tempo of 0");
    game.assert_refuses(TUNE, midi_file(480, "00 f002 4110"), "no closing F7");
}

#[test]
fn rmid_is_unwrapped_and_running_status_is_mended() {
    // The note after the marker lacks its status byte.
    let midi = midi_file(480, "00903c40 00ff060178 603c00 003e00 003f00");
    let mut rmid = b"RIFF".to_vec();
    rmid.extend((midi.len() as u32 + 12).to_le_bytes());
    rmid.extend(b"RMIDdata");
    rmid.extend((midi.len() as u32).to_le_bytes());
    rmid.extend(midi);

    let game = game_with_tune("");
    game.save(TUNE, rmid);
    assert_eq!(game.read(TUNE), midi_file(480, "00903c40 00ff060178 60903c00 003e00 003f00"));
}

#[test]
fn a_marker_counts_in_any_case_and_with_any_ending() {
    let game = game_with_tune(&marker("Loop end"));
    game.save(TUNE, midi_file(480, &marker("loop END2"))).assert_no_warnings();
    game.save(TUNE, midi_file(480, ""))
        .assert_warns(WarningKind::SoundMarks, "the marker \"Loop end\"");
}

#[test]
fn a_tune_under_snd_keeps_the_bytes_that_follow_it() {
    let padded_tune = |events: &str| [&tune(events)[..], b"leftovers of another resource"].concat();
    let game = TestGame::of_resources(&[(b"\0SND", 1, padded_tune("00903c40"))]);
    assert_eq!(game.read("a.mhk/SND/1.mid"), midi_file(480, "00903c40"));

    game.save("a.mhk/SND/1.mid", midi_file(480, "00903e40 60803e00"));
    game.assert_verifies();
    assert_eq!(game.read_raw("a.mhk/SND/1.bin"), padded_tune("00903e40 60803e00"));
}
