//! Which colours a picture without a palette of its own is shown in.

use std::collections::BTreeMap;

use super::archive::{Archive, Key, Tag, marks_zoombinis};
use super::palette::{ScenePalette, Span};
use super::record;
use crate::blob::Blob;
use crate::media::picture::{Palette, Rgb};

const WINDOWS_LOW: [u32; 10] = [
    0x000000, 0x800000, 0x008000, 0x808000, 0x000080, 0x800080, 0x008080, 0xc0c0c0, 0xc0dcc0,
    0xa6caf0,
];
const WINDOWS_HIGH: [u32; 10] = [
    0xfffbf0, 0xa0a0a4, 0x808080, 0xff0000, 0x00ff00, 0xffff00, 0x0000ff, 0xff00ff, 0x00ffff,
    0xffffff,
];
/// Entries 10 to 45, which all scenes share. Without them the characters come out grey.
const ZOOMBINIS_COMMON: [u32; 36] = [
    0xfefefe, 0x202020, 0x414141, 0x828282, 0xc0c0c0, 0x112135, 0x2e4f7f, 0x4677bf, 0x5e9eff,
    0x7daeff, 0x9ebfff, 0x16002e, 0x280a5c, 0x3a148a, 0x5e1268, 0xb415c2, 0xd443e1, 0xf470ff,
    0x1316a9, 0x3d3dff, 0x9496ff, 0x0c2701, 0x005500, 0x009900, 0x4ed24b, 0xa34400, 0xff7b00,
    0xffb87a, 0x961221, 0xfc2c44, 0xfe8b9a, 0x7a3505, 0xb58f21, 0xedf50a, 0x7f7f7f, 0x000000,
];

/// An archive's palettes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PaletteBook {
    zoombinis: bool,
    scenes: BTreeMap<u16, Span>,
    plain: BTreeMap<u16, Span>,
    /// Takes the place of all those.
    chosen: Option<Span>,
}

impl PaletteBook {
    pub const TAGS: [Tag; 2] = [*b"SHPL", *b"tPAL"];

    pub fn of(archive: &Archive, chosen: Option<Span>) -> Self {
        let mut book = Self { zoombinis: archive.is_zoombinis(), chosen, ..Self::default() };
        for key in Self::TAGS.into_iter().flat_map(|tag| archive.keys_of(tag)) {
            book.set(key, archive.stored(key).as_ref());
        }
        book
    }

    /// Takes note of a resource. A damaged palette counts as none.
    pub fn set(&mut self, key: Key, stored: Option<&Blob>) {
        self.zoombinis |= marks_zoombinis(key.tag);
        let span = stored.and_then(|stored| span_of(key.tag, stored));
        let (spans, span) = match &key.tag {
            b"tPAL" => (&mut self.plain, span),
            // A scene palette of one colour is a placeholder.
            b"SHPL" => (&mut self.scenes, span.filter(|span| span.colors.len() > 1)),
            _ => return,
        };
        match span {
            Some(span) => spans.insert(key.id, span),
            None => spans.remove(&key.id),
        };
    }

    /// The palettes that colour picture `id`, later over earlier.
    fn layers(&self, id: u16) -> impl Iterator<Item = (Key, &Span)> {
        let closest = |spans: &BTreeMap<u16, Span>| {
            spans.range(..=id).next_back().or(spans.first_key_value()).map(|(id, _)| *id)
        };
        let id = closest(&self.scenes).or(closest(&self.plain)).filter(|_| self.chosen.is_none());
        [(*b"SHPL", &self.scenes), (*b"tPAL", &self.plain)]
            .into_iter()
            .filter_map(move |(tag, spans)| Some((Key { tag, id: id? }, spans.get(&id?)?)))
    }

    pub fn sources_for(&self, id: u16) -> impl Iterator<Item = Key> {
        self.layers(id).map(|(key, _)| key)
    }

    pub fn palette_for(&self, id: u16) -> Palette {
        let mut palette = Palette::opaque((0..=255).map(|level| [level; 3]).collect());
        palette.defined.fill(false);
        let rgb = |hex: &u32| [(hex >> 16) as u8, (hex >> 8) as u8, *hex as u8];
        lay(&mut palette, 0, WINDOWS_LOW.iter().map(rgb));
        lay(&mut palette, 246, WINDOWS_HIGH.iter().map(rgb));
        if self.zoombinis {
            lay(&mut palette, 10, ZOOMBINIS_COMMON.iter().map(rgb));
        }
        for span in self.layers(id).map(|(_, span)| span).chain(&self.chosen) {
            lay_span(&mut palette, span);
        }
        palette
    }

    /// A palette resource's own colours, among the others that a picture of its id is shown in.
    pub fn palette_around(&self, key: Key, stored: &Blob) -> Option<Palette> {
        let mut palette = self.palette_for(key.id);
        lay_span(&mut palette, &span_of(key.tag, stored)?);
        Some(palette)
    }
}

fn span_of(tag: Tag, stored: &Blob) -> Option<Span> {
    match &tag {
        b"tPAL" => record::read(stored).ok().map(|(span, _)| span),
        b"SHPL" => record::read::<ScenePalette>(stored).ok().map(|(scene, _)| scene.palette),
        _ => None,
    }
}

fn lay_span(palette: &mut Palette, span: &Span) {
    lay(palette, span.first.0 as usize, span.colors.iter().map(|color| color.0));
}

fn lay(palette: &mut Palette, first: usize, colors: impl Iterator<Item = Rgb>) {
    for (index, color) in (first..256).zip(colors) {
        (palette.colors[index], palette.defined[index]) = (color, true);
    }
}
