//! Reads Huffman trees into lookup tables. See "Smacker trees" in docs/formats.md.

use super::bits::BitReader;
use crate::error::{Result, ensure};

// A table entry holds the length of a code in its low bits, and a value above `VALUE_SHIFT`.
// If `LINK` is set, the code goes on, and the value is the offset of a subtable.
const LENGTH_MASK: u32 = 0x3f;
const LINK: u32 = 0x80;
const VALUE_SHIFT: u32 = 8;
/// The number of bits that a subtable looks up. With 4, a subtable fills one cache line.
const SUBTABLE_BITS: u32 = 4;

/// The table of a tree whose values are bytes.
pub type ByteTable = HuffmanTable<9>;

/// A Huffman tree as a table that looks up the first `BITS` bits of a code at once. Longer codes go
/// on in subtables. Values have up to 24 bits.
pub struct HuffmanTable<const BITS: u32> {
    entries: Vec<u32>,
}

impl<const BITS: u32> HuffmanTable<BITS> {
    /// Makes a tree with one leaf, which gives `value` without consuming any bits.
    pub fn constant(value: u32) -> Self {
        Self { entries: vec![value << VALUE_SHIFT; 1 << BITS] }
    }

    /// Reads a tree's nodes and the bit that closes it. `leaf` reads the value of each leaf.
    pub fn read(
        bits: &mut BitReader,
        max_leaves: usize,
        mut leaf: impl FnMut(&mut BitReader) -> u32,
    ) -> Result<Self> {
        /// A node that is still to be read, with its table's offset and its code within that table.
        struct PendingNode {
            table: usize,
            depth: u32,
            code: usize,
        }
        let mut entries = vec![0; 1 << BITS];
        let mut pending = vec![PendingNode { table: 0, depth: 0, code: 0 }];
        let mut leaves = 1;
        while let Some(PendingNode { mut table, mut depth, mut code }) = pending.pop() {
            let width = |table| if table == 0 { BITS } else { SUBTABLE_BITS };
            while bits.read_flag() {
                leaves += 1;
                ensure!(leaves <= max_leaves, damaged, "a tree has over {max_leaves} leaves");
                if depth == width(table) {
                    entries[table + code] = ((entries.len() as u32) << VALUE_SHIFT) | LINK | depth;
                    table = entries.len();
                    depth = 0;
                    code = 0;
                    entries.resize(table + (1 << SUBTABLE_BITS), 0);
                }
                pending.push(PendingNode { table, depth: depth + 1, code: code | (1 << depth) });
                depth += 1;
            }
            // Every slot whose low bits are the leaf's code leads to that leaf.
            let entry = (leaf(bits) << VALUE_SHIFT) | depth;
            let slots = entries[table + code..table + (1 << width(table))].iter_mut();
            for slot in slots.step_by(1 << depth) {
                *slot = entry;
            }
        }
        bits.read_flag();
        Ok(Self { entries })
    }

    /// Reads a tree of bytes, after the bit that says whether there is one.
    pub fn read_byte_tree(bits: &mut BitReader) -> Result<Self> {
        if !bits.read_flag() {
            return Ok(Self::constant(0));
        }
        Self::read(bits, 256, |bits| bits.read(8).into())
    }

    /// Decodes one value. The reader must have `BITS` bits buffered. Afterwards it has lost at most
    /// `BITS` of them, or has been refilled and holds at least 52.
    #[inline(always)]
    pub fn lookup(&self, bits: &mut BitReader) -> u32 {
        let mut entry = self.entries[(bits.peek() & ((1 << BITS) - 1)) as usize];
        while (entry & LINK) != 0 {
            bits.skip(entry & LENGTH_MASK);
            bits.refill();
            let table = (entry >> VALUE_SHIFT) as usize;
            entry = self.entries[table + (bits.peek() & ((1 << SUBTABLE_BITS) - 1)) as usize];
        }
        bits.skip(entry & LENGTH_MASK);
        entry >> VALUE_SHIFT
    }

    /// Returns the size of the table in bytes.
    pub fn memory(&self) -> usize {
        self.entries.len() * 4
    }
}
