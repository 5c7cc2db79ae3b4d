//! The table of resource types.

use super::archive::Tag;
use super::codec::{Codec, Raw};
use super::record::Json;
use super::{bitmap, cursor, music, palette, script, sound, tables};

/// Shows any resource as its stored bytes.
pub const RAW: &dyn Codec = &Raw;

const ZOOMBINIS: &[(&Tag, &dyn Codec)] = &[
    (b"\0SND", &sound::ZOOMBINIS),
    (b"CURS", &cursor::Cursor),
    (b"NODE", &Json::<tables::Nodes>::CODEC),
    (b"PATH", &Json::<tables::Paths>::CODEC),
    (b"REGS", &Json::<tables::Words>::CODEC),
    (b"SCRB", &Json::<script::Script>::CODEC),
    (b"SCRS", &Json::<script::FacingScript>::CODEC),
    (b"SHPL", &Json::<palette::ScenePalette>::CODEC),
    (b"STRL", &Json::<tables::Strings>::CODEC),
    (b"SYSX", &Json::<tables::Messages>::CODEC),
    (b"tBMP", &bitmap::BITMAP),
    (b"tMID", &music::Music),
    (b"tPAL", &Json::<palette::Span>::CODEC),
];

pub fn codec_for(tag: Tag) -> &'static dyn Codec {
    ZOOMBINIS.iter().find(|(known, _)| **known == tag).map_or(RAW, |(_, codec)| *codec)
}

pub fn occurs_in_zoombinis(tag: Tag) -> bool {
    ZOOMBINIS.iter().any(|(known, _)| **known == tag)
}

pub fn known_tags() -> impl Iterator<Item = Tag> {
    ZOOMBINIS.iter().map(|(tag, _)| **tag)
}

/// Whether resources of a type may be banks, or pictures in a shared palette.
pub fn holds_banks(tag: Tag) -> bool {
    &tag == b"tBMP"
}
