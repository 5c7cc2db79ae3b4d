//! Names the events and opcodes of scripts.
//!
//! See "Riven scripts" in docs/formats.md.

use crate::mohawk::record::named::{NameTable, Named};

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
pub type Event = Named<EventNames>;
/// Says what a command does.
pub type Opcode = Named<OpcodeNames>;

pub struct EventNames;

impl NameTable for EventNames {
    const NAMES: &[(u16, &str)] = EVENTS;
}

pub struct OpcodeNames;

impl NameTable for OpcodeNames {
    const NAMES: &[(u16, &str)] = OPCODES;
}
