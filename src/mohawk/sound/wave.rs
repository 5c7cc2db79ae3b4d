//! Reads and writes a Mohawk sound: optional chunks, then `Data` with its fields and its audio.
//!
//! See "Sounds" in docs/formats.md.

use std::ops::Range;

use super::wrapper::{self, Chunk};
use super::{adpcm, cues, mpeg};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits;
use crate::media::Warnings;
use crate::media::sound::{Cue, Loop, Marks, SampleFormat, Sound};
use crate::mohawk::container::key::Tag;
use crate::warning::WarningKind;

/// The audio follows this many bytes of fields in the `Data` chunk.
const FIELDS_BYTES: u64 = 20;
/// This loop count repeats the loop without end.
const FOREVER: u16 = 0xffff;
const MAX_CHUNKS: usize = 16;
const CUES: &Tag = b"Cue#";
const SEEK_TABLE: &Tag = b"ADPC";
const DATA: &Tag = b"Data";

/// Says whose tools wrote a sound, which decides how strictly it is read.
#[derive(Clone, Copy, PartialEq)]
pub enum WaveVariant {
    /// Zoombinis and the other games with `\0SND` have exact lengths.
    Zoombinis,
    /// Riven, Myst and the rest have lengths that cannot be trusted.
    OtherGames,
}

/// Says how the audio is stored. The numbers are those of the `Data` chunk's field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AudioEncoding {
    Raw = 0,
    Adpcm = 1,
    Mpeg = 2,
}

/// Holds a stored sound whose audio has not been decoded.
#[derive(Clone)]
pub struct MohawkWave {
    variant: WaveVariant,
    /// These are the chunks before `Data`.
    chunks: Vec<Chunk>,
    cues: Vec<Cue>,
    encoding: AudioEncoding,
    /// This is the format of the decoded samples.
    format: SampleFormat,
    /// The bits field is kept as it is stored, although ADPCM gives 16 bits whatever it says.
    stated_bits: u8,
    frames: u32,
    loop_count: u16,
    loop_frames: Range<u32>,
    audio: Blob,
    /// These bytes follow the wrapper.
    padding: Blob,
}

impl MohawkWave {
    pub fn read(stored: &Blob, variant: WaveVariant) -> Result<Self> {
        ensure!(
            wrapper::has_kind(&stored.read(0, wrapper::HEADER_BYTES as usize)?, b"WAVE"),
            damaged,
            "it does not start as a Mohawk sound"
        );
        let is_lenient = variant == WaveVariant::OtherGames;
        let is_known_at = |at| -> Result<bool> {
            let tag = stored.read(at, 4)?;
            Ok([CUES, SEEK_TABLE, DATA].iter().any(|known| *tag == **known))
        };
        let mut chunks = Vec::new();
        let mut at = wrapper::HEADER_BYTES;
        loop {
            let (tag, mut len) = wrapper::chunk_header(stored, at)?;
            let start = at + 8;
            if is_lenient {
                ensure!(
                    is_known_at(at)?,
                    damaged,
                    "it has an unknown chunk, {}",
                    tag.escape_ascii()
                );
                if &tag == DATA {
                    // `Data` is taken to run to the end, because tools disagree on what its length
                    // counts.
                    len = stored.len() - start;
                } else if len >= 4 && !is_known_at(start + len)? && is_known_at(start + len - 4)? {
                    // Some sounds state a chunk as four bytes longer than it is.
                    len -= 4;
                }
            }
            ensure!(
                start + len <= stored.len(),
                damaged,
                "cut short in its {} chunk",
                tag.escape_ascii()
            );
            ensure!(chunks.len() < MAX_CHUNKS, damaged, "it has no Data chunk");
            let body = stored.slice(start..start + len);
            if &tag == DATA {
                let mut sound = Self::read_data(variant, chunks, &body)?;
                // A stated end that lies within the audio is wrong, and marks no padding.
                let end = wrapper::stated_end(stored)?.next_multiple_of(2);
                if (start + FIELDS_BYTES + sound.audio.len()..stored.len()).contains(&end) {
                    sound.padding = stored.after(end);
                }
                return Ok(sound);
            }
            chunks.push((tag, body));
            at = start + if is_known_at(start + len)? { len } else { len.next_multiple_of(2) };
        }
    }

