//! Works out the colours of a picture that has no palette of its own.
//!
//! See "Palettes" in docs/formats.md.

use std::collections::BTreeMap;
use std::ops::Range;

use super::palette::{PaletteRange, ScenePalette};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ParseResult, Result};
use crate::media::picture::{EntrySet, Palette, Rgb, SharedPaletteId};
use crate::mohawk::container::archive::Archive;
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::container::zoombinis_tags::{marks_zoombinis, rules_out_zoombinis};
use crate::mohawk::record;

/// Windows reserves entries 0 to 9 for these colours.
const WINDOWS_LOW: [u32; 10] = [
    0x000000, 0x800000, 0x008000, 0x808000, 0x000080, 0x800080, 0x008080, 0xc0c0c0, 0xc0dcc0,
    0xa6caf0,
];
/// Windows reserves entries 246 to 255 for these colours.
const WINDOWS_HIGH: [u32; 10] = [
    0xfffbf0, 0xa0a0a4, 0x808080, 0xff0000, 0x00ff00, 0xffff00, 0x0000ff, 0xff00ff, 0x00ffff,
    0xffffff,
];
/// All scenes of Zoombinis share these entries, 10 to 45. Some archives do not store them, and
/// their characters would come out grey.
const ZOOMBINIS_COMMON: [u32; 36] = [
    0xfefefe, 0x202020, 0x414141, 0x828282, 0xc0c0c0, 0x112135, 0x2e4f7f, 0x4677bf, 0x5e9eff,
    0x7daeff, 0x9ebfff, 0x16002e, 0x280a5c, 0x3a148a, 0x5e1268, 0xb415c2, 0xd443e1, 0xf470ff,
    0x1316a9, 0x3d3dff, 0x9496ff, 0x0c2701, 0x005500, 0x009900, 0x4ed24b, 0xa34400, 0xff7b00,
    0xffb87a, 0x961221, 0xfc2c44, 0xfe8b9a, 0x7a3505, 0xb58f21, 0xedf50a, 0x7f7f7f, 0x000000,
];

/// This stands for the colours of a picture in an archive that has no palette. No resource has it.
const BUILT_IN_ID: u32 = 0x1_0000;

/// Resources of these types are coloured by the palettes.
pub const PICTURE_TAGS: [Tag; 3] = [*b"tBMP", *b"tBMH", *b"SHAP"];

/// Holds all the palettes of an archive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Palettes {
    has_zoombinis_type: bool,
    has_other_games_type: bool,
    /// The palettes, and the pictures whose ids are under every palette's, in their stored order.
    order: Vec<Key>,
    /// These are the `SHPL` resources, by id.
    scenes: BTreeMap<u16, PaletteRange>,
    /// These are the ids of the pictures that each `SHPL` names.
    named_pictures: BTreeMap<u16, Range<u32>>,
    /// These are the `tPAL` resources, by id.
    plain: BTreeMap<u16, PaletteRange>,
    /// If the user has chosen a palette, it takes the place of the archive's own.
    chosen: Option<PaletteRange>,
}

impl Palettes {
    /// Resources of these types are palettes.
    pub const TAGS: [Tag; 2] = [*b"SHPL", *b"tPAL"];

    /// Returns a black palette of `len` stored bytes, or `None` if the type holds no palettes.
    #[cfg(feature = "cli")]
    pub fn blank(tag: Tag, len: u32) -> Option<Blob> {
        // The count of colours ends the header, and each colour takes four bytes.
        let header: u32 = match &tag {
            b"tPAL" => 4,
            b"SHPL" => 8,
            _ => return None,
        };
        let colors = (len.checked_sub(header)? / 4).min(256) as u16;
        let mut bytes = vec![0; header as usize - 2];
        bytes.extend(colors.to_be_bytes());
        bytes.resize(header as usize + 4 * usize::from(colors), 0);
        Some(bytes.into())
    }

