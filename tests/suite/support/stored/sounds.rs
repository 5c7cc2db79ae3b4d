//! Writes Mohawk sounds and tunes, and standard MIDI files.

use crate::support::archives::{hex, long, words};

/// A `Cue#` chunk in hex, with one cue named "go" at frame 2.
pub const CUE: &str = "43756523 0000000a  0001 00000002 02 676f 00";

/// Returns a chunk with a big-endian length.
fn chunk(tag: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [tag, &long(body.len())[..], body].concat()
}

/// Returns a sound at 22,050 Hz, whose `Data` follows the `chunks` that are given in hex.
///
/// `fields` has these in hex: the bits and the channels as a byte each, the encoding and the loop's
/// count as two bytes each, and the loop's start and end. Those that are left out are zero.
pub fn sound(chunks: &str, frames: usize, fields: &str, audio: &[u8]) -> Vec<u8> {
    let mut fields = hex(fields);
    fields.resize(14, 0);
    let data = [words(&[22_050]), long(frames), fields, audio.to_vec()].concat();
    chunk(b"MHWK", &[b"WAVE".to_vec(), hex(chunks), chunk(b"Data", &data)].concat())
}

/// Returns a MIDI file of one track, with the events that are given in hex and an end of track.
pub fn midi_file(division: u16, events: &str) -> Vec<u8> {
    let header = chunk(b"MThd", &words(&[0, 1, division.into()]));
    let track = chunk(b"MTrk", &hex(&format!("{events} 00ff2f00")));
    [header, track].concat()
}

/// Returns a tune with a division of 480. Its lists follow its track, whose length must be even.
pub fn tune(events: &str) -> Vec<u8> {
    let programs = chunk(b"Prg#", &hex("0000"));
    let keys = chunk(b"Key#", &hex("0001 0024 0200"));
    chunk(b"MHWK", &[b"MIDI".to_vec(), midi_file(480, events), programs, keys].concat())
}
