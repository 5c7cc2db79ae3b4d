//! Maps the pixels of a saved PNG to the indices of a fixed palette.

use std::collections::{HashMap, HashSet};

use super::color_error::{ColorError, check_alpha};
use super::oklab::NearestColor;
use super::picture::{Palette, Picture, Rgb};
use super::png_read::{DecodedPng, IndexedPixels, SOLID_ALPHA};
use super::warnings::Warnings;
use crate::text::counted;
use crate::warning::{Note, WarningKind};

/// The palette that a saved picture must be matched to.
#[derive(Clone)]
pub struct MatchTarget {
    /// The palette as the commit leaves it.
    pub palette: Palette,
    /// The other palettes that the picture has been shown in. A PNG in one of them keeps its
    /// indices.
    pub aliases: Vec<Palette>,
    /// The palette that the same commit replaces, if it replaces one.
    pub replaced: Option<Palette>,
    /// Whether a picture that has a palette of its own must be matched to that one, unchanged.
    pub keep_own_palette: bool,
    /// Whether the palette was made for the PNG's colours, so that its indices count for nothing.
    pub is_by_color_alone: bool,
}

impl From<Palette> for MatchTarget {
    fn from(palette: Palette) -> Self {
        Self {
            palette,
            aliases: Vec::new(),
            replaced: None,
            keep_own_palette: false,
            is_by_color_alone: false,
        }
    }
}

/// Returns the palette index of each pixel. An indexed PNG keeps its own indices if its palette is
/// a known one, or one that we wrote, and any other is matched by colour. `old` is the picture
/// being replaced.
pub fn to_indices(
    saved: &DecodedPng,
    target: &MatchTarget,
    old: Option<&Picture>,
    warnings: &mut Warnings,
) -> Vec<u8> {
    check_alpha(saved, target.palette.transparent, warnings);
    if target.is_by_color_alone {
        let (indices, error) = by_color(saved, &target.palette, old);
        error.report("outside the palette", warnings);
        return indices;
    }
    if let Some(indexed) = &saved.indexed {
        let known = || std::iter::once(&target.palette).chain(&target.aliases);
        // In a sprite, entry 0 has a colour of ours that the palettes lack. Two entries are too few
        // to know a palette by the others.
        let first = usize::from(indexed.colors.len() > 2);
        if known().any(|palette| palette.colors.get(first..) == indexed.colors.get(first..)) {
            return own_indices(saved, indexed, &target.palette, old, warnings);
        }
        if indexed.written_in.is_some()
            && known().any(|palette| palette.shared_id == indexed.written_in)
        {
            warn_of_unlike_palette(indexed, known(), old, warnings);
            return own_indices(saved, indexed, &target.palette, old, warnings);
        }
        let is_recolored =
            old.is_some_and(|old| old.width == saved.width && old.pixels == indexed.indices);
        if indexed.colors.len() == 256 && is_recolored {
            let problem = "the PNG's colormap was edited, but this picture shares its palette";
            let note = Note::new(WarningKind::ColormapNotSaved, problem);
            warnings.push(note.with_remedy("the edited colours were not saved"));
            return indexed.indices.clone();
        }
    }
    let recolored = follow_edited_entries(saved, target, old, warnings);
    let (indices, error) = by_color(recolored.as_ref().unwrap_or(saved), &target.palette, old);
    error.report("outside the palette", warnings);
    indices
}

/// Warns if a PNG that keeps its indices for its palette digest shares few colours with any `known`
/// palette. It may come from another archive that has a palette of the same id.
fn warn_of_unlike_palette<'a>(
    indexed: &IndexedPixels,
    mut known: impl Iterator<Item = &'a Palette>,
    old: Option<&Picture>,
    warnings: &mut Warnings,
) {
    let colors: HashSet<&Rgb> = indexed.colors.iter().collect();
    let is_alike = |palette: &Palette| {
        2 * palette.colors.iter().filter(|color| colors.contains(color)).count()
            > palette.colors.len()
    };
    if old.is_none_or(|old| old.pixels != indexed.indices) && !known.any(is_alike) {
        warnings.warn(
            WarningKind::Palette,
            "the PNG keeps its indices, but most of its palette's colours are not the game's; to \
             have it matched by colour, save it as RGB",
        );
    }
}

