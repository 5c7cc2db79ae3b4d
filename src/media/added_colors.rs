//! Finds room in a shared palette for the colours that saved pictures need.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::oklab::NearestColor;
use super::palette_search;
use super::picture::{EntrySet, Palette, Picture, Rgb};
use super::png_read::{DecodedPng, SOLID_ALPHA};

/// Gathers the colours of the pictures that may change some entries of one palette.
pub struct WantedColors<'a> {
    palette: &'a Palette,
    /// The entries that may change. Those that should be taken first come first.
    open: Vec<usize>,
    /// How many pixels have each colour.
    counts: BTreeMap<Rgb, usize>,
    /// The entry that each colour's first pixel had, which is the best place for that colour.
    former_entries: HashMap<Rgb, usize>,
}

/// Goes through the place and the colour of each pixel that is not clear in this palette.
fn solid_pixels<'a>(
    saved: &'a DecodedPng,
    palette: &'a Palette,
) -> impl Iterator<Item = (usize, Rgb)> + 'a {
    saved.colors().enumerate().filter(|&(at, color)| {
        let [.., alpha] = saved.rgba[at];
        !palette.transparent || (alpha >= SOLID_ALPHA && color != palette.colors[0])
    })
}

/// Returns whether every solid pixel of a saved PNG has its colour in the picture made from it.
pub fn has_saved_colors(converted: &Picture, saved: &DecodedPng) -> bool {
    let Some(palette) = &converted.palette else { return true };
    let color_at = |at: usize| palette.colors[usize::from(converted.pixels[at])];
    saved.has_size_of(converted)
        && solid_pixels(saved, palette).all(|(at, color)| color == color_at(at))
}

impl<'a> WantedColors<'a> {
    /// Starts with no colours. Of the `open` entries, the pictures' `own` are taken first, so that
    /// the free ones stay free.
    pub fn new(palette: &'a Palette, open: &EntrySet, own: &EntrySet) -> Self {
        let mut open = Vec::from_iter((0..256).filter(|&entry| open[entry]));
        open.sort_by_key(|&entry| !own[entry]);
        Self { palette, open, counts: BTreeMap::new(), former_entries: HashMap::new() }
    }

    /// Adds a saved picture. `converted` is its match to the palette as it is, and `old` is the
    /// picture that it replaces.
    pub fn add(&mut self, saved: &DecodedPng, converted: &Picture, old: Option<&Picture>) {
        let Some(palette) = &converted.palette else { return };
        let mut is_open = [false; 256];
        for &entry in &self.open {
            is_open[entry] = true;
        }
        let former = match (&saved.indexed, old) {
            (Some(indexed), _) if indexed.colors.len() == 256 => Some(&indexed.indices),
            (_, Some(old)) if saved.has_size_of(old) => Some(&old.pixels),
            _ => None,
        };
        for (at, color) in solid_pixels(saved, palette) {
            let matched = usize::from(converted.pixels[at]);
            if palette.colors[matched] == color && !is_open[matched] {
                continue;
            }
            *self.counts.entry(color).or_default() += 1;
            if let Some(former) = former {
                self.former_entries.entry(color).or_insert(former[at].into());
            }
        }
    }

    /// Returns the colours of the entries that stay as they are, and that any picture may use.
    fn fixed_colors(&self) -> Vec<Rgb> {
        let mut colors = Vec::new();
        for entry in 1..256 {
            if self.palette.defined[entry] && !self.open.contains(&entry) {
                colors.push(self.palette.colors[entry]);
            }
        }
        colors
    }

    /// Returns the colours that the open entries should hold. If there are too many, it chooses
    /// some that stand for them.
    fn chosen_colors(&self) -> Vec<Rgb> {
        let fixed = self.fixed_colors();
        let is_fixed: HashSet<Rgb> = fixed.iter().copied().collect();
        let wanted =
            Vec::from_iter(self.counts.keys().copied().filter(|it| !is_fixed.contains(it)));
        if wanted.len() <= self.open.len() {
            return wanted;
        }
        let mut colors = fixed.clone();
        colors.extend(self.open.iter().map(|&entry| self.palette.colors[entry]));
        let pixels =
            wanted.iter().flat_map(|color| std::iter::repeat_n(*color, self.counts[color]));
        let colors = palette_search::adapt(colors, fixed.len(), pixels);

        let mut nearest = NearestColor::new((0..=255).zip(colors.iter().copied()));
        let mut chosen = Vec::new();
        for &color in &wanted {
            chosen.push(colors[usize::from(nearest.index_of(color))]);
        }
        chosen.retain(|color| !is_fixed.contains(color));
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }

    /// Returns the open entries that the pictures need, each with its colour. A colour goes where
    /// it is already, or else where the `original` palette has it, or else where its pixels were.
    pub fn entries(&self, original: &Palette) -> BTreeMap<usize, Rgb> {
        let rules: [&dyn Fn(usize, Rgb) -> bool; 4] = [
            &|entry, color| self.palette.colors[entry] == color,
            &|entry, color| original.colors[entry] == color,
            &|entry, color| self.former_entries.get(&color) == Some(&entry),
            &|_, _| true,
        ];
        let mut entries = BTreeMap::new();
        let mut waiting = self.chosen_colors();
        for suits in rules {
            for color in std::mem::take(&mut waiting) {
                let mut spare = self.open.iter().filter(|entry| !entries.contains_key(*entry));
                match spare.find(|&&entry| suits(entry, color)) {
                    Some(&entry) => {
                        entries.insert(entry, color);
                    }
                    None => waiting.push(color),
                }
            }
        }
        entries
    }
}
