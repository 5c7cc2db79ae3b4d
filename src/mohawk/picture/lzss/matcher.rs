//! Finds the matches that Haruhiko Okumura's 1989 encoder finds. Among equally long ones the
//! shape of its binary search trees decides, so the trees are kept exactly as it keeps them.
//!
//! The ring is unrolled into one text: its first zeros, the input, and what the ring would still
//! hold past the input's end. A position's key is then a plain slice. There is a tree for each
//! first byte, and none depends on another, so they are shared out among the cores.
//!
//! See "LZSS" in docs/formats.md.

use std::hint::select_unpredictable;
use std::ops::Range;

use parking_lot::Mutex;

use super::ring::Ring;
use crate::parallel;

/// This many nodes are enough for the largest ring. A text position's node is its low bits.
const NODES: usize = 4096;
/// A link with this value leads to no node.
const NONE: u16 = NODES as u16;
/// The roots, one for each first byte, start at this link. Before them come the left and right
/// links of each node and of `NONE`.
const ROOTS: usize = 2 * NODES + 2;
const NOT_IN_TREE: u16 = u16::MAX;
/// This much input is searched at a time, which bounds the memory for matches.
const BLOCK_BYTES: usize = 512 << 10;
/// Less input than this is not worth a thread.
const MIN_BYTES_PER_THREAD: usize = 16 << 10;

/// Says how many bytes at a position repeat earlier ones, and how far back those lie.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub length: u16,
    pub distance: u16,
}

/// Finds the best match at each position of an input.
pub struct Matcher {
    text: Vec<u8>,
    window: usize,
    input_end: usize,
    /// This gives the forest that has each first byte's tree.
    owners: [u8; 256],
    forests: Vec<Mutex<Forest>>,
    /// Each forest has a list here, with the best match at each `searched` position that it owns.
    matches: Vec<Vec<Match>>,
    searched: Range<usize>,
}

impl Matcher {
    pub fn new(input: &[u8], ring: Ring) -> Self {
        // The smallest ring gets short keys, because its longest match would not fit in it.
        let key_len = if ring.max_match() < ring.size() { ring.max_match() } else { 64 };
        let window = ring.size() - key_len;
        let mut text = vec![0; window];
        text.extend(input);
        text.resize(text.len().max(ring.size()), 0xff);
        for _ in 0..key_len + 8 {
            text.push(text[text.len() - ring.size()]);
        }

        let forest_count = (input.len() / MIN_BYTES_PER_THREAD).clamp(1, parallel::cores().min(8));
        let owners = assign_first_bytes(input, forest_count);
        let mut forests: Vec<_> = (0..forest_count).map(|_| Forest::new(key_len, window)).collect();
        for position in (window - key_len..window).rev() {
            forests[usize::from(owners[0])].insert(&text, position);
        }
        let forests = forests.into_iter().map(Mutex::new).collect();
        Self {
            text,
            window,
            input_end: window + input.len(),
            owners,
            forests,
            matches: Vec::new(),
            searched: window..window,
        }
    }

    /// Returns the best match for the input from `at` on. `at` must not decrease between calls.
    pub fn best_at(&mut self, at: usize) -> Match {
        let position = self.window + at;
        while position >= self.searched.end {
            self.searched = self.searched.end..self.input_end.min(self.searched.end + BLOCK_BYTES);
            self.matches = parallel::map(self.forests.len(), |forest| {
                let is_own = |byte: u8| usize::from(self.owners[usize::from(byte)]) == forest;
                self.forests[forest].lock().search(&self.text, self.searched.clone(), is_own)
            });
        }
        let forest = self.owners[usize::from(self.text[position])];
        self.matches[usize::from(forest)][position - self.searched.start]
    }
}

/// Assigns each byte value to a forest, so that all get about as much of the input.
fn assign_first_bytes(input: &[u8], forest_count: usize) -> [u8; 256] {
    let mut counts: [(usize, usize); 256] = std::array::from_fn(|byte| (0, byte));
    for &byte in input.iter().step_by(7) {
        counts[usize::from(byte)].0 += 1;
    }
    counts.sort_unstable();
    let mut loads = vec![0; forest_count];
    let mut owners = [0; 256];
    for (count, byte) in counts.into_iter().rev() {
        let lightest = (0..forest_count).min_by_key(|&forest| loads[forest]).unwrap_or(0);
        loads[lightest] += count;
        owners[byte] = lightest as u8;
    }
    owners
}

/// Holds the search trees that one thread works on.
struct Forest {
    key_len: usize,
    window: usize,
    links: Box<[u16; ROOTS + 256]>,
    /// This gives the link that leads to each node.
    parents: Box<[u16; NODES + 1]>,
    /// This holds bytes 1 to 8 of each node's key, which settle most comparisons.
    prefixes: Box<[u64; NODES]>,
}

impl Forest {
    fn new(key_len: usize, window: usize) -> Self {
        let links = Box::new([NONE; ROOTS + 256]);
        let parents = Box::new([NOT_IN_TREE; NODES + 1]);
        Self { key_len, window, links, parents, prefixes: Box::new([0; NODES]) }
    }

