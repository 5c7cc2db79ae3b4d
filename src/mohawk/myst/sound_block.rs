//! A sound block says what becomes of the background sound. Cards and scripts have them.
//!
//! See "Myst records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::fields::{List, Signed, Word, check_fields, checked_json, read_if, write_some};
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::mohawk::record::Field;
use crate::mohawk::record::reference::{FieldReferences, Referenced};

/// The stored action is the id of the sound to play, or else one of these numbers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Play = 0,
    Continue = -1,
    ChangeVolume = -2,
    Stop = -3,
    Switch = -4,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct SoundBlock {
    action: Action,
    /// This is the id of the `MSND` to loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Word>,
    /// 65535 is full.
    #[serde(skip_serializing_if = "Option::is_none")]
    volume: Option<Word>,
    /// The value of this variable picks one of the `cases`.
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cases: Option<List<SoundBlock>>,
}

checked_json!(SoundBlock);

impl SoundBlock {
    fn check(&self) -> Result<(), String> {
        let action = self.action;
        if self.sound.is_some_and(|sound| sound.get() > i16::MAX as u16) {
            return Err("a background sound's id is at most 32767".into());
        }
        if self.cases.iter().flat_map(|cases| cases.iter()).any(|case| case.cases.is_some()) {
            return Err("a case cannot be a switch itself".into());
        }
        let has_volume = matches!(action, Action::Play | Action::ChangeVolume);
        let fields = [
            ("sound", action == Action::Play, self.sound.is_some()),
            ("volume", has_volume, self.volume.is_some()),
            ("variable", action == Action::Switch, self.variable.is_some()),
            ("cases", action == Action::Switch, self.cases.is_some()),
        ];
        check_fields("this action", &fields)
    }

    fn read_block(reader: &mut Reader, is_case: bool) -> Result<Self> {
        let number = Signed::read(reader)?.get();
        let known = [Action::Continue, Action::ChangeVolume, Action::Stop, Action::Switch];
        let action = known.into_iter().find(|&action| action as i16 == number);
        let is_valid = action.is_some() || number >= 0;
        ensure!(is_valid, damaged, "sound action {number} is unknown");
        let action = action.unwrap_or(Action::Play);
        ensure!(!is_case || action != Action::Switch, damaged, "a sound's case is a switch");

        let sound = if action == Action::Play { Some(Word::new(number as u16)) } else { None };
        let volume = read_if(matches!(action, Action::Play | Action::ChangeVolume), reader)?;
        let variable = read_if(action == Action::Switch, reader)?;
        let mut cases = None;
        if action == Action::Switch {
            cases = Some(List::read_with(reader, |reader| Self::read_block(reader, true))?);
        }
        Ok(Self { action, sound, volume, variable, cases })
    }

    /// Returns the id of each sound that it can start, with the rest of that field's name.
    pub fn sounds(&self) -> Vec<(String, u16)> {
        let mut sounds = Vec::from_iter(self.sound.map(|sound| (".sound".to_owned(), sound.get())));
        for (n, case) in self.cases.iter().flat_map(|cases| cases.iter()).enumerate() {
            sounds.extend(case.sound.map(|sound| (format!(".cases[{n}].sound"), sound.get())));
        }
        sounds
    }

    pub fn add_references(&self, field: &str, references: &mut FieldReferences) {
        for (rest, id) in self.sounds() {
            references.add(
                format_args!("{field}{rest}"),
                Referenced::MystSound { id, is_background: true },
            );
        }
    }
}

impl Field for SoundBlock {
    fn read(reader: &mut Reader) -> Result<Self> {
        Self::read_block(reader, false)
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self.sound {
            Some(sound) => sound.write(out),
            None => Signed::new(self.action as i16).write(out),
        }
        write_some(&self.volume, out);
        write_some(&self.variable, out);
        write_some(&self.cases, out);
    }
}
