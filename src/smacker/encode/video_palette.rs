//! Chooses one palette for the pictures of a scene, and finds the nearest of its colours quickly.
//!
//! Colours are compared in RGB, at the 6 bits a channel that a movie can hold. Each of those
//! 262,144 colours is called a cell here.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

use crate::media::picture::{Rgb, squared_distance};
use crate::media::png_read::DecodedPng;
use crate::smacker::palette::{Colors, round_to_6_bits, widen};

/// The number of colours that have 6 bits a channel.
pub const CELLS: usize = 1 << 18;
/// About this many pixels of a scene are looked at.
const SAMPLES: usize = 200_000;
/// The number of rounds of k-means that improve a palette.
const ROUNDS: usize = 3;

/// The nearest level of 6 bits to each level of 8.
static LEVELS: LazyLock<[u8; 256]> =
    LazyLock::new(|| std::array::from_fn(|level| round_to_6_bits([level as u8; 3])[0] >> 2));

/// Returns the cell that is nearest to a colour.
pub fn cell_of(color: Rgb) -> usize {
    let levels = &*LEVELS;
    let [red, green, blue] = color.map(|level| usize::from(levels[usize::from(level)]));
    (red << 12) | (green << 6) | blue
}

/// Returns a cell's red, green and blue, each from 0 to 63.
fn levels_of(cell: usize) -> [u8; 3] {
    [12, 6, 0].map(|shift| (cell >> shift) as u8 & 63)
}

/// Holds a palette's levels, a channel at a time, so that a search compiles to vector instructions.
struct PaletteLevels([[i16; 256]; 3]);

impl PaletteLevels {
    fn new(colors: &Colors) -> Self {
        Self([0, 1, 2].map(|channel| colors.map(|color| i16::from(color[channel] >> 2))))
    }

    fn nearest(&self, cell: usize) -> u8 {
        let [reds, greens, blues] = &self.0;
        let [red, green, blue] = levels_of(cell).map(i16::from);
        let square = |difference: i16| difference.wrapping_mul(difference);
        let mut distances = [0; 256];
        for (n, distance) in distances.iter_mut().enumerate() {
            let [r, g, b] = [
                reds[n].wrapping_sub(red),
                greens[n].wrapping_sub(green),
                blues[n].wrapping_sub(blue),
            ];
            *distance = square(r).wrapping_add(square(g)).wrapping_add(square(b));
        }
        let least = distances.iter().copied().fold(i16::MAX, i16::min);
        distances.iter().position(|&distance| distance == least).unwrap_or(0) as u8
    }
}

/// A palette, with a table of the nearest entry to each cell, which threads fill as they go.
pub struct VideoPalette {
    pub colors: Colors,
    levels: PaletteLevels,
    /// This has the index plus 1, or 0 if that is not known yet.
    nearest: Vec<AtomicU16>,
}

impl VideoPalette {
    pub fn new(colors: Colors) -> Self {
        let nearest = (0..CELLS).map(|_| AtomicU16::new(0)).collect();
        Self { levels: PaletteLevels::new(&colors), colors, nearest }
    }

    pub fn index_of(&self, color: Rgb) -> u8 {
        let cell = cell_of(color);
        if let Some(index) = self.nearest[cell].load(Ordering::Relaxed).checked_sub(1) {
            return index as u8;
        }
        let index = self.levels.nearest(cell);
        self.nearest[cell].store(u16::from(index) + 1, Ordering::Relaxed);
        index
    }

    /// Returns the mean squared distance of these pixels from their nearest entries.
    pub fn error(&self, pixels: &[Rgb]) -> f64 {
        let error =
            |&color: &Rgb| squared_distance(color, self.colors[usize::from(self.index_of(color))]);
        pixels.iter().map(error).map(f64::from).sum::<f64>() / pixels.len() as f64
    }

    /// Chooses a palette for some pixels. Each entry takes the place of the most similar one in
    /// `old`, so that fewer blocks have to change.
    pub fn choose(pixels: &[Rgb], old: &Colors) -> Self {
        let mut counts = vec![0; CELLS];
        for &color in pixels {
            counts[cell_of(color)] += 1;
        }
        let cells = Vec::from_iter(counts.into_iter().enumerate().filter(|&(_, count)| count > 0));
        let mut colors = first_guess(&cells);
        for _ in 0..ROUNDS {
            improve(&mut colors, &cells);
        }
        Self::new(arranged_like(old, &colors))
    }
}

/// Takes a sample of the pixels of some pictures, evenly from all of them.
pub fn sample<'a>(pictures: impl ExactSizeIterator<Item = &'a DecodedPng>) -> Vec<Rgb> {
    let each = SAMPLES / pictures.len();
    let mut pixels = Vec::new();
    for (n, picture) in pictures.enumerate() {
        // An odd step keeps the samples from lining up in columns, and each picture has its own.
        let step = (picture.rgba.len() / each) | 1;
        let chosen = picture.rgba.iter().skip(n * 7 % step).step_by(step);
        pixels.extend(chosen.map(|&[red, green, blue, _]| [red, green, blue]));
    }
    pixels
}

/// Picks 256 cells, each time the one that is worst served by those picked so far. A cell's
/// distance is weighted by the square root of its count, so that a small bright thing gets its
/// colour too. On soft gradients this has about half the error of Wu's method, whose bins are too
/// coarse there.
fn first_guess(cells: &[(usize, u64)]) -> Colors {
    let colors = Vec::from_iter(cells.iter().map(|&(cell, _)| levels_of(cell).map(widen)));
    let weights = Vec::from_iter(cells.iter().map(|&(_, count)| (count as f32).sqrt()));
    let mut errors = Vec::from_iter(weights.iter().map(|weight| weight * 1e6));
    std::array::from_fn(|_| {
        let worst = (0..errors.len()).max_by(|&a, &b| errors[a].total_cmp(&errors[b]));
        let picked = colors[worst.unwrap_or(0)];
        for ((error, &color), weight) in errors.iter_mut().zip(&colors).zip(&weights) {
            *error = error.min(weight * squared_distance(color, picked) as f32);
        }
        picked
    })
}

/// Moves each entry to the mean of the cells that it is nearest to.
fn improve(colors: &mut Colors, cells: &[(usize, u64)]) {
    let levels = PaletteLevels::new(colors);
    let mut sums = [[0; 3]; 256];
    let mut totals = [0; 256];
    for &(cell, count) in cells {
        let entry = usize::from(levels.nearest(cell));
        for (sum, level) in sums[entry].iter_mut().zip(levels_of(cell).map(widen)) {
            *sum += count * u64::from(level);
        }
        totals[entry] += count;
    }
    for ((color, sum), total) in colors.iter_mut().zip(sums).zip(totals) {
        if total > 0 {
            *color = round_to_6_bits(sum.map(|sum| ((sum + total / 2) / total) as u8));
        }
    }
}

/// Puts each new colour in the place of the old one that is most like it.
fn arranged_like(old: &Colors, new: &Colors) -> Colors {
    let mut pairs = Vec::new();
    for (place, &before) in old.iter().enumerate() {
        pairs.extend(
            new.iter().enumerate().map(|(n, &color)| (squared_distance(before, color), place, n)),
        );
    }
    pairs.sort_unstable();
    let mut colors = *old;
    let mut is_taken = [false; 256];
    let mut is_placed = [false; 256];
    for (_, place, n) in pairs {
        if !is_taken[place] && !is_placed[n] {
            colors[place] = new[n];
            is_taken[place] = true;
            is_placed[n] = true;
        }
    }
    colors
}
