//! IMA ADPCM in one unbroken run, high nibble first, by the reference rule for magnitudes.

use crate::bytes::{Put, Reader};

#[rustfmt::skip]
const STEPS: [i32; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73,
    80, 88, 97, 107, 118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494,
    544, 598, 658, 724, 796, 876, 963, 1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499,
    2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484, 7132, 7845, 8630, 9493, 10442,
    11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
];
const INDEX_CHANGES: [isize; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

#[derive(Clone, Copy, Default)]
struct State {
    sample: i16,
    index: usize,
}

impl State {
    fn after(self, code: u8) -> Self {
        let part = |bit: u8| i32::from(code >> bit & 1) * (STEPS[self.index] >> (2 - bit));
        let magnitude = (STEPS[self.index] >> 3) + part(0) + part(1) + part(2);
        let sample = i32::from(self.sample) + if code & 8 == 0 { magnitude } else { -magnitude };
        let index = self.index.saturating_add_signed(INDEX_CHANGES[usize::from(code & 7)]);
        Self { sample: sample.clamp(-0x8000, 0x7fff) as i16, index: index.min(STEPS.len() - 1) }
    }
}

fn codes(audio: &[u8]) -> impl Iterator<Item = u8> {
    audio.iter().flat_map(|byte| [byte >> 4, byte & 0xf])
}

/// The state of each sample's channel, once it has been decoded.
fn states(audio: &[u8], channels: usize) -> impl Iterator<Item = State> {
    let mut states = [State::default(); 2];
    codes(audio).zip((0..channels).cycle()).map(move |(code, channel)| {
        states[channel] = states[channel].after(code);
        states[channel]
    })
}

/// Little-endian samples.
pub fn decode(audio: &[u8], channels: usize, frames: usize) -> Vec<u8> {
    let mut samples = Vec::with_capacity(frames * channels * 2);
    states(audio, channels)
        .take(frames * channels)
        .for_each(|state| samples.extend(state.sample.to_le_bytes()));
    samples
}

/// The `old` codes stay wherever they are still exact. Also says whether every sample is.
pub fn encode(samples: &[u8], channels: usize, old: &[u8]) -> (Vec<u8>, bool) {
    let (mut states, mut old, mut is_exact) = ([State::default(); 2], codes(old), true);
    let mut audio = vec![0; samples.len().div_ceil(4)];
    for (n, &sample) in samples.as_chunks().0.iter().enumerate() {
        let state = &mut states[n % channels];
        let error = |code: &u8| state.after(*code).sample.abs_diff(i16::from_le_bytes(sample));
        let code = old.next().filter(|code| error(code) == 0).or_else(|| (0..16).min_by_key(error));
        let code = code.unwrap_or(0);
        is_exact &= error(&code) == 0;
        *state = state.after(code);
        audio[n / 2] |= code << if n % 2 == 0 { 4 } else { 0 };
    }
    (audio, is_exact)
}

/// An `ADPC` chunk with the states at those frames of the `old` one that are left.
pub fn seek_table(old: &[u8], audio: &[u8], channels: usize, frames: u32) -> Vec<u8> {
    let count = Reader::new(old).u16().unwrap_or(0).into();
    let entries = old.get(4..).unwrap_or_default().chunks_exact(4 + 4 * channels).take(count);
    let mut wanted: Vec<u32> = entries.filter_map(|entry| Reader::new(entry).u32().ok()).collect();
    wanted.retain(|&frame| frame <= frames);
    wanted.sort_unstable();

    let mut table = [wanted.len() as u16, channels as u16].map(u16::to_be_bytes).concat();
    let mut coming = states(audio, channels);
    let (mut reached, mut current) = (0, vec![State::default(); channels]);
    for frame in wanted {
        let passed = coming.by_ref().take((frame - reached) as usize * channels);
        passed.enumerate().for_each(|(n, state)| current[n % channels] = state);
        reached = frame;
        table.put_u32(frame);
        table.extend(
            current
                .iter()
                .flat_map(|state| [state.sample as u16, state.index as u16])
                .flat_map(u16::to_be_bytes),
        );
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hex;

    #[test]
    fn the_seek_table_has_the_states_at_the_frames_that_are_left() {
        let old = hex("0003 0001  00000000 11112222  00000003 11112222  00000009 11112222");
        let expected = hex("0002 0001  00000000 00000000  00000003 0046000f");
        assert_eq!(seek_table(&old, &hex("773b0f"), 1, 6), expected);
    }
}
