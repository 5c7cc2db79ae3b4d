//! Turns a saved picture into one that brings its own colours.

use std::collections::HashMap;

use super::picture::{Palette, Picture, Rgb};
use super::png_read::Painting;
use super::{Notes, matching, quantize};
use crate::error::Result;

pub fn true_color(saved: &Painting) -> Picture {
    Picture::new(saved.width, saved.height, saved.colors().flatten().collect(), None)
}

/// With a palette of 256 entries. In a sprite, entry 0 is see-through whatever its stored colour.
pub fn indexed(
    saved: &Painting,
    old: Option<&Picture>,
    is_sprite: bool,
    notes: &mut Notes,
) -> Result<Picture> {
    let stored = old.and_then(|old| old.palette.clone());
    let stored = stored.unwrap_or_else(|| Palette::filled_up(Vec::new()));
    let shown = |palette: Palette| if is_sprite { palette.with_transparency() } else { palette };
    let mut palette = shown(stored.clone());
    let old_shown = old.map(|old| Picture { palette: Some(palette.clone()), ..old.clone() });
    let aligned =
        old_shown.as_ref().filter(|old| (old.width, old.height) == (saved.width, saved.height));
    let own = saved.indexed.as_ref().filter(|own| own.colors.len() <= 256);
    let own = own.filter(|own| !is_sprite || own.transparent || own.colors[0] == palette.colors[0]);

    let pixels = match (own, aligned) {
        // Optimisers drop unused entries, which is no edit.
        (_, Some(old)) if own.is_none_or(|own| own.colors.len() < 256) && saved.looks_like(old) => {
            old.pixels.clone()
        }
        (Some(own), _) => {
            palette.colors[..own.colors.len()].copy_from_slice(&own.colors);
            own.indices.clone()
        }
        (None, _) => match exact(saved, &palette, aligned).or_else(|| exact(saved, &palette, None))
        {
            Some((pixels, colors)) => {
                palette.colors = colors;
                pixels
            }
            None => {
                if old.is_none() {
                    let chosen =
                        quantize::representatives(saved.colors(), 256 - usize::from(is_sprite));
                    let reserved = is_sprite.then_some([0; 3]);
                    palette =
                        shown(Palette::filled_up(reserved.into_iter().chain(chosen).collect()));
                }
                notes.approximate(
                    "the picture has over 256 colours",
                    if old.is_some() {
                        "it was matched to its old palette"
                    } else {
                        "256 were chosen"
                    },
                )?;
                matching::by_color(saved, &palette, aligned, &mut Notes::default())?
            }
        },
    };
    if is_sprite {
        palette.colors[0] = stored.colors[0];
    }
    Ok(Picture::new(
        saved.width,
        saved.height,
        pixels,
        Some(Palette { colors: palette.colors, ..stored }),
    ))
}

/// Pixels that `old` has keep their indices, and new colours take entries that nothing needs.
/// `None` if those run out.
fn exact(
    saved: &Painting,
    palette: &Palette,
    old: Option<&Picture>,
) -> Option<(Vec<u8>, Vec<Rgb>)> {
    let mut colors = palette.colors.clone();
    let usable = usize::from(palette.transparent)..256;
    let mut index_of: HashMap<Rgb, u8> =
        usable.clone().rev().map(|n| (colors[n], n as u8)).collect();
    let known = saved.rgba.iter().enumerate().map(|(at, &[red, green, blue, alpha])| {
        let color = [red, green, blue];
        match old.map(|old| old.pixels[at]) {
            _ if palette.transparent && (alpha < 128 || color == colors[0]) => Some(0),
            Some(index) if colors[usize::from(index)] == color => Some(index),
            _ => index_of.get(&color).copied(),
        }
    });
    let known: Vec<Option<u8>> = known.collect();
    let mut is_used = [false; 256];
    known.iter().flatten().for_each(|&index| is_used[usize::from(index)] = true);

    // Games reserve both ends of a palette, so those go last.
    let mut free = (10..256).chain(usable.start..10).filter(|&index| !is_used[index]);
    index_of.clear();
    let pixels = known.iter().zip(saved.colors()).map(|(known, color)| {
        known.or_else(|| index_of.get(&color).copied()).or_else(|| {
            let index = free.next()?;
            colors[index] = color;
            Some(*index_of.entry(color).or_insert(index as u8))
        })
    });
    Some((pixels.collect::<Option<_>>()?, colors))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn greys(pixels: &[u8]) -> Picture {
        let palette = Palette::opaque((0..=255).map(|level| [level & !1; 3]).collect());
        Picture::new(pixels.len(), 1, pixels.to_vec(), Some(palette))
    }

    fn saved_over(old: &Picture, rgba: &[[u8; 4]], is_sprite: bool) -> (Picture, Vec<String>) {
        let saved = Painting { width: rgba.len(), height: 1, rgba: rgba.to_vec(), indexed: None };
        let mut notes = Notes::default();
        (indexed(&saved, Some(old), is_sprite, &mut notes).unwrap(), notes.warnings)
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
    fn twin_entries_merge_when_the_room_is_needed() {
        let old = greys(&(0..=255).chain([0]).collect::<Vec<_>>());
        let rgba: Vec<_> =
            (0..=255).map(|n| [n & !1, n & !1, n & !1, 255]).chain([[1, 2, 3, 255]]).collect();
        let (new, warnings) = saved_over(&old, &rgba, false);
        assert!(Painting { width: 257, height: 1, rgba, indexed: None }.looks_like(&new));
        assert!(warnings.is_empty());
    }

    #[test]
    fn too_many_colours_are_matched_to_the_old_palette() {
        let rgba: Vec<_> = (0..300).map(|n| [n as u8, (n / 256) as u8, 0, 255]).collect();
        let (new, warnings) = saved_over(&greys(&[0]), &rgba, false);
        assert_eq!((new.palette, warnings.len()), (greys(&[0]).palette, 1));
    }

    #[test]
    fn a_sprite_keeps_entry_0_for_what_is_see_through() {
        let (new, _) = saved_over(&greys(&[5]), &[[7, 7, 7, 0], [0, 0, 0, 255]], true);
        assert_eq!(new, greys(&[0, 1]));
    }
}
