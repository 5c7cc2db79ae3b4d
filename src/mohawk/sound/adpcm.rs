//! Decodes and encodes IMA ADPCM, in one run without blocks and with the high nibble first.
//!
//! See "ADPCM" in docs/formats.md.

use crate::bytes::{Put, Reader};

#[rustfmt::skip]
const STEPS: [i32; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73,
    80, 88, 97, 107, 118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494,
    544, 598, 658, 724, 796, 876, 963, 1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499,
    2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484, 7132, 7845, 8630, 9493, 10442,
    11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
];
/// A code with this bit subtracts its magnitude.
const SIGN_BIT: u8 = 8;
const INDEX_CHANGES: [isize; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];
/// This says how much a change in the drift between the two decoders counts against squared error.
const DRIFT_WEIGHT: i64 = 128;
/// A larger drift pulls no harder, because closing it at once would be heard as noise.
const MAX_WEIGHED_DRIFT: i64 = 512;

/// Holds a channel's last sample, and its index into the table of steps.
#[derive(Clone, Copy, Default)]
struct ChannelState {
    sample: i16,
    index: usize,
}

impl ChannelState {
    /// Returns the state after one code. The magnitude is rounded as the IMA reference does it.
    fn after(self, code: u8) -> Self {
        let part = |bit: u8| i32::from(code >> bit & 1) * (STEPS[self.index] >> (2 - bit));
        let magnitude = (STEPS[self.index] >> 3) + part(0) + part(1) + part(2);
        self.moved(code, magnitude)
    }

    /// Returns the state after one code in ScummVM, which rounds the magnitude only once.
    fn after_in_scummvm(self, code: u8) -> Self {
        self.moved(code, (2 * i32::from(code & !SIGN_BIT) + 1) * STEPS[self.index] / 8)
    }

    /// Returns the state after a code whose magnitude has been worked out.
    fn moved(self, code: u8, magnitude: i32) -> Self {
        let sample =
            i32::from(self.sample) + if code & SIGN_BIT == 0 { magnitude } else { -magnitude };
        let index = self.index.saturating_add_signed(INDEX_CHANGES[usize::from(code & !SIGN_BIT)]);
        Self { sample: sample.clamp(-0x8000, 0x7fff) as i16, index: index.min(STEPS.len() - 1) }
    }
}

/// Holds a channel's state under both rules of decoding.
#[derive(Clone, Copy, Default)]
struct BothDecoders {
    reference: ChannelState,
    scummvm: ChannelState,
}

impl BothDecoders {
    fn after(self, code: u8) -> Self {
        Self { reference: self.reference.after(code), scummvm: self.scummvm.after_in_scummvm(code) }
    }

    /// Returns how far ScummVM's sample is above the reference's.
    fn drift(self) -> i64 {
        i64::from(self.scummvm.sample) - i64::from(self.reference.sample)
    }

    /// Returns the code that brings both decoders closest to `sample`. Their drift changes by only
    /// a few units a code but adds up, so codes that lessen it are favoured.
    fn best_code(self, sample: i16) -> u8 {
        let pull = DRIFT_WEIGHT * self.drift().clamp(-MAX_WEIGHED_DRIFT, MAX_WEIGHED_DRIFT);
        let cost = |code: &u8| {
            let next = self.after(*code);
            let error = |state: ChannelState| i64::from(state.sample.abs_diff(sample)).pow(2);
            // Only rounding counts, or a decoder would be driven into clipping to close the gap.
            let change = (next.drift() - self.drift()).clamp(-3, 3);
            error(next.reference) + error(next.scummvm) + pull * change
        };
        (0..16).min_by_key(cost).unwrap_or(0)
    }
}

fn codes(audio: &[u8]) -> impl Iterator<Item = u8> {
    audio.iter().flat_map(|byte| [byte >> 4, byte & 0xf])
}

/// Yields, for each sample, the state of its channel once the sample has been decoded.
fn states(audio: &[u8], channels: usize) -> impl Iterator<Item = ChannelState> {
    let mut states = [ChannelState::default(); 2];
    codes(audio).zip((0..channels).cycle()).map(move |(code, channel)| {
        states[channel] = states[channel].after(code);
        states[channel]
    })
}

/// Returns the 16-bit little-endian samples of `frames` frames.
pub fn decode(audio: &[u8], channels: usize, frames: usize) -> Vec<u8> {
    let mut samples = Vec::with_capacity(frames * channels * 2);
    states(audio, channels)
        .take(frames * channels)
        .for_each(|state| samples.extend(state.sample.to_le_bytes()));
    samples
}

