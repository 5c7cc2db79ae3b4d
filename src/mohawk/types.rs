//! The table of resource types.

use super::archive::Tag;
use super::bitmap::BitmapCodec;
use super::codec::{Codec, Raw};
use super::record::Json;
use super::{cursor, music, myst, palette, quicktime, riven, script, sound, tables, wrapper};

/// Shows any resource as its stored bytes.
pub const RAW: &dyn Codec = &Raw;

const ZOOMBINIS: &[(&Tag, &dyn Codec)] = &[
    (b"\0SND", &sound::Dialect::Zoombinis),
    (b"CURS", &cursor::Cursor),
    (b"NODE", &Json::<tables::Nodes>::CODEC),
    (b"PATH", &Json::<tables::Paths>::CODEC),
    (b"REGS", &Json::<tables::Words>::CODEC),
    (b"SCRB", &Json::<script::Script>::CODEC),
    (b"SCRS", &Json::<script::FacingScript>::CODEC),
    (b"SHPL", &Json::<palette::ScenePalette>::CODEC),
    (b"STRL", &Json::<tables::Strings>::CODEC),
    (b"SYSX", &Json::<tables::Messages>::CODEC),
    (b"tBMP", &BitmapCodec::PictureOrBank),
    (b"tMID", &music::Music),
    (b"tPAL", &Json::<palette::Span>::CODEC),
];

const OTHER_GAMES: &[(&Tag, &dyn Codec)] = &[
    (b"BLST", &Json::<riven::blst::Switches>::CODEC),
    (b"CARD", &Json::<riven::card::Card>::CODEC),
    (b"CLRC", &Json::<myst::clrc::HotSpot>::CODEC),
    (b"FLST", &Json::<riven::flst::Effects>::CODEC),
    (b"HSPT", &Json::<riven::hspt::Hotspots>::CODEC),
    (b"MJMP", &Json::<myst::mjmp::Jump>::CODEC),
    (b"MLST", &Json::<riven::mlst::Movies>::CODEC),
    (b"MSND", &sound::Dialect::Family),
    (b"NAME", &Json::<riven::name::Names>::CODEC),
    (b"PICT", &myst::pict::Pict),
    (b"PLST", &Json::<riven::plst::Pictures>::CODEC),
    (b"RMAP", &Json::<riven::rmap::Codes>::CODEC),
    (b"SFXE", &Json::<riven::sfxe::Ripples>::CODEC),
    (b"SLST", &Json::<riven::slst::Ambiences>::CODEC),
    (b"VARS", &Json::<riven::vars::Variables>::CODEC),
    (b"VERS", &Json::<riven::vers::Version>::CODEC),
    (b"WDIB", &myst::wdib::Wdib),
    (b"ZIPS", &Json::<riven::zips::Places>::CODEC),
    (b"tBMH", &BitmapCodec::Bank),
    (b"tCUR", &cursor::Cursor),
    (b"tMOV", &quicktime::Movie),
    (b"tWAV", &sound::Dialect::Family),
];

fn all() -> impl Iterator<Item = &'static (&'static Tag, &'static dyn Codec)> {
    ZOOMBINIS.iter().chain(OTHER_GAMES)
}

/// The codec of a sound or a tune that has been taken out of its archive, by its first bytes.
pub fn codec_for_loose(head: &[u8]) -> Option<&'static dyn Codec> {
    let kinds = [(b"WAVE", b"tWAV"), (b"MIDI", b"tMID")];
    kinds.iter().find(|(kind, _)| wrapper::has_kind(head, kind)).map(|(_, tag)| codec_for(**tag))
}

pub fn codec_for(tag: Tag) -> &'static dyn Codec {
    all().find(|(known, _)| **known == tag).map_or(RAW, |(_, codec)| *codec)
}

pub fn occurs_in_zoombinis(tag: Tag) -> bool {
    ZOOMBINIS.iter().any(|(known, _)| **known == tag)
}

pub fn known_tags() -> impl Iterator<Item = Tag> {
    all().map(|(tag, _)| **tag)
}

/// Whether resources of a type may be banks, or pictures in a shared palette.
pub fn holds_banks(tag: Tag) -> bool {
    matches!(&tag, b"tBMP" | b"tBMH")
}