    /// Reads an archive's palettes.
    pub fn of(archive: &Archive, chosen: Option<PaletteRange>) -> Result<Self> {
        let mut palettes = Self {
            has_zoombinis_type: archive.tags().any(marks_zoombinis),
            has_other_games_type: archive.tags().any(rules_out_zoombinis),
            chosen,
            ..Self::default()
        };
        for key in Self::TAGS.into_iter().flat_map(|tag| archive.keys_of(tag)) {
            palettes.set(key, &archive.stored(key)?.unwrap_or_default())?;
        }
        let lowest = palettes.lowest_id();
        let pictures = PICTURE_TAGS.into_iter().flat_map(|tag| archive.keys_of(tag));
        palettes.order.extend(pictures.filter(|key| key.id < lowest));
        palettes.order.sort_by_key(|&key| archive.offset(key));
        Ok(palettes)
    }

    /// Updates the palettes for a resource of any type that is being stored. A damaged palette
    /// counts as none.
    pub fn set(&mut self, key: Key, stored: &Blob) -> Result<()> {
        self.has_zoombinis_type |= marks_zoombinis(key.tag);
        self.has_other_games_type |= rules_out_zoombinis(key.tag);
        if &key.tag == b"SHPL"
            && let Some((scene, _)) = record::read::<ScenePalette>(stored).ok_unless_system()?
        {
            self.named_pictures.insert(key.id, scene.picture_ids());
        }
        let range = read_range(key.tag, stored)?;
        let (ranges, range) = match &key.tag {
            b"tPAL" => (&mut self.plain, range),
            // A scene palette of one colour is ignored, because it is only a placeholder.
            b"SHPL" => (&mut self.scenes, range.filter(|range| range.colors().len() > 1)),
            _ => return Ok(()),
        };
        let old = match range {
            Some(range) => ranges.insert(key.id, range),
            None => ranges.remove(&key.id),
        };
        if old.is_none() {
            self.order.push(key);
        }
        Ok(())
    }

    fn lowest_id(&self) -> u16 {
        self.scenes.keys().next().or(self.plain.keys().next()).copied().unwrap_or(0)
    }

    fn is_zoombinis(&self) -> bool {
        self.has_zoombinis_type && !self.has_other_games_type
    }

    /// Chooses among the palettes of one type. It takes the greatest id that is not above the
    /// picture's, or else the last one stored before the picture, or else the lowest. A new
    /// picture is stored after them all.
    fn closest(&self, tag: Tag, ranges: &BTreeMap<u16, PaletteRange>, picture: u16) -> Option<u16> {
        if let Some((&id, _)) = ranges.range(..=picture).next_back() {
            return Some(id);
        }
        let mut closest = ranges.keys().next().copied();
        for key in &self.order {
            if key.id == picture && PICTURE_TAGS.contains(&key.tag) {
                break;
            }
            if key.tag == tag && ranges.contains_key(&key.id) {
                closest = Some(key.id);
            }
        }
        closest
    }

    /// Returns the id of the archive's palettes for picture `id`, even if the user chose another.
    pub fn id_for(&self, id: u16) -> Option<u16> {
        self.closest(*b"SHPL", &self.scenes, id).or_else(|| self.closest(*b"tPAL", &self.plain, id))
    }

    /// Returns the palettes that colour picture `id`. Later ones override earlier ones.
    fn layers(&self, id: u16) -> Vec<(Key, &PaletteRange)> {
        if self.chosen.is_some() {
            return Vec::new();
        }
        let Some(id) = self.id_for(id) else { return Vec::new() };
        let mut layers = Vec::new();
        for (tag, ranges) in [(*b"SHPL", &self.scenes), (*b"tPAL", &self.plain)] {
            if let Some(range) = ranges.get(&id) {
                layers.push((Key { tag, id }, range));
            }
        }
        layers
    }

    /// Lists the resources that colour picture `id`.
    pub fn sources_for(&self, id: u16) -> impl Iterator<Item = Key> {
        self.layers(id).into_iter().map(|(key, _)| key)
    }

    /// Returns the 256 colours of picture `id`. An entry that nothing sets is an undefined grey.
    pub fn palette_for(&self, id: u16) -> Palette {
        let mut palette = Palette::greys();
        palette.defined.fill(false);
        palette.shared_id = Some(SharedPaletteId(self.id_for(id).map_or(BUILT_IN_ID, u32::from)));
        let rgb = |hex: &u32| [(hex >> 16) as u8, (hex >> 8) as u8, *hex as u8];
        set_colors(&mut palette, 0, WINDOWS_LOW.iter().map(rgb));
        set_colors(&mut palette, 246, WINDOWS_HIGH.iter().map(rgb));
        if self.is_zoombinis() {
            // Zoombinis takes over the system's palette, and leaves these entries black.
            palette.defined[1..10].fill(false);
            palette.defined[246..255].fill(false);
            set_colors(&mut palette, 10, ZOOMBINIS_COMMON.iter().map(rgb));
        }
        for range in self.layers(id).into_iter().map(|(_, range)| range).chain(&self.chosen) {
            apply_range(&mut palette, range);
        }
        palette
    }

