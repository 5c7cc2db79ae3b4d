//! Any common WAV, as recorders and converters save it.

use std::collections::HashMap;

use super::Notes;
use super::resample;
use super::sound::{Cue, Form, Loop, Marks, Sound};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Context, Error, Result, ensure};
use crate::limits;

/// Programs that write to a pipe state a length from here up, since they do not know it yet.
const UNKNOWN_LENGTH: u64 = 0x7fff_0000;
const MOST_CHUNKS: usize = 1024;

/// A parsed WAV whose samples have not been read.
pub struct Recording {
    pub form: Form,
    pub float: bool,
    pub samples: Blob,
    /// `None` without a `smpl` chunk, which is not the same as a chunk that has no loop.
    pub repeat: Option<Option<Loop>>,
    pub cues: Option<Vec<Cue>>,
}

impl Recording {
    pub fn read(file: &Blob) -> Result<Self> {
        let head = file.read(0, 12)?;
        let is_wav = head.starts_with(b"RIFF") && head.ends_with(b"WAVE");
        ensure!(is_wav, invalid, "this is not a WAV file; export it as WAV");
        Self::from_chunks(&chunks(file)?).map_err(Error::in_saved_file)
    }

    fn from_chunks(chunks: &[([u8; 4], Blob)]) -> Result<Self> {
        let all = |tag: &'static [u8; 4]| chunks.iter().filter(move |c| &c.0 == tag).map(|c| &c.1);
        let small =
            |tag| all(tag).next().map(|body| body.read(0, limits::MIB as usize)).transpose();
        let format = small(b"fmt ")?.ok_or_else(|| Error::invalid("the WAV has no fmt chunk"))?;
        let (form, float) = read_format(&format)?;
        let data =
            all(b"data").next().ok_or_else(|| Error::invalid("the WAV has no data chunk"))?;
        let samples = data.slice(0..form.frames_in(data.len()) * form.frame_bytes() as u64);

        let repeat =
            small(b"smpl")?.map(|body| read_loop(&body).within("smpl chunk")).transpose()?;
        let mut labels = HashMap::new();
        for list in all(b"LIST") {
            read_labels(&list.read(0, limits::MIB as usize)?, &mut labels);
        }
        let cues = small(b"cue ")?.map(|body| read_cues(&body, labels).within("cue chunk"));
        Ok(Self { form, float, samples, repeat, cues: cues.transpose()? })
    }

    pub fn frames(&self) -> u64 {
        self.form.frames_in(self.samples.len())
    }

    /// The closest form of 8 or 16 bits in one or two channels.
    pub fn simplest_form(&self) -> Form {
        Form { bits: self.form.bits.min(16), channels: self.form.channels.min(2), ..self.form }
    }

    /// The sound as it is.
    pub fn as_sound(&self) -> Sound {
        let repeat = self.repeat.flatten().and_then(|repeat| repeat.cut_to(self.frames() as u32));
        let marks = Marks { repeat, cues: self.cues.clone().unwrap_or_default() };
        Sound { form: self.form, samples: self.samples.clone(), marks }
    }

    /// The sound in the form of the `old` one, to take its place.
    /// Most editors drop loops and cues, so those stay unless the file states its own.
    pub fn to_sound(&self, old: &Sound, notes: &mut Notes) -> Result<Sound> {
        let form = old.form;
        let samples = resample::convert(self, form, limits::EXPANDED_BYTES, notes)?;
        let frames = form.frames_in(samples.len()) as u32;
        let moved = |frame: u32| {
            resample::scaled(frame.into(), self.form, form).min(u32::MAX.into()) as u32
        };

        let wanted = match self.repeat {
            Some(own) => {
                own.map(|own| Loop { start: moved(own.start), end: moved(own.end), ..own })
            }
            None => old.marks.repeat,
        };
        let repeat = wanted.and_then(|wanted| wanted.cut_to(frames));
        if wanted.is_some() && repeat.is_none() {
            notes.warn("the loop was removed, since none of it lies within the new sound");
        }
        let mut cues: Vec<Cue> = match &self.cues {
            Some(own) => {
                own.iter().map(|cue| Cue { frame: moved(cue.frame), ..cue.clone() }).collect()
            }
            None => old.marks.cues.clone(),
        };
        if frames < old.frames() && cues.iter().any(|cue| cue.frame > frames) {
            cues.retain(|cue| cue.frame <= frames);
            notes.warn("cues that lay past the end of the new sound were removed");
        }
        Ok(Sound { form, samples, marks: Marks { repeat, cues } })
    }
}

