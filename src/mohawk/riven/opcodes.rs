//! Names the events and opcodes of scripts. A number that has no name is shown as it is.
//!
//! See "Riven scripts" in docs/formats.md.

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::bytes::{Put, Reader};
use crate::error::Result;
use crate::mohawk::record::Field;

pub const CARD_LOAD: u16 = 6;

pub const AMBIENCE_INLINE: u16 = 3;
pub const SWITCH: u16 = 8;
pub const USE_PICTURE: u16 = 39;
pub const USE_AMBIENCE: u16 = 40;

#[rustfmt::skip]
const EVENTS: &[(u16, &str)] = &[
    (0, "button_down"), (1, "button_held"), (2, "button_up"), (3, "pointer_enter"),
    (4, "pointer_inside"), (5, "pointer_leave"), (6, "card_load"), (7, "card_leave"),
    (8, "every_frame"), (9, "card_shown"), (10, "screen_update"),
];

#[rustfmt::skip]
const OPCODES: &[(u16, &str)] = &[
    (1, "show_image"), (2, "go_card"), (3, "ambience_inline"), (4, "sound"), (5, "movie_inline"),
    (6, "animate"), (7, "set"), (SWITCH, "switch"), (9, "hotspot_on"), (10, "hotspot_off"),
    (12, "silence"), (13, "cursor"), (14, "wait"), (17, "external"), (18, "transition"),
    (19, "reload"), (20, "hold_screen"), (21, "release_screen"), (24, "add"), (25, "subtract"),
    (26, "movies_close"), (27, "go_stack"), (28, "movie_hide"), (29, "movies_hide"),
    (30, "movie_rate"), (31, "movie_show"), (32, "movie_play_wait"), (33, "movie_play"),
    (34, "movie_stop"), (35, "water_direct"), (36, "unknown_36"), (37, "ambience_fade"),
    (38, "at_movie_time"), (39, "use_picture"), (40, "use_ambience"), (41, "use_movie_play"),
    (43, "use_hotspot_switch"), (44, "use_water"), (45, "zip"), (46, "use_movie"),
    (47, "use_ambience_volume"),
];

/// Says when a handler runs.
pub type Event = Named<true>;
/// Says what a command does.
pub type Opcode = Named<false>;

/// Holds an event's or an opcode's number, which JSON shows by its name.
pub struct Named<const IS_EVENT: bool>(u16);

impl<const IS_EVENT: bool> Named<IS_EVENT> {
    const NAMES: &[(u16, &str)] = if IS_EVENT { EVENTS } else { OPCODES };

    pub fn new(number: u16) -> Self {
        Self(number)
    }

    pub fn number(&self) -> u16 {
        self.0
    }

    pub fn name(&self) -> Option<&'static str> {
        Self::NAMES.iter().find(|(number, _)| *number == self.0).map(|(_, name)| *name)
    }
}

impl<const IS_EVENT: bool> Field for Named<IS_EVENT> {
    fn read(reader: &mut Reader) -> Result<Self> {
        reader.u16().map(Self)
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.0);
    }
}

impl<const IS_EVENT: bool> Serialize for Named<IS_EVENT> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.name() {
            Some(name) => serializer.serialize_str(name),
            None => serializer.serialize_u16(self.0),
        }
    }
}

impl<'de, const IS_EVENT: bool> Deserialize<'de> for Named<IS_EVENT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

impl<const IS_EVENT: bool> Visitor<'_> for Named<IS_EVENT> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a whole number from 0 to 65535, or one of:")?;
        Self::NAMES.iter().try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        match u16::try_from(number) {
            Ok(number) => Ok(Self(number)),
            Err(_) => Err(E::invalid_value(Unexpected::Unsigned(number), &self)),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        if f64::from(number as u16) != number {
            return Err(E::invalid_value(Unexpected::Float(number), &self));
        }
        Ok(Self(number as u16))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        for &(number, name) in Self::NAMES {
            if name.eq_ignore_ascii_case(text) {
                return Ok(Self(number));
            }
        }
        let start: String = text.chars().take(60).collect();
        Err(E::invalid_value(Unexpected::Str(&start), &self))
    }
}
