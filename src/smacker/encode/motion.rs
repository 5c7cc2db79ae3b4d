//! Approximates true-colour pictures as the frames of a movie. A palette lasts through a scene,
//! and a block that has hardly changed is left alone, so still areas neither flicker nor cost
//! bytes.

use std::collections::VecDeque;

use super::colors::IndexedFrame;
use super::video_palette::{self, VideoPalette};
use crate::media::picture::{Rgb, squared_distance};
use crate::media::png_read::DecodedPng;
use crate::parallel;
use crate::smacker::frame::Block;
use crate::smacker::palette::Colors;

/// There is a cut where at least this share of a picture changes to quite other colours.
const CUT_SHARE: f64 = 0.4;
/// A new palette must divide the error by this at a cut, and by the next within a scene.
const GAIN_AT_CUT: f64 = 1.1;
const GAIN_IN_SCENE: f64 = 1.4;
/// A block has not changed if its mean squared distance from when it was painted is at most this
/// share of the palette's own mean squared error, or at most the next figure.
const STILL_SHARE: f64 = 0.7;
const ALWAYS_STILL: f64 = 5.0;
/// A new palette is tried within a scene once the error has grown by this factor since the last
/// try.
const GROWTH_BEFORE_TRY: f64 = 1.2;
/// These are roughly the bits that each coding of a block takes. Keeping one takes none.
const FILL_BITS: f64 = 8.0;
const TWO_COLORS_BITS: f64 = 28.0;
const FULL_BITS: f64 = 85.0;
/// A bit is worth this share of the palette's own mean squared error.
const ERROR_PER_BIT: f64 = 0.05;
/// This bounds the worth of a bit under a palette that suits the pictures badly.
const MOST_ERROR_PER_BIT: f64 = 4.0;

/// The red, green, blue and alpha of 4x4 pixels, in reading order.
type Pixels = [[u8; 4]; 16];

/// Converts a run of true-colour pictures, and remembers what it has painted so far.
pub struct MotionQuantizer {
    palette: VideoPalette,
    is_palette_fixed: bool,
    /// The mean squared error that the palette had on the pictures that were last looked at.
    error: f64,
    /// The error that it had when a new palette was last tried.
    tried_at_error: f64,
    /// How many more pictures have been looked at, and whether a cut follows those.
    planned: usize,
    is_before_cut: bool,
    /// What each block looked like in the input when it was last painted.
    painted: Vec<Pixels>,
}

impl MotionQuantizer {
    pub fn new(colors: Colors, is_palette_fixed: bool) -> Self {
        Self {
            palette: VideoPalette::new(colors),
            is_palette_fixed,
            error: 0.0,
            tried_at_error: 0.0,
            planned: 0,
            is_before_cut: true,
            painted: Vec::new(),
        }
    }

    /// Converts a picture to the frame that follows `before`.
    pub fn next(
        &mut self,
        picture: &DecodedPng,
        upcoming: &VecDeque<DecodedPng>,
        before: Option<&IndexedFrame>,
    ) -> IndexedFrame {
        if self.planned == 0 {
            self.plan(picture, upcoming);
        }
        self.planned -= 1;

        let across = picture.width.div_ceil(4);
        let down = picture.height.div_ceil(4);
        let is_same_palette = before.is_some_and(|before| before.colors == self.palette.colors);
        let most_still = (16.0 * f64::max(STILL_SHARE * self.error, ALWAYS_STILL)) as u32;
        let strips = parallel::map(down, |y| {
            let mut repainted = Vec::new();
            for x in 0..across {
                let pixels = block_at(&picture.rgba, picture.width, x, y);
                let painted = self.painted.get(y * across + x);
                if is_same_palette
                    && painted.is_some_and(|old| distance(&pixels, old) <= most_still)
                {
                    continue;
                }
                let old = before.map(|before| block_at(&before.indices, picture.width, x, y));
                repainted.push((x, self.paint(&pixels, old), pixels));
            }
            repainted
        });

        let mut indices = match before {
            Some(before) => before.indices.clone(),
            None => vec![0; picture.rgba.len()],
        };
        self.painted.resize(across * down, Pixels::default());
        for (y, repainted) in strips.into_iter().enumerate() {
            for (x, block, pixels) in repainted {
                self.painted[y * across + x] = pixels;
                let rows = indices.chunks_exact_mut(picture.width).skip(4 * y);
                for (row, new) in rows.zip(block.chunks_exact(4)) {
                    for (index, new) in row[4 * x..].iter_mut().zip(new) {
                        *index = *new;
                    }
                }
            }
        }
        IndexedFrame { indices, colors: self.palette.colors }
    }

