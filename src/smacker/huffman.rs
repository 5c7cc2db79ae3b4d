//! Huffman trees as lookup tables.

use super::bits::BitReader;
use crate::error::{Result, ensure};

/// An entry's low bits: how long its code is, or that it leads to a further table.
const LENGTH_MASK: u32 = 0x3f;
const LINK: u32 = 0x80;
const VALUE_SHIFT: u32 = 8;
/// A further table fills one cache line.
const FURTHER_BITS: u32 = 4;

/// Looks up the first `BITS` bits of a code at once. Values have 24 bits.
pub struct Table<const BITS: u32> {
    entries: Vec<u32>,
}

impl<const BITS: u32> Table<BITS> {
    /// A tree that takes no bits.
    pub fn constant(value: u32) -> Self {
        Self { entries: vec![value << VALUE_SHIFT; 1 << BITS] }
    }

    /// Reads a shape and its closing bit. `leaf` reads each value.
    pub fn read(
        bits: &mut BitReader,
        most_leaves: usize,
        mut leaf: impl FnMut(&mut BitReader) -> u32,
    ) -> Result<Self> {
        /// A node that is still to be read: its table, and its code within that table.
        struct Place {
            table: usize,
            depth: u32,
            code: usize,
        }
        let mut entries = vec![0; 1 << BITS];
        let mut pending = vec![Place { table: 0, depth: 0, code: 0 }];
        let mut leaves = 1;
        while let Some(Place { mut table, mut depth, mut code }) = pending.pop() {
            let width = |table| if table == 0 { BITS } else { FURTHER_BITS };
            while bits.flag() {
                leaves += 1;
                ensure!(leaves <= most_leaves, damaged, "a tree has over {most_leaves} leaves");
                if depth == width(table) {
                    entries[table + code] = (entries.len() as u32) << VALUE_SHIFT | LINK | depth;
                    (table, depth, code) = (entries.len(), 0, 0);
                    entries.resize(table + (1 << FURTHER_BITS), 0);
                }
                pending.push(Place { table, depth: depth + 1, code: code | 1 << depth });
                depth += 1;
            }
            let entry = leaf(bits) << VALUE_SHIFT | depth;
            let places = entries[table + code..table + (1 << width(table))].iter_mut();
            places.step_by(1 << depth).for_each(|place| *place = entry);
        }
        bits.flag();
        Ok(Self { entries })
    }

    /// A tree of bytes, with its presence bit.
    pub fn read_bytes(bits: &mut BitReader) -> Result<Self> {
        if !bits.flag() {
            return Ok(Self::constant(0));
        }
        Self::read(bits, 256, |bits| bits.number(8).into())
    }

    /// The reader must have `BITS` bits at hand. It is left with at most `BITS` fewer, or with 52.
    #[inline(always)]
    pub fn lookup(&self, bits: &mut BitReader) -> u32 {
        let mut entry = self.entries[(bits.peek() & ((1 << BITS) - 1)) as usize];
        while entry & LINK != 0 {
            bits.skip(entry & LENGTH_MASK);
            bits.refill();
            let table = (entry >> VALUE_SHIFT) as usize;
            entry = self.entries[table + (bits.peek() & ((1 << FURTHER_BITS) - 1)) as usize];
        }
        bits.skip(entry & LENGTH_MASK);
        entry >> VALUE_SHIFT
    }

    pub fn memory(&self) -> usize {
        self.entries.len() * 4
    }
}