/// Encodes 16-bit little-endian samples, and also returns whether all came out exactly. The `old`
/// codes are kept for as long as they are exact, so that audio before an edit keeps its bytes.
pub fn encode(samples: &[u8], channels: usize, old: &[u8]) -> (Vec<u8>, bool) {
    if let Some(audio) = encode_exactly(samples, channels, old) {
        return (audio, true);
    }
    let mut states = [BothDecoders::default(); 2];
    let mut old = codes(old);
    let mut is_unedited = true;
    let mut audio = vec![0; samples.len().div_ceil(4)];
    for (n, &sample) in samples.as_chunks().0.iter().enumerate() {
        let state = &mut states[n % channels];
        let sample = i16::from_le_bytes(sample);
        let code = match old.next() {
            Some(code) if is_unedited && state.reference.after(code).sample == sample => code,
            _ => {
                is_unedited = false;
                state.best_code(sample)
            }
        };
        *state = state.after(code);
        put_code(&mut audio, n, code);
    }
    (audio, false)
}

/// Returns codes that give exactly these samples, as there are for a copy of an ADPCM sound.
fn encode_exactly(samples: &[u8], channels: usize, old: &[u8]) -> Option<Vec<u8>> {
    let mut states = [ChannelState::default(); 2];
    let mut old = codes(old);
    let mut audio = vec![0; samples.len().div_ceil(4)];
    for (n, &sample) in samples.as_chunks().0.iter().enumerate() {
        let state = &mut states[n % channels];
        let sample = i16::from_le_bytes(sample);
        let mut candidates = old.next().into_iter().chain(0..16);
        let code = candidates.find(|&code| state.after(code).sample == sample)?;
        *state = state.after(code);
        put_code(&mut audio, n, code);
    }
    Some(audio)
}

fn put_code(audio: &mut [u8], n: usize, code: u8) {
    audio[n / 2] |= if n.is_multiple_of(2) { code << 4 } else { code };
}

/// Returns the `ADPC` chunk for new audio. It has an entry for each frame that the `old` chunk
/// lists and the audio still has.
pub fn seek_table(old: &[u8], audio: &[u8], channels: usize, frames: u32) -> Vec<u8> {
    let count = Reader::new(old).u16().unwrap_or(0).into();
    let entries = old.get(4..).unwrap_or_default().chunks_exact(4 + 4 * channels).take(count);
    let mut wanted: Vec<u32> = entries.filter_map(|entry| Reader::new(entry).u32().ok()).collect();
    wanted.retain(|&frame| frame <= frames);
    wanted.sort_unstable();

    let mut table = [wanted.len() as u16, channels as u16].map(u16::to_be_bytes).concat();
    let mut coming = states(audio, channels);
    let mut reached = 0;
    let mut current = vec![ChannelState::default(); channels];
    for frame in wanted {
        let passed = coming.by_ref().take((frame - reached) as usize * channels);
        for (n, state) in passed.enumerate() {
            current[n % channels] = state;
        }
        reached = frame;
        table.put_u32(frame);
        for state in &current {
            table.put_u16(state.sample as u16);
            table.put_u16(state.index as u16);
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hex;

    #[test]
    fn scummvm_rounds_the_magnitude_once() {
        let mut state = ChannelState::default();
        for (code, expected) in codes(&hex("773b0f")).zip([13, 43, 72, 45, 48, 2]) {
            state = state.after_in_scummvm(code);
            assert_eq!(state.sample, expected);
        }
    }

    #[test]
    fn no_offset_builds_up_under_either_rule() {
        let sawtooth = |n: i32| (n % 200 * 100 - 10_000) as i16;
        let tone = |n: i32| ((f64::from(n) * 0.11).sin() * 16_000.0) as i16;
        for wave in [&sawtooth as &dyn Fn(i32) -> i16, &tone] {
            let samples: Vec<u8> = (0..200_000).flat_map(|n| wave(n).to_le_bytes()).collect();
            let mut state = BothDecoders::default();
            let mut worst = 0;
            for code in codes(&encode(&samples, 1, &[]).0) {
                state = state.after(code);
                worst = worst.max(state.drift().abs());
            }
            assert!(worst < 100, "the decoders drift {worst} apart");
        }
    }

    #[test]
    fn the_seek_table_has_the_states_at_the_frames_that_are_left() {
        let old = hex("0003 0001  00000000 11112222  00000003 11112222  00000009 11112222");
        let expected = hex("0002 0001  00000000 00000000  00000003 0046000f");
        assert_eq!(seek_table(&old, &hex("773b0f"), 1, 6), expected);
    }
}
