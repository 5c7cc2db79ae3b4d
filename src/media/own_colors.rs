//! Converts a saved picture for a resource that stores its own colours, and so can take new ones.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::color_error::check_alpha;
use super::picture::{Palette, Picture, Rgb};
use super::png_read::{DecodedPng, IndexedPixels, SOLID_ALPHA};
use super::warnings::Warnings;
use super::{matching, palette_search};

/// The entries that Windows leaves to programs. It reserves ten at each end.
const UNRESERVED: Range<usize> = 10..246;

/// Says what a save may do with a picture's palette.
#[derive(Clone, Copy, Default)]
pub struct PaletteRules {
    /// Entry 0 is transparent, whatever its stored colour.
    pub is_sprite: bool,
    /// The game ignores the ten entries at each end.
    pub has_reserved_ends: bool,
    /// The palette must not change.
    pub keep: bool,
}

impl PaletteRules {
    /// Returns the entries that may be given new colours.
    fn open_entries(self) -> Range<usize> {
        if self.has_reserved_ends { UNRESERVED } else { usize::from(self.is_sprite)..256 }
    }
}

/// Converts a saved picture to 24-bit colour.
pub fn true_color(saved: &DecodedPng, warnings: &mut Warnings) -> Picture {
    check_alpha(saved, false, warnings);
    Picture::new(saved.width, saved.height, saved.colors().flatten().collect(), None)
}

/// Converts a saved picture to one with a palette of 256 entries. Each colour of `old` stays at
/// its index wherever it can.
pub fn indexed(
    saved: &DecodedPng,
    old: Option<&Picture>,
    rules: PaletteRules,
    warnings: &mut Warnings,
) -> Picture {
    check_alpha(saved, rules.is_sprite, warnings);
    let stored =
        old.and_then(|old| old.palette.clone()).unwrap_or_else(|| Palette::padded(Vec::new()));
    // From here on, an entry is defined if a save may choose it.
    let mut palette =
        if rules.is_sprite { stored.clone().with_transparency() } else { stored.clone() };
    for (index, is_defined) in palette.defined.iter_mut().enumerate() {
        *is_defined =
            rules.open_entries().contains(&index) && (*is_defined || !rules.keep || old.is_none());
    }
    let old = old.map(|old| Picture { palette: Some(palette.clone()), ..old.clone() });
    let pixels = choose_pixels(saved, &mut palette, old.as_ref(), rules, warnings);
    if rules.is_sprite {
        palette.colors[0] = stored.colors[0];
    }
    let palette = Palette { colors: palette.colors, ..stored };
    Picture::new(saved.width, saved.height, pixels, Some(palette))
}

/// Returns the index of each pixel, and changes `palette` as far as they need.
fn choose_pixels(
    saved: &DecodedPng,
    palette: &mut Palette,
    old: Option<&Picture>,
    rules: PaletteRules,
    warnings: &mut Warnings,
) -> Vec<u8> {
    let own = saved.indexed.as_ref().filter(|own| own.colors.len() <= 256);
    let may_change = !rules.keep || old.is_none();
    if let Some(own) = own {
        if may_change {
            take_edited_entries(saved, own, palette, old, rules);
        }
        let first = usize::from(rules.is_sprite);
        let is_in_palette = own.colors[first..] == palette.colors[first..own.colors.len()];
        if is_in_palette
            && (own.colors.len() == 256 || old.is_none_or(|old| !saved.looks_like(old)))
        {
            return matching::own_indices(saved, own, palette, old, warnings);
        }
    }
    if may_change {
        for keeps_duplicates in [true, false] {
            if let Some((pixels, colors)) =
                fit_exactly(saved, palette, old, rules, keeps_duplicates)
            {
                palette.colors = colors;
                return pixels;
            }
        }
        let open = rules.open_entries();
        let solid =
            saved.rgba.iter().filter(|[.., alpha]| *alpha >= SOLID_ALPHA || !rules.is_sprite);
        let solid_colors = solid.map(|&[red, green, blue, _]| [red, green, blue]);
        let adapted = palette_search::adapt(palette.colors[open.clone()].to_vec(), 0, solid_colors);
        palette.colors[open].copy_from_slice(&adapted);
    }
    let (pixels, error) = matching::by_color(saved, palette, old);
    let too_many = format!("beyond the {} that its palette can hold", rules.open_entries().len());
    error.report(if may_change { &too_many } else { "outside the palette" }, warnings);
    pixels
}

