//! Chooses a few colours to stand for many.

use quantette::PaletteSize;
use quantette::deps::palette::Srgb;
use quantette::wu::{BinnerU8x3, WuU8x3};

use super::picture::Rgb;

/// Chooses at most `count` colours for `pixels`, by Wu's method. That has no randomness, so similar
/// frames get similar palettes.
pub fn choose_palette(pixels: impl Iterator<Item = Rgb>, count: usize) -> Vec<Rgb> {
    let pixels: Vec<Srgb<u8>> = pixels.map(Srgb::from).collect();
    let Some(size) = PaletteSize::try_from_usize(count) else { return Vec::new() };
    let Ok(histogram) = WuU8x3::run_slice(&pixels, BinnerU8x3::rgb()) else { return Vec::new() };
    histogram.palette(size).iter().map(|&color| color.into()).collect()
}
