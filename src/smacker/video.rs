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

    /// Gives the rows from the top. A strip of four at a time stays in the processor's cache.
    pub fn each_row(&self, header: &Header, mut row: impl FnMut(&[u8])) {
        let across = header.blocks_across();
        let mut strip: [Vec<Block>; 4] = std::array::from_fn(|_| vec![[0; 16]; across / 4 + 1]);
        for (blocks, top) in self.canvas.chunks_exact(across).zip((0..).step_by(4)) {
            let (fours, rest) = blocks.as_chunks();
            let last = std::array::from_fn(|n| rest.get(n).copied().unwrap_or_default());
            let [a, b, c, d] = &mut strip;
            for ((((four, a), b), c), d) in fours.iter().zip(a).zip(b).zip(c).zip(d) {
                [*a, *b, *c, *d] = rows_of(four);
            }
            for (row, end) in strip.iter_mut().zip(rows_of(&last)) {
                row[fours.len()] = end;
            }
            strip
                .iter()
                .take(header.height - top)
                .for_each(|pixels| row(&pixels.as_flattened()[..header.width]));
        }
    }

    /// Whether every pixel has the same colour, whatever its index.
    pub fn looks_like(&self, other: &Self, header: &Header) -> bool {
        let colors = |frame: &Self| {
            let colors = frame.colors;
            frame.picture(header).pixels.into_iter().map(move |index| colors[usize::from(index)])
        };
        (self.colors == other.colors && self.canvas == other.canvas)
            || colors(self).eq(colors(other))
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

/// The four rows of four blocks that lie side by side. It compiles to a few shuffles.
#[inline(always)]
fn rows_of(blocks: &[Block; 4]) -> [Block; 4] {
    let mut rows = [[0; 16]; 4];
    for (x, block) in blocks.iter().enumerate() {
        for (y, row) in rows.iter_mut().enumerate() {
            row[4 * x..4 * x + 4].copy_from_slice(&block[4 * y..4 * y + 4]);
        }
    }
    rows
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
