//! Defines how a record says what its fields refer to.

use std::fmt::Display;

use crate::mohawk::container::key::{Key, Tag};

/// One field of a record, with what its number stands for.
pub struct FieldReference {
    /// The field's place in the record's JSON, such as `pictures[0].picture`.
    pub field: String,
    pub to: Referenced,
}

/// Something that a record names by a number.
#[derive(Clone, Copy, PartialEq)]
pub enum Referenced {
    Resource(Key),
    /// A `tBMP` of Riven, which is drawn with its top left corner at this place.
    Picture {
        id: u16,
        left: u16,
        top: u16,
    },
    /// A `tMOV` of Riven, which is placed likewise.
    Movie {
        id: u16,
        left: u16,
        top: u16,
    },
    /// An entry of the card's list of this type.
    Entry {
        list: Tag,
        number: u16,
    },
    /// A string of the `NAME` that has the id `list`.
    Name {
        list: u16,
        number: u16,
    },
    /// The movie that one of the card's scripts has loaded into this channel.
    Channel(u16),
    /// A card of another stack. `stack` is a string of `NAME` 5, and `code` is in that one's `RMAP`.
    CardOfStack {
        stack: u16,
        code: u32,
    },
    /// One of the engine's kinds of transition.
    Transition(u16),
    /// A picture of Myst. Without a `placing`, it covers the card, or the game's program places it.
    MystPicture {
        id: u16,
        placing: Option<Placing>,
    },
    /// The picture of the card of Myst that the record is loaded with.
    Background(Placing),
    MystSound {
        id: u16,
        is_background: bool,
    },
    /// A picture or a sound that Myst loads ahead.
    Preloaded {
        id: u16,
        is_picture: bool,
    },
    /// A pointer of Myst, which is a picture and a `CLRC`.
    Cursor(u16),
    /// An area of the card's `RLST`.
    Area(u16),
}

/// Says which part of a picture Myst draws, and where.
#[derive(Clone, Copy, PartialEq)]
pub struct Placing {
    /// The part's left edge, and how many of the picture's rows lie below it.
    pub source: [i32; 2],
    /// The left, top, right and bottom of the box that it is drawn into.
    pub area: [i32; 4],
}

impl Referenced {
    pub fn resource(tag: &Tag, id: u16) -> Self {
        Self::Resource(Key { tag: *tag, id })
    }

    /// Returns the resources that it may be, if it is a whole one. The game needs one of them.
    pub fn keys(self) -> Vec<Key> {
        let (id, tags): (u16, &[&Tag]) = match self {
            Self::Resource(key) => return vec![key],
            Self::Picture { id, .. } => (id, &[b"tBMP"]),
            Self::Movie { id, .. } => (id, &[b"tMOV"]),
            Self::MystPicture { id, .. }
            | Self::Cursor(id)
            | Self::Preloaded { id, is_picture: true } => (id, &[b"WDIB", b"PICT"]),
            Self::MystSound { id, .. } | Self::Preloaded { id, .. } => (id, &[b"MSND", b"MJMP"]),
            _ => return Vec::new(),
        };
        tags.iter().map(|&&tag| Key { tag, id }).collect()
    }
}

/// Collects the references of one record.
#[derive(Default)]
pub struct FieldReferences {
    pub fields: Vec<FieldReference>,
    /// These fields cannot refer to anything as they are. Each comes with what is wrong with it.
    pub flaws: Vec<(String, String)>,
}

impl FieldReferences {
    pub fn add(&mut self, field: impl Display, to: Referenced) {
        self.fields.push(FieldReference { field: field.to_string(), to });
    }

    pub fn add_flaw(&mut self, field: impl Display, message: impl Display) {
        self.flaws.push((field.to_string(), message.to_string()));
    }
}
