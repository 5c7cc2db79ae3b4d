//! Decodes the video of packets into frames. See "Smacker video" in docs/formats.md.

use std::ops::Range;
use std::sync::Arc;

use super::frame::{Block, Canvas, Frame};
use super::movie::Movie;
use super::words::{BlockType, FullMode, Run, Stream, Trees, WordReader};
use crate::error::{Error, Result};

impl Movie {
    /// Decodes packet `number` onto `frame`, which must be the frame before it. Damage is noted in
    /// the frame, and only a failure to read the file is an error.
    pub fn advance(&self, trees: &Trees, number: usize, frame: &mut Frame) -> Result<()> {
        self.update_colors(number, &mut frame.colors)?;
        // A canvas that stays as it is goes on being shared with the frame before.
        frame.damage = if self.keeps_every_block(trees, number) {
            None
        } else {
            self.paint(trees, number, Arc::make_mut(&mut frame.canvas), |_| {})?
        };
        Ok(())
    }

    /// Returns whether a packet is known to be sound and to paint nothing. Only short packets are
    /// looked at, since keeping every block takes a few runs.
    pub fn keeps_every_block(&self, trees: &Trees, number: usize) -> bool {
        const MAX_BYTES: u64 = 256;
        let Ok(packet) = self.packet(number) else { return false };
        if packet.video.len() > MAX_BYTES {
            return false;
        }
        let Ok(bytes) = packet.video.bytes() else { return false };
        let mut words = WordReader::new(trees, &bytes);
        let mut kept = 0;
        while kept < self.header.blocks() {
            let run = Run::read(self.header.version, |stream| words.next(stream));
            if !matches!(run.block_type, BlockType::Keep) {
                return false;
            }
            kept += run.blocks;
        }
        words.check_overrun().is_ok()
    }

    /// Decodes the video of packet `number` onto `canvas`, and returns any damage. `painted` is
    /// called with each run of blocks that the packet does not keep.
    pub(super) fn paint(
        &self,
        trees: &Trees,
        number: usize,
        canvas: &mut Canvas,
        painted: impl FnMut(Range<usize>),
    ) -> Result<Option<Error>> {
        let outcome = self.packet(number).and_then(|packet| {
            let bytes = packet.video.bytes()?;
            paint_runs(WordReader::new(trees, &bytes), self.header.version, canvas, painted)
        });
        match outcome {
            Err(error) if error.is_system() => Err(error),
            outcome => Ok(outcome.err()),
        }
    }
}

/// Decodes runs of blocks until the canvas is covered.
fn paint_runs(
    mut words: WordReader,
    version: u8,
    canvas: &mut [Block],
    mut painted: impl FnMut(Range<usize>),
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
        match (run.block_type, run.mode) {
            (BlockType::Keep, _) => continue,
            (BlockType::Fill, _) => blocks.fill([run.color; 16]),
            (BlockType::TwoColors, _) => {
                for block in blocks {
                    let colors = words.next(Stream::Colors);
                    *block = two_color_block(colors, words.next(Stream::Mask));
                }
            }
            (BlockType::Full, FullMode::Whole) => {
                for block in blocks {
                    let top = words.next_array(Stream::Full);
                    *block = join_halves(two_rows(top), two_rows(words.next_array(Stream::Full)));
                }
            }
            (BlockType::Full, FullMode::Half) => {
                for block in blocks {
                    let [a, b, c, d] = words.next_array(Stream::Full);
                    *block = join_halves(two_rows([a, b, a, b]), two_rows([c, d, c, d]));
                }
            }
            (BlockType::Full, FullMode::Double) => {
                for block in blocks {
                    let [top, bottom] = words.next_array(Stream::Full).map(|word| {
                        let [left, right] =
                            word.to_le_bytes().map(|color| u16::from(color) * 0x101);
                        two_rows([right, left, right, left])
                    });
                    *block = join_halves(top, bottom);
                }
            }
        }
        painted(range);
        words.check_overrun()?;
    }
    words.check_overrun()
}

/// Packs four words into two rows of pixels. A row's right pair is stored before its left pair.
#[inline(always)]
fn two_rows(words: [u16; 4]) -> u64 {
    let [a, b, c, d] = words.map(u64::from);
    b | (a << 16) | (d << 32) | (c << 48)
}

/// Makes a block from its upper two rows and its lower two.
#[inline(always)]
fn join_halves(top: u64, bottom: u64) -> Block {
    (u128::from(top) | (u128::from(bottom) << 64)).to_le_bytes()
}

/// Makes a block that has the high byte of `colors` where `mask` has a 1, and the low elsewhere.
#[inline(always)]
fn two_color_block(colors: u16, mask: u16) -> Block {
    /// This table widens each bit of its index to a whole byte.
    static SPREAD: [u64; 256] = {
        let mut table = [0; 256];
        let mut n = 1usize;
        while n < 256 {
            table[n] = (table[n / 2] << 8) | (n as u64 % 2 * 0xff);
            n += 1;
        }
        table
    };
    let [low, high] = colors.to_le_bytes().map(|color| u64::from_le_bytes([color; 8]));
    let [top, bottom] =
        mask.to_le_bytes().map(|bits| low ^ ((low ^ high) & SPREAD[usize::from(bits)]));
    join_halves(top, bottom)
}