    /// Reads the fields and finds the audio in `data`, the body of the `Data` chunk.
    fn read_data(variant: WaveVariant, chunks: Vec<Chunk>, data: &Blob) -> Result<Self> {
        let fields = data.read(0, FIELDS_BYTES as usize)?;
        let mut fields = Reader::new(&fields);
        let rate = fields.u16()?.into();
        let stated_frames = fields.u32()?;
        let stated_bits = fields.u8()?;
        let channels = fields.u8()?.into();
        let encoding = match fields.u16()? {
            0 => AudioEncoding::Raw,
            1 => AudioEncoding::Adpcm,
            2 => AudioEncoding::Mpeg,
            other => {
                return Err(Error::unsupported(format_args!(
                    "sound encoding {other} is not converted"
                )));
            }
        };
        let loop_count = fields.u16()?;
        let loop_frames = fields.u32()?..fields.u32()?;
        let format = SampleFormat {
            rate,
            bits: if encoding == AudioEncoding::Raw { stated_bits.into() } else { 16 },
            channels,
        };
        ensure!(
            rate > 0 && matches!((format.bits, format.channels), (8 | 16, 1 | 2)),
            damaged,
            "{format} is no possible form"
        );

        let present = data.after(FIELDS_BYTES);
        let frame_bits =
            u64::from(channels * if encoding == AudioEncoding::Raw { format.bits } else { 4 });
        let frames = u64::from(stated_frames).min(present.len() * 8 / frame_bits) as u32;
        let is_exact = variant == WaveVariant::Zoombinis && encoding == AudioEncoding::Raw;
        let is_enough = frames == stated_frames || !is_exact && frames > 0;
        ensure!(is_enough, damaged, "cut short: it has {frames} of {stated_frames} samples");
        let audio = match encoding {
            AudioEncoding::Mpeg => mpeg::frames(&present)?,
            _ => present.slice(0..(u64::from(frames) * frame_bits).div_ceil(8)),
        };
        let mut sound = Self {
            variant,
            chunks,
            cues: Vec::new(),
            encoding,
            format,
            stated_bits,
            frames,
            loop_count,
            loop_frames,
            audio,
            padding: Blob::default(),
        };
        if encoding == AudioEncoding::Adpcm {
            limits::check_bytes("the decoded sound", sound.samples_len(), limits::EXPANDED_BYTES)?;
        }
        if let Some(chunk) = sound.chunk(CUES) {
            let cues = cues::read(&chunk.read(0, limits::RECORD_BYTES as usize)?);
            sound.cues = match variant {
                // Zoombinis needs no cues, so a list that cannot be read is only carried along.
                WaveVariant::Zoombinis => cues.unwrap_or_default(),
                WaveVariant::OtherGames => cues.within("Cue# chunk")?,
            };
        }
        Ok(sound)
    }

    /// Returns a sound with no samples, for a new resource to be encoded from.
    pub fn empty(variant: WaveVariant, encoding: AudioEncoding, format: SampleFormat) -> Self {
        // An ADPCM sound gets a seek table, because Riven's have one and some readers count on it.
        let mut chunks = Vec::new();
        if encoding == AudioEncoding::Adpcm {
            // The table has one entry, for frame 0. Its other fields are filled in on encoding.
            let mut table = vec![0; 16];
            table[..2].copy_from_slice(&1u16.to_be_bytes());
            chunks.push((*SEEK_TABLE, table.into()));
        }
        Self {
            variant,
            chunks,
            cues: Vec::new(),
            encoding,
            format,
            stated_bits: format.bits as u8,
            frames: 0,
            loop_count: 0,
            loop_frames: 0..0,
            audio: Blob::default(),
            padding: Blob::default(),
        }
    }

    pub fn encoding(&self) -> AudioEncoding {
        self.encoding
    }

    pub fn has_cues(&self) -> bool {
        !self.cues.is_empty()
    }

    /// Returns whether the sound is as the tools of the first Zoombinis wrote them, which are the
    /// only ones that are known well enough to imitate.
    pub fn is_reproducible(&self) -> bool {
        self.variant == WaveVariant::Zoombinis
            && self.encoding == AudioEncoding::Raw
            && self.padding.is_empty()
    }

    /// Returns whether the audio is MPEG, which is neither decoded nor encoded here.
    pub fn is_mpeg(&self) -> bool {
        self.encoding == AudioEncoding::Mpeg
    }

    /// Returns the format of the decoded samples.
    pub fn format(&self) -> SampleFormat {
        self.format
    }

    /// Returns the audio in its stored encoding.
    pub fn audio(&self) -> &Blob {
        &self.audio
    }

    fn chunk(&self, tag: &Tag) -> Option<&Blob> {
        self.chunks.iter().find(|(own, _)| own == tag).map(|(_, body)| body)
    }

    fn set_chunk(&mut self, tag: &Tag, body: Vec<u8>) {
        match self.chunks.iter_mut().find(|(own, _)| own == tag) {
            Some((_, place)) => *place = body.into(),
            None => self.chunks.insert(0, (*tag, body.into())),
        }
    }

