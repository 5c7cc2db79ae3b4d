//! An `SLST` record lists the mixes of ambient sound that a card's scripts can choose.
//!
//! See "Riven" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::List;
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Field, Record, Signed, Word, fields};

fields! {
    pub struct Ambiences {
        ambiences: List<Ambience>,
    }
}

impl Record for Ambiences {
    const HAS_REFERENCES: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (n, entry) in self.ambiences.iter().enumerate() {
            for (place, part) in entry.sounds.iter().enumerate() {
                let sound = Referenced::resource(b"tWAV", part.sound.word());
                references.add(format_args!("ambiences[{n}].sounds[{place}].sound"), sound);
            }
        }
    }

    fn entry_numbers(&self) -> Vec<u16> {
        self.ambiences.iter().map(|entry| entry.index.word()).collect()
    }
}

/// An ambience is one mix of sounds.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ambience {
    /// Scripts choose the mix by this number.
    index: Word,
    /// Bit 0 fades the old sounds out, and bit 1 fades the new ones in.
    fade: Word,
    r#loop: Word,
    /// This is the volume of the whole mix, where 256 is full.
    volume: Word,
    unknown: Word,
    /// This field's effect is not documented. It is normally 0.
    suspend: Word,
    sounds: List<Sound>,
}

/// Says how one sound is played in a mix.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sound {
    /// This is the id of a `tWAV`.
    sound: Word,
    volume: Word,
    /// A negative balance is to the left.
    balance: Signed,
    unknown: Word,
}

/// The sounds are stored a field at a time, with the settings of the whole after their ids.
impl Field for Ambience {
    fn read(reader: &mut Reader) -> Result<Self> {
        let index = Word::read(reader)?;
        let mut sounds = reader
            .counted(|reader| Ok(Sound { sound: Word::read(reader)?, ..Sound::default() }))?;
        let mut word = || Word::read(reader);
        let fade = word()?;
        let r#loop = word()?;
        let volume = word()?;
        let unknown = word()?;
        let suspend = word()?;
        for sound in &mut sounds {
            sound.volume = Word::read(reader)?;
        }
        for sound in &mut sounds {
            sound.balance = Signed::read(reader)?;
        }
        for sound in &mut sounds {
            sound.unknown = Word::read(reader)?;
        }
        Ok(Self { index, fade, r#loop, volume, unknown, suspend, sounds: List(sounds) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.index.write(out);
        out.put_u16(self.sounds.len() as u16);
        for sound in self.sounds.iter() {
            sound.sound.write(out);
        }
        for setting in [self.fade, self.r#loop, self.volume, self.unknown, self.suspend] {
            setting.write(out);
        }
        for sound in self.sounds.iter() {
            sound.volume.write(out);
        }
        for sound in self.sounds.iter() {
            sound.balance.write(out);
        }
        for sound in self.sounds.iter() {
            sound.unknown.write(out);
        }
    }
}
