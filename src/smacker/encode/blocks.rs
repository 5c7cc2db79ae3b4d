//! Chooses an operation for each block, and turns those into a packet's words.

use crate::smacker::header::Header;
use crate::smacker::video::Block;
use crate::smacker::words::{LONG_RUNS, Mode, Operation, Run, Stream};

/// How one block is coded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    Keep,
    Fill(u8),
    TwoColors { colors: u16, mask: u16 },
    Full(Mode),
}

impl Coding {
    /// The cheapest exact coding of `block`, which may keep `before`.
    pub fn choose(block: &Block, before: Option<&Block>) -> Self {
        let low = block[0];
        match block.iter().copied().find(|&color| color != low) {
            _ if before == Some(block) => Coding::Keep,
            None => Coding::Fill(low),
            // The first pixel always takes the low colour, which halves the masks in use.
            Some(high) if block.iter().all(|&color| color == low || color == high) => {
                Coding::TwoColors {
                    colors: u16::from_le_bytes([low, high]),
                    mask: block
                        .iter()
                        .rev()
                        .fold(0, |mask, &color| mask << 1 | u16::from(color == high)),
                }
            }
            Some(_) => Coding::Full(Mode::Whole),
        }
    }

    fn run(self) -> (Operation, Mode, u8) {
        match self {
            Coding::Keep => (Operation::Keep, Mode::Whole, 0),
            Coding::Fill(color) => (Operation::Fill, Mode::Whole, color),
            Coding::TwoColors { .. } => (Operation::TwoColors, Mode::Whole, 0),
            Coding::Full(mode) => (Operation::Full, mode, 0),
        }
    }

    fn put(self, block: &Block, words: &mut Vec<u16>) {
        let pair = |left: usize, right: usize| u16::from_le_bytes([block[left], block[right]]);
        let row = |y: usize| [pair(4 * y + 2, 4 * y + 3), pair(4 * y, 4 * y + 1)];
        match self {
            Coding::Keep | Coding::Fill(_) => {}
            Coding::TwoColors { colors, mask } => words.extend([colors, mask]),
            Coding::Full(Mode::Whole) => words.extend([0, 1, 2, 3].map(row).as_flattened()),
            Coding::Full(Mode::Half) => words.extend([0, 2].map(row).as_flattened()),
            Coding::Full(Mode::Double) => words.extend([pair(0, 2), pair(8, 10)]),
        }
    }
}

/// The words that paint `canvas` with these codings.
pub fn to_words(version: u8, codings: &[Coding], canvas: &[Block]) -> Vec<u16> {
    let mut words = Vec::new();
    let mut blocks = codings.iter().zip(canvas);
    for stretch in codings.chunk_by(|a, b| a.run() == b.run()) {
        let (operation, mode, color) = stretch[0].run();
        let mut left = stretch.len();
        while left > 0 {
            let (code, count) = match LONG_RUNS.iter().rposition(|&long| long <= left) {
                Some(n) => (59 + n, LONG_RUNS[n]),
                None => (left.min(59) - 1, left.min(59)),
            };
            words.push(u16::from(color) << 8 | (code as u16) << 2 | operation as u16);
            match mode {
                Mode::Whole if version == 4 && operation == Operation::Full => words.extend([0, 0]),
                Mode::Whole => {}
                Mode::Double => words.push(1),
                Mode::Half => words.extend([0, 1]),
            }
            blocks.by_ref().take(count).for_each(|(coding, block)| coding.put(block, &mut words));
            left -= count;
        }
    }
    words
}

/// Goes through a packet's structure, asking `next` for each word in turn.
#[inline(always)]
pub fn walk(
    header: &Header,
    mut next: impl FnMut(Stream) -> u16,
    mut coded: impl FnMut(Coding, usize),
) {
    let mut left = header.blocks();
    while left > 0 {
        let run = Run::read(header.version, &mut next);
        let count = run.blocks.min(left);
        left -= count;
        match run.operation {
            Operation::Keep => coded(Coding::Keep, count),
            Operation::Fill => coded(Coding::Fill(run.color), count),
            Operation::TwoColors => {
                for _ in 0..count {
                    coded(
                        Coding::TwoColors {
                            colors: next(Stream::Colors),
                            mask: next(Stream::Mask),
                        },
                        1,
                    );
                }
            }
            Operation::Full => {
                let words_each = match run.mode {
                    Mode::Whole => 8,
                    Mode::Half => 4,
                    Mode::Double => 2,
                };
                for _ in 0..count * words_each {
                    next(Stream::Full);
                }
                coded(Coding::Full(run.mode), count);
            }
        }
    }
}
