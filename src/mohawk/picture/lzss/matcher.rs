//! Finds the matches that Haruhiko Okumura's 1989 encoder finds. Among equally long ones the
//! shape of its binary search trees decides, so the trees are kept exactly as it keeps them.
//!
//! The ring is unrolled into one text: its first zeros, the input, and what the ring would still
//! hold past the input's end. A position's key is then a plain slice. There is a tree for each
//! first byte, and none depends on another, so they are shared out among the cores.

use std::hint::select_unpredictable;
use std::ops::Range;

use parking_lot::Mutex;

use super::Ring;
use crate::parallel;

/// Enough nodes for the largest ring. A position's node is its low bits.
const NODES: usize = 4096;
const NONE: u16 = NODES as u16;
/// Links: two for each node and for `NONE`, then a root for each first byte.
const ROOTS: usize = 2 * NODES + 2;
const OUTSIDE: u16 = u16::MAX;
/// How much input is searched at a time.
const STRETCH: usize = 512 << 10;
/// Less than this is not worth a thread.
const LEAST_FOR_A_CORE: usize = 16 << 10;

#[derive(Clone, Copy, Default)]
pub struct Match {
    pub length: u16,
    pub distance: u16,
}

pub struct Matcher {
    text: Vec<u8>,
    window: usize,
    input_end: usize,
    /// Which forest has each first byte's tree.
    owners: [u8; 256],
    forests: Vec<Mutex<Forest>>,
    /// For each forest, the best match at those of the `searched` positions that it owns.
    matches: Vec<Vec<Match>>,
    searched: Range<usize>,
}

impl Matcher {
    pub fn new(input: &[u8], ring: Ring) -> Self {
        // The smallest ring is shorter than its longest match, which the original cannot handle.
        let key_len = if ring.longest_match() < ring.size() { ring.longest_match() } else { 64 };
        let window = ring.size() - key_len;
        let mut text = vec![0; window];
        text.extend(input);
        text.resize(text.len().max(ring.size()), 0xff);
        for _ in 0..key_len + 8 {
            text.push(text[text.len() - ring.size()]);
        }

        let shares = (input.len() / LEAST_FOR_A_CORE).clamp(1, parallel::cores().min(8));
        let owners = share_out(input, shares);
        let mut forests: Vec<_> = (0..shares).map(|_| Forest::new(key_len, window)).collect();
        for position in (window - key_len..window).rev() {
            forests[usize::from(owners[0])].enter(&text, position);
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

    /// The best match for the input from `at` on. Calls must ascend.
    pub fn best_at(&mut self, at: usize) -> Match {
        let position = self.window + at;
        while position >= self.searched.end {
            self.searched = self.searched.end..self.input_end.min(self.searched.end + STRETCH);
            self.matches = parallel::map(self.forests.len(), |share| {
                let is_own = |byte: u8| usize::from(self.owners[usize::from(byte)]) == share;
                self.forests[share].lock().search(&self.text, self.searched.clone(), is_own)
            });
        }
        self.matches[usize::from(self.owners[usize::from(self.text[position])])]
            [position - self.searched.start]
    }
}

/// Deals the byte values out so that each share has about as much of the input.
fn share_out(input: &[u8], shares: usize) -> [u8; 256] {
    let mut counts: [(usize, usize); 256] = std::array::from_fn(|byte| (0, byte));
    input.iter().step_by(7).for_each(|&byte| counts[usize::from(byte)].0 += 1);
    counts.sort_unstable();
    let (mut loads, mut owners) = (vec![0; shares], [0; 256]);
    for (count, byte) in counts.into_iter().rev() {
        let lightest = (0..shares).min_by_key(|&share| loads[share]).unwrap_or(0);
        loads[lightest] += count;
        owners[byte] = lightest as u8;
    }
    owners
}

struct Forest {
    key_len: usize,
    window: usize,
    links: Box<[u16; ROOTS + 256]>,
    /// For each node, the link that leads to it.
    parents: Box<[u16; NODES + 1]>,
    /// For each node, the eight bytes after its key's first, which settle most comparisons.
    prefixes: Box<[u64; NODES]>,
}

impl Forest {
    fn new(key_len: usize, window: usize) -> Self {
        let (links, parents) = (Box::new([NONE; ROOTS + 256]), Box::new([OUTSIDE; NODES + 1]));
        Self { key_len, window, links, parents, prefixes: Box::new([0; NODES]) }
    }

    fn search(
        &mut self,
        text: &[u8],
        positions: Range<usize>,
        is_own: impl Fn(u8) -> bool,
    ) -> Vec<Match> {
        // Listed without a branch, which would be mispredicted every other time.
        let earliest = positions.start.saturating_sub(self.window + 1);
        let (mut own, mut count) = (vec![0u32; positions.end - earliest + 1], 0);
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
                self.retire(own[oldest] as usize % NODES);
                oldest += 1;
            }
            matches[position as usize - positions.start] = self.enter(text, position as usize);
        }
        let reach = self.window + 1;
        for &old in own[oldest..].iter().take_while(|&&old| old as usize + reach < positions.end) {
            self.retire(old as usize % NODES);
        }
        matches
    }