    fn samples_len(&self) -> u64 {
        u64::from(self.frames) * self.format.frame_bytes() as u64
    }

    /// Returns the sound with its length, loop and cues, and silence for its samples. It reads
    /// nothing, which is enough to work out the size of its WAV file.
    pub fn without_samples(&self) -> Sound {
        // The stored count is of the repeats, which come after the first play.
        let plays = if self.loop_count == FOREVER { 0 } else { u32::from(self.loop_count) + 1 };
        let repeat = Loop { start: self.loop_frames.start, end: self.loop_frames.end, plays };
        let repeat = if self.loop_count == 0 { None } else { repeat.cut_to(self.frames) };
        let samples = Blob::repeating(self.format.silence(), self.samples_len());
        Sound { format: self.format, samples, marks: Marks { repeat, cues: self.cues.clone() } }
    }

    /// Decodes the sound, which must not be MPEG.
    pub fn sound(&self) -> Result<Sound> {
        let samples = match self.encoding {
            AudioEncoding::Adpcm => {
                let channels = self.format.channels.into();
                adpcm::decode(&self.audio.bytes()?, channels, self.frames as usize).into()
            }
            _ => swap_byte_order(&self.audio, self.format)?,
        };
        Ok(Sound { samples, ..self.without_samples() })
    }

    /// Returns the bytes to store for `sound`, in this resource's encoding and with its other
    /// chunks.
    pub fn encode_with(&self, sound: &Sound, warnings: &mut Warnings) -> Result<Blob> {
        let mut new = Self { frames: sound.frames(), ..self.clone() };
        match self.encoding {
            AudioEncoding::Adpcm => new.set_adpcm(&sound.samples.bytes()?, warnings)?,
            _ => new.audio = swap_byte_order(&sound.samples, self.format)?,
        }
        if sound.marks.repeat != self.without_samples().marks.repeat {
            new.set_loop(sound.marks.repeat, warnings);
        }
        if sound.marks.cues != self.cues {
            new.set_chunk(CUES, cues::write(&sound.marks.cues)?);
        }
        let mut fields = Vec::new();
        fields.put_u16(new.format.rate as u16);
        fields.put_u32(new.frames);
        fields.extend([new.stated_bits, new.format.channels as u8, 0, new.encoding as u8]);
        fields.put_u16(new.loop_count);
        fields.put_u32(new.loop_frames.start);
        fields.put_u32(new.loop_frames.end);
        new.chunks.push((*DATA, Blob::join([fields.into(), new.audio])));
        Ok(Blob::join([wrapper::wrap(b"WAVE", &new.chunks, true), new.padding]))
    }

    fn set_adpcm(&mut self, samples: &[u8], warnings: &mut Warnings) -> Result<()> {
        let channels = self.format.channels.into();
        let (audio, is_exact) = adpcm::encode(samples, channels, &self.audio.bytes()?);
        if !is_exact {
            warnings.warn(
                WarningKind::LostSoundDetail,
                "the sound is stored as ADPCM, which lost some detail",
            );
        }
        if let Some(old) = self.chunk(SEEK_TABLE) {
            let table = adpcm::seek_table(&old.bytes()?, &audio, channels, self.frames);
            self.set_chunk(SEEK_TABLE, table);
        }
        self.audio = audio.into();
        Ok(())
    }

    fn set_loop(&mut self, repeat: Option<Loop>, warnings: &mut Warnings) {
        self.loop_frames = repeat.map_or(0..0, |repeat| repeat.start..repeat.end);
        self.loop_count = match repeat {
            None => 0,
            Some(Loop { plays: 0, .. }) => FOREVER,
            Some(Loop { plays, .. }) if plays <= u32::from(FOREVER) => (plays - 1) as u16,
            Some(Loop { plays, .. }) => {
                let message = format!(
                    "the loop was made endless, since it cannot play {plays} times; to have it \
                     end, set a count of at most {FOREVER}"
                );
                warnings.warn(WarningKind::SoundMarks, message);
                FOREVER
            }
        };
        // A looping sound gets an empty list of cues, as all those on the Zoombinis disc have.
        if self.variant == WaveVariant::Zoombinis && repeat.is_some() && self.chunk(CUES).is_none()
        {
            self.set_chunk(CUES, vec![0, 0]);
        }
    }
}

/// Converts samples from big-endian to little-endian, or back.
fn swap_byte_order(samples: &Blob, format: SampleFormat) -> Result<Blob> {
    if format.bits == 8 {
        return Ok(samples.clone());
    }
    let mut bytes = samples.bytes()?.into_owned();
    for sample in bytes.chunks_exact_mut(2) {
        sample.reverse();
    }
    Ok(bytes.into())
}
