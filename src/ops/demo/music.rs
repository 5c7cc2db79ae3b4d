//! Makes one little melody, as samples and as MIDI.

use std::f32::consts::TAU;

use crate::media::midi::MidiFile;
use crate::media::sound::{Loop, Marks, SampleFormat, Sound};

/// The melody's notes, by their MIDI numbers.
const MELODY: [u8; 16] = [72, 76, 79, 76, 81, 79, 76, 72, 74, 77, 81, 77, 79, 76, 74, 72];
const NOTES_A_SECOND: f32 = 4.0;

/// Returns the melody as plucked notes, which loop.
pub fn sound(rate: u32, channels: u16, seconds: f32) -> Sound {
    let frames = (rate as f32 * seconds) as u32;
    let mut samples = Vec::new();
    for frame in 0..frames {
        let beats = frame as f32 / rate as f32 * NOTES_A_SECOND;
        let pitch =
            440.0 * ((f32::from(MELODY[beats as usize % MELODY.len()]) - 69.0) / 12.0).exp2();
        let angle = TAU * pitch * beats.fract() / NOTES_A_SECOND;
        let level = (angle.sin() + 0.3 * (2.0 * angle).sin()) * (1.0 - beats.fract()).powi(2);
        for channel in 0..channels {
            samples.push((128.0 + level * (70.0 - 20.0 * f32::from(channel))) as u8);
        }
    }
    let marks = Marks { repeat: Some(Loop { start: 0, end: frames, plays: 0 }), cues: Vec::new() };
    Sound { format: SampleFormat { rate, bits: 8, channels }, samples: samples.into(), marks }
}

/// Returns the melody as MIDI, with the markers that make a game loop it.
pub fn tune() -> MidiFile {
    const MARIMBA: u8 = 12;
    const HALF_A_BEAT: [u8; 2] = [0x81, 0x70];
    let marker = |text: &str| [&[0, 0xff, 6, text.len() as u8], text.as_bytes()].concat();
    let mut track = [vec![0, 0xc0, MARIMBA], marker("Setup end"), marker("Loop start")].concat();
    for note in MELODY {
        track.extend([0, 0x90, note, 96, HALF_A_BEAT[0], HALF_A_BEAT[1], 0x80, note, 0]);
    }
    track.extend(marker("Loop end"));
    track.extend([0, 0xff, 0x2f, 0]);
    // Type 0, one track, 480 ticks a beat.
    MidiFile { header: vec![0, 0, 0, 1, 1, 0xe0], tracks: vec![track] }
}
