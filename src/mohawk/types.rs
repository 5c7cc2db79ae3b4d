//! Lists the resource types, each with its codec.

use super::codec::{Codec, RawCodec};
use super::container::key::Tag;
use super::movie::codec::MovieCodec;
use super::picture::bitmap_codec::BitmapCodec;
use super::picture::cursor::CursorCodec;
use super::picture::palette;
use super::picture::shared_palette::PICTURE_TAGS;
use super::record::codec::Json;
use super::sound::sound_or_tune::SoundOrTuneCodec;
use super::sound::tune::TuneCodec;
use super::sound::wave::WaveVariant;
use super::sound::wave_codec::SoundCodec;
use super::sound::wrapper;
use super::zoombinis::{script, strings, tables};
use super::{myst, riven};

/// This codec shows any resource as its stored bytes.
pub const RAW: &dyn Codec = &RawCodec;

/// This table gives the codec of each known type. Any other is shown as its stored bytes.
const CODECS: &[(&Tag, &dyn Codec)] = &[
    // Zoombinis has these types, and other games share some of them.
    (b"\0SND", &SoundOrTuneCodec),
    (b"CURS", &CursorCodec),
    (b"NODE", &Json::<tables::Nodes>::CODEC),
    (b"PATH", &Json::<tables::Paths>::CODEC),
    (b"REGS", &Json::<tables::Words>::CODEC),
    (b"SCRB", &Json::<script::Script>::CODEC),
    (b"SCRS", &Json::<script::FacingScript>::CODEC),
    (b"SHPL", &Json::<palette::ScenePalette>::CODEC),
    (b"STRL", &Json::<strings::Strings>::CODEC),
    (b"SYSX", &Json::<tables::Messages>::CODEC),
    (b"tBMP", &BitmapCodec::PictureOrBank),
    (b"tMID", &TuneCodec),
    (b"tPAL", &Json::<palette::PaletteRange>::CODEC),
    // Only other games have these.
    (b"BLST", &Json::<riven::blst::Switches>::CODEC),
    (b"CARD", &Json::<riven::card::Card>::CODEC),
    (b"CLRC", &Json::<myst::clrc::HotSpot>::CODEC),
    (b"EXIT", &Json::<myst::script::ExitScript>::CODEC),
    (b"FLST", &Json::<riven::flst::Effects>::CODEC),
    (b"HELP", &Json::<myst::help::Help>::CODEC),
    (b"HINT", &Json::<myst::hint::Hints>::CODEC),
    (b"HSPT", &Json::<riven::hspt::Hotspots>::CODEC),
    (b"INIT", &Json::<myst::script::EntryScript>::CODEC),
    (b"MJMP", &Json::<myst::mjmp::Jump>::CODEC),
    (b"MLST", &Json::<riven::mlst::Movies>::CODEC),
    (b"MSND", &SoundCodec(WaveVariant::OtherGames)),
    (b"NAME", &Json::<riven::name::Names>::CODEC),
    (b"PICT", &myst::pict::PictCodec),
    (b"PLST", &Json::<riven::plst::Pictures>::CODEC),
    (b"RLST", &Json::<myst::rlst::Areas>::CODEC),
    (b"RMAP", &Json::<riven::rmap::Codes>::CODEC),
    (b"SFXE", &Json::<riven::sfxe::Ripples>::CODEC),
    (b"SHAP", &BitmapCodec::PictureOrBank),
    (b"SLST", &Json::<riven::slst::Ambiences>::CODEC),
    (b"VARS", &Json::<riven::vars::Variables>::CODEC),
    (b"VERS", &Json::<riven::vers::Version>::CODEC),
    (b"VIEW", &Json::<myst::view::Card>::CODEC),
    (b"WDIB", &myst::wdib::WdibCodec),
    (b"ZIPS", &Json::<riven::zips::Places>::CODEC),
    (b"tBMH", &BitmapCodec::Bank),
    (b"tCUR", &CursorCodec),
    (b"tMOV", &MovieCodec),
    (b"tWAV", &SoundCodec(WaveVariant::OtherGames)),
];

/// Returns the codec for a file that starts with `head`, if it is a sound or a tune that has been
/// taken out of its archive.
pub fn codec_for_loose(head: &[u8]) -> Option<&'static dyn Codec> {
    if wrapper::has_kind(head, b"WAVE") {
        Some(codec_for(*b"tWAV"))
    } else if wrapper::has_kind(head, b"MIDI") {
        Some(codec_for(*b"tMID"))
    } else {
        None
    }
}

/// Returns the codec of a type, or [`RAW`] if it has none.
pub fn codec_for(tag: Tag) -> &'static dyn Codec {
    CODECS.iter().find(|(known, _)| **known == tag).map_or(RAW, |(_, codec)| *codec)
}

/// Lists the types that have a codec.
pub fn known_tags() -> impl Iterator<Item = Tag> {
    CODECS.iter().map(|(tag, _)| **tag)
}

/// Returns whether resources of a type may be banks, or pictures in a shared palette.
pub fn holds_banks(tag: Tag) -> bool {
    PICTURE_TAGS.contains(&tag)
}
