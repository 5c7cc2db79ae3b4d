//! The four trees that a movie's video is coded with, and the words that they give.

use super::bits::BitReader;
use super::huffman::Table;
use crate::error::{Result, ensure};

const TABLE_BITS: u32 = 13;

/// Where a word comes from. The first four are the trees, in their stored order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Mask,
    Colors,
    Full,
    Kind,
    /// One bit, not coded.
    ModeBit,
}

pub struct Trees([Table<TABLE_BITS>; 4]);

impl Trees {
    pub fn read(section: &[u8]) -> Result<Self> {
        let mut bits = BitReader::new(section);
        let mut next = || read_tree(&mut bits);
        let trees = Self([next()?, next()?, next()?, next()?]);
        ensure!(!bits.overran(), damaged, "cut short");
        Ok(trees)
    }

    pub fn memory(&self) -> usize {
        self.0.iter().map(Table::memory).sum()
    }
}

/// A leaf's value is a word above a byte that says where in [`Recent`] to find another, and the
/// result is the two together. Literals point at zeros there, and markers have the word 0.
const LITERAL: u32 = 48;

fn read_tree(bits: &mut BitReader) -> Result<Table<TABLE_BITS>> {
    if !bits.flag() {
        return Ok(Table::constant(LITERAL));
    }
    let (low, high) = (Table::<9>::read_bytes(bits)?, Table::<9>::read_bytes(bits)?);
    let markers = [bits.number(16), bits.number(16), bits.number(16)];
    Table::read(bits, 1 << 17, |bits| {
        bits.refill();
        let word = low.lookup(bits) | high.lookup(bits) << 8;
        let marker = markers.iter().position(|&marker| u32::from(marker) == word);
        marker.map_or(word << 8 | LITERAL, |marker| marker as u32 * 16)
    })
}

/// The three words that a tree gave last, the latest in the lowest bits.
#[derive(Clone, Copy, Default)]
pub struct Recent(u64);

impl Recent {
    #[inline(always)]
    pub fn push(&mut self, word: u16) {
        let pushed = (self.0 << 16 | u64::from(word)) & 0xffff_ffff_ffff;
        self.0 = std::hint::select_unpredictable(word == self.0 as u16, self.0, pushed);
    }

    #[inline(always)]
    pub fn get(self, age: usize) -> u16 {
        (self.0 >> (age * 16)) as u16
    }
}

/// Decodes the words of one packet.
pub struct WordReader<'a> {
    trees: &'a Trees,
    bits: BitReader<'a>,
    recent: [Recent; 4],
}

impl<'a> WordReader<'a> {
    pub fn new(trees: &'a Trees, video: &'a [u8]) -> Self {
        Self { trees, bits: BitReader::new(video), recent: Default::default() }
    }

    #[inline(always)]
    pub fn next(&mut self, stream: Stream) -> u16 {
        if stream == Stream::ModeBit {
            return self.bits.number(1);
        }
        let [word] = self.several(stream);
        word
    }

    /// Up to four words of one tree, which one refill has the bits for.
    #[inline(always)]
    pub fn several<const N: usize>(&mut self, tree: Stream) -> [u16; N] {
        const { assert!(N as u32 * TABLE_BITS <= 52) };
        self.bits.refill();
        let mut words = [0; N];
        for word in &mut words {
            let recent = &mut self.recent[tree as usize];
            let leaf = self.trees.0[tree as usize].lookup(&mut self.bits);
            *word = (leaf >> 8) as u16 | (recent.0 >> (leaf & 0x3f)) as u16;
            recent.push(*word);
        }
        words
    }

    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        ensure!(!self.bits.overran(), damaged, "its video bits run out");
        Ok(())
    }
}

/// What happens to a run of blocks. It is the low two bits of a word from the kind tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    TwoColors,
    Full,
    Keep,
    Fill,
}

/// How a full block is coded. Only Smacker 4 has the last two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Whole,
    /// Pixels are 2x2.
    Double,
    /// Rows are repeated.
    Half,
}

/// Runs of 1 to 59 blocks have codes 0 to 58, and these follow.
pub const LONG_RUNS: [usize; 5] = [128, 256, 512, 1024, 2048];

pub struct Run {
    pub operation: Operation,
    pub mode: Mode,
    pub blocks: usize,
    pub color: u8,
}

impl Run {
    #[inline(always)]
    pub fn read(version: u8, mut next: impl FnMut(Stream) -> u16) -> Self {
        let word = next(Stream::Kind);
        let operation = match word & 3 {
            0 => Operation::TwoColors,
            1 => Operation::Full,
            2 => Operation::Keep,
            _ => Operation::Fill,
        };
        let mode = match version == 4 && operation == Operation::Full {
            true if next(Stream::ModeBit) == 1 => Mode::Double,
            true if next(Stream::ModeBit) == 1 => Mode::Half,
            _ => Mode::Whole,
        };
        let code = usize::from(word >> 2 & 0x3f);
        let blocks = if code < 59 { code + 1 } else { LONG_RUNS[code - 59] };
        Self { operation, mode, blocks, color: (word >> 8) as u8 }
    }
}
