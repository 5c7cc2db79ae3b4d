//! Defines a decoded frame, and converts between its blocks and rows of pixels.

use std::sync::Arc;

use super::header::{Header, Rows};
use super::palette::Colors;
use crate::error::{Error, Result};
use crate::media::picture::{Palette, Picture};

/// The palette indices of 4x4 pixels, in reading order.
pub type Block = [u8; 16];

/// A picture's palette indices, stored block by block so that painting a block is one store.
pub type Canvas = Vec<Block>;

/// A decoded frame. It is all the state that decoding carries from one packet to the next.
#[derive(Clone)]
pub struct Frame {
    pub canvas: Arc<Canvas>,
    pub colors: Colors,
    /// The damage found in this frame's own packet. Later frames build on what it did paint.
    pub damage: Option<Error>,
}

impl Frame {
    /// Returns the black frame that the first packet builds on.
    pub fn blank(header: &Header) -> Self {
        Self {
            canvas: Arc::new(vec![[0; 16]; header.blocks()]),
            colors: [[0; 3]; 256],
            damage: None,
        }
    }

    /// Makes a frame from palette indices in rows from the top.
    pub fn from_indices(header: &Header, indices: &[u8], colors: Colors) -> Self {
        let across = header.blocks_across();
        let width = header.width;
        let height = header.height;
        // Blocks that overhang the picture repeat its edge, so that they gain no colour.
        let block = |n: usize| {
            std::array::from_fn(|i| {
                let x = n % across * 4 + i % 4;
                let y = n / across * 4 + i / 4;
                indices[y.min(height - 1) * width + x.min(width - 1)]
            })
        };
        Self { canvas: Arc::new((0..header.blocks()).map(block).collect()), colors, damage: None }
    }

    /// Calls `row` with the indices of each row, from the top. Blocks are turned into rows one
    /// strip of four rows at a time, which stays in the processor's cache.
    pub fn each_row(&self, header: &Header, mut row: impl FnMut(&[u8])) {
        let across = header.blocks_across();
        let mut strip: [Vec<Block>; 4] = std::array::from_fn(|_| vec![[0; 16]; across / 4 + 1]);
        for (blocks, top) in self.canvas.chunks_exact(across).zip((0..).step_by(4)) {
            let (fours, rest) = blocks.as_chunks();
            let last = std::array::from_fn(|n| rest.get(n).copied().unwrap_or_default());
            let [a, b, c, d] = &mut strip;
            for ((((four, a), b), c), d) in fours.iter().zip(a).zip(b).zip(c).zip(d) {
                [*a, *b, *c, *d] = blocks_to_rows(four);
            }
            for (row, end) in strip.iter_mut().zip(blocks_to_rows(&last)) {
                row[fours.len()] = end;
            }
            for pixels in strip.iter().take(header.height - top) {
                row(&pixels.as_flattened()[..header.width]);
            }
        }
    }

    /// Fails if the frame's own packet is damaged. The error names the frame by `number`.
    pub fn check_undamaged(&self, number: usize) -> Result<()> {
        match &self.damage {
            Some(damage) => Err(damage.clone().within(format_args!("frame {number}"))),
            None => Ok(()),
        }
    }

    /// Returns whether every pixel has the same colour in both frames, whatever its index.
    pub fn looks_like(&self, other: &Self, header: &Header) -> bool {
        let colors = |frame: &Self| {
            let colors = frame.colors;
            frame.picture(header).pixels.into_iter().map(move |index| colors[usize::from(index)])
        };
        (self.colors == other.colors && self.canvas == other.canvas)
            || colors(self).eq(colors(other))
    }

    /// Returns whether both frames have one palette, and some pixel has another index in it.
    pub fn has_other_indices(&self, other: &Self, header: &Header) -> bool {
        self.colors == other.colors
            && self.canvas != other.canvas
            && self.picture(header).pixels != other.picture(header).pixels
    }

    pub fn palette(&self) -> Palette {
        Palette::opaque(self.colors.to_vec())
    }

    pub fn picture(&self, header: &Header) -> Picture {
        let mut pixels = Vec::with_capacity(header.width * header.height);
        self.each_row(header, |row| pixels.extend_from_slice(row));
        Picture {
            tall_pixels: header.rows() != Rows::Plain,
            ..Picture::new(header.width, header.height, pixels, Some(self.palette()))
        }
    }
}

/// Returns the four rows of pixels of four blocks that lie side by side. It compiles to a few
/// shuffles.
#[inline(always)]
fn blocks_to_rows(blocks: &[Block; 4]) -> [Block; 4] {
    let mut rows = [[0; 16]; 4];
    for (x, block) in blocks.iter().enumerate() {
        for (y, row) in rows.iter_mut().enumerate() {
            row[4 * x..4 * x + 4].copy_from_slice(&block[4 * y..4 * y + 4]);
        }
    }
    rows
}
