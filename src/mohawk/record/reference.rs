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
}

impl Referenced {
    pub fn resource(tag: &Tag, id: u16) -> Self {
        Self::Resource(Key { tag: *tag, id })
    }

    /// Returns the resource that it is, if it is a whole one.
    pub fn key(self) -> Option<Key> {
        match self {
            Self::Resource(key) => Some(key),
            Self::Picture { id, .. } => Some(Key { tag: *b"tBMP", id }),
            Self::Movie { id, .. } => Some(Key { tag: *b"tMOV", id }),
            _ => None,
        }
    }
}

/// Collects the references of one record.
#[derive(Default)]
pub struct FieldReferences(pub Vec<FieldReference>);

impl FieldReferences {
    pub fn add(&mut self, field: impl Display, to: Referenced) {
        self.0.push(FieldReference { field: field.to_string(), to });
    }
}
