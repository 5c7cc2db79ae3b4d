//! Reads a WAV's `fmt ` chunk, which says how the samples are stored.

use std::ops::RangeInclusive;

use super::sound::SampleFormat;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};

/// The sample rates that a saved WAV may have.
pub const SAMPLE_RATES: RangeInclusive<u32> = 100..=768_000;
/// The next step after any form of WAV is refused.
pub const EXPORT_AS_PCM: &str = "export it as a 16-bit PCM WAV";

// These are the format tags.
const INTEGER: u16 = 1;
const MS_ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const IMA_ADPCM: u16 = 0x11;
const EXTENSIBLE: u16 = 0xfffe;

/// The last bytes of every extensible format's GUID that stands for a format tag.
const GUID_END: [u8; 8] = [0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];

/// The byte order of a WAV's numbers. Only RIFX files are big-endian.
#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub fn u16(self, reader: &mut Reader) -> Result<u16> {
        if self == Self::Big { reader.u16() } else { reader.u16_le() }
    }

    pub fn u32(self, reader: &mut Reader) -> Result<u32> {
        if self == Self::Big { reader.u32() } else { reader.u32_le() }
    }
}

/// The way in which samples are coded.
#[derive(PartialEq)]
pub enum WavEncoding {
    Integer,
    Float,
    ALaw,
    MuLaw,
    ImaAdpcm,
    /// Microsoft's ADPCM, with the pairs of prediction coefficients that its blocks choose from.
    MsAdpcm(Vec<[i16; 2]>),
}

/// The contents of a `fmt ` chunk.
pub struct WavFormat {
    pub encoding: WavEncoding,
    pub order: ByteOrder,
    /// The format of the samples once they are decoded.
    pub decoded: SampleFormat,
    /// A bit for each speaker that has a channel, or 0 if the file does not say.
    pub speakers: u32,
    /// The size of a block, which is the least that can be decoded alone.
    pub block_bytes: usize,
    /// The number of sample frames in a whole block. Only ADPCM has more than one.
    pub block_frames: usize,
}

impl WavFormat {
    pub fn read(body: &[u8], order: ByteOrder) -> Result<Self> {
        let word = |offset| order.u16(&mut Reader::at(body, offset));
        let long = |offset| order.u32(&mut Reader::at(body, offset));
        let is_extensible = body.len() >= 2 && word(0)? == EXTENSIBLE;
        ensure!(
            body.len() >= if is_extensible { 40 } else { 16 },
            invalid,
            "the WAV's fmt chunk is cut short; {EXPORT_AS_PCM}"
        );
        let mut tag = word(0)?;
        let channels = word(2)?;
        let rate = long(4)?;
        let block_bytes = usize::from(word(12)?);
        let bits = word(14)?;
        let mut speakers = 0;
        let mut extra = body.get(18..).unwrap_or_default();
        if is_extensible {
            ensure!(
                body[32..40] == GUID_END,
                invalid,
                "the WAV is Ambisonic, or in another special extensible form; {EXPORT_AS_PCM}"
            );
            // In a RIFX file, writers disagree on which half of the GUID's first field has the tag.
            speakers = long(20)?;
            tag = word(24)? | word(26)?;
            extra = &body[40..];
        }
        ensure!(
            (1..=64).contains(&channels),
            invalid,
            "the WAV has {channels} channels, and 1 to 64 work; export it as mono or stereo"
        );
        ensure!(
            SAMPLE_RATES.contains(&rate),
            invalid,
            "the WAV is at {rate} Hz; export it at a rate from 100 to 768000 Hz"
        );

        let sample_bytes = bits.div_ceil(8);
        let (encoding, decoded_bits) = match (tag, bits) {
            (INTEGER, 1..=32 | 64) => (WavEncoding::Integer, sample_bytes * 8),
            (FLOAT, 32 | 64) => (WavEncoding::Float, bits),
            (A_LAW, 8) => (WavEncoding::ALaw, 16),
            (MU_LAW, 8) => (WavEncoding::MuLaw, 16),
            (IMA_ADPCM, 4) => (WavEncoding::ImaAdpcm, 16),
            (MS_ADPCM, 4) => (WavEncoding::MsAdpcm(read_coefficients(extra, order)?), 16),
            _ => {
                let name = encoding_name(tag, bits);
                let problem = format!("the WAV holds {name}, which is not decoded");
                return Err(Error::invalid(problem).advise(EXPORT_AS_PCM));
            }
        };
        let decoded = SampleFormat { rate, bits: decoded_bits, channels };
        let mut format = Self { encoding, order, decoded, speakers, block_bytes, block_frames: 1 };
        if matches!(tag, IMA_ADPCM | MS_ADPCM) {
            let room = format.adpcm_frames_in(block_bytes);
            let stated = usize::from(order.u16(&mut Reader::new(extra)).unwrap_or(0));
            format.block_frames = if stated == 0 { room } else { stated };
            ensure!(
                (1..=room).contains(&format.block_frames),
                invalid,
                "the WAV's ADPCM blocks of {block_bytes} bytes are too small for their samples; {EXPORT_AS_PCM}"
            );
        } else {
            // Writers disagree on which end of a wider slot holds the sample, so that is refused.
            // A stated size that is too small can only be a slip, and is ignored.
            format.block_bytes = usize::from(sample_bytes * channels);
            ensure!(
                block_bytes <= format.block_bytes,
                invalid,
                "the WAV pads its {bits}-bit samples to frames of {block_bytes} bytes; {EXPORT_AS_PCM}"
            );
        }
        Ok(format)
    }

