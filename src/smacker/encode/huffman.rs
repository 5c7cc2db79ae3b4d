//! Builds Huffman codes and writes their trees. See "Smacker trees" in docs/formats.md.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::smacker::bits::BitWriter;

/// The length of the longest code that we make. FFmpeg takes byte trees up to 27 deep.
pub const MAX_DEPTH: u32 = 26;

/// A node of a tree that is being built.
enum HuffmanNode {
    /// A leaf holds a symbol.
    Leaf(usize),
    /// A branch holds the indices of the nodes that a 0 and a 1 lead to.
    Branch(usize, usize),
}

/// A leaf of a tree. The depths of all its leaves, in their stored order, give a tree's shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    pub symbol: usize,
    pub depth: u32,
}

/// A Huffman tree, and the code that it gives each symbol.
pub struct HuffmanCode {
    leaves: Vec<Leaf>,
    /// Each symbol's code, and its length in bits.
    codes: Vec<(u32, u32)>,
}

impl HuffmanCode {
    /// Builds codes for the symbols whose count is not 0. If there are none, symbol 0 gets a code.
    pub fn new(counts: &[u64]) -> Self {
        // Flattening the counts makes the tree shallower.
        let shallow = (0..64).find_map(|shift| Self::with_weights(counts, shift));
        shallow.expect("equal weights give a shallow tree")
    }

    /// Builds the tree for the counts shifted right by `shift`. Returns `None` if it is too deep.
    fn with_weights(counts: &[u64], shift: u32) -> Option<Self> {
        let mut nodes = Vec::new();
        let mut heap = BinaryHeap::new();
        for (symbol, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            heap.push(Reverse(((count >> shift).max(1), nodes.len())));
            nodes.push(HuffmanNode::Leaf(symbol));
        }
        while let Some(Reverse((zero_weight, zero))) = heap.pop()
            && let Some(Reverse((one_weight, one))) = heap.pop()
        {
            heap.push(Reverse((zero_weight + one_weight, nodes.len())));
            nodes.push(HuffmanNode::Branch(zero, one));
        }
        if nodes.is_empty() {
            nodes.push(HuffmanNode::Leaf(0));
        }

        let mut leaves = Vec::new();
        let mut pending = vec![(nodes.len() - 1, 0)];
        while let Some((node, depth)) = pending.pop() {
            match nodes[node] {
                HuffmanNode::Leaf(symbol) => leaves.push(Leaf { symbol, depth }),
                HuffmanNode::Branch(..) if depth == MAX_DEPTH => return None,
                HuffmanNode::Branch(zero, one) => {
                    pending.extend([(one, depth + 1), (zero, depth + 1)])
                }
            }
        }
        Some(Self::from_leaves(leaves, counts.len()))
    }

    /// Makes the codes of a whole tree, whose symbols are all below `symbols`.
    pub fn from_leaves(leaves: Vec<Leaf>, symbols: usize) -> Self {
        let mut codes = vec![(0, 0); symbols];
        // The path to the next leaf has its first step in the highest of `MAX_DEPTH` bits.
        let mut path = 0u32;
        for leaf in &leaves {
            codes[leaf.symbol] = (path.reverse_bits() >> (32 - MAX_DEPTH), leaf.depth);
            path += 1 << (MAX_DEPTH - leaf.depth);
        }
        Self { leaves, codes }
    }

    /// Writes the code of `symbol`.
    #[inline(always)]
    pub fn put(&self, symbol: usize, out: &mut BitWriter) {
        let (code, bits) = self.codes[symbol];
        out.put(code, bits);
    }

    /// Returns the length of a symbol's code in bits, which is 0 if it has none.
    pub fn code_len(&self, symbol: usize) -> u32 {
        self.codes[symbol].1
    }

    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    pub fn node_count(&self) -> usize {
        2 * self.leaves.len() - 1
    }

    /// Writes the tree's nodes and the bit that closes it. `value` writes the value of each leaf.
    pub fn put_tree(&self, out: &mut BitWriter, value: impl Fn(usize, &mut BitWriter)) {
        let mut path = 0u32;
        for leaf in &self.leaves {
            // Each 0 at the end of a leaf's code is a branch that no earlier leaf lies under.
            let branches = leaf.depth - MAX_DEPTH.saturating_sub(path.trailing_zeros());
            out.put((1 << branches) - 1, branches + 1);
            value(leaf.symbol, out);
            path += 1 << (MAX_DEPTH - leaf.depth);
        }
        out.put_flag(false);
    }

    /// Builds a tree for these bytes, and writes it after the bit that says that there is one.
    pub fn put_byte_tree(bytes: impl Iterator<Item = u8>, out: &mut BitWriter) -> Self {
        let mut counts = [0; 256];
        for byte in bytes {
            counts[usize::from(byte)] += 1;
        }
        let codes = Self::new(&counts);
        out.put_flag(true);
        codes.put_tree(out, |byte, out| out.put(byte as u32, 8));
        codes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_double_still_give_a_tree_that_ffmpeg_takes() {
        let counts: Vec<u64> = (0..60).map(|n| 1 << n).collect();
        assert!(
            HuffmanCode::new(&counts).codes.iter().all(|(_, bits)| (1..=MAX_DEPTH).contains(bits))
        );
    }
}
