//! Turns a saved picture into indices of a palette that it cannot change.

use super::Notes;
use super::oklab::Nearest;
use super::picture::{Palette, Picture};
use super::png_read::Painting;
use crate::error::{Result, ensure};
use crate::text::counted;

/// The palette to match, and what is known of its past and future.
#[derive(Clone)]
pub struct Target {
    pub palette: Palette,
    /// Other palettes that this picture has been shown in. A PNG in one of them keeps its indices.
    pub aliases: Vec<Palette>,
    /// The same commit replaces the palette, so a colour could refer to either version.
    pub changing: bool,
}

impl From<Palette> for Target {
    fn from(palette: Palette) -> Self {
        Self { palette, aliases: Vec::new(), changing: false }
    }
}

pub fn to_indices(
    saved: &Painting,
    target: &Target,
    old: Option<&Picture>,
    notes: &mut Notes,
) -> Result<Vec<u8>> {
    let old = old.filter(|old| (old.width, old.height) == (saved.width, saved.height));
    if let Some(indexed) = &saved.indexed {
        let mut known = std::iter::once(&target.palette).chain(&target.aliases);
        if known.any(|palette| palette.colors.get(1..) == indexed.colors.get(1..)) {
            return Ok(indexed.indices.clone());
        }
        if indexed.colors.len() == 256 && old.is_some_and(|old| old.pixels == indexed.indices) {
            notes.warn(
                "only the PNG's palette differs, which is no edit: this picture's palette is \
                 shared, so change it through its SHPL or tPAL JSON file",
            );
            return Ok(indexed.indices.clone());
        }
    }
    ensure!(
        !target.changing,
        invalid,
        "this picture must be matched by colour, but its palette changes too, which is ambiguous; \
         import the pictures first, extract again, and then change the palette"
    );
    by_color(saved, &target.palette, old, notes)
}

/// Matches each pixel. `old` is the picture being replaced, if it has the same dimensions.
pub fn by_color(
    saved: &Painting,
    palette: &Palette,
    old: Option<&Picture>,
    notes: &mut Notes,
) -> Result<Vec<u8>> {
    let color_of = |index: u8| palette.colors[usize::from(index)];
    let preferred = (1..palette.colors.len()).chain((!palette.transparent).then_some(0));
    let defined = preferred.filter(|&index| palette.defined[index]);
    let mut nearest = Nearest::new(defined.map(|index| (index as u8, palette.colors[index])));

    let mut inexact = 0;
    let mut indices = Vec::with_capacity(saved.rgba.len());
    for (at, &[red, green, blue, alpha]) in saved.rgba.iter().enumerate() {
        let color = [red, green, blue];
        indices.push(match old.map(|old| old.pixels[at]) {
            _ if palette.transparent && (alpha < 128 || color == color_of(0)) => 0,
            Some(index) if color_of(index) == color => index,
            _ => {
                let index = nearest.index_of(color);
                inexact += usize::from(color_of(index) != color);
                index
            }
        });
    }
    if inexact > 0 {
        let problem = format!("{} in colours outside the palette", counted(inexact, "pixel"));
        notes.approximate(&problem, "the nearest colours were used")?;
    }
    Ok(indices)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::png_read::Indexed;

    const BLACK: [u8; 4] = [0, 0, 0, 255];
    const RED: [u8; 4] = [200, 0, 0, 255];

    /// Black at 0 and 45, red at 7 and 9, and undefined greys elsewhere.
    fn palette() -> Palette {
        let mut palette = Palette::opaque((0..=255).map(|level| [level; 3]).collect());
        palette.defined = (0..256).map(|index| [0, 7, 9, 45].contains(&index)).collect();
        (palette.colors[7], palette.colors[9], palette.colors[45]) =
            ([200, 0, 0], [200, 0, 0], [0; 3]);
        palette
    }

    fn row(rgba: &[[u8; 4]]) -> Painting {
        Painting { width: rgba.len(), height: 1, rgba: rgba.to_vec(), indexed: None }
    }

    fn matched(saved: &Painting, target: Target, old: &[u8]) -> (Vec<u8>, Vec<String>) {
        let old = Picture::new(old.len(), 1, old.to_vec(), None);
        let mut notes = Notes::default();
        (to_indices(saved, &target, Some(&old), &mut notes).unwrap(), notes.warnings)
    }

    #[test]
    fn unchanged_colours_keep_their_index_and_entry_0_comes_last() {
        let saved = row(&[RED, RED, BLACK, BLACK, [200, 0, 0, 0]]);
        let (indices, warnings) = matched(&saved, palette().into(), &[9, 0, 0, 7, 0]);
        assert_eq!((indices, warnings), (vec![9, 7, 0, 45, 7], vec![]));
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
        assert!(warnings[0].starts_with("2 pixels"), "{warnings:?}");
        assert!(to_indices(&saved, &palette().into(), None, &mut Notes::new(true)).is_err());
    }

    #[test]
    fn a_known_palette_keeps_its_indices_and_a_recoloured_one_is_no_edit() {
        let earlier = Palette::opaque(vec![[200, 0, 0]; 256]);
        let mut saved = row(&[RED, RED]);
        saved.indexed = Some(Indexed {
            colors: earlier.colors.clone(),
            indices: vec![100, 9],
            transparent: false,
        });
        let target = Target { aliases: vec![earlier], ..palette().into() };
        assert_eq!(matched(&saved, target, &[1, 2]), (vec![100, 9], vec![]));

        let (indices, warnings) = matched(&saved, palette().into(), &[100, 9]);
        assert_eq!((indices, warnings.len()), (vec![100, 9], 1));
    }
}
