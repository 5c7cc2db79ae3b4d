//! Says how much of each channel of a WAV goes into a mono or stereo mix.

use std::f64::consts::FRAC_1_SQRT_2;

// These are sets of the bits in a WAV's mask of speakers.
const FRONT_PAIR: u32 = 0x0_00c3;
const FRONT_CENTER: u32 = 0x0_0004;
const SUBWOOFER: u32 = 0x0_0008;
const ON_THE_LEFT: u32 = 0x0_9251;
const ON_THE_RIGHT: u32 = 0x2_44a2;

/// Returns, for each channel of the mix, the weight of each channel of the source.
///
/// As is usual for surround sound, the front pair keeps its level, the other speakers are 3 dB
/// lower, and the subwoofer is left out. `speakers` is the file's mask, or 0 for the usual layout.
pub fn weights(channels: u16, speakers: u32, mixed_channels: u16) -> Vec<Vec<f64>> {
    if channels == 1 {
        return vec![vec![1.0]; mixed_channels.into()];
    }
    let mut remaining =
        if speakers == 0 || channels == 2 { usual_speakers(channels) } else { speakers };
    let mut left = Vec::new();
    let mut right = Vec::new();
    let mut mono = Vec::new();
    for _ in 0..channels {
        // The channels are in the order of the mask's bits. Any beyond them have no speaker.
        let speaker = remaining & remaining.wrapping_neg();
        remaining &= !speaker;
        let [to_left, to_right] = stereo_weights(speaker);
        left.push(to_left);
        right.push(to_right);
        mono.push(if speaker == FRONT_CENTER { 1.0 } else { (to_left + to_right) / 2.0 });
    }
    if mixed_channels == 1 { vec![mono] } else { vec![left, right] }
}

/// Returns how much of one speaker goes to the left and to the right.
fn stereo_weights(speaker: u32) -> [f64; 2] {
    let level = if speaker & FRONT_PAIR != 0 { 1.0 } else { FRAC_1_SQRT_2 };
    if speaker == SUBWOOFER {
        [0.0, 0.0]
    } else if speaker & ON_THE_LEFT != 0 {
        [level, 0.0]
    } else if speaker & ON_THE_RIGHT != 0 {
        [0.0, level]
    } else {
        [level, level]
    }
}

/// Returns the mask of stereo, 3.0, quadraphonic, 5.0, 5.1, 6.1 or 7.1 sound.
fn usual_speakers(channels: u16) -> u32 {
    match channels {
        3 => 0x7,
        4 => 0x33,
        5 => 0x37,
        6 => 0x3f,
        7 => 0x70f,
        8 => 0x63f,
        _ => 0x3,
    }
}
