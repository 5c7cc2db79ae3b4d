//! Builds Huffman codes and writes their trees.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::smacker::bits::BitWriter;

/// FFmpeg takes byte trees up to 27 deep.
const DEEPEST: u32 = 26;

enum Node {
    Leaf(usize),
    Fork(usize, usize),
}

pub struct Codes {
    /// Children come before their fork, so the root is last.
    nodes: Vec<Node>,
    /// Each symbol's bits and their number.
    codes: Vec<(u32, u32)>,
}

impl Codes {
    /// Codes for the symbols that occur. If none does, symbol 0 gets one.
    pub fn new(counts: &[u64]) -> Self {
        // Flattening the counts makes the tree shallower.
        let attempts = (0..64).map(|shift| Self::with_weights(counts, shift));
        attempts.flatten().next().expect("equal weights give a shallow tree")
    }

    fn with_weights(counts: &[u64], shift: u32) -> Option<Self> {
        let (mut nodes, mut heap) = (Vec::new(), BinaryHeap::new());
        for (symbol, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            heap.push(Reverse(((count >> shift).max(1), nodes.len())));
            nodes.push(Node::Leaf(symbol));
        }
        while let (Some(Reverse(zero)), Some(Reverse(one))) = (heap.pop(), heap.pop()) {
            heap.push(Reverse((zero.0 + one.0, nodes.len())));
            nodes.push(Node::Fork(zero.1, one.1));
        }
        if nodes.is_empty() {
            nodes.push(Node::Leaf(0));
        }

        let mut codes = vec![(0, 0); counts.len()];
        let mut pending = vec![(nodes.len() - 1, 0, 0)];
        while let Some((node, code, depth)) = pending.pop() {
            match nodes[node] {
                Node::Leaf(symbol) => codes[symbol] = (code, depth),
                Node::Fork(..) if depth == DEEPEST => return None,
                Node::Fork(zero, one) => {
                    pending.extend([(zero, code, depth + 1), (one, code | 1 << depth, depth + 1)])
                }
            }
        }
        Some(Self { nodes, codes })
    }

    #[inline(always)]
    pub fn put(&self, symbol: usize, out: &mut BitWriter) {
        let (code, bits) = self.codes[symbol];
        out.put(code, bits);
    }

    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    pub fn symbols(&self) -> impl Iterator<Item = usize> {
        self.nodes
            .iter()
            .filter_map(|node| if let Node::Leaf(symbol) = node { Some(*symbol) } else { None })
    }

    /// Writes the shape and its closing bit.
    pub fn put_shape(&self, out: &mut BitWriter, leaf: impl Fn(usize, &mut BitWriter)) {
        let mut pending = vec![self.nodes.len() - 1];
        while let Some(node) = pending.pop() {
            out.flag(matches!(self.nodes[node], Node::Fork(..)));
            match self.nodes[node] {
                Node::Leaf(symbol) => leaf(symbol, out),
                Node::Fork(zero, one) => pending.extend([one, zero]),
            }
        }
        out.flag(false);
    }

    /// Makes a tree for these bytes, and writes it.
    pub fn put_byte_tree(bytes: impl Iterator<Item = u8>, out: &mut BitWriter) -> Self {
        let mut counts = [0; 256];
        bytes.for_each(|byte| counts[usize::from(byte)] += 1);
        let codes = Self::new(&counts);
        out.flag(true);
        codes.put_shape(out, |byte, out| out.put(byte as u32, 8));
        codes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_double_still_give_a_tree_that_ffmpeg_takes() {
        let counts: Vec<u64> = (0..60).map(|n| 1 << n).collect();
        assert!(Codes::new(&counts).codes.iter().all(|(_, bits)| (1..=DEEPEST).contains(bits)));
    }
}