/// Gives today's colours to the pixels that were painted in entries which have been edited since.
/// A colour that the palette still has is left alone. Returns `None` if no pixel changes.
fn follow_edited_entries(
    saved: &DecodedPng,
    target: &MatchTarget,
    old: Option<&Picture>,
    warnings: &mut Warnings,
) -> Option<DecodedPng> {
    let palette = &target.palette;
    let first = usize::from(palette.transparent);
    let mut earlier: Vec<&Palette> = target.aliases.iter().collect();
    earlier.retain(|alias| alias.colors.get(first..) != palette.colors.get(first..));
    if earlier.is_empty() {
        return None;
    }
    let was_used = old.map_or([false; 256], Picture::used_entries);
    let mut present = HashSet::new();
    let mut replaced_entries = HashMap::new();
    for (index, &color) in palette.colors.iter().enumerate().rev() {
        if palette.defined[index] || was_used[index] || index < first {
            present.insert(color);
        }
        if let Some(replaced) = &target.replaced
            && replaced.defined[index]
            && index >= first
        {
            replaced_entries.insert(replaced.colors[index], index);
        }
    }

    let old = old.filter(|old| saved.has_size_of(old));
    let mut rgba = saved.rgba.clone();
    let mut from_earlier_commits = 0;
    for (at, [red, green, blue, alpha]) in rgba.iter_mut().enumerate() {
        let color = [*red, *green, *blue];
        if (palette.transparent && *alpha < SOLID_ALPHA) || present.contains(&color) {
            continue;
        }
        // The pixel's own old entry comes first, if that once had this colour.
        let mut entry = replaced_entries.get(&color).copied();
        if let Some(old) = old {
            let index = usize::from(old.pixels[at]);
            if index >= first && earlier.iter().any(|alias| alias.colors[index] == color) {
                entry = Some(index);
            }
        }
        let Some(index) = entry else { continue };
        [*red, *green, *blue] = palette.colors[index];
        if target.replaced.as_ref().is_none_or(|replaced| replaced.colors[index] != color) {
            from_earlier_commits += 1;
        }
    }
    if from_earlier_commits > 0 {
        let pixels = counted(from_earlier_commits, "pixel");
        let problem = format!("{pixels} in colours that were edited out of the palette");
        let note = Note::new(WarningKind::OutdatedColors, problem)
            .with_remedy("they keep their entries, and show the new colours");
        warnings.push(note.with_amount(from_earlier_commits));
    }
    if rgba == saved.rgba {
        return None;
    }
    Some(DecodedPng { width: saved.width, height: saved.height, rgba, indexed: None })
}

/// Returns the indices of a PNG that is in `palette`. In a sprite, a pixel is index 0 just if the
/// PNG shows it as transparent, whichever entry that has made clear.
pub fn own_indices(
    saved: &DecodedPng,
    indexed: &IndexedPixels,
    palette: &Palette,
    old: Option<&Picture>,
    warnings: &mut Warnings,
) -> Vec<u8> {
    let mut indices = indexed.indices.clone();
    if palette.transparent {
        let mut nearest = nearest_usable(palette, old);
        let mut error = ColorError::default();
        for (index, &[red, green, blue, alpha]) in indices.iter_mut().zip(&saved.rgba) {
            let color = [red, green, blue];
            if alpha < SOLID_ALPHA {
                *index = 0;
            } else if *index == 0 && color != palette.colors[0] {
                *index = nearest.index_of(color);
                error.add(color, palette.colors[usize::from(*index)]);
            }
        }
        error.report("outside the palette", warnings);
    }

    let was_used = old.map_or([false; 256], Picture::used_entries);
    let is_undefined = |index: usize| {
        !palette.defined[index] && !was_used[index] && (index > 0 || !palette.transparent)
    };
    let mut undefined = indices.iter().filter(|&&index| is_undefined(index.into()));
    if let Some(first) = undefined.next() {
        let count = 1 + undefined.count();
        let pixels = counted(count, "pixel");
        let problem = format!(
            "the PNG uses palette entries that the game leaves undefined, such as {first}, in {pixels}"
        );
        let note = Note::new(WarningKind::UndefinedEntries, problem)
            .with_remedy("the game may show those as black, so paint them in other entries");
        warnings.push(note.with_amount(count));
    }
    indices
}

/// Returns a search among the entries that a save may choose: the defined ones, and those that
/// `old` uses. Those come first, so that a picture that is shown in placeholders keeps them.
fn nearest_usable(palette: &Palette, old: Option<&Picture>) -> NearestColor {
    let was_used = old.map_or([false; 256], Picture::used_entries);
    let count = palette.colors.len();
    let mut usable: Vec<usize> =
        (1..count).filter(|&index| was_used[index] && !palette.defined[index]).collect();
    usable.extend((1..count).filter(|&index| palette.defined[index]));
    // Entry 0 is tried last, and is left out if it is transparent.
    if !palette.transparent && (palette.defined[0] || was_used[0]) {
        usable.push(0);
    }
    NearestColor::new(usable.into_iter().map(|index| (index as u8, palette.colors[index])))
}

