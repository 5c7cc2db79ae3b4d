//! A `VIEW` record describes one card: its picture, its background sound, and its other records.
//!
//! See "Myst records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::fields::{List, Signed, Word, check_fields, checked_json, read_if, write_some};
use super::sound_block::SoundBlock;
use crate::bytes::Reader;
use crate::error::Result;
use crate::mohawk::container::key::Key;
use crate::mohawk::record::named::{NameTable, Named};
use crate::mohawk::record::reference::{FieldReferences, Referenced};
use crate::mohawk::record::{Field, Record, fields};

const SWITCH: u16 = 3;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct Card {
    /// Bit 0 says that zip mode can lead here.
    flags: Word,
    /// A card has either one `picture`, or `pictures` that variables choose among.
    #[serde(skip_serializing_if = "Option::is_none")]
    picture: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pictures: Option<List<PictureChoice>>,
    sound: SoundBlock,
    preload: List<Preload>,
    /// These are the ids of the card's other records, or 0 for none. It must have an `RLST`.
    rlst: Word,
    hint: Word,
    init: Word,
    exit: Word,
}

fields! {
    /// The variable's value picks one of the pictures.
    pub struct PictureChoice {
        variable: Word,
        pictures: List<Word>,
    }
}

pub struct PreloadKinds;

impl NameTable for PreloadKinds {
    const IS_LITTLE_ENDIAN: bool = true;
    const NAMES: &[(u16, &str)] = &[
        (1, "picture"),
        (2, "sound"),
        (SWITCH, "switch"),
        (4, "uncached_picture"),
        (5, "uncached_sound"),
    ];
}

/// Names a resource that is loaded ahead. In a switch, a variable picks one of several `ids`, which
/// are all of the kind `of`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
struct Preload {
    kind: Named<PreloadKinds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    of: Option<Named<PreloadKinds>>,
    /// A negative id stands for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<List<Signed>>,
}

checked_json!(Card, Preload);

impl Preload {
    fn check(&self) -> Result<(), String> {
        let is_switch = self.kind.number() == SWITCH;
        let fields = [
            ("id", !is_switch, self.id.is_some()),
            ("variable", is_switch, self.variable.is_some()),
            ("of", is_switch, self.of.is_some()),
            ("ids", is_switch, self.ids.is_some()),
        ];
        check_fields("this kind", &fields)
    }

    fn add_references(&self, field: &str, references: &mut FieldReferences) {
        let kind = self.of.as_ref().unwrap_or(&self.kind);
        let is_picture = match kind.name() {
            Some("picture" | "uncached_picture") => true,
            Some("sound" | "uncached_sound") => false,
            _ => {
                return references
                    .add_flaw(field, format_args!("has the unknown kind {}", kind.number()));
            }
        };
        let mut ids = Vec::from_iter(self.id.map(Word::get));
        for id in self.ids.iter().flat_map(|ids| ids.iter()) {
            ids.extend(u16::try_from(id.get()));
        }
        for id in ids {
            references.add(field, Referenced::Preloaded { id, is_picture });
        }
    }
}

impl Field for Preload {
    fn read(reader: &mut Reader) -> Result<Self> {
        let kind = Named::read(reader)?;
        if kind.number() != SWITCH {
            return Ok(Self {
                kind,
                id: Some(Word::read(reader)?),
                variable: None,
                of: None,
                ids: None,
            });
        }
        let variable = Word::read(reader)?;
        let count = Word::read(reader)?.get();
        let of = Named::read(reader)?;
        let ids = List::new(reader.list(count.into(), Signed::read)?);
        Ok(Self { kind, id: None, variable: Some(variable), of: Some(of), ids: Some(ids) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.kind.write(out);
        write_some(&self.id, out);
        write_some(&self.variable, out);
        if let Some(ids) = &self.ids {
            Word::new(ids.len() as u16).write(out);
            write_some(&self.of, out);
            for id in ids.iter() {
                id.write(out);
            }
        }
    }
}

impl Card {
    fn check(&self) -> Result<(), String> {
        match (&self.picture, &self.pictures) {
            (Some(_), None) => Ok(()),
            (None, Some(choices)) if !choices.is_empty() => Ok(()),
            _ => Err("a card has either `picture`, or `pictures` with at least one entry".into()),
        }
    }

    /// Returns the id of each picture that can be its background, with that field's name.
    pub fn backgrounds(&self) -> Vec<(String, u16)> {
        let mut ids = Vec::from_iter(self.picture.map(|id| ("picture".to_owned(), id.get())));
        for (n, choice) in self.pictures.iter().flat_map(|choices| choices.iter()).enumerate() {
            for (place, id) in choice.pictures.iter().enumerate() {
                ids.push((format!("pictures[{n}].pictures[{place}]"), id.get()));
            }
        }
        ids
    }

    /// Returns whether zip mode can lead here.
    pub fn is_zip_destination(&self) -> bool {
        self.flags.get() & 1 != 0
    }

    pub fn areas(&self) -> Key {
        Key { tag: *b"RLST", id: self.rlst.get() }
    }

    /// Returns the records that the engine loads with the card that has this id.
    pub fn loaded_records(&self, id: u16) -> Vec<Key> {
        let mut keys = vec![self.areas()];
        // ScummVM takes `hint` only as a yes or a no.
        if self.hint.get() != 0 {
            keys.push(Key { tag: *b"HINT", id });
        }
        for (tag, link) in [(b"INIT", self.init), (b"EXIT", self.exit)] {
            if link.get() != 0 {
                keys.push(Key { tag: *tag, id: link.get() });
            }
        }
        keys
    }
}

impl Field for Card {
    fn read(reader: &mut Reader) -> Result<Self> {
        let flags = Word::read(reader)?;
        let choices: List<PictureChoice> = List::read(reader)?;
        Ok(Self {
            flags,
            picture: read_if(choices.is_empty(), reader)?,
            pictures: if choices.is_empty() { None } else { Some(choices) },
            sound: Field::read(reader)?,
            preload: Field::read(reader)?,
            rlst: Field::read(reader)?,
            hint: Field::read(reader)?,
            init: Field::read(reader)?,
            exit: Field::read(reader)?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.flags.write(out);
        match &self.pictures {
            Some(choices) => choices.write(out),
            None => Word::new(0).write(out),
        }
        write_some(&self.picture, out);
        self.sound.write(out);
        self.preload.write(out);
        for link in [self.rlst, self.hint, self.init, self.exit] {
            link.write(out);
        }
    }
}

impl Record for Card {
    const HAS_REFERENCES: bool = true;
    const WAS_SHOWN_AS_BIN: bool = true;

    fn add_references(&self, references: &mut FieldReferences) {
        for (field, id) in self.backgrounds() {
            references.add(field, Referenced::MystPicture { id, placing: None });
        }
        self.sound.add_references("sound", references);
        for (n, preload) in self.preload.iter().enumerate() {
            preload.add_references(&format!("preload[{n}]"), references);
        }
        if self.rlst.get() == 0 {
            references.add_flaw("rlst", "is 0, but every card needs an RLST");
        }
        let links = [
            ("rlst", b"RLST", self.rlst),
            ("hint", b"HINT", self.hint),
            ("init", b"INIT", self.init),
            ("exit", b"EXIT", self.exit),
        ];
        for (field, tag, link) in links {
            if link.get() != 0 {
                references.add(field, Referenced::resource(tag, link.get()));
            }
        }
    }
}
