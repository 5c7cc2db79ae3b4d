//! Converts a recording's rate, depth and channels, a piece at a time.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler, SincInterpolationParameters, WindowFunction};

use super::Notes;
use super::sound::Form;
use super::wav_read::Recording;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::limits;

const PIECE_FRAMES: usize = 4096;

/// Where frame `frame` of one rate falls at another.
pub fn scaled(frame: u64, from: Form, to: Form) -> u64 {
    (frame * u64::from(to.rate) + u64::from(from.rate / 2)) / u64::from(from.rate)
}

/// The recording's samples in `form`, which may take `limit` bytes.
pub fn convert(recording: &Recording, form: Form, limit: u64, notes: &mut Notes) -> Result<Blob> {
    let len = scaled(recording.frames(), recording.form, form) * form.frame_bytes() as u64;
    limits::check_bytes(&format!("as {form}, the sound"), len, limit)?;
    if recording.form == form {
        return Ok(recording.samples.clone());
    }

    let mut input = Mixer { recording, channels: form.channels.into(), position: 0, lossy: false };
    let mut output = Quantizer { bits: form.bits, bytes: Vec::new(), lossy: false };
    if recording.form.rate == form.rate {
        while (output.bytes.len() as u64) < len {
            output.put(&input.next(PIECE_FRAMES)?);
        }
    } else {
        change_rate(&mut input, form, len, &mut output)?;
    }
    output.bytes.truncate(len as usize);
    if input.lossy || output.lossy || form.rate < recording.form.rate {
        notes.warn(format!(
            "converting from {} to the stored {form} lost some detail",
            recording.form
        ));
    }
    Ok(output.bytes.into())
}

fn change_rate(input: &mut Mixer, form: Form, len: u64, output: &mut Quantizer) -> Result<()> {
    fn failed(error: impl std::fmt::Display) -> Error {
        Error::invalid(format_args!("cannot resample: {error}"))
    }
    let channels = input.channels;
    let ratio = f64::from(form.rate) / f64::from(input.recording.form.rate);
    let filter = SincInterpolationParameters::new(256, WindowFunction::BlackmanHarris2);
    let mut resampler =
        Async::new_sinc(ratio, 1.0, &filter, PIECE_FRAMES, channels, FixedAsync::Output)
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

/// Reads a recording as numbers from -1 to 1 in one or two channels, and then as silence.
struct Mixer<'a> {
    recording: &'a Recording,
    channels: usize,
    position: u64,
    lossy: bool,
}

impl Mixer<'_> {
    fn next(&mut self, frames: usize) -> Result<Vec<f64>> {
        let Recording { form, float, samples, .. } = self.recording;
        let bytes = samples.read(self.position, frames * form.frame_bytes())?;
        self.position += bytes.len() as u64;
        let levels: Vec<f64> =
            bytes.chunks_exact(usize::from(form.bits / 8)).map(|s| level(s, *float)).collect();

        let mut mixed = Vec::with_capacity(frames * self.channels);
        for frame in levels.chunks_exact(form.channels.into()) {
            // Channels past the wanted ones are heard in all of them.
            let (own, shared) = frame.split_at(self.channels.min(frame.len()));
            self.lossy |= shared.iter().any(|level| *level != own[0]);
            let sum: f64 = shared.iter().sum();
            let wanted = own.iter().cycle().take(self.channels);
            mixed.extend(wanted.map(|level| (level + sum) / (1 + shared.len()) as f64));
        }
        mixed.resize(frames * self.channels, 0.0);
        Ok(mixed)
    }
}

fn level(sample: &[u8], float: bool) -> f64 {
    let level = match (sample, float) {
        (&[a, b, c, d], true) => f32::from_le_bytes([a, b, c, d]).into(),
        (&[a, b, c, d, e, f, g, h], _) => f64::from_le_bytes([a, b, c, d, e, f, g, h]),
        (&[unsigned], _) => (f64::from(unsigned) - 128.0) / 128.0,
        _ => {
            let mut widened = [0; 4];
            widened[4 - sample.len()..].copy_from_slice(sample);
            f64::from(i32::from_le_bytes(widened)) / 2_147_483_648.0
        }
    };
    if level.is_finite() { level } else { 0.0 }
}

/// Rounds without dither, so that saving one file twice gives one result.
struct Quantizer {
    bits: u16,
    bytes: Vec<u8>,
    lossy: bool,
}

impl Quantizer {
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
