//! Finds the matches that Haruhiko Okumura's 1989 encoder finds. Among equally long ones the
//! shape of its binary search trees decides, so the trees are kept exactly as it keeps them.
//!
//! The ring is unrolled into one text: its first zeros, the input, and what the ring would still
//! hold past the input's end. A position's key is then a plain slice.

use super::Ring;

/// Enough nodes for the largest ring. A position's node is its low bits.
const NODES: usize = 4096;
const NONE: u16 = NODES as u16;
/// Links: two for each node and for `NONE`, then a root for each first byte.
const ROOTS: usize = 2 * NODES + 2;
const OUTSIDE: u16 = u16::MAX;

#[derive(Clone, Copy, Default)]
pub struct Match {
    pub length: u16,
    pub distance: u16,
}

pub struct Matcher {
    text: Vec<u8>,
    forest: Forest,
    next: usize,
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
        let mut forest = Forest::new(key_len, window);
        for position in (window - key_len..window).rev() {
            forest.enter(&text, position);
        }
        Self { text, forest, next: window }
    }

    /// The best match for the input from `at` on. Calls must ascend.
    pub fn best_at(&mut self, at: usize) -> Match {
        let mut found = Match::default();
        while self.next <= at + self.forest.window {
            found = self.forest.advance(&self.text, self.next);
            self.next += 1;
        }
        found
    }
}

/// One search tree for each value of a key's first byte.
struct Forest {
    key_len: usize,
    window: usize,
    links: Vec<u16>,
    /// For each node, the link that leads to it.
    parents: Vec<u16>,
}

impl Forest {
    fn new(key_len: usize, window: usize) -> Self {
        Self { key_len, window, links: vec![NONE; ROOTS + 256], parents: vec![OUTSIDE; NODES + 1] }
    }

    fn advance(&mut self, text: &[u8], position: usize) -> Match {
        self.retire(position.wrapping_sub(self.window + 1) % NODES);
        self.enter(text, position)
    }

    fn attach(&mut self, link: usize, node: u16) {
        self.links[link] = node;
        self.parents[usize::from(node)] = link as u16;
    }

    /// Gives `heir` the place and the children of `node`.
    fn succeed(&mut self, node: usize, heir: usize) {
        self.attach(2 * heir, self.links[2 * node]);
        self.attach(2 * heir + 1, self.links[2 * node + 1]);
        self.attach(self.parents[node].into(), heir as u16);
    }

    fn enter(&mut self, text: &[u8], position: usize) -> Match {
        let new = position % NODES;
        let mut link = ROOTS + usize::from(text[position]);
        let mut best = Match::default();
        while self.links[link] != NONE {
            let node = usize::from(self.links[link]);
            // The first keys are entered backwards, so there a node can lie ahead.
            let ahead = position < self.window;
            let other = if ahead { node } else { position - (position.wrapping_sub(node) % NODES) };
            let (length, greater) = compare(&text[position..], &text[other..], self.key_len);
            if length > best.length.into() {
                best =
                    Match { length: length as u16, distance: position.wrapping_sub(other) as u16 };
            }
            if length == self.key_len {
                self.succeed(node, new);
                self.parents[node] = OUTSIDE;
                return best;
            }
            link = 2 * node + usize::from(greater);
        }
        (self.links[2 * new], self.links[2 * new + 1]) = (NONE, NONE);
        self.attach(link, new as u16);
        best
    }

    fn retire(&mut self, node: usize) {
        if self.parents[node] == OUTSIDE {
            return;
        }
        let (left, right) = (self.links[2 * node], self.links[2 * node + 1]);
        if left == NONE || right == NONE {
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

/// How many of `len` bytes two keys share, and whether the first is the greater.
fn compare(ours: &[u8], theirs: &[u8], len: usize) -> (usize, bool) {
    let word =
        |key: &[u8], at: usize| u64::from_be_bytes(key[at..at + 8].try_into().expect("8 bytes"));
    for at in (1..len).step_by(8) {
        let (ours, theirs) = (word(ours, at), word(theirs, at));
        if ours != theirs {
            return (len.min(at + (ours ^ theirs).leading_zeros() as usize / 8), ours > theirs);
        }
    }
    (len, false)
}