    /// Inserts those of the `positions` whose first byte `is_own`, and returns their best matches.
    fn search(
        &mut self,
        text: &[u8],
        positions: Range<usize>,
        is_own: impl Fn(u8) -> bool,
    ) -> Vec<Match> {
        // The forest's own positions are listed without a branch, which would often be
        // mispredicted.
        let earliest = positions.start.saturating_sub(self.window + 1);
        let mut own = vec![0u32; positions.end - earliest + 1];
        let mut count = 0;
        for (position, &byte) in (earliest..).zip(&text[earliest..positions.end]) {
            own[count] = position as u32;
            count += usize::from(is_own(byte));
        }
        own.truncate(count);

        let mut matches = vec![Match::default(); positions.len()];
        let mut oldest = 0;
        for &position in
            &own[own.partition_point(|&position| (position as usize) < positions.start)..]
        {
            while own[oldest] as usize + self.window < position as usize {
                self.remove(own[oldest] as usize % NODES);
                oldest += 1;
            }
            matches[position as usize - positions.start] = self.insert(text, position as usize);
        }
        let reach = self.window + 1;
        for &old in own[oldest..].iter().take_while(|&&old| old as usize + reach < positions.end) {
            self.remove(old as usize % NODES);
        }
        matches
    }

    #[inline(always)]
    fn attach(&mut self, link: usize, node: u16) {
        self.links[link] = node;
        self.parents[usize::from(node)] = link as u16;
    }

    /// Gives `successor` the place and the children of `node`.
    #[inline(always)]
    fn replace_node(&mut self, node: usize, successor: usize) {
        self.attach(2 * successor, self.links[2 * node]);
        self.attach(2 * successor + 1, self.links[2 * node + 1]);
        self.attach(self.parents[node].into(), successor as u16);
    }

    /// Inserts the key at `position` into its tree, and returns the longest match on the way down.
    #[inline(always)]
    fn insert(&mut self, text: &[u8], position: usize) -> Match {
        let new = position % NODES;
        let prefix = word(text, position + 1);
        self.prefixes[new] = prefix;
        let mut link = ROOTS + usize::from(text[position]);
        let mut node = usize::from(self.links[link]);
        let mut best_length = 0;
        let mut best_node = 0;
        let found = |length: usize, node: usize| Match {
            length: length as u16,
            distance: (position.wrapping_sub(node) % NODES) as u16,
        };
        while node < NODES {
            let theirs = self.prefixes[node];
            let left = self.links[2 * node];
            let right = self.links[2 * node + 1];
            let mut length = 1 + (prefix ^ theirs).leading_zeros() as usize / 8;
            let mut greater = prefix > theirs;
            if prefix == theirs {
                // The initial keys are inserted backwards, so among them the other node lies ahead.
                let other = if position < self.window {
                    node
                } else {
                    position - position.wrapping_sub(node) % NODES
                };
                (length, greater) = compare_rest(&text[position..], &text[other..], self.key_len);
                if length == self.key_len {
                    self.replace_node(node, new);
                    self.parents[node] = NOT_IN_TREE;
                    return found(length, node);
                }
            }
            best_node = select_unpredictable(length > best_length, node, best_node);
            best_length = best_length.max(length);
            link = 2 * node + usize::from(greater);
            node = select_unpredictable(greater, right, left).into();
        }
        self.links[2 * new] = NONE;
        self.links[2 * new + 1] = NONE;
        self.attach(link, new as u16);
        found(best_length, best_node)
    }

    /// Takes a node out of its tree, if it is in one.
    #[inline(always)]
    fn remove(&mut self, node: usize) {
        if self.parents[node] == NOT_IN_TREE {
            return;
        }
        let left = self.links[2 * node];
        let right = self.links[2 * node + 1];
        if left.max(right) == NONE {
            self.attach(self.parents[node].into(), left.min(right));
        } else {
            let mut successor = usize::from(left);
            while self.links[2 * successor + 1] != NONE {
                successor = self.links[2 * successor + 1].into();
            }
            self.attach(self.parents[successor].into(), self.links[2 * successor]);
            self.replace_node(node, successor);
        }
        self.parents[node] = NOT_IN_TREE;
    }
}

#[inline(always)]
fn word(text: &[u8], at: usize) -> u64 {
    u64::from_be_bytes(text[at..at + 8].try_into().expect("8 bytes"))
}

/// Compares two keys of `len` bytes whose first nine are equal. It returns how many bytes they
/// share, and whether the first key is the greater.
fn compare_rest(ours: &[u8], theirs: &[u8], len: usize) -> (usize, bool) {
    let mut at = 9;
    while at < len {
        let ours = word(ours, at);
        let theirs = word(theirs, at);
        if ours != theirs {
            return (len.min(at + (ours ^ theirs).leading_zeros() as usize / 8), ours > theirs);
        }
        at += 8;
    }
    (len, false)
}