/// Copies into `palette` the entries that were edited in place in the PNG. A colour that an editor
/// has only moved to another entry is no edit.
fn take_edited_entries(
    saved: &DecodedPng,
    own: &IndexedPixels,
    palette: &mut Palette,
    old: Option<&Picture>,
    rules: PaletteRules,
) {
    let entries = usize::from(rules.is_sprite)..own.colors.len();
    let changed: Vec<usize> =
        entries.filter(|&index| own.colors[index] != palette.colors[index]).collect();
    let has_old_indices =
        old.is_some_and(|old| old.width == saved.width && old.pixels == own.indices);
    // The colours that have left their entries, and those that have come to other entries.
    let left: HashSet<Rgb> = changed.iter().map(|&index| palette.colors[index]).collect();
    let arrived: HashSet<Rgb> = changed.iter().map(|&index| own.colors[index]).collect();
    let is_move = |index: usize| {
        left.contains(&own.colors[index]) || arrived.contains(&palette.colors[index])
    };

    let moves = changed.iter().filter(|&&index| is_move(index)).count();
    let is_full = own.colors.len() == 256;
    let is_mostly_in_place = is_full && changed.len() < 128;
    let edited: Vec<usize> = match old {
        // Optimisers drop or blank the unused entries, which is no edit.
        Some(old) if !is_full && saved.looks_like(old) => Vec::new(),
        Some(_) if has_old_indices => changed,
        Some(_) if is_mostly_in_place => {
            changed.iter().copied().filter(|&index| !is_move(index)).collect()
        }
        // The editor has built a palette of its own.
        Some(_) if !is_full || moves > 0 => Vec::new(),
        // The palette is new throughout, and is taken unless the game would drop some of it.
        _ if rules.has_reserved_ends
            && own.indices.iter().any(|&index| !UNRESERVED.contains(&index.into())) =>
        {
            Vec::new()
        }
        _ => changed,
    };
    for index in edited {
        palette.colors[index] = own.colors[index];
    }
}

