//! Converts pictures to a movie's palette, which has 256 colours of 6 bits a channel.

use std::cmp::Reverse;

use super::video_palette::{CELLS, cell_of};
use crate::media::color_error::ColorError;
use crate::media::oklab::NearestColor;
use crate::media::picture::{Rgb, squared_distance};
use crate::media::png_read::DecodedPng;
use crate::media::quantize::choose_palette;
use crate::smacker::palette::{Colors, round_to_6_bits};

/// A frame as palette indices in rows from the top, with its palette.
#[derive(Clone)]
pub struct IndexedFrame {
    pub indices: Vec<u8>,
    pub colors: Colors,
}

impl IndexedFrame {
    /// Returns the colour of each pixel.
    pub fn rgb(&self) -> impl Iterator<Item = Rgb> {
        self.indices.iter().map(|&index| self.colors[usize::from(index)])
    }

    /// Measures how far the frame's colours are from those in `saved`.
    pub fn error(&self, saved: &DecodedPng) -> ColorError {
        ColorError::between(saved.colors(), self.rgb())
    }

    /// Converts `saved` to a frame that replaces `old`, and has just its palette.
    pub fn in_palette_of(old: &Self, saved: &DecodedPng) -> Self {
        if let Some(own) = Self::from_png_palette(saved)
            && own.colors == old.colors
        {
            return own;
        }
        let mut nearest = NearestColor::new((0..=255).zip(old.colors));
        let mut indices = old.indices.clone();
        for (index, color) in indices.iter_mut().zip(saved.colors()) {
            if old.colors[usize::from(*index)] != color {
                *index = nearest.index_of(color);
            }
        }
        Self { indices, colors: old.colors }
    }

    /// Returns the PNG's own indices and palette, if a movie can hold that palette exactly.
    pub fn from_png_palette(saved: &DecodedPng) -> Option<Self> {
        let indexed = saved.indexed.as_ref()?;
        let colors: Colors = indexed.colors[..].try_into().ok()?;
        if colors.iter().any(|&color| round_to_6_bits(color) != color) {
            return None;
        }
        Some(Self { indices: indexed.indices.clone(), colors })
    }

    /// Converts `saved` to the frame after `before`, if it has few enough colours to keep them all.
    /// The palette changes as little as it can.
    pub(super) fn with_every_color(saved: &DecodedPng, before: &Self) -> Option<Self> {
        let mut is_seen = vec![false; CELLS];
        let mut count = 0;
        for color in saved.colors() {
            count += usize::from(!std::mem::replace(&mut is_seen[cell_of(color)], true));
            if count > 256 {
                return None;
            }
        }
        Some(RoundedPicture::of(saved).fit(&before.colors, Some(&before.indices)))
    }

    /// Converts `saved` to a frame that replaces `old`. As many of the old indices and palette
    /// entries as possible stay, so that the packets change little.
    pub fn replacing(old: &Self, saved: &DecodedPng) -> Self {
        let resembles = |own: &Self| {
            let same_indices = own.indices.iter().zip(&old.indices).filter(|(a, b)| a == b).count();
            let same_entries = own.colors.iter().zip(&old.colors).filter(|(a, b)| a == b).count();
            same_indices * 2 > old.indices.len() || same_entries > 128
        };
        match Self::from_png_palette(saved) {
            Some(own) if resembles(&own) => own,
            _ => RoundedPicture::of(saved).fit(&old.colors, Some(&old.indices)),
        }
    }
}

/// Packs a colour's three 6-bit levels into an index for a table of all such colours.
fn color_key([red, green, blue]: Rgb) -> usize {
    (usize::from(red >> 2) << 12) | (usize::from(green >> 2) << 6) | usize::from(blue >> 2)
}

/// A picture whose colours have been rounded to 6 bits a channel.
struct RoundedPicture {
    /// The colour of each pixel.
    all: Vec<Rgb>,
    /// The colours that occur, each with its count. The commonest comes first.
    distinct: Vec<(Rgb, u32)>,
}

impl RoundedPicture {
    fn of(saved: &DecodedPng) -> Self {
        let levels: [u8; 256] = std::array::from_fn(|level| round_to_6_bits([level as u8; 3])[0]);
        let all: Vec<Rgb> = saved
            .colors()
            .map(|[r, g, b]| {
                [levels[usize::from(r)], levels[usize::from(g)], levels[usize::from(b)]]
            })
            .collect();
        let mut counts = vec![0u32; CELLS];
        let mut seen = Vec::new();
        for &color in &all {
            counts[color_key(color)] += 1;
            if counts[color_key(color)] == 1 {
                seen.push(color);
            }
        }
        let mut distinct: Vec<_> =
            seen.into_iter().map(|color| (color, counts[color_key(color)])).collect();
        distinct.sort_unstable_by_key(|&(color, count)| (Reverse(count), color));
        Self { all, distinct }
    }

    /// Converts the picture to a changed copy of `palette`. The entries that the picture uses stay,
    /// and its other colours take the unused ones. A pixel keeps its index in `old` if that still
    /// has its colour.
    fn fit(&self, palette: &Colors, old: Option<&[u8]>) -> IndexedFrame {
        let mut index_of = vec![None; CELLS];
        for index in (0..=255u8).rev() {
            index_of[color_key(palette[usize::from(index)])] = Some(index);
        }
        let kept = |at: usize| {
            old.map(|old| old[at]).filter(|&index| palette[usize::from(index)] == self.all[at])
        };
        let mut needed = [false; 256];
        let exact =
            (0..self.all.len()).filter_map(|at| kept(at).or(index_of[color_key(self.all[at])]));
        for index in exact {
            needed[usize::from(index)] = true;
        }

        let is_new = |color: &Rgb| index_of[color_key(*color)].is_none();
        let mut new: Vec<Rgb> =
            self.distinct.iter().map(|(color, _)| *color).filter(is_new).collect();
        // The first ten entries are taken last, because Windows reserves ten at each end.
        let free: Vec<usize> = (10..256).chain(0..10).filter(|&index| !needed[index]).collect();
        if new.len() > free.len() {
            if old.is_some() {
                // Giving up the old indices frees the entries that repeat a colour.
                return self.fit(palette, None);
            }
            new = choose_colors(&new, self.all.iter().copied().filter(is_new), free.len());
        }
        let mut colors = *palette;
        for (index, color) in free.into_iter().zip(new) {
            colors[index] = color;
        }

        let mut nearest = NearestColor::new((0..=255).zip(colors));
        for &(color, _) in &self.distinct {
            index_of[color_key(color)].get_or_insert_with(|| nearest.index_of(color));
        }
        let indices =
            (0..self.all.len()).filter_map(|at| kept(at).or(index_of[color_key(self.all[at])]));
        IndexedFrame { indices: indices.collect(), colors }
    }
}

/// Picks exactly `count` of the `candidates` to stand for `pixels`. That leaves no entry unused and
/// adds no colour that the picture lacks, so saving it a second time changes nothing.
fn choose_colors(candidates: &[Rgb], pixels: impl Iterator<Item = Rgb>, count: usize) -> Vec<Rgb> {
    let closest =
        |ideal: Rgb| candidates.iter().copied().min_by_key(|&color| squared_distance(color, ideal));
    let preferred = choose_palette(pixels, count).into_iter().filter_map(closest);
    let mut chosen = Vec::new();
    for color in preferred.chain(candidates.iter().copied()) {
        if chosen.len() < count && !chosen.contains(&color) {
            chosen.push(color);
        }
    }
    chosen
}