    /// Returns the number of sample frames in that many stored bytes. The last block may be short.
    pub fn frames_in(&self, bytes: u64) -> u64 {
        let blocks = bytes / self.block_bytes as u64;
        let rest = bytes % self.block_bytes as u64;
        let last = self.adpcm_frames_in(rest as usize).min(self.block_frames);
        blocks * self.block_frames as u64 + last as u64
    }

    /// Returns the number of sample frames that an ADPCM block of this size has room for.
    fn adpcm_frames_in(&self, bytes: usize) -> usize {
        let channels = usize::from(self.decoded.channels);
        match self.encoding {
            WavEncoding::ImaAdpcm if bytes >= 4 * channels && channels == 1 => 1 + (bytes - 4) * 2,
            WavEncoding::ImaAdpcm if bytes >= 4 * channels => 1 + (bytes / (4 * channels) - 1) * 8,
            WavEncoding::MsAdpcm(_) if bytes >= 7 * channels => {
                2 + (bytes - 7 * channels) * 2 / channels
            }
            _ => 0,
        }
    }
}

/// Reads the coefficients of Microsoft's ADPCM. A file that lists none has the standard ones.
fn read_coefficients(extra: &[u8], order: ByteOrder) -> Result<Vec<[i16; 2]>> {
    const STANDARD: [[i16; 2]; 7] =
        [[256, 0], [512, -256], [0, 0], [192, 64], [240, 0], [460, -208], [392, -232]];
    let mut reader = Reader::new(extra.get(2..).unwrap_or_default());
    let count = usize::from(order.u16(&mut reader).unwrap_or(0));
    if count == 0 {
        return Ok(STANDARD.to_vec());
    }
    ensure!(
        reader.rest().len() >= 4 * count,
        invalid,
        "the WAV's list of ADPCM coefficients is cut short; {EXPORT_AS_PCM}"
    );
    reader.list(count, |reader| Ok([order.u16(reader)? as i16, order.u16(reader)? as i16]))
}

/// Names an encoding as an editor's export dialog would.
fn encoding_name(tag: u16, bits: u16) -> String {
    match tag {
        INTEGER => format!("{bits}-bit PCM"),
        FLOAT => format!("{bits}-bit float"),
        A_LAW => format!("{bits}-bit A-law"),
        MU_LAW => format!("{bits}-bit mu-law"),
        IMA_ADPCM | MS_ADPCM => format!("{bits}-bit ADPCM"),
        0x20 => "Yamaha ADPCM".into(),
        0x31 => "GSM".into(),
        0x50 => "MP2".into(),
        0x55 => "MP3".into(),
        0xff => "AAC".into(),
        0x160..=0x163 => "WMA".into(),
        0x2000 => "AC-3".into(),
        0xf1ac => "FLAC".into(),
        _ => format!("sound in encoding {tag:#06x}"),
    }
}
