//! Converts a WAV's sample rate, depth and channels, a piece at a time.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Async, FixedAsync, Resampler, SincInterpolationParameters, WindowFunction, calculate_cutoff,
};

use super::downmix;
use super::sound::SampleFormat;
use super::warnings::Warnings;
use super::wav_read::ParsedWav;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::limits;
use crate::warning::WarningKind;

/// The number of sample frames that are produced at a time.
const PIECE_FRAMES: usize = 4096;
/// Roughly the most sample frames that are read for one piece.
const MAX_INPUT_FRAMES: f64 = 1e6;
/// The length of the low-pass filter, in samples at the lower of the two rates.
const FILTER_SAMPLES: f64 = 256.0;
/// The most samples of the input that the filter may span, which bounds its memory.
const MAX_FILTER_TAPS: f64 = 524_288.0;

/// Converts a position in sample frames from one rate to another.
pub fn scale_position(frame: u64, from: SampleFormat, to: SampleFormat) -> u64 {
    (frame * u64::from(to.rate) + u64::from(from.rate / 2)) / u64::from(from.rate)
}

/// Returns the number of bytes that the whole WAV takes in `format`.
pub fn converted_len(wav: &ParsedWav, format: SampleFormat) -> u64 {
    scale_position(wav.frames(), wav.format, format).saturating_mul(format.frame_bytes() as u64)
}

/// Returns the WAV's samples in `format`, and warns if that loses detail. It fails if they would
/// take over `limit` bytes.
pub fn convert(
    wav: &ParsedWav,
    format: SampleFormat,
    limit: u64,
    warnings: &mut Warnings,
) -> Result<Blob> {
    convert_start(wav, format, u64::MAX, limit, warnings)
}

/// Converts as [`convert`] does, but only as much of the WAV as gives the first `wanted` bytes.
pub fn convert_start(
    wav: &ParsedWav,
    format: SampleFormat,
    wanted: u64,
    limit: u64,
    warnings: &mut Warnings,
) -> Result<Blob> {
    let len = converted_len(wav, format).min(wanted);
    limits::check_bytes(&format!("as {format}, the sound"), len, limit)?;
    if wav.format == format {
        return Ok(wav.samples.slice(0..len));
    }

    let mut input = Mixer::new(wav, format.channels)?;
    let mut output = SampleWriter { bits: format.bits, bytes: Vec::new(), lossy: false };
    if wav.format.rate == format.rate {
        while (output.bytes.len() as u64) < len {
            output.put(&input.next(PIECE_FRAMES)?);
        }
    } else {
        change_rate(&mut input, format, len, &mut output)?;
    }
    output.bytes.truncate(len as usize);
    if input.lossy || output.lossy || format.rate < wav.format.rate {
        warnings.warn(
            WarningKind::LostSoundDetail,
            format!("converting from {} to the stored {format} lost some detail", wav.format),
        );
    }
    Ok(output.bytes.into())
}

/// Resamples `input` until `output` has at least `len` bytes.
fn change_rate(
    input: &mut Mixer,
    format: SampleFormat,
    len: u64,
    output: &mut SampleWriter,
) -> Result<()> {
    fn failed(error: impl std::fmt::Display) -> Error {
        Error::invalid(format_args!("cannot resample: {error}"))
    }
    let channels = input.weights.len();
    let ratio = f64::from(format.rate) / f64::from(input.wav.format.rate);
    // A steep drop in rate takes smaller pieces, or the input for one would fill gigabytes.
    let piece_frames = ((MAX_INPUT_FRAMES * ratio) as usize).clamp(1, PIECE_FRAMES);
    let filter = low_pass_filter(ratio);
    let mut resampler =
        Async::new_sinc(ratio, 1.0, &filter, piece_frames, channels, FixedAsync::Output)
            .map_err(failed)?;
    let mut delay = resampler.output_delay() * channels;
    while (output.bytes.len() as u64) < len {
        let frames = resampler.input_frames_next();
        let piece = input.next(frames)?;
        let piece = InterleavedSlice::new(&piece, channels, frames).map_err(failed)?;
        let resampled = resampler.process(&piece, None).map_err(failed)?.take_data();
        let skipped = delay.min(resampled.len());
        delay -= skipped;
        output.put(&resampled[skipped..]);
    }
    Ok(())
}

/// Designs the filter for a change of rate. The steeper a drop is, the more input samples the
/// filter must span to be as sharp at the new rate. Otherwise high tones come through as aliases.
fn low_pass_filter(ratio: f64) -> SincInterpolationParameters {
    let window = WindowFunction::BlackmanHarris2;
    let drop = ratio.min(1.0);
    let taps = (FILTER_SAMPLES / drop).min(MAX_FILTER_TAPS).ceil();
    let samples_at_lower_rate = ((taps * drop) as usize).max(32);
    SincInterpolationParameters::new(taps as usize, window)
        .f_cutoff(calculate_cutoff(samples_at_lower_rate, window))
        // A long filter is smooth, so it needs fewer points between its taps.
        .oversampling_factor(((128.0 * drop) as usize).max(4))
}

