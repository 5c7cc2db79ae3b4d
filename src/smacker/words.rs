//! Reads the four trees that a movie's video is coded with, and decodes a packet's bits into 16-bit
//! words. See "Smacker trees" and "Smacker video" in docs/formats.md.

use super::bits::BitReader;
use super::huffman::{ByteTable, HuffmanTable};
use crate::error::{Result, ensure};

/// The number of bits of a code that are looked up at once.
const TABLE_BITS: u32 = 13;

/// The source of a word. The first four are the trees, in their stored order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// The MMap tree gives the bit masks of two-colour blocks.
    Mask,
    /// The MClr tree gives the colours of two-colour blocks.
    Colors,
    /// The Full tree gives pairs of pixels.
    Full,
    /// The Type tree gives the type and the length of each run of blocks.
    Type,
    /// Smacker 4 chooses a [`FullMode`] with single bits, which no tree codes.
    ModeBit,
}

/// The lookup tables of a movie's four video trees.
pub struct Trees([HuffmanTable<TABLE_BITS>; 4]);

impl Trees {
    pub fn read(section: &[u8]) -> Result<Self> {
        let mut bits = BitReader::new(section);
        let mut next = || read_tree(&mut bits);
        let trees = Self([next()?, next()?, next()?, next()?]);
        ensure!(!bits.overran(), damaged, "cut short");
        Ok(trees)
    }

    /// Returns the size of the tables in bytes.
    pub fn memory(&self) -> usize {
        self.0.iter().map(HuffmanTable::memory).sum()
    }
}

/// The low byte of a leaf that holds its word literally.
///
/// A leaf is either a literal word, or a marker that repeats one of the [`RecentWords`]. To decode
/// both without a branch, a leaf's value is `(word << 8) | shift`, and it decodes to `word |
/// (recent >> shift)`. A marker has the word 0, and a literal has this shift, which leaves only
/// zeros.
const LITERAL: u32 = 48;

/// Reads one video tree. Its leaves are words, whose two bytes are coded with trees of their own.
fn read_tree(bits: &mut BitReader) -> Result<HuffmanTable<TABLE_BITS>> {
    if !bits.read_flag() {
        return Ok(HuffmanTable::constant(LITERAL));
    }
    let low = ByteTable::read_byte_tree(bits)?;
    let high = ByteTable::read_byte_tree(bits)?;
    let markers = [bits.read(16), bits.read(16), bits.read(16)];
    HuffmanTable::read(bits, 1 << 17, |bits| {
        bits.refill();
        let word = low.lookup(bits) | (high.lookup(bits) << 8);
        let marker = markers.iter().position(|&marker| u32::from(marker) == word);
        match marker {
            Some(age) => age as u32 * 16,
            None => (word << 8) | LITERAL,
        }
    })
}

/// The last three words that a tree gave, with the latest in the lowest bits.
#[derive(Clone, Copy, Default)]
pub struct RecentWords(u64);

impl RecentWords {
    /// Records a word, unless it repeats the latest.
    #[inline(always)]
    pub fn push(&mut self, word: u16) {
        let pushed = ((self.0 << 16) | u64::from(word)) & 0xffff_ffff_ffff;
        self.0 = std::hint::select_unpredictable(word == self.0 as u16, self.0, pushed);
    }

    /// Returns the latest word for an `age` of 0, and the oldest for 2.
    #[inline(always)]
    pub fn get(self, age: usize) -> u16 {
        (self.0 >> (age * 16)) as u16
    }
}

/// A decoder of the words in one packet's video.
pub struct WordReader<'a> {
    trees: &'a Trees,
    bits: BitReader<'a>,
    recent: [RecentWords; 4],
}

impl<'a> WordReader<'a> {
    pub fn new(trees: &'a Trees, video: &'a [u8]) -> Self {
        Self { trees, bits: BitReader::new(video), recent: Default::default() }
    }

    #[inline(always)]
    pub fn next(&mut self, stream: Stream) -> u16 {
        if stream == Stream::ModeBit {
            return self.bits.read(1);
        }
        let [word] = self.next_array(stream);
        word
    }

    /// Decodes up to four words of one tree. One refill of the bit buffer is enough for them all.
    #[inline(always)]
    pub fn next_array<const N: usize>(&mut self, tree: Stream) -> [u16; N] {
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

    /// Fails if the words so far took more bits than the packet has.
    #[inline(always)]
    pub fn check_overrun(&self) -> Result<()> {
        ensure!(!self.bits.overran(), damaged, "its video bits run out");
        Ok(())
    }
}

/// How the blocks of a run are painted. It is the low two bits of a word from the Type tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockType {
    /// Each block has two colours, and a mask that chooses between them.
    TwoColors,
    /// Each block states its pixels.
    Full,
    /// The blocks stay as they were in the frame before.
    Keep,
    /// The blocks are filled with one colour.
    Fill,
}

/// How a full block is coded. Only Smacker 4 has the last two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FullMode {
    /// All 16 pixels are stated.
    Whole,
    /// Four pixels are stated, and each covers 2x2.
    Double,
    /// Two rows are stated, and each is shown twice.
    Half,
}

/// The longest run whose length code is just its length less one.
pub const MAX_SHORT_RUN: usize = 59;
/// The lengths that the codes from [`MAX_SHORT_RUN`] up stand for.
pub const LONG_RUNS: [usize; 5] = [128, 256, 512, 1024, 2048];

/// Consecutive blocks of one type.
pub struct Run {
    pub block_type: BlockType,
    pub mode: FullMode,
    pub blocks: usize,
    /// The palette index that a run of [`BlockType::Fill`] is filled with.
    pub color: u8,
}

impl Run {
    /// Reads the start of a run, taking its words from `next`.
    #[inline(always)]
    pub fn read(version: u8, mut next: impl FnMut(Stream) -> u16) -> Self {
        let word = next(Stream::Type);
        let block_type = match word & 3 {
            0 => BlockType::TwoColors,
            1 => BlockType::Full,
            2 => BlockType::Keep,
            _ => BlockType::Fill,
        };
        let mode = if version != 4 || block_type != BlockType::Full {
            FullMode::Whole
        } else if next(Stream::ModeBit) == 1 {
            FullMode::Double
        } else if next(Stream::ModeBit) == 1 {
            FullMode::Half
        } else {
            FullMode::Whole
        };
        let code = usize::from((word >> 2) & 0x3f);
        let blocks = if code < MAX_SHORT_RUN { code + 1 } else { LONG_RUNS[code - MAX_SHORT_RUN] };
        Self { block_type, mode, blocks, color: (word >> 8) as u8 }
    }
}
