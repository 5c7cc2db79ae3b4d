//! The bytes of a Mohawk sound: optional chunks, then `Data` with its fields and its audio.

use super::{Dialect, adpcm, cues, mpeg};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Context, Error, Result, ensure};
use crate::limits;
use crate::media::Notes;
use crate::media::sound::{Cue, Form, Loop, Marks, Sound};
use crate::mohawk::Tag;
use crate::mohawk::wrapper::{self, Chunk};

const FIELDS_BYTES: u64 = 20;
const FOREVER: u16 = 0xffff;
const MOST_CHUNKS: usize = 16;
const CUES: &Tag = b"Cue#";
const SEEK_TABLE: &Tag = b"ADPC";
const DATA: &Tag = b"Data";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Raw = 0,
    Adpcm = 1,
    Mpeg = 2,
}

/// A stored sound whose audio has not been decoded.
#[derive(Clone)]
pub struct Stored {
    dialect: Dialect,
    /// The chunks before `Data`.
    chunks: Vec<Chunk>,
    cues: Vec<Cue>,
    pub encoding: Encoding,
    /// Of the decoded samples.
    pub form: Form,
    /// ADPCM gives 16 bits whatever this says.
    stated_bits: u8,
    frames: u32,
    loop_count: u16,
    loop_frames: (u32, u32),
    pub audio: Blob,
}

impl Stored {
    pub fn read(stored: &Blob, dialect: Dialect) -> Result<Self> {
        ensure!(
            wrapper::has_kind(&stored.read(0, 12)?, b"WAVE"),
            damaged,
            "it does not start as a Mohawk sound"
        );
        let is_lenient = dialect == Dialect::Family;
        let is_known_at = |at| {
            stored
                .read(at, 4)
                .is_ok_and(|tag| [CUES, SEEK_TABLE, DATA].iter().any(|known| *tag == **known))
        };
        let (mut chunks, mut at) = (Vec::new(), wrapper::HEADER_BYTES);
        loop {
            let (tag, mut len) = wrapper::chunk_header(stored, at)?;
            let start = at + 8;
            if is_lenient {
                ensure!(
                    is_known_at(at),
                    damaged,
                    "it has an unknown chunk, {}",
                    tag.escape_ascii()
                );
                if &tag == DATA {
                    // Tools disagree on what its length counts.
                    len = stored.len() - start;
                } else if len >= 4 && !is_known_at(start + len) && is_known_at(start + len - 4) {
                    len -= 4;
                }
            }
            ensure!(
                start + len <= stored.len(),
                damaged,
                "cut short in its {} chunk",
                tag.escape_ascii()
            );
            ensure!(chunks.len() < MOST_CHUNKS, damaged, "it has no Data chunk");
            let body = stored.slice(start..start + len);
            if &tag == DATA {
                return Self::read_data(dialect, chunks, &body);
            }
            chunks.push((tag, body));
            at = start + if is_known_at(start + len) { len } else { len.next_multiple_of(2) };
        }
    }

    fn read_data(dialect: Dialect, chunks: Vec<Chunk>, data: &Blob) -> Result<Self> {
        let fields = data.read(0, FIELDS_BYTES as usize)?;
        let mut fields = Reader::new(&fields);
        let (rate, stated_frames) = (fields.u16()?.into(), fields.u32()?);
        let (stated_bits, channels) = (fields.u8()?, fields.u8()?.into());
        let encoding = match (fields.u16()?, dialect) {
            (0, _) => Encoding::Raw,
            (1, Dialect::Family) => Encoding::Adpcm,
            (2, Dialect::Family) => Encoding::Mpeg,
            (other, _) => {
                return Err(Error::unsupported(format_args!(
                    "sound encoding {other} is not converted"
                )));
            }
        };
        let (loop_count, loop_frames) = (fields.u16()?, (fields.u32()?, fields.u32()?));
        let form = Form {
            rate,
            bits: if encoding == Encoding::Raw { stated_bits.into() } else { 16 },
            channels,
        };
        ensure!(
            rate > 0 && matches!((form.bits, form.channels), (8 | 16, 1 | 2)),
            damaged,
            "{form} is no possible form"
        );

        let present = data.after(FIELDS_BYTES);
        let frame_bits =
            u64::from(channels * if encoding == Encoding::Raw { form.bits } else { 4 });
        let frames = u64::from(stated_frames).min(present.len() * 8 / frame_bits) as u32;
        let is_enough = frames == stated_frames || dialect == Dialect::Family && frames > 0;
        ensure!(is_enough, damaged, "cut short: it has {frames} of {stated_frames} samples");
        let audio = match encoding {
            Encoding::Mpeg => mpeg::frames(&present)?,
            _ => present.slice(0..(u64::from(frames) * frame_bits).div_ceil(8)),
        };
        let mut sound = Self {
            dialect,
            chunks,
            cues: Vec::new(),
            encoding,
            form,
            stated_bits,
            frames,
            loop_count,
            loop_frames,
            audio,
        };
        if encoding == Encoding::Adpcm {
            limits::check_bytes("the decoded sound", sound.samples_len(), limits::EXPANDED_BYTES)?;
        }
        if let Some(chunk) = sound.chunk(CUES).filter(|_| dialect == Dialect::Family) {
            sound.cues =
                cues::read(&chunk.read(0, limits::RECORD_BYTES as usize)?).within("Cue# chunk")?;
        }
        Ok(sound)
    }