    /// Looks at the pictures up to the next cut, and changes the palette if they gain enough by it.
    fn plan(&mut self, picture: &DecodedPng, upcoming: &VecDeque<DecodedPng>) {
        let mut scene = vec![picture];
        let mut shares = color_shares(picture);
        let is_at_cut = std::mem::replace(&mut self.is_before_cut, false);
        for next in upcoming {
            let next_shares = color_shares(next);
            let moved: f64 =
                shares.iter().zip(&next_shares).map(|(a, b)| (a - b).abs() / 2.0).sum();
            if moved >= CUT_SHARE {
                self.is_before_cut = true;
                break;
            }
            scene.push(next);
            shares = next_shares;
        }
        // Within a scene, the last picture is looked at again, to see whether a cut follows it.
        self.planned = if self.is_before_cut { scene.len() } else { (scene.len() - 1).max(1) };

        let pixels = video_palette::sample(scene.into_iter());
        let mut error = self.palette.error(&pixels);
        let gain = if is_at_cut { GAIN_AT_CUT } else { GAIN_IN_SCENE };
        if !self.is_palette_fixed && (is_at_cut || error > GROWTH_BEFORE_TRY * self.tried_at_error)
        {
            let new = VideoPalette::choose(&pixels, &self.palette.colors);
            let new_error = new.error(&pixels);
            if new_error * gain < error {
                self.palette = new;
                error = new_error;
            }
            self.tried_at_error = error;
        }
        self.error = error;
    }

    /// Returns the indices that give the least error for the bits that they take. `old` is the
    /// block in the frame before.
    fn paint(&self, pixels: &Pixels, old: Option<Block>) -> Block {
        let pixels = &pixels.map(|[red, green, blue, _]| [red, green, blue]);
        let colors = &self.palette.colors;
        let per_bit = (ERROR_PER_BIT * self.error).min(MOST_ERROR_PER_BIT);
        let cost = |block: &Block, bits: f64| {
            let error =
                |(&color, &index): (&Rgb, &u8)| squared_distance(color, colors[usize::from(index)]);
            f64::from(pixels.iter().zip(block).map(error).sum::<u32>()) + per_bit * bits
        };
        let full = pixels.map(|color| self.palette.index_of(color));
        let mut best = (cost(&full, FULL_BITS), full);
        let mut consider = |block: Block, bits: f64| {
            let cost = cost(&block, bits);
            if cost <= best.0 {
                best = (cost, block);
            }
        };
        consider(self.in_two_colors(pixels), TWO_COLORS_BITS);
        consider([self.palette.index_of(mean(pixels.iter())); 16], FILL_BITS);
        if let Some(block) = old {
            consider(block, 0.0);
        }
        best.1
    }

    /// Approximates a block with one colour for its darker pixels and one for its lighter ones.
    fn in_two_colors(&self, pixels: &[Rgb; 16]) -> Block {
        let lightness = |color: &Rgb| color.iter().copied().map(u32::from).sum::<u32>();
        let total: u32 = pixels.iter().map(lightness).sum();
        let [dark, light] = [false, true].map(|is_light| {
            let half = pixels.iter().filter(|color| (16 * lightness(color) > total) == is_light);
            self.palette.index_of(mean(half))
        });
        let error = |color: Rgb, index: u8| {
            squared_distance(color, self.palette.colors[usize::from(index)])
        };
        pixels.map(|color| if error(color, dark) <= error(color, light) { dark } else { light })
    }
}

/// Returns the block in that column and row of blocks. Past a picture's edge, the edge is repeated.
fn block_at<T: Copy + Default>(picture: &[T], width: usize, x: usize, y: usize) -> [T; 16] {
    let mut block = [T::default(); 16];
    let last_row = picture.len() - width;
    for (n, row) in block.chunks_exact_mut(4).enumerate() {
        let rest = &picture[((4 * y + n) * width).min(last_row)..][4 * x..width];
        match rest.first_chunk::<4>() {
            Some(four) => row.copy_from_slice(four),
            None => {
                for (column, pixel) in row.iter_mut().enumerate() {
                    *pixel = rest[column.min(rest.len() - 1)];
                }
            }
        }
    }
    block
}

/// Returns the sum of the squared differences between two blocks.
fn distance(a: &Pixels, b: &Pixels) -> u32 {
    let levels = a.as_flattened().iter().zip(b.as_flattened());
    levels.map(|(&a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// Returns the mean of some colours, or black if there are none.
fn mean<'a>(colors: impl Iterator<Item = &'a Rgb>) -> Rgb {
    let mut sums = [0; 3];
    let mut count = 0;
    for color in colors {
        sums = [0, 1, 2].map(|channel| sums[channel] + u32::from(color[channel]));
        count += 1;
    }
    sums.map(|sum| ((sum + count / 2) / count.max(1)) as u8)
}

/// Returns the share of a picture that lies in each of 512 coarse ranges of colour.
fn color_shares(picture: &DecodedPng) -> [f64; 512] {
    let mut shares = [0.0; 512];
    let pixels = picture.rgba.iter().step_by(31);
    let each = 1.0 / pixels.len() as f64;
    for pixel in pixels {
        let [red, green, blue, _] = pixel.map(|level| usize::from(level >> 5));
        shares[(red << 6) | (green << 3) | blue] += each;
    }
    shares
}
