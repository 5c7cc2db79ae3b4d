//! Decodes a WAV's big-endian, A-law, mu-law or ADPCM samples to little-endian PCM as they are
//! read.

use std::sync::Arc;

use audio_codec_algorithms::{AdpcmImaState, decode_adpcm_ima, decode_alaw, decode_ulaw};

use super::wav_format::{ByteOrder, EXPORT_AS_PCM, WavEncoding, WavFormat};
use crate::blob::{Blob, ReadAt};
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};

/// Returns the PCM samples of a `data` chunk. `stated_frames` is the count in the `fact` chunk,
/// which says how much of the last ADPCM block is filler.
pub fn samples(format: WavFormat, data: &Blob, stated_frames: Option<u32>) -> Blob {
    let mut frames = format.frames_in(data.len());
    if let Some(stated) = stated_frames.map(u64::from)
        && stated > 0
        && stated < frames
        && frames - stated < format.block_frames as u64
    {
        frames = stated;
    }
    let len = frames * format.decoded.frame_bytes() as u64;
    let is_pcm = matches!(format.encoding, WavEncoding::Integer | WavEncoding::Float);
    if is_pcm && format.order == ByteOrder::Little {
        return data.slice(0..len);
    }
    Blob::lazy(Arc::new(BlockDecoder { format, data: data.clone() }), len)
}

/// A reader that decodes only the blocks that are asked for, so a long file needs little memory.
struct BlockDecoder {
    format: WavFormat,
    data: Blob,
}

impl ReadAt for BlockDecoder {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let WavFormat { block_bytes, block_frames, decoded, .. } = self.format;
        let decoded_block_bytes = block_frames * decoded.frame_bytes();
        let first = offset / decoded_block_bytes as u64;
        let skipped = (offset % decoded_block_bytes as u64) as usize;
        let count = (skipped + buffer.len()).div_ceil(decoded_block_bytes);
        let stored = self.data.read(first * block_bytes as u64, count * block_bytes)?;
        let mut pcm = Vec::with_capacity(count * decoded_block_bytes);
        for block in stored.chunks(block_bytes) {
            self.decode_block(block, &mut pcm)?;
        }
        let wanted = pcm.get(skipped..skipped + buffer.len());
        buffer.copy_from_slice(wanted.ok_or_else(|| Error::internal("read past a WAV's end"))?);
        Ok(())
    }
}

impl BlockDecoder {
    fn decode_block(&self, block: &[u8], pcm: &mut Vec<u8>) -> Result<()> {
        let format = &self.format;
        match &format.encoding {
            WavEncoding::Integer | WavEncoding::Float => {
                for sample in block.chunks_exact(usize::from(format.decoded.bits / 8)) {
                    pcm.extend(sample.iter().rev());
                }
            }
            WavEncoding::ALaw => put_samples(pcm, block.iter().map(|&code| decode_alaw(code))),
            WavEncoding::MuLaw => put_samples(pcm, block.iter().map(|&code| decode_ulaw(code))),
            WavEncoding::ImaAdpcm => put_samples(pcm, decode_ima_block(format, block)?),
            WavEncoding::MsAdpcm(coefficients) => {
                put_samples(pcm, decode_ms_block(format, coefficients, block)?)
            }
        }
        Ok(())
    }
}

fn put_samples(pcm: &mut Vec<u8>, samples: impl IntoIterator<Item = i16>) {
    pcm.extend(samples.into_iter().flat_map(i16::to_le_bytes));
}

/// Decodes a block of IMA ADPCM. The channels take turns with four bytes each, of which the first
/// turn holds their states. The low nibble of a byte comes first.
fn decode_ima_block(format: &WavFormat, block: &[u8]) -> Result<Vec<i16>> {
    let channels = usize::from(format.decoded.channels);
    let frames = format.frames_in(block.len() as u64) as usize;
    let mut samples = vec![0; frames * channels];
    for channel in 0..channels {
        // sox writes a block in this byte order even in a RIFX file.
        let mut header = Reader::at(block, 4 * channel);
        let predictor = header.u16_le()? as i16;
        let step_index = header.u8()?;
        let mut state = AdpcmImaState { predictor, step_index };
        samples[channel] = predictor;
        for n in 0..frames - 1 {
            let byte = block[4 * ((1 + n / 8) * channels + channel) + n % 8 / 2];
            let code = if n % 2 == 0 { byte & 0xf } else { byte >> 4 };
            samples[(n + 1) * channels + channel] = decode_adpcm_ima(code, &mut state);
        }
    }
    Ok(samples)
}

/// Decodes a block of Microsoft's ADPCM. It starts with each channel's choice of coefficients,
/// then their steps, second samples and first samples. The high nibble of a byte comes first.
fn decode_ms_block(format: &WavFormat, table: &[[i16; 2]], block: &[u8]) -> Result<Vec<i16>> {
    /// Each code multiplies the step by its entry here, in 256ths.
    const STEP_FACTORS: [i64; 16] =
        [230, 230, 230, 230, 307, 409, 512, 614, 768, 614, 512, 409, 307, 230, 230, 230];
    let channels = usize::from(format.decoded.channels);
    let len = format.frames_in(block.len() as u64) as usize * channels;
    let mut reader = Reader::new(block);
    let choices = reader.take(channels)?;
    ensure!(
        choices.iter().all(|&choice| usize::from(choice) < table.len()),
        invalid,
        "a block of the WAV's ADPCM is damaged; {EXPORT_AS_PCM}"
    );
    let mut read_row = || reader.list(channels, |reader| Ok(reader.u16_le()? as i16));
    let mut steps: Vec<i64> = read_row()?.into_iter().map(i64::from).collect();
    let second = read_row()?;
    let first = read_row()?;
    let mut samples = [first, second].concat();
    for code in reader.rest().iter().flat_map(|byte| [byte >> 4, byte & 0xf]) {
        let at = samples.len();
        let channel = at % channels;
        let [near, far] = table[usize::from(choices[channel])].map(i64::from);
        let last = samples[at - channels];
        let before = samples[at - 2 * channels];
        let predicted = (i64::from(last) * near + i64::from(before) * far) >> 8;
        let signed_code = i64::from((code << 4) as i8 >> 4);
        samples.push((predicted + signed_code * steps[channel]).clamp(-0x8000, 0x7fff) as i16);
        steps[channel] =
            ((steps[channel] * STEP_FACTORS[usize::from(code)]) >> 8).clamp(16, i32::MAX.into());
    }
    samples.truncate(len);
    Ok(samples)
}
