//! Makes and applies patches. A patch is a PNG of a picture's changed pixels, and is clear elsewhere.

#[cfg(feature = "cli")]
use super::picture::Palette;
use super::picture::Picture;
use super::png_read::{DecodedPng, composited};
use crate::error::{Result, ensure};

const SUFFIX: &str = ".patch.png";

/// Returns the path of the picture that a file patches, if that file is named like a patch.
pub fn picture_path(path: &str) -> Option<String> {
    Some(format!("{}.png", path.strip_suffix(SUFFIX)?))
}

/// Returns the path that a patch of a picture has.
#[cfg(feature = "cli")]
pub fn patch_path(picture: &str) -> Option<String> {
    Some(format!("{}{SUFFIX}", picture.strip_suffix(".png")?))
}

/// Returns the pixels in which one indexed picture differs from another of its size.
///
/// A patch carries only colours. So there is none for a picture that keeps its palette, and uses a
/// later one of two entries that have the same colour. Nor is there one if every pixel differs.
#[cfg(feature = "cli")]
pub fn make(old: &Picture, new: &Picture) -> Option<Picture> {
    let old_colors = &old.palette.as_ref()?.colors;
    let new_colors = &new.palette.as_ref()?.colors;
    let keeps_palette = old_colors == new_colors;
    let mut colors = vec![[0; 3]];
    let mut entries = [0u8; 256];
    let mut pixels = Vec::with_capacity(new.pixels.len());
    for (&old_index, &new_index) in old.pixels.iter().zip(&new.pixels) {
        let index = usize::from(new_index);
        let color = new_colors[index];
        if color == old_colors[usize::from(old_index)] {
            if keeps_palette && old_index != new_index {
                return None;
            }
            pixels.push(0);
            continue;
        }
        if entries[index] == 0 {
            if keeps_palette && new_colors[..index].contains(&color) {
                return None;
            }
            entries[index] = u8::try_from(colors.len()).ok()?;
            colors.push(color);
        }
        pixels.push(entries[index]);
    }
    if !pixels.contains(&0) {
        return None;
    }
    let palette = Palette { transparent: true, ..Palette::opaque(colors) };
    Some(Picture::new(new.width, new.height, pixels, Some(palette)))
}

/// Lays a patch over a picture. One that has been painted by hand may be partly transparent.
pub fn apply(patch: &DecodedPng, old: &Picture) -> Result<DecodedPng> {
    ensure!(patch.has_size_of(old), invalid, "the patch is for a picture of another size");
    let mut rgba = patch.rgba.clone();
    for (at, pixel) in rgba.iter_mut().enumerate() {
        let below = old.color_at(at % old.width, at / old.width).unwrap_or_default();
        *pixel = composited(*pixel, below);
    }
    Ok(DecodedPng { width: old.width, height: old.height, rgba, indexed: None })
}