/// A reader that gives a WAV's samples as numbers from -1 to 1, mixed to one or two channels. After
/// the end it gives silence.
struct Mixer<'a> {
    wav: &'a ParsedWav,
    /// For each channel of the mix, the weight of each channel of the WAV.
    weights: Vec<Vec<f64>>,
    position: u64,
    /// Whether channels that differ have been mixed together.
    lossy: bool,
}

impl<'a> Mixer<'a> {
    fn new(wav: &'a ParsedWav, channels: u16) -> Result<Self> {
        let weights = downmix::weights(wav.format.channels, wav.speakers, channels);
        let mut mixer = Self { wav, weights, position: 0, lossy: false };
        if wav.format.channels > 2 {
            mixer.limit_peak()?;
        }
        Ok(mixer)
    }

    /// Turns the mix down if it would peak above the loudest channel, so that it cannot clip.
    fn limit_peak(&mut self) -> Result<()> {
        let peak = |levels: &[f64], so_far: f64| {
            levels.iter().fold(so_far, |peak, level| peak.max(level.abs()))
        };
        let mut source_peak = 0.0;
        let mut mixed_peak = 0.0;
        while self.position < self.wav.samples.len() {
            let levels = self.read_levels(PIECE_FRAMES)?;
            source_peak = peak(&levels, source_peak);
            mixed_peak = peak(&self.mix(&levels), mixed_peak);
        }
        self.position = 0;
        if mixed_peak > source_peak {
            for weight in self.weights.iter_mut().flatten() {
                *weight *= source_peak / mixed_peak;
            }
        }
        Ok(())
    }

    /// Returns the next `frames` sample frames of the mix.
    fn next(&mut self, frames: usize) -> Result<Vec<f64>> {
        let levels = self.read_levels(frames)?;
        let mut mixed = self.mix(&levels);
        mixed.resize(frames * self.weights.len(), 0.0);
        Ok(mixed)
    }

    fn read_levels(&mut self, frames: usize) -> Result<Vec<f64>> {
        let ParsedWav { format, float, samples, .. } = self.wav;
        let bytes = samples.read(self.position, frames * format.frame_bytes())?;
        self.position += bytes.len() as u64;
        Ok(bytes
            .chunks_exact(usize::from(format.bits / 8))
            .map(|sample| level(sample, *float))
            .collect())
    }

    fn mix(&mut self, levels: &[f64]) -> Vec<f64> {
        let mut mixed = Vec::new();
        for frame in levels.chunks_exact(self.wav.format.channels.into()) {
            if frame.len() > self.weights.len() {
                self.lossy |= frame.iter().any(|level| *level != frame[0]);
            }
            for weights in &self.weights {
                mixed.push(frame.iter().zip(weights).map(|(level, weight)| level * weight).sum());
            }
        }
        mixed
    }
}

/// Converts one little-endian sample to a number from -1 to 1.
fn level(sample: &[u8], float: bool) -> f64 {
    let level = match (sample, float) {
        (&[a, b, c, d], true) => f32::from_le_bytes([a, b, c, d]).into(),
        (&[a, b, c, d, e, f, g, h], true) => f64::from_le_bytes([a, b, c, d, e, f, g, h]),
        (&[unsigned], _) => (f64::from(unsigned) - 128.0) / 128.0,
        _ => {
            let mut widened = [0; 8];
            widened[8 - sample.len()..].copy_from_slice(sample);
            i64::from_le_bytes(widened) as f64 / -(i64::MIN as f64)
        }
    };
    if level.is_finite() { level } else { 0.0 }
}

/// A writer of 8-bit or 16-bit samples. It rounds without dither, so that saving the same file
/// twice gives the same result.
struct SampleWriter {
    bits: u16,
    bytes: Vec<u8>,
    lossy: bool,
}

impl SampleWriter {
    fn put(&mut self, levels: &[f64]) {
        let scale = f64::from(1u32 << (self.bits - 1));
        for level in levels {
            let rounded = (level * scale).round().clamp(-scale, scale - 1.0);
            self.lossy |= rounded != level * scale;
            match self.bits {
                8 => self.bytes.push((rounded + 128.0) as u8),
                _ => self.bytes.extend((rounded as i16).to_le_bytes()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steepest_drop_in_rate_needs_little_memory() {
        let format = SampleFormat { rate: 768_000, bits: 8, channels: 2 };
        let samples = Blob::repeating(0x80, 2 * 2 * 768_000);
        let wav = ParsedWav { samples, ..ParsedWav::empty(format) };
        let slowest = SampleFormat { rate: 1, ..format };
        let converted = convert(&wav, slowest, 100, &mut Warnings::default()).unwrap();
        assert_eq!(*converted.bytes().unwrap(), [0x80; 4]);
    }
}
