//! Chooses how to code each block, and turns those choices into a packet's words. See "Smacker
//! video" in docs/formats.md.

use crate::smacker::frame::Block;
use crate::smacker::header::Header;
use crate::smacker::words::{BlockType, FullMode, LONG_RUNS, MAX_SHORT_RUN, Run, Stream};

/// The way in which one block is coded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockCoding {
    Keep,
    Fill(u8),
    TwoColors { colors: u16, mask: u16 },
    Full(FullMode),
}

impl BlockCoding {
    /// Returns the cheapest exact coding of `block`. `before` is the block in the frame before,
    /// if the packet may build on that.
    pub fn choose(block: &Block, before: Option<&Block>) -> Self {
        if before == Some(block) {
            return BlockCoding::Keep;
        }
        // The first pixel always takes the low colour, which halves the masks in use.
        let low = block[0];
        let Some(high) = block.iter().copied().find(|&color| color != low) else {
            return BlockCoding::Fill(low);
        };
        if !block.iter().all(|&color| color == low || color == high) {
            return BlockCoding::Full(FullMode::Whole);
        }
        let mask =
            block.iter().rev().fold(0, |mask, &color| (mask << 1) | u16::from(color == high));
        BlockCoding::TwoColors { colors: u16::from_le_bytes([low, high]), mask }
    }

    /// Returns what blocks must have in common to share a run: the type, the mode and the fill
    /// colour.
    fn run_key(self) -> (BlockType, FullMode, u8) {
        match self {
            BlockCoding::Keep => (BlockType::Keep, FullMode::Whole, 0),
            BlockCoding::Fill(color) => (BlockType::Fill, FullMode::Whole, color),
            BlockCoding::TwoColors { .. } => (BlockType::TwoColors, FullMode::Whole, 0),
            BlockCoding::Full(mode) => (BlockType::Full, mode, 0),
        }
    }

    /// Appends the words that this block adds to its run.
    fn put(self, block: &Block, words: &mut Vec<u16>) {
        let pair = |left: usize, right: usize| u16::from_le_bytes([block[left], block[right]]);
        let row = |y: usize| [pair(4 * y + 2, 4 * y + 3), pair(4 * y, 4 * y + 1)];
        match self {
            BlockCoding::Keep | BlockCoding::Fill(_) => {}
            BlockCoding::TwoColors { colors, mask } => words.extend([colors, mask]),
            BlockCoding::Full(FullMode::Whole) => {
                words.extend([0, 1, 2, 3].map(row).as_flattened())
            }
            BlockCoding::Full(FullMode::Half) => words.extend([0, 2].map(row).as_flattened()),
            BlockCoding::Full(FullMode::Double) => words.extend([pair(0, 2), pair(8, 10)]),
        }
    }
}

/// Returns the words of a packet that paints `canvas` with these codings.
pub fn to_words(version: u8, codings: &[BlockCoding], canvas: &[Block]) -> Vec<u16> {
    let mut words = Vec::new();
    let mut blocks = codings.iter().zip(canvas);
    for alike in codings.chunk_by(|a, b| a.run_key() == b.run_key()) {
        let (block_type, mode, color) = alike[0].run_key();
        let mut left = alike.len();
        while left > 0 {
            let (code, count) = match LONG_RUNS.iter().rposition(|&long| long <= left) {
                Some(n) => (MAX_SHORT_RUN + n, LONG_RUNS[n]),
                None => (left.min(MAX_SHORT_RUN) - 1, left.min(MAX_SHORT_RUN)),
            };
            words.push((u16::from(color) << 8) | ((code as u16) << 2) | block_type as u16);
            match mode {
                FullMode::Whole if version == 4 && block_type == BlockType::Full => {
                    words.extend([0, 0])
                }
                FullMode::Whole => {}
                FullMode::Double => words.push(1),
                FullMode::Half => words.extend([0, 1]),
            }
            for (coding, block) in blocks.by_ref().take(count) {
                coding.put(block, &mut words);
            }
            left -= count;
        }
    }
    words
}

/// Goes through a packet's runs without painting them. It asks `next` for each word in turn, and
/// calls `on_blocks` with each coding and the number of consecutive blocks that have it.
#[inline(always)]
pub fn walk_packet(
    header: &Header,
    mut next: impl FnMut(Stream) -> u16,
    mut on_blocks: impl FnMut(BlockCoding, usize),
) {
    let mut left = header.blocks();
    while left > 0 {
        let run = Run::read(header.version, &mut next);
        let count = run.blocks.min(left);
        left -= count;
        match run.block_type {
            BlockType::Keep => on_blocks(BlockCoding::Keep, count),
            BlockType::Fill => on_blocks(BlockCoding::Fill(run.color), count),
            BlockType::TwoColors => {
                for _ in 0..count {
                    on_blocks(
                        BlockCoding::TwoColors {
                            colors: next(Stream::Colors),
                            mask: next(Stream::Mask),
                        },
                        1,
                    );
                }
            }
            BlockType::Full => {
                let words_each = match run.mode {
                    FullMode::Whole => 8,
                    FullMode::Half => 4,
                    FullMode::Double => 2,
                };
                for _ in 0..count * words_each {
                    next(Stream::Full);
                }
                on_blocks(BlockCoding::Full(run.mode), count);
            }
        }
    }
}
