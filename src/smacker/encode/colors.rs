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

    /// Returns the positions of the pixels that have another colour in `saved`.
    pub fn changed_pixels(&self, saved: &DecodedPng) -> Vec<usize> {
        const WITHOUT_ALPHA: u32 = 0x00ff_ffff;
        let packed =
            self.colors.map(|[red, green, blue]| u32::from_le_bytes([red, green, blue, 0]));
        let mut changed = Vec::new();
        for (position, (&index, &pixel)) in self.indices.iter().zip(&saved.rgba).enumerate() {
            if packed[usize::from(index)] != u32::from_le_bytes(pixel) & WITHOUT_ALPHA {
                changed.push(position);
            }
        }
        changed
    }

    pub fn color_at(&self, position: usize) -> Rgb {
        self.colors[usize::from(self.indices[position])]
    }

    /// Converts `saved` to a frame that replaces `old`, and has just its palette. `changed` is what
    /// [`Self::changed_pixels`] gives for those two.
    pub fn in_palette_of(old: &Self, saved: &DecodedPng, changed: &[usize]) -> Self {
        if let Some(own) = Self::from_png_palette(saved)
            && own.colors == old.colors
        {
            return own;
        }
        let mut nearest = NearestColor::new((0..=255).zip(old.colors));
        let mut indices = old.indices.clone();
        for &position in changed {
            indices[position] = nearest.index_of(saved.color_at(position));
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
        Some(NewPixels::of(saved, &before.changed_pixels(saved)).paint_over(before))
    }

    /// Converts `saved` to a frame that replaces `old`. As many of the old indices and palette
    /// entries as possible stay, so that the packets change little. `changed` is what
    /// [`Self::changed_pixels`] gives for those two.
    pub fn replacing(old: &Self, saved: &DecodedPng, changed: &[usize]) -> Self {
        let resembles = |own: &Self| {
            let same_indices = own.indices.iter().zip(&old.indices).filter(|(a, b)| a == b).count();
            let same_entries = own.colors.iter().zip(&old.colors).filter(|(a, b)| a == b).count();
            same_indices * 2 > old.indices.len() || same_entries > 128
        };
        match Self::from_png_palette(saved) {
            Some(own) if resembles(&own) => own,
            _ => NewPixels::of(saved, changed).paint_over(old),
        }
    }

    /// Gives each pixel the first entry of its colour, which frees the entries that repeat one.
    /// Returns the entries that are then needed.
    fn merge_repeated_colors(&mut self, is_needed: &[bool; 256]) -> [bool; 256] {
        let first_of = |color: Rgb| self.colors.iter().take_while(|&&other| other != color).count();
        let firsts = self.colors.map(|color| first_of(color) as u8);
        let mut is_still_needed = [false; 256];
        for (&first, &is_needed) in firsts.iter().zip(is_needed) {
            is_still_needed[usize::from(first)] |= is_needed;
        }
        if is_still_needed != *is_needed {
            for index in &mut self.indices {
                *index = firsts[usize::from(*index)];
            }
        }
        is_still_needed
    }
}

/// Packs a colour's three 6-bit levels into an index for a table of all such colours.
fn color_key([red, green, blue]: Rgb) -> usize {
    (usize::from(red >> 2) << 12) | (usize::from(green >> 2) << 6) | usize::from(blue >> 2)
}

/// The pixels in which a picture differs from a frame, rounded to 6 bits a channel.
struct NewPixels<'a> {
    /// Their positions, which ascend.
    positions: &'a [usize],
    /// The colour of each.
    colors: Vec<Rgb>,
    /// The colours that occur, with the commonest first.
    distinct: Vec<Rgb>,
}

impl<'a> NewPixels<'a> {
    fn of(saved: &DecodedPng, positions: &'a [usize]) -> Self {
        let levels: [u8; 256] = std::array::from_fn(|level| round_to_6_bits([level as u8; 3])[0]);
        let mut colors = Vec::with_capacity(positions.len());
        let mut counts = vec![0u32; CELLS];
        let mut distinct = Vec::new();
        for &position in positions {
            let color = saved.color_at(position).map(|level| levels[usize::from(level)]);
            colors.push(color);
            counts[color_key(color)] += 1;
            if counts[color_key(color)] == 1 {
                distinct.push(color);
            }
        }
        distinct.sort_unstable_by_key(|&color| (Reverse(counts[color_key(color)]), color));
        Self { positions, colors, distinct }
    }

    /// Returns a frame with these pixels. The palette entries that it still uses stay, and the new
    /// colours take the others. A pixel keeps its index if that still has its colour.
    fn paint_over(&self, old: &IndexedFrame) -> IndexedFrame {
        let mut frame = old.clone();
        let mut index_of = vec![None; CELLS];
        for index in (0..=255u8).rev() {
            index_of[color_key(old.colors[usize::from(index)])] = Some(index);
        }

        // The pixels whose colours the palette has come first, which shows the entries that are free.
        let mut is_needed = self.entries_of_other_pixels(old);
        let mut waiting = Vec::new();
        for (&position, &color) in self.positions.iter().zip(&self.colors) {
            if old.color_at(position) != color {
                let Some(index) = index_of[color_key(color)] else {
                    waiting.push((position, color));
                    continue;
                };
                frame.indices[position] = index;
            }
            is_needed[usize::from(frame.indices[position])] = true;
        }

        let mut new = self.distinct.clone();
        new.retain(|&color| index_of[color_key(color)].is_none());
        if new.len() > free_entries(&is_needed).len() {
            is_needed = frame.merge_repeated_colors(&is_needed);
        }
        let free = free_entries(&is_needed);
        if new.len() > free.len() {
            new = choose_colors(&new, waiting.iter().map(|&(_, color)| color), free.len());
        }
        for (index, color) in free.into_iter().zip(new) {
            frame.colors[index] = color;
        }

        let mut nearest = NearestColor::new((0..=255).zip(frame.colors));
        for (position, color) in waiting {
            let index = index_of[color_key(color)].get_or_insert_with(|| nearest.index_of(color));
            frame.indices[position] = *index;
        }
        frame
    }

    /// Returns for each palette entry whether a pixel of `old` that is none of these uses it.
    fn entries_of_other_pixels(&self, old: &IndexedFrame) -> [bool; 256] {
        let mut is_used = [false; 256];
        let mut start = 0;
        for &end in self.positions.iter().chain([&old.indices.len()]) {
            for &index in &old.indices[start..end] {
                is_used[usize::from(index)] = true;
            }
            start = end + 1;
        }
        is_used
    }
}

/// Returns the entries that are not needed. The first ten come last, because Windows reserves ten
/// at each end.
fn free_entries(is_needed: &[bool; 256]) -> Vec<usize> {
    (10..256).chain(0..10).filter(|&index| !is_needed[index]).collect()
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