    #[inline(always)]
    fn attach(&mut self, link: usize, node: u16) {
        self.links[link] = node;
        self.parents[usize::from(node)] = link as u16;
    }

    /// Gives `heir` the place and the children of `node`.
    #[inline(always)]
    fn succeed(&mut self, node: usize, heir: usize) {
        self.attach(2 * heir, self.links[2 * node]);
        self.attach(2 * heir + 1, self.links[2 * node + 1]);
        self.attach(self.parents[node].into(), heir as u16);
    }

    #[inline(always)]
    fn enter(&mut self, text: &[u8], position: usize) -> Match {
        let (new, prefix) = (position % NODES, word(text, position + 1));
        self.prefixes[new] = prefix;
        let mut link = ROOTS + usize::from(text[position]);
        let mut node = usize::from(self.links[link]);
        let (mut best_length, mut best_node) = (0, 0);
        let found = |length: usize, node: usize| Match {
            length: length as u16,
            distance: (position.wrapping_sub(node) % NODES) as u16,
        };
        while node < NODES {
            let (theirs, left, right) =
                (self.prefixes[node], self.links[2 * node], self.links[2 * node + 1]);
            let (mut length, mut greater) =
                (1 + (prefix ^ theirs).leading_zeros() as usize / 8, prefix > theirs);
            if prefix == theirs {
                // The first keys are entered backwards, so there a node lies ahead.
                let other = if position < self.window {
                    node
                } else {
                    position - position.wrapping_sub(node) % NODES
                };
                (length, greater) = compare_rest(&text[position..], &text[other..], self.key_len);
                if length == self.key_len {
                    self.succeed(node, new);
                    self.parents[node] = OUTSIDE;
                    return found(length, node);
                }
            }
            best_node = select_unpredictable(length > best_length, node, best_node);
            best_length = best_length.max(length);
            link = 2 * node + usize::from(greater);
            node = select_unpredictable(greater, right, left).into();
        }
        (self.links[2 * new], self.links[2 * new + 1]) = (NONE, NONE);
        self.attach(link, new as u16);
        found(best_length, best_node)
    }

    #[inline(always)]
    fn retire(&mut self, node: usize) {
        if self.parents[node] == OUTSIDE {
            return;
        }
        let (left, right) = (self.links[2 * node], self.links[2 * node + 1]);
        if left.max(right) == NONE {
            self.attach(self.parents[node].into(), left.min(right));
        } else {
            let mut heir = usize::from(left);
            while self.links[2 * heir + 1] != NONE {
                heir = self.links[2 * heir + 1].into();
            }
            self.attach(self.parents[heir].into(), self.links[2 * heir]);
            self.succeed(node, heir);
        }
        self.parents[node] = OUTSIDE;
    }
}

#[inline(always)]
fn word(text: &[u8], at: usize) -> u64 {
    u64::from_be_bytes(text[at..at + 8].try_into().expect("8 bytes"))
}

/// How many of `len` bytes two keys with one prefix share, and whether the first is the greater.
fn compare_rest(ours: &[u8], theirs: &[u8], len: usize) -> (usize, bool) {
    let mut at = 9;
    while at < len {
        let (ours, theirs) = (word(ours, at), word(theirs, at));
        if ours != theirs {
            return (len.min(at + (ours ^ theirs).leading_zeros() as usize / 8), ours > theirs);
        }
        at += 8;
    }
    (len, false)
}
