//! Sounds: `\0SND` in Zoombinis, `MSND` in Myst, and `tWAV` elsewhere.

mod adpcm;
mod cues;
mod mpeg;
mod stored;

use super::codec::{Codec, Likeness, Saving, Shape, most_common};
use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::media::picture::Palette;
use crate::media::shape::{Detail, FileShape};
use crate::media::sound::{Form, Sound};
use crate::media::wav_read::Recording;
use crate::media::{Asset, Notes, wav_write};
use stored::{Encoding, Stored};

const ZOOMBINIS_FORM: Form = Form { rate: 11_025, bits: 8, channels: 1 };

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Raw samples, with every length exact.
    Zoombinis,
    /// Any encoding, with cues, and with lengths that cannot be trusted.
    Family,
}

enum Wrapped {
    Mohawk(Stored),
    /// An ordinary WAV file, as Myst's Masterpiece Edition has them.
    Riff(Recording),
}

impl Dialect {
    fn read(self, stored: &Blob) -> Result<Wrapped> {
        if self == Self::Family && stored.read(0, 4)?.starts_with(b"RIFF") {
            let as_damage =
                |error: Error| if error.is_system() { error } else { Error::damaged(error) };
            return Recording::read(stored).map(Wrapped::Riff).map_err(as_damage);
        }
        Stored::read(stored, self).map(Wrapped::Mohawk)
    }

    /// A sound with no samples, in the form most common among `peers`.
    fn empty_like(self, peers: &[Blob]) -> Wrapped {
        let forms = peers.iter().filter_map(|peer| match self.read(peer).ok()? {
            Wrapped::Riff(recording) => Some((None, recording.simplest_form())),
            Wrapped::Mohawk(Stored { encoding: Encoding::Mpeg, form, .. }) => {
                Some((Some(Encoding::Adpcm), form))
            }
            Wrapped::Mohawk(stored) => Some((Some(stored.encoding), stored.form)),
        });
        match most_common(forms).unwrap_or((Some(Encoding::Raw), ZOOMBINIS_FORM)) {
            (Some(encoding), form) => Wrapped::Mohawk(Stored::empty(self, encoding, form)),
            (None, form) => Wrapped::Riff(Recording {
                form,
                float: false,
                samples: Blob::default(),
                repeat: None,
                cues: None,
            }),
        }
    }
}

impl Wrapped {
    fn sound(&self) -> Result<Sound> {
        match self {
            Self::Mohawk(stored) => stored.sound(),
            Self::Riff(recording) => Ok(recording.as_sound()),
        }
    }
}

impl Codec for Dialect {
    fn extension(&self) -> &'static str {
        "wav"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        Ok(Shape::File(match self.read(stored)? {
            Wrapped::Mohawk(Stored { encoding: Encoding::Mpeg, audio, .. }) => {
                FileShape::new("mp2", audio.len()).read_only()
            }
            Wrapped::Mohawk(stored) => FileShape::sound(&stored.silenced()),
            Wrapped::Riff(recording) => FileShape {
                writable: recording.form == recording.simplest_form(),
                detail: Detail::Sound { form: recording.form, frames: recording.frames() },
                ..FileShape::new("wav", stored.len())
            },
        }))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(match self.read(stored)? {
            Wrapped::Mohawk(Stored { encoding: Encoding::Mpeg, audio, .. }) => audio,
            Wrapped::Mohawk(stored) => wav_write::wav(&stored.sound()?),
            Wrapped::Riff(_) => stored.clone(),
        }))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        let mut recording = Recording::read(saved)?;
        recording.cues.take_if(|_| *self == Self::Zoombinis);
        let old =
            saving.old.map_or_else(|| Ok(self.empty_like(saving.peers)), |old| self.read(old))?;
        let was = old.sound()?;
        let sound = recording.to_sound(&was, saving.notes)?;
        if let Some(stored) = saving.old
            && sound.marks == was.marks
            && sound.samples.same_as(&was.samples)?
        {
            return Ok(stored.clone());
        }
        ensure!(sound.frames() > 0, invalid, "the WAV holds no samples");
        match old {
            Wrapped::Mohawk(old) => old.holding(&sound, saving.notes),
            Wrapped::Riff(_) => Ok(wav_write::wav(&sound)),
        }
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        match self.read(stored)? {
            Wrapped::Mohawk(old) if old.encoding != Encoding::Mpeg => {
                let likeness =
                    Likeness::of(&old.holding(&old.sound()?, &mut Notes::default())?, stored)?;
                Ok(if *self == Self::Zoombinis { likeness } else { likeness.excused() })
            }
            _ => stored.digest().map(|_| Likeness::Decoded),
        }
    }
}
