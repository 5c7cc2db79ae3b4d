//! Gives saved pictures a movie's palette: 256 colours of 6 bits a channel.

use std::cmp::Reverse;

use crate::media::oklab::Nearest;
use crate::media::picture::Rgb;
use crate::media::png_read::Painting;
use crate::media::quantize::representatives;
use crate::smacker::palette::{Colors, storable};

/// A palette stays until its error is this many times what it was when it was chosen.
const TOLERATED_DECAY: f64 = 1.6;
/// In squared levels: a new colour this close to an old one takes its value and its index.
const SAME_ENOUGH: u32 = 100;

#[derive(Clone)]
pub struct Indexed {
    pub indices: Vec<u8>,
    pub colors: Colors,
}

impl Indexed {
    pub fn rgb(&self) -> impl Iterator<Item = Rgb> {
        self.indices.iter().map(|&index| self.colors[usize::from(index)])
    }

    /// How many pixels are not as they were saved.
    pub fn inexact(&self, saved: &Painting) -> usize {
        self.rgb().zip(saved.colors()).filter(|(ours, theirs)| ours != theirs).count()
    }

    /// The PNG's own indices, if its palette is a movie's.
    fn as_saved(saved: &Painting) -> Option<Self> {
        let indexed = saved.indexed.as_ref()?;
        let colors: Colors = indexed.colors[..].try_into().ok()?;
        colors
            .iter()
            .all(|&color| storable(color) == color)
            .then(|| Self { indices: indexed.indices.clone(), colors })
    }

    /// A frame to replace `old`, with as many of its indices and entries as can stay.
    pub fn replacing(old: &Self, saved: &Painting) -> Self {
        let resembles = |own: &Self| {
            let same_indices = own.indices.iter().zip(&old.indices).filter(|(a, b)| a == b).count();
            let same_entries = own.colors.iter().zip(&old.colors).filter(|(a, b)| a == b).count();
            same_indices * 2 > old.indices.len() || same_entries > 128
        };
        Self::as_saved(saved)
            .filter(resembles)
            .unwrap_or_else(|| Pixels::of(saved).fit(&old.colors, Some(&old.indices)))
    }
}

/// A storable colour's place in a table of all of them.
fn key([red, green, blue]: Rgb) -> usize {
    usize::from(red >> 2) << 12 | usize::from(green >> 2) << 6 | usize::from(blue >> 2)
}

fn squared_distance(a: Rgb, b: Rgb) -> u32 {
    (0..3).map(|n| u32::from(a[n].abs_diff(b[n])).pow(2)).sum()
}

/// A picture in storable colours.
struct Pixels {
    all: Vec<Rgb>,
    /// Each colour with its count, the commonest first.
    distinct: Vec<(Rgb, u32)>,
}

impl Pixels {
    fn of(saved: &Painting) -> Self {
        let levels: [u8; 256] = std::array::from_fn(|level| storable([level as u8; 3])[0]);
        let all: Vec<Rgb> = saved
            .colors()
            .map(|[r, g, b]| {
                [levels[usize::from(r)], levels[usize::from(g)], levels[usize::from(b)]]
            })
            .collect();
        let (mut counts, mut seen) = (vec![0u32; 1 << 18], Vec::new());
        for &color in &all {
            counts[key(color)] += 1;
            seen.extend((counts[key(color)] == 1).then_some(color));
        }
        let mut distinct: Vec<_> =
            seen.into_iter().map(|color| (color, counts[key(color)])).collect();
        distinct.sort_unstable_by_key(|&(color, count)| (Reverse(count), color));
        Self { all, distinct }
    }

