//! Mohawk sounds.

use super::codec::{Codec, Likeness, Saving, Shape, most_common};
use super::wrapper::{self, Chunk};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::picture::Palette;
use crate::media::shape::FileShape;
use crate::media::sound::{Form, Loop, Marks, Sound};
use crate::media::wav_read::Recording;
use crate::media::{Asset, wav_write};

pub const ZOOMBINIS: SoundCodec = SoundCodec;

const ZOOMBINIS_FORM: Form = Form { rate: 11_025, bits: 8, channels: 1 };
const FIELDS_BYTES: u64 = 20;
const FOREVER: u16 = 0xffff;
const MOST_CHUNKS: usize = 16;

/// A stored sound whose audio has not been read.
#[derive(Clone)]
struct Stored {
    /// The chunks before `Data`.
    chunks: Vec<Chunk>,
    form: Form,
    frames: u32,
    loop_count: u16,
    loop_frames: (u32, u32),
    audio: Blob,
}

impl Stored {
    fn read(stored: &Blob) -> Result<Self> {
        ensure!(
            wrapper::has_kind(&stored.read(0, 12)?, b"WAVE"),
            damaged,
            "it does not start as a Mohawk sound"
        );
        let (mut chunks, mut at) = (Vec::new(), wrapper::HEADER_BYTES);
        loop {
            let (tag, len) = wrapper::chunk_header(stored, at)?;
            ensure!(
                at + 8 + len <= stored.len(),
                damaged,
                "cut short in its {} chunk",
                tag.escape_ascii()
            );
            ensure!(chunks.len() < MOST_CHUNKS, damaged, "it has no Data chunk");
            let body = stored.slice(at + 8..at + 8 + len);
            if &tag == b"Data" {
                return Self::read_data(chunks, &body);
            }
            chunks.push((tag, body));
            at += 8 + len.next_multiple_of(2);
        }
    }

    fn read_data(chunks: Vec<Chunk>, data: &Blob) -> Result<Self> {
        let fields = data.read(0, FIELDS_BYTES as usize)?;
        let mut fields = Reader::new(&fields);
        let (rate, frames) = (fields.u16()?.into(), fields.u32()?);
        let form = Form { rate, bits: fields.u8()?.into(), channels: fields.u8()?.into() };
        let (encoding, loop_count, loop_frames) =
            (fields.u16()?, fields.u16()?, (fields.u32()?, fields.u32()?));
        ensure!(encoding == 0, unsupported, "sound encoding {encoding} is not converted");
        ensure!(
            rate > 0 && matches!((form.bits, form.channels), (8 | 16, 1 | 2)),
            damaged,
            "{form} is no possible form"
        );
        let len = u64::from(frames) * form.frame_bytes() as u64;
        let audio = data.slice(FIELDS_BYTES..FIELDS_BYTES + len);
        ensure!(
            audio.len() == len,
            damaged,
            "cut short: it has {} of {len} sample bytes",
            audio.len()
        );
        Ok(Self { chunks, form, frames, loop_count, loop_frames, audio })
    }

    fn empty(form: Form) -> Self {
        Self {
            chunks: Vec::new(),
            form,
            frames: 0,
            loop_count: 0,
            loop_frames: (0, 0),
            audio: Blob::default(),
        }
    }

    fn marks(&self) -> Marks {
        let plays = if self.loop_count == FOREVER { 0 } else { self.loop_count.into() };
        let repeat = Loop { start: self.loop_frames.0, end: self.loop_frames.1, plays };
        Marks {
            repeat: repeat.cut_to(self.frames).filter(|_| self.loop_count != 0),
            cues: Vec::new(),
        }
    }

    fn sound(&self) -> Result<Sound> {
        Ok(Sound {
            form: self.form,
            samples: swapped(&self.audio, self.form)?,
            marks: self.marks(),
        })
    }

    /// The same resource with other content.
    fn holding(&self, sound: &Sound) -> Result<Blob> {
        let mut new = Self {
            frames: sound.frames(),
            audio: swapped(&sound.samples, self.form)?,
            ..self.clone()
        };
        if sound.marks.repeat != self.marks().repeat {
            new.set_loop(sound.marks.repeat);
        }
        let mut fields = Vec::new();
        fields.put_u16(new.form.rate as u16);
        fields.put_u32(new.frames);
        fields.extend([new.form.bits as u8, new.form.channels as u8, 0, 0]);
        fields.put_u16(new.loop_count);
        fields.put_u32(new.loop_frames.0);
        fields.put_u32(new.loop_frames.1);
        new.chunks.push((*b"Data", Blob::join([fields.into(), new.audio])));
        Ok(wrapper::wrap(b"WAVE", &new.chunks, true))
    }

    fn set_loop(&mut self, repeat: Option<Loop>) {
        self.loop_frames = repeat.map_or((0, 0), |repeat| (repeat.start, repeat.end));
        self.loop_count = match repeat {
            None => 0,
            Some(Loop { plays: 0, .. }) => FOREVER,
            Some(Loop { plays, .. }) => plays.try_into().unwrap_or(FOREVER),
        };
        // On the disc, exactly the looping sounds have a list of cues, always empty.
        if repeat.is_some() && !self.chunks.iter().any(|(tag, _)| tag == b"Cue#") {
            self.chunks.insert(0, (*b"Cue#", vec![0, 0].into()));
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

pub struct SoundCodec;

impl Codec for SoundCodec {
    fn extension(&self) -> &'static str {
        "wav"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        let stored = Stored::read(stored)?;
        Ok(Shape::File(FileShape::sound(&Sound {
            form: stored.form,
            marks: stored.marks(),
            samples: stored.audio,
        })))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(wav_write::wav(&Stored::read(stored)?.sound()?)))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        let recording = Recording::read(saved)?;
        let old = match saving.old {
            Some(old) => Stored::read(old)?,
            None => {
                let forms =
                    saving.peers.iter().filter_map(|peer| Some(Stored::read(peer).ok()?.form));
                Stored::empty(most_common(forms).unwrap_or(ZOOMBINIS_FORM))
            }
        };
        let was = old.sound()?;
        let sound = recording.to_sound(old.form, &was.marks, saving.notes)?;
        if let Some(stored) = saving.old
            && sound.marks.repeat == was.marks.repeat
            && sound.samples.same_as(&was.samples)?
        {
            return Ok(stored.clone());
        }
        ensure!(sound.frames() > 0, invalid, "the WAV holds no samples");
        old.holding(&sound)
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let old = Stored::read(stored)?;
        Likeness::of(&old.holding(&old.sound()?)?, stored)
    }
}