    pub fn empty(dialect: Dialect, encoding: Encoding, form: Form) -> Self {
        // Riven's own have a seek table, and some readers count on it.
        let first_entry = [&[0, 1][..], &[0; 14]].concat();
        Self {
            dialect,
            chunks: Vec::from_iter(
                (encoding == Encoding::Adpcm).then(|| (*SEEK_TABLE, first_entry.into())),
            ),
            cues: Vec::new(),
            encoding,
            form,
            stated_bits: form.bits as u8,
            frames: 0,
            loop_count: 0,
            loop_frames: (0, 0),
            audio: Blob::default(),
        }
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
        u64::from(self.frames) * self.form.frame_bytes() as u64
    }

    /// The sound with its marks and its length, but none of its samples.
    pub fn silenced(&self) -> Sound {
        let plays = if self.loop_count == FOREVER { 0 } else { self.loop_count.into() };
        let repeat = Loop { start: self.loop_frames.0, end: self.loop_frames.1, plays };
        let repeat = repeat.cut_to(self.frames).filter(|_| self.loop_count != 0);
        let samples = Blob::repeating(self.form.silence(), self.samples_len());
        Sound { form: self.form, samples, marks: Marks { repeat, cues: self.cues.clone() } }
    }

    pub fn sound(&self) -> Result<Sound> {
        let samples = match self.encoding {
            Encoding::Adpcm => {
                adpcm::decode(&self.audio.bytes()?, self.form.channels.into(), self.frames as usize)
                    .into()
            }
            _ => swapped(&self.audio, self.form)?,
        };
        Ok(Sound { samples, ..self.silenced() })
    }

    /// The same resource with other content.
    pub fn holding(&self, sound: &Sound, notes: &mut Notes) -> Result<Blob> {
        let mut new = Self { frames: sound.frames(), ..self.clone() };
        match self.encoding {
            Encoding::Adpcm => new.set_adpcm(&sound.samples.bytes()?, notes)?,
            _ => new.audio = swapped(&sound.samples, self.form)?,
        }
        if sound.marks.repeat != self.silenced().marks.repeat {
            new.set_loop(sound.marks.repeat);
        }
        if sound.marks.cues != self.cues {
            new.set_chunk(CUES, cues::write(&sound.marks.cues)?);
        }
        let mut fields = Vec::new();
        fields.put_u16(new.form.rate as u16);
        fields.put_u32(new.frames);
        fields.extend([new.stated_bits, new.form.channels as u8, 0, new.encoding as u8]);
        fields.put_u16(new.loop_count);
        fields.put_u32(new.loop_frames.0);
        fields.put_u32(new.loop_frames.1);
        new.chunks.push((*DATA, Blob::join([fields.into(), new.audio])));
        Ok(wrapper::wrap(b"WAVE", &new.chunks, true))
    }

    fn set_adpcm(&mut self, samples: &[u8], notes: &mut Notes) -> Result<()> {
        let channels = self.form.channels.into();
        let (audio, is_exact) = adpcm::encode(samples, channels, &self.audio.bytes()?);
        if !is_exact {
            notes.warn("the sound is stored as ADPCM, which lost some detail");
        }
        if let Some(old) = self.chunk(SEEK_TABLE) {
            self.set_chunk(
                SEEK_TABLE,
                adpcm::seek_table(&old.bytes()?, &audio, channels, self.frames),
            );
        }
        self.audio = audio.into();
        Ok(())
    }

    fn set_loop(&mut self, repeat: Option<Loop>) {
        self.loop_frames = repeat.map_or((0, 0), |repeat| (repeat.start, repeat.end));
        self.loop_count = match repeat {
            None => 0,
            Some(Loop { plays: 0, .. }) => FOREVER,
            Some(Loop { plays, .. }) => plays.try_into().unwrap_or(FOREVER),
        };
        // On the Zoombinis disc, exactly the looping sounds have a list of cues, always empty.
        if self.dialect == Dialect::Zoombinis && repeat.is_some() && self.chunk(CUES).is_none() {
            self.set_chunk(CUES, vec![0, 0]);
        }
    }
}

/// Samples in the other byte order.
fn swapped(samples: &Blob, form: Form) -> Result<Blob> {
    if form.bits == 8 {
        return Ok(samples.clone());
    }
    let mut bytes = samples.bytes()?.into_owned();
    bytes.chunks_exact_mut(2).for_each(<[u8]>::reverse);
    Ok(bytes.into())
}