fn chunks(file: &Blob) -> Result<Vec<([u8; 4], Blob)>> {
    let mut chunks = Vec::new();
    let mut at = 12;
    while at + 8 <= file.len() && chunks.len() < MOST_CHUNKS {
        let header = file.read(at, 8)?;
        let mut header = Reader::new(&header);
        let (tag, mut len) = (header.array()?, u64::from(header.u32_le()?));
        let left = file.len() - at - 8;
        if &tag == b"data" {
            if len >= UNKNOWN_LENGTH || len == 0 && !riff_length_is_true(file)? {
                len = left;
            }
            ensure!(
                len <= left,
                invalid,
                "the WAV is cut short: it has {left} of {len} sample bytes"
            );
        }
        chunks.push((tag, file.slice(at + 8..at + 8 + len)));
        at += 8 + len;
        // Some writers leave out the pad byte after an odd chunk.
        at += u64::from(len % 2 == 1 && !file.read(at, 1)?.iter().any(u8::is_ascii_alphabetic));
    }
    Ok(chunks)
}

fn riff_length_is_true(file: &Blob) -> Result<bool> {
    Ok(u64::from(Reader::new(&file.read(4, 4)?).u32_le()?) + 8 == file.len())
}

fn read_format(body: &[u8]) -> Result<(Form, bool)> {
    const INTEGER: u16 = 1;
    const FLOAT: u16 = 3;
    const EXTENSIBLE: u16 = 0xfffe;
    let mut reader = Reader::new(body);
    let (mut encoding, channels, rate) = (reader.u16_le()?, reader.u16_le()?, reader.u32_le()?);
    let bits = Reader::at(body, 14).u16_le()?.saturating_add(7) / 8 * 8;
    if encoding == EXTENSIBLE {
        encoding = Reader::at(body, 24).u16_le()?;
    }
    ensure!(
        matches!((encoding, bits), (INTEGER, 8 | 16 | 24 | 32) | (FLOAT, 32 | 64)),
        invalid,
        "WAV encoding {encoding} at {bits} bits is not plain PCM; export it as 8- to 32-bit PCM or float"
    );
    ensure!((1..=64).contains(&channels), invalid, "the WAV has {channels} channels; 1 to 64 work");
    ensure!(
        (100..=768_000).contains(&rate),
        invalid,
        "the WAV is at {rate} Hz; 100 to 768000 work"
    );
    Ok((Form { rate, bits, channels }, encoding == FLOAT))
}

fn read_loop(body: &[u8]) -> Result<Option<Loop>> {
    let field = |offset| Reader::at(body, offset).u32_le();
    if field(28)? == 0 {
        return Ok(None);
    }
    Ok(Some(Loop { start: field(44)?, end: field(48)?.saturating_add(1), plays: field(56)? }))
}

fn read_cues(body: &[u8], mut labels: HashMap<u32, Vec<u8>>) -> Result<Vec<Cue>> {
    let mut reader = Reader::new(body);
    let count = reader.u32_le()?;
    reader.list(count as usize, |reader| {
        let name = labels.remove(&reader.u32_le()?).unwrap_or_default();
        reader.take(16)?;
        Ok(Cue { frame: reader.u32_le()?, name })
    })
}

fn read_labels(list: &[u8], labels: &mut HashMap<u32, Vec<u8>>) {
    let Some(mut reader) = list.strip_prefix(b"adtl").map(Reader::new) else { return };
    while let (Ok(tag), Ok(len)) = (reader.array(), reader.u32_le()) {
        let Ok(body) = reader.take(len as usize) else { return };
        if let (b"labl", Some((id, text))) = (&tag, body.split_first_chunk()) {
            let name = text.iter().copied().take_while(|&byte| byte != 0);
            labels.insert(u32::from_le_bytes(*id), name.collect());
        }
        reader = Reader::new(reader.rest().get(len as usize % 2..).unwrap_or_default());
    }
}
