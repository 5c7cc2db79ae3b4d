//! Adapts a palette to art that has more colours than it can hold.
//!
//! Text painted over a picture needs a few new entries, and new art needs them all. So the search
//! replaces the least used entries first, and replaces more only where that clearly looks better.

use std::collections::HashMap;

use super::oklab::NearestColor;
use super::picture::{Rgb, squared_distance};
use super::quantize::choose_palette;

/// A change is made only if it leaves less than this share of the error. The search ends with a
/// palette that no change improves so much, and so saving the same art again changes nothing.
const WORTHWHILE: f64 = 0.8;
/// How many entries one step tries to replace, besides all of them.
const STEP_SIZES: [usize; 3] = [4, 16, 48];
/// The most distinct colours that are looked at.
const MAX_COLORS: usize = 1 << 15;

/// The art's distinct colours, each with its number of pixels.
struct Histogram(Vec<(Rgb, u32)>);

/// How well a palette shows the art.
struct PaletteFit {
    colors: Vec<Rgb>,
    /// The nearest entry of each colour of the histogram, and its squared distance.
    nearest: Vec<(usize, u32)>,
    error: f64,
}

impl Histogram {
    fn of(pixels: impl Iterator<Item = Rgb>) -> Self {
        let mut counts = HashMap::new();
        for color in pixels {
            *counts.entry(color).or_insert(0) += 1;
        }
        let mut all: Vec<(Rgb, u32)> = counts.into_iter().collect();
        all.sort_unstable();
        // Neighbours in this order are alike, so the commonest of each run stands for the run.
        let merged = all.chunks(all.len().div_ceil(MAX_COLORS).max(1)).map(|run| {
            let commonest = run.iter().max_by_key(|(_, count)| *count).unwrap_or(&run[0]);
            (commonest.0, run.iter().map(|(_, count)| count).sum())
        });
        Self(merged.collect())
    }

    fn fit(&self, colors: Vec<Rgb>) -> PaletteFit {
        let mut search = NearestColor::new((0..=255).zip(colors.iter().copied()));
        let mut nearest = Vec::with_capacity(self.0.len());
        let mut error = 0.0;
        for &(color, count) in &self.0 {
            let entry = usize::from(search.index_of(color));
            let distance = squared_distance(color, colors[entry]);
            nearest.push((entry, distance));
            error += f64::from(distance) * f64::from(count);
        }
        PaletteFit { colors, nearest, error }
    }

    /// Returns the palette with its `count` least used entries given to the colours that fit worst.
    /// The first `fixed` entries stay.
    fn replace_least_used(&self, fit: &PaletteFit, fixed: usize, count: usize) -> Vec<Rgb> {
        let mut pixels_of = vec![0u64; fit.colors.len()];
        let mut wrong_pixels = 0.0;
        for (&(_, pixels), &(entry, distance)) in self.0.iter().zip(&fit.nearest) {
            pixels_of[entry] += u64::from(pixels);
            wrong_pixels += if distance > 0 { f64::from(pixels) } else { 0.0 };
        }
        let mut entries: Vec<usize> = (fixed..fit.colors.len()).collect();
        entries.sort_by_key(|&entry| pixels_of[entry]);
        let is_all = count >= entries.len();
        entries.truncate(count);
        entries.sort_unstable();

        let mut wanted = Vec::new();
        for (&(color, pixels), &(entry, distance)) in self.0.iter().zip(&fit.nearest) {
            if (is_all && entry >= fixed) || f64::from(distance) >= fit.error / wrong_pixels / 4.0 {
                wanted.push(std::iter::repeat_n(color, pixels as usize));
            }
        }
        let mut colors = fit.colors.clone();
        let chosen = choose_palette(wanted.into_iter().flatten(), entries.len());
        for (entry, color) in entries.into_iter().zip(chosen) {
            colors[entry] = color;
        }
        colors
    }
}

/// Returns `colors`, with as many of them replaced as `pixels` need. The first `fixed` stay.
pub fn adapt(colors: Vec<Rgb>, fixed: usize, pixels: impl Iterator<Item = Rgb>) -> Vec<Rgb> {
    let histogram = Histogram::of(pixels);
    let mut best = histogram.fit(colors);
    loop {
        let mut improved: Option<PaletteFit> = None;
        for count in STEP_SIZES.into_iter().chain([best.colors.len()]) {
            let tried = histogram.fit(histogram.replace_least_used(&best, fixed, count));
            if tried.error < improved.as_ref().unwrap_or(&best).error * WORTHWHILE {
                improved = Some(tried);
            }
        }
        match improved {
            Some(fit) => best = fit,
            None => return best.colors,
        }
    }
}
