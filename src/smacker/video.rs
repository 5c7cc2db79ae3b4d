//! Paints packets onto pictures.

use std::sync::Arc;

use super::header::{Header, Rows};
use super::movie::Movie;
use super::palette::Colors;
use super::words::{Mode, Operation, Run, Stream, Trees, WordReader};
use crate::error::{Error, Result};
use crate::media::picture::{Palette, Picture};

/// 4x4 pixels in reading order.
pub type Block = [u8; 16];

/// A picture's indices, a block at a time, so that painting a block is one store.
pub type Canvas = Vec<Block>;

/// All that decoding carries from one packet to the next.
#[derive(Clone)]
pub struct Frame {
    pub canvas: Arc<Canvas>,
    pub colors: Colors,
    /// Set if this frame's own packet is damaged. Later frames build on what it did paint.
    pub damage: Option<Error>,
}

impl Frame {
    /// What stands before the first packet.
    pub fn blank(header: &Header) -> Self {
        Self {
            canvas: Arc::new(vec![[0; 16]; header.blocks()]),
            colors: [[0; 3]; 256],
            damage: None,
        }
    }

    pub fn from_indices(header: &Header, indices: &[u8], colors: Colors) -> Self {
        let (across, width, height) = (header.blocks_across(), header.width, header.height);
        // The overhang of edge blocks repeats the edge, which adds no colour to them.
        let block = |n: usize| {
            std::array::from_fn(|i| {
                let (x, y) = (n % across * 4 + i % 4, n / across * 4 + i / 4);
                indices[y.min(height - 1) * width + x.min(width - 1)]
            })
        };
        Self { canvas: Arc::new((0..header.blocks()).map(block).collect()), colors, damage: None }
    }

    pub fn picture(&self, header: &Header) -> Picture {
        let (across, width) = (header.blocks_across(), header.width);
        let mut rows = vec![[0; 4]; self.canvas.len() * 4];
        for (blocks, rows) in
            self.canvas.chunks_exact(across).zip(rows.chunks_exact_mut(across * 4))
        {
            let (top, bottom) = rows.split_at_mut(across * 2);
            let ((a, b), (c, d)) = (top.split_at_mut(across), bottom.split_at_mut(across));
            for ((((block, a), b), c), d) in blocks.iter().zip(a).zip(b).zip(c).zip(d) {
                let rows = block.as_chunks().0;
                (*a, *b, *c, *d) = (rows[0], rows[1], rows[2], rows[3]);
            }
        }
        let mut pixels = rows.into_flattened();
        if width != across * 4 {
            pixels =
                pixels.chunks_exact(across * 4).flat_map(|row| &row[..width]).copied().collect();
        }
        pixels.truncate(width * header.height);
        let palette = Some(Palette::opaque(self.colors.to_vec()));
        Picture {
            width,
            height: header.height,
            pixels,
            palette,
            tall_pixels: header.rows() != Rows::Plain,
        }
    }
}

impl Movie {
    /// Turns the frame before packet `number` into that packet's.
    /// Damage is noted in the frame; only failing to read is an error.
    pub fn advance(&self, trees: &Trees, number: usize, frame: &mut Frame) -> Result<()> {
        self.update_colors(number, &mut frame.colors)?;
        frame.damage = self.paint(trees, number, Arc::make_mut(&mut frame.canvas), |_| {})?;
        Ok(())
    }

    /// Tells `painted` of each run that does not keep its blocks. Returns any damage.
    pub(super) fn paint(
        &self,
        trees: &Trees,
        number: usize,
        canvas: &mut Canvas,
        painted: impl FnMut(std::ops::Range<usize>),
    ) -> Result<Option<Error>> {
        let outcome = self.packet(number).and_then(|packet| {
            paint(
                WordReader::new(trees, &packet.video.bytes()?),
                self.header.version,
                canvas,
                painted,
            )
        });
        match outcome {
            Err(error) if error.is_system() => Err(error),
            outcome => Ok(outcome.err()),
        }
    }
}

fn paint(
    mut words: WordReader,
    version: u8,
    canvas: &mut [Block],
    mut painted: impl FnMut(std::ops::Range<usize>),
) -> Result<()> {
    let mut at = 0;
    while at < canvas.len() {
        let run = Run::read(
            version,
            #[inline(always)]
            |stream| words.next(stream),
        );
        let range = at..canvas.len().min(at + run.blocks);
        at = range.end;
        let blocks = &mut canvas[range.clone()];
        match (run.operation, run.mode) {
            (Operation::Keep, _) => continue,
            (Operation::Fill, _) => blocks.fill([run.color; 16]),
            (Operation::TwoColors, _) => {
                for block in blocks {
                    let colors = words.next(Stream::Colors);
                    *block = two_colors(colors, words.next(Stream::Mask));
                }
            }
            (Operation::Full, Mode::Whole) => {
                for block in blocks {
                    let top = words.several(Stream::Full);
                    *block = halves(two_rows(top), two_rows(words.several(Stream::Full)));
                }
            }
            (Operation::Full, Mode::Half) => {
                for block in blocks {
                    let [a, b, c, d] = words.several(Stream::Full);
                    *block = halves(two_rows([a, b, a, b]), two_rows([c, d, c, d]));
                }
            }
            (Operation::Full, Mode::Double) => {
                for block in blocks {
                    let [top, bottom] = words.several(Stream::Full).map(|word| {
                        let [left, right] =
                            word.to_le_bytes().map(|color| u16::from(color) * 0x101);
                        two_rows([right, left, right, left])
                    });
                    *block = halves(top, bottom);
                }
            }
        }
        painted(range);
        words.check()?;
    }
    words.check()
}

/// A row's right pair of pixels comes before its left pair.
#[inline(always)]
fn two_rows(words: [u16; 4]) -> u64 {
    let [a, b, c, d] = words.map(u64::from);
    b | a << 16 | d << 32 | c << 48
}

#[inline(always)]
fn halves(top: u64, bottom: u64) -> Block {
    (u128::from(top) | u128::from(bottom) << 64).to_le_bytes()
}

#[inline(always)]
fn two_colors(colors: u16, mask: u16) -> Block {
    /// Each bit of the index as a whole byte.
    static SPREAD: [u64; 256] = {
        let (mut table, mut n) = ([0; 256], 1usize);
        while n < 256 {
            table[n] = table[n / 2] << 8 | (n as u64 % 2 * 0xff);
            n += 1;
        }
        table
    };
    let [low, high] = colors.to_le_bytes().map(|color| u64::from_le_bytes([color; 8]));
    let [top, bottom] =
        mask.to_le_bytes().map(|bits| low ^ (low ^ high) & SPREAD[usize::from(bits)]);
    halves(top, bottom)
}