    /// Keeps the entries that the picture needs, and gives its other colours the rest.
    fn fit(&self, palette: &Colors, old: Option<&[u8]>) -> Indexed {
        let mut places = vec![None; 1 << 18];
        (0..=255u8).rev().for_each(|index| places[key(palette[usize::from(index)])] = Some(index));
        let kept = |at: usize| {
            old.map(|old| old[at]).filter(|&index| palette[usize::from(index)] == self.all[at])
        };
        let mut needed = [false; 256];
        let exact = (0..self.all.len()).filter_map(|at| kept(at).or(places[key(self.all[at])]));
        exact.for_each(|index| needed[usize::from(index)] = true);

        let mut new: Vec<Rgb> = self
            .distinct
            .iter()
            .map(|(color, _)| *color)
            .filter(|&c| places[key(c)].is_none())
            .collect();
        // Windows has its own use for the ten entries at each end.
        let free: Vec<usize> = (10..256).chain(0..10).filter(|&index| !needed[index]).collect();
        if new.len() > free.len() {
            if old.is_some() {
                // Entries that repeat a colour make room.
                return self.fit(palette, None);
            }
            new = choose(
                &new,
                self.all.iter().copied().filter(|&color| places[key(color)].is_none()),
                free.len(),
            );
        }
        let mut colors = *palette;
        free.into_iter().zip(new).for_each(|(index, color)| colors[index] = color);

        let mut nearest = Nearest::new((0..=255).zip(colors));
        self.distinct.iter().for_each(|&(color, _)| {
            _ = places[key(color)].get_or_insert_with(|| nearest.index_of(color))
        });
        let indices = (0..self.all.len()).filter_map(|at| kept(at).or(places[key(self.all[at])]));
        Indexed { indices: indices.collect(), colors }
    }

    /// The mean squared error in a palette, and the indices.
    fn mapped(&self, colors: &Colors, nearest: &mut Nearest) -> (f64, Vec<u8>) {
        let (mut places, mut error) = (vec![0; 1 << 18], 0.0);
        for &(color, count) in &self.distinct {
            places[key(color)] = nearest.index_of(color);
            error += f64::from(squared_distance(color, colors[usize::from(places[key(color)])]))
                * f64::from(count);
        }
        (error / self.all.len() as f64, self.all.iter().map(|&color| places[key(color)]).collect())
    }
}

/// Exactly `count` of the `candidates`. With no entry left over and none that the picture lacks,
/// saving it a second time changes nothing.
fn choose(candidates: &[Rgb], pixels: impl Iterator<Item = Rgb>, count: usize) -> Vec<Rgb> {
    let closest =
        |ideal: Rgb| candidates.iter().copied().min_by_key(|&color| squared_distance(color, ideal));
    let mut chosen = Vec::new();
    for color in representatives(pixels, count)
        .into_iter()
        .filter_map(closest)
        .chain(candidates.iter().copied())
    {
        if chosen.len() < count && !chosen.contains(&color) {
            chosen.push(color);
        }
    }
    chosen
}

/// Gives each frame of a new movie a palette that differs little from the last one's.
#[derive(Default)]
pub struct Colorist {
    last: Option<Indexed>,
    /// While frames have too many colours: the matches so far, and the error at the start.
    steady: Option<(Nearest, f64)>,
}

impl Colorist {
    pub fn next(&mut self, saved: &Painting) -> &Indexed {
        let before = self.last.take();
        let colors = before.as_ref().map_or([[0; 3]; 256], |before| before.colors);
        let steady = self.steady.take();
        let frame = Indexed::as_saved(saved).unwrap_or_else(|| match Pixels::of(saved) {
            pixels if pixels.distinct.len() <= 256 => {
                pixels.fit(&colors, before.as_ref().map(|before| &*before.indices))
            }
            pixels => self.quantize(&pixels, colors, steady),
        });
        self.last.insert(frame)
    }

    fn quantize(
        &mut self,
        pixels: &Pixels,
        old: Colors,
        steady: Option<(Nearest, f64)>,
    ) -> Indexed {
        if let Some((mut nearest, first_error)) = steady {
            let (error, indices) = pixels.mapped(&old, &mut nearest);
            if error <= first_error * TOLERATED_DECAY + 4.0 {
                self.steady = Some((nearest, first_error.min(error)));
                return Indexed { indices, colors: old };
            }
        }
        let (mut colors, mut taken, mut new) = (old, [false; 256], Vec::new());
        for color in representatives(pixels.all.iter().copied(), 256).into_iter().map(storable) {
            let candidates = (0..256)
                .filter(|&index| !taken[index])
                .map(|index| (squared_distance(old[index], color), index));
            match candidates.min().filter(|(distance, _)| *distance <= SAME_ENOUGH) {
                Some((_, index)) => taken[index] = true,
                None => new.push(color),
            }
        }
        (0..256)
            .filter(|&index| !taken[index])
            .zip(new)
            .for_each(|(index, color)| colors[index] = color);
        let mut nearest = Nearest::new((0..=255).zip(colors));
        let (error, indices) = pixels.mapped(&colors, &mut nearest);
        self.steady = Some((nearest, error));
        Indexed { indices, colors }
    }
}