/// Returns indices and colours that show `saved` exactly, or `None` if the palette has no room.
/// New colours take unused entries. With `keeps_duplicates`, entries of one colour stay apart,
/// wherever the PNG's own indices or the old pixels tell which was meant.
fn fit_exactly(
    saved: &DecodedPng,
    palette: &Palette,
    old: Option<&Picture>,
    rules: PaletteRules,
    keeps_duplicates: bool,
) -> Option<(Vec<u8>, Vec<Rgb>)> {
    let mut colors = palette.colors.clone();
    let was_used = old.map_or([false; 256], Picture::used_entries);
    let is_usable = |index: usize| {
        (palette.defined[index] || was_used[index]) && (index > 0 || !rules.is_sprite)
    };
    // Of the entries with one colour, the lowest that the old picture used is chosen.
    let mut usable: Vec<usize> = (0..256).filter(|&index| is_usable(index)).collect();
    usable.sort_by_key(|&index| !was_used[index]);
    let mut index_of: HashMap<Rgb, u8> =
        usable.iter().rev().map(|&index| (colors[index], index as u8)).collect();

    // A pixel takes the first of its hints that has its colour.
    let mut hints = Vec::new();
    if keeps_duplicates {
        if let Some(own) = &saved.indexed
            && own.colors.iter().zip(&colors).filter(|(own, stored)| own == stored).count() > 128
        {
            hints.push(&own.indices);
        }
        if let Some(old) = old
            && saved.has_size_of(old)
        {
            hints.push(&old.pixels);
        }
    }
    let mut known = Vec::with_capacity(saved.rgba.len());
    let mut is_used = [false; 256];
    for (at, &[red, green, blue, alpha]) in saved.rgba.iter().enumerate() {
        let color = [red, green, blue];
        let has_color =
            |index: &u8| is_usable((*index).into()) && colors[usize::from(*index)] == color;
        let index = if rules.is_sprite && (alpha < SOLID_ALPHA || color == colors[0]) {
            Some(0)
        } else {
            let hinted = hints.iter().map(|hint| hint[at]).find(has_color);
            hinted.or(index_of.get(&color).copied())
        };
        if let Some(index) = index {
            is_used[usize::from(index)] = true;
        }
        known.push(index);
    }

    // The first ten entries are taken last, because games reserve both ends of a palette.
    let mut free = (10..256)
        .chain(0..10)
        .filter(|index| rules.open_entries().contains(index) && !is_used[*index]);
    index_of.clear();
    let mut pixels = Vec::with_capacity(known.len());
    for (known, color) in known.iter().zip(saved.colors()) {
        if let Some(index) = known.or_else(|| index_of.get(&color).copied()) {
            pixels.push(index);
        } else {
            let index = free.next()?;
            colors[index] = color;
            index_of.insert(color, index as u8);
            pixels.push(index as u8);
        }
    }
    Some((pixels, colors))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn greys(pixels: &[u8]) -> Picture {
        let palette = Palette::opaque((0..=255).map(|level| [level & !1; 3]).collect());
        Picture::new(pixels.len(), 1, pixels.to_vec(), Some(palette))
    }

    fn saved_over(old: &Picture, rgba: &[[u8; 4]], is_sprite: bool) -> (Picture, Vec<String>) {
        let saved = DecodedPng { width: rgba.len(), height: 1, rgba: rgba.to_vec(), indexed: None };
        let mut warnings = Warnings::default();
        let rules = PaletteRules { is_sprite, ..PaletteRules::default() };
        let new = indexed(&saved, Some(old), rules, &mut warnings);
        (new, warnings.notes.iter().map(|note| note.message()).collect())
    }

    #[test]
    fn a_new_colour_takes_an_unused_entry_and_the_rest_stay() {
        let old = greys(&[11, 10, 3]);
        let (new, _) =
            saved_over(&old, &[[10, 10, 10, 255], [10, 10, 10, 255], [9, 0, 0, 255]], false);
        let mut expected = greys(&[11, 10, 12]);
        expected.palette.as_mut().unwrap().colors[12] = [9, 0, 0];
        assert_eq!(new, expected);
    }

    #[test]
    fn duplicate_colours_merge_when_the_room_is_needed() {
        let old = greys(&(0..=255).chain([0]).collect::<Vec<_>>());
        let rgba: Vec<_> =
            (0..=255).map(|n| [n & !1, n & !1, n & !1, 255]).chain([[1, 2, 3, 255]]).collect();
        let (new, warnings) = saved_over(&old, &rgba, false);
        assert!(DecodedPng { width: 257, height: 1, rgba, indexed: None }.looks_like(&new));
        assert!(warnings.is_empty());
    }

    #[test]
    fn too_many_colours_get_a_new_palette_that_a_second_save_keeps() {
        let rgba: Vec<_> =
            (0..1024).map(|n| [(n % 32 * 8) as u8, (n / 32 * 8) as u8, 40, 255]).collect();
        let (new, warnings) = saved_over(&greys(&[0]), &rgba, false);
        for (x, saved) in rgba.iter().enumerate() {
            let stored = new.color_at(x, 0).unwrap();
            assert!(
                (0..3).all(|n| stored[n].abs_diff(saved[n]) <= 24),
                "{saved:?} became {stored:?}"
            );
        }
        assert!(warnings[0].contains("the nearest colours were used"), "{warnings:?}");
        assert_eq!(saved_over(&new, &rgba, false).0, new);
    }

    #[test]
    fn swapped_entries_go_back_and_an_edited_one_stays() {
        let mut old = greys(&[20, 30, 40]);
        let mut colors = old.palette.clone().unwrap().colors;
        colors.swap(20, 30);
        colors[40] = [1, 2, 3];
        let indices = vec![40, 20, 30];
        let rgba = indices
            .iter()
            .map(|&index| colors[index as usize])
            .map(|[r, g, b]| [r, g, b, 255])
            .collect();
        let saved = DecodedPng {
            width: 3,
            height: 1,
            rgba,
            indexed: Some(IndexedPixels { colors, indices, transparent: false, written_in: None }),
        };
        let mut warnings = Warnings::default();
        let new = indexed(&saved, Some(&old), PaletteRules::default(), &mut warnings);
        assert_eq!(warnings.notes, []);
        old.pixels = vec![40, 30, 20];
        old.palette.as_mut().unwrap().colors[40] = [1, 2, 3];
        assert_eq!(new, old);
    }

    #[test]
    fn a_sprite_keeps_entry_0_for_what_is_see_through() {
        let (new, _) = saved_over(&greys(&[5]), &[[7, 7, 7, 0], [0, 0, 0, 255]], true);
        assert_eq!(new, greys(&[0, 1]));
    }
}
