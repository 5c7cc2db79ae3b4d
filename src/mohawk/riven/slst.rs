//! `SLST`: the mixes of ambient sound that a card's scripts can choose.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::media::json::List;
use crate::mohawk::record::{Field, Record, Signed, Word, fields};

fields! {
    pub struct Ambiences {
        ambiences: List<Ambience>,
    }
}

impl Record for Ambiences {}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ambience {
    index: Word,
    fade: Word,
    r#loop: Word,
    volume: Word,
    unknown: Word,
    suspend: Word,
    sounds: List<Sound>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sound {
    sound: Word,
    volume: Word,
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
        let (fade, r#loop, volume, unknown, suspend) =
            (word()?, word()?, word()?, word()?, word()?);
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
        self.sounds.iter().for_each(|sound| sound.sound.write(out));
        [self.fade, self.r#loop, self.volume, self.unknown, self.suspend]
            .iter()
            .for_each(|word| word.write(out));
        self.sounds.iter().for_each(|sound| sound.volume.write(out));
        self.sounds.iter().for_each(|sound| sound.balance.write(out));
        self.sounds.iter().for_each(|sound| sound.unknown.write(out));
    }
}