/// Gives each pixel the index of the nearest colour. `old` is the picture being replaced. If it has
/// the same dimensions, a pixel whose colour has not changed keeps its index from there.
pub fn by_color(
    saved: &DecodedPng,
    palette: &Palette,
    old: Option<&Picture>,
) -> (Vec<u8>, ColorError) {
    let color_of = |index: u8| palette.colors[usize::from(index)];
    let mut nearest = nearest_usable(palette, old);
    let mut error = ColorError::default();
    let old = old.filter(|old| saved.has_size_of(old));

    let mut indices = Vec::with_capacity(saved.rgba.len());
    for (at, &[red, green, blue, alpha]) in saved.rgba.iter().enumerate() {
        let color = [red, green, blue];
        let index = if palette.transparent && (alpha < SOLID_ALPHA || color == color_of(0)) {
            0
        } else if let Some(old) = old
            && color_of(old.pixels[at]) == color
        {
            old.pixels[at]
        } else {
            let index = nearest.index_of(color);
            error.add(color, color_of(index));
            index
        };
        indices.push(index);
    }
    (indices, error)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLACK: [u8; 4] = [0, 0, 0, 255];
    const RED: [u8; 4] = [200, 0, 0, 255];

    /// Returns a palette with black at 0 and 45, red at 7 and 9, and undefined greys elsewhere.
    fn palette() -> Palette {
        let mut palette = Palette::greys();
        palette.defined = (0..256).map(|index| [0, 7, 9, 45].contains(&index)).collect();
        palette.colors[7] = [200, 0, 0];
        palette.colors[9] = [200, 0, 0];
        palette.colors[45] = [0; 3];
        palette
    }

    fn row(rgba: &[[u8; 4]]) -> DecodedPng {
        DecodedPng { width: rgba.len(), height: 1, rgba: rgba.to_vec(), indexed: None }
    }

    fn matched(saved: &DecodedPng, target: MatchTarget, old: &[u8]) -> (Vec<u8>, Vec<Note>) {
        let old = Picture::new(old.len(), 1, old.to_vec(), None);
        let mut warnings = Warnings::default();
        (to_indices(saved, &target, Some(&old), &mut warnings), warnings.notes)
    }

    #[test]
    fn unchanged_colours_keep_their_index_and_entry_0_comes_last() {
        let saved = row(&[RED, RED, BLACK, BLACK, RED]);
        let (indices, warnings) = matched(&saved, palette().into(), &[9, 0, 0, 7, 0]);
        assert_eq!(indices, [9, 7, 0, 45, 7]);
        assert_eq!(warnings, []);
    }

    #[test]
    fn in_a_sprite_only_alpha_and_the_key_colour_give_0() {
        let saved = row(&[[200, 0, 0, 127], [200, 0, 0, 128], [255, 0, 254, 255], BLACK]);
        let (indices, _) = matched(&saved, palette().with_transparency().into(), &[9, 0, 9, 0]);
        assert_eq!(indices, [0, 7, 0, 45]);
    }

    #[test]
    fn other_colours_take_the_nearest_defined_entry_unless_strict() {
        let saved = row(&[[20, 20, 20, 255], [190, 9, 9, 255]]);
        let (indices, warnings) = matched(&saved, palette().into(), &[]);
        assert_eq!(indices, [45, 7]);
        assert!(warnings[0].message().starts_with("2 pixels"), "{warnings:?}");
        assert!(warnings[0].strict_refusal().is_some());
    }

    #[test]
    fn a_known_palette_keeps_its_indices_and_an_edited_colormap_is_not_saved() {
        let earlier = Palette::opaque(vec![[200, 0, 0]; 256]);
        let mut saved = row(&[RED, RED]);
        saved.indexed = Some(IndexedPixels {
            colors: earlier.colors.clone(),
            transparent: false,
            written_in: None,
            indices: vec![100, 9],
        });
        let target = MatchTarget { aliases: vec![earlier], ..palette().into() };
        assert_eq!(matched(&saved, target, &[1, 100]), (vec![100, 9], vec![]));

        let (indices, warnings) = matched(&saved, palette().into(), &[100, 9]);
        assert_eq!(indices, [100, 9]);
        assert_eq!(warnings.len(), 1);
    }
}