    /// Returns whether the game may show a picture with the palette of this id. The palette of a
    /// picture whose id is under every palette's is only a guess, so it may be any.
    pub fn may_show(&self, palette_id: u16, picture: u16) -> bool {
        let is_named = |ids: &Range<u32>| ids.contains(&u32::from(picture));
        picture < self.lowest_id()
            || self.id_for(picture) == Some(palette_id)
            || self.named_pictures.get(&palette_id).is_some_and(is_named)
    }

    /// Returns the entries that the palette of this id stores, without those that belong to the
    /// system or to all of Zoombinis' scenes.
    pub fn changeable_entries(&self, palette_id: u16) -> EntrySet {
        // An archive with a scene's palette may be Zoombinis', even if no other type shows that.
        let may_be_zoombinis =
            self.is_zoombinis() || !(self.scenes.is_empty() || self.has_other_games_type);
        let first = WINDOWS_LOW.len() + if may_be_zoombinis { ZOOMBINIS_COMMON.len() } else { 0 };
        let unreserved = first..256 - WINDOWS_HIGH.len();
        let mut entries = [false; 256];
        for (key, range) in self.layers(palette_id) {
            for entry in range.entries() {
                entries[entry] = key.id == palette_id && unreserved.contains(&entry);
            }
        }
        entries
    }

    /// Sorts new colours for the palette of this id by the resources that set their entries.
    pub fn by_resource(
        &self,
        palette_id: u16,
        colors: &BTreeMap<usize, Rgb>,
    ) -> BTreeMap<Key, BTreeMap<usize, Rgb>> {
        let layers = self.layers(palette_id);
        let mut sorted: BTreeMap<Key, BTreeMap<usize, Rgb>> = BTreeMap::new();
        for (&entry, &color) in colors {
            if let Some((key, _)) = layers.iter().rfind(|(_, it)| it.entries().contains(&entry)) {
                sorted.entry(*key).or_default().insert(entry, color);
            }
        }
        sorted
    }

    /// Returns a stored palette with other colours in some of its entries.
    pub fn with_colors(key: Key, stored: &Blob, colors: &BTreeMap<usize, Rgb>) -> Result<Blob> {
        // A `SHPL` has two more words before its first index and its count.
        let range_offset = if &key.tag == b"SHPL" { 4 } else { 0 };
        let mut bytes = stored.bytes()?.into_owned();
        let first = usize::from(Reader::at(&bytes, range_offset).u16()?);
        for (entry, color) in colors {
            bytes[range_offset + 4 + 4 * (entry - first)..][..3].copy_from_slice(color);
        }
        Ok(bytes.into())
    }

    /// Returns a palette resource's own colours, laid over the others that a picture of its id has.
    pub fn palette_around(&self, key: Key, stored: &Blob) -> Result<Option<Palette>> {
        let Some(range) = read_range(key.tag, stored)? else { return Ok(None) };
        let mut palette = Palette { shared_id: None, ..self.palette_for(key.id) };
        apply_range(&mut palette, &range);
        Ok(Some(palette))
    }
}

/// Reads a palette resource. It returns `None` for a damaged one, and for any other type.
fn read_range(tag: Tag, stored: &Blob) -> Result<Option<PaletteRange>> {
    match &tag {
        b"tPAL" => record::read(stored).map(|(range, _)| range).ok_unless_system(),
        b"SHPL" => {
            record::read::<ScenePalette>(stored).map(|(scene, _)| scene.palette).ok_unless_system()
        }
        _ => Ok(None),
    }
}

fn apply_range(palette: &mut Palette, range: &PaletteRange) {
    set_colors(palette, range.first_index(), range.colors());
}

fn set_colors(palette: &mut Palette, first: usize, colors: impl Iterator<Item = Rgb>) {
    for (index, color) in (first..256).zip(colors) {
        palette.colors[index] = color;
        palette.defined[index] = true;
    }
}
