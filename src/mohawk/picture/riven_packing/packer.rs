//! Compresses with Riven packing. It finds the cheapest series of commands by dynamic programming,
//! from the end of the input backwards.
//!
//! See "Riven packing" in docs/formats.md.

use std::ops::Range;

use super::codes::{LITERALS, LONG_COPY, REPEAT_FOUR, REPEAT_TWO, SHORT_COPIES, SUBCOMMANDS};

const WINDOW: usize = 1024;
const MAX_COPY_BYTES: usize = 66;
const MAX_GROUP_STEPS: usize = 63;
const MAX_CANDIDATES: usize = 64;
/// The input is planned this many bytes at a time, which bounds the memory.
const BLOCK_BYTES: usize = 1 << 17;

/// A step is a whole command, or one member of a group of literals or of subcommands.
#[derive(Clone, Copy)]
struct PackingStep {
    command: u8,
    code: [u8; 4],
    code_len: u8,
    /// The step produces this many bytes.
    span: u8,
}

impl PackingStep {
    fn new(command: u8, code: &[u8], span: usize) -> Self {
        let mut step = Self { command, code: [0; 4], code_len: code.len() as u8, span: span as u8 };
        step.code[..code.len()].copy_from_slice(code);
        step
    }

    /// Returns the kind of group that the step belongs to, or 0 if it is a whole command.
    fn group(&self) -> usize {
        match self.command {
            LITERALS => 1,
            SUBCOMMANDS => 2,
            _ => 0,
        }
    }
}

/// Returns a stream that expands to `input`, whose length must be even.
pub fn pack(input: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut finder = MatchFinder { latest: vec![0; 1 << 16], earlier: [0; WINDOW] };
    for start in (0..input.len()).step_by(BLOCK_BYTES) {
        let input = &input[..input.len().min(start + BLOCK_BYTES)];
        let steps = plan(input, start, &finder.matches(input, start..input.len()));
        let groups = steps.chunk_by(|a, b| a.group() == b.group() && a.group() != 0);
        for group in groups.flat_map(|group| group.chunks(MAX_GROUP_STEPS)) {
            out.push(group[0].command | if group[0].group() == 0 { 0 } else { group.len() as u8 });
            out.extend(group.iter().flat_map(|step| &step.code[..step.code_len.into()]));
        }
    }
    out.extend([0, 0]);
    out
}

/// Chooses the steps for the input from `start` on. `matches` has the longest match at each pair.
fn plan(input: &[u8], start: usize, matches: &[BackReference]) -> Vec<PackingStep> {
    // `best` holds the cost of the rest and its first step, for each pair and each kind of group
    // that may be open there.
    let mut best = vec![[(0, PackingStep::new(0, &[], 0)); 3]; matches.len() + 1];
    for (pair, &found) in matches.iter().enumerate().rev() {
        let mut here = [(u32::MAX, PackingStep::new(0, &[], 0)); 3];
        offer_steps(input, start + 2 * pair, found, |step| {
            let rest = best[pair + usize::from(step.span / 2)][step.group()].0;
            for (open, here) in here.iter_mut().enumerate() {
                let cost =
                    u32::from(open == 0 || open != step.group()) + u32::from(step.code_len) + rest;
                if cost < here.0 {
                    *here = (cost, step);
                }
            }
        });
        best[pair] = here;
    }
    let mut steps = Vec::new();
    let mut pair = 0;
    let mut open = 0;
    while pair < matches.len() {
        let (_, step) = best[pair][open];
        pair += usize::from(step.span / 2);
        open = step.group();
        steps.push(step);
    }
    steps
}

/// Calls `offer` with every step that could produce the bytes at `at`.
fn offer_steps(input: &[u8], at: usize, found: BackReference, mut offer: impl FnMut(PackingStep)) {
    offer(PackingStep::new(LITERALS, &input[at..at + 2], 2));
    offer(pair_step(input, at));
    for (command, unit) in [(REPEAT_TWO, 2), (REPEAT_FOUR, 4)] {
        let count =
            if at < unit { 0 } else { match_len(input, at, unit, unit * MAX_GROUP_STEPS) / unit };
        if count > 0 {
            offer(PackingStep::new(command | count as u8, &[], count * unit));
        }
    }
    let [high, low] = (found.distance as u16).to_be_bytes();
    for len in 3..=found.len {
        let last = input[at + len.next_multiple_of(2) - 1];
        let code: &[u8] = match SHORT_COPIES.get(len - 3) {
            Some(copy) => &[copy | high, low, last],
            None => &[LONG_COPY, (len as u8 - 3) << 2 | high, low, last],
        };
        offer(PackingStep::new(
            SUBCOMMANDS,
            &code[..code.len() - 1 + len % 2],
            len.next_multiple_of(2),
        ));
    }
}

/// Returns the shortest subcommand that produces just the pair at `at`.
fn pair_step(input: &[u8], at: usize) -> PackingStep {
    let step = |code: &[u8]| PackingStep::new(SUBCOMMANDS, code, 2);
    let first = input[at];
    let second = input[at + 1];
    if at == 0 {
        return step(&[0x50, first, second]);
    }
    let back = |to: usize, reach: usize| {
        let distance = (1..=reach.min(to)).find(|distance| input[to - distance] == input[to])?;
        Some(distance as u8)
    };
    // This gives the sign and size of a byte's change from the pair before, if it fits four bits.
    let change = |to: usize| {
        let change = input[to].wrapping_sub(input[to - 2]) as i8;
        if change.unsigned_abs() >= 16 {
            return None;
        }
        Some((u8::from(change < 0), change.unsigned_abs()))
    };
    if let Some(pairs) =
        (1..=15.min(at / 2)).find(|pairs| input[at - 2 * pairs..][..2] == [first, second])
    {
        return step(&[pairs as u8]);
    }
    match (change(at), change(at + 1), back(at, 15), back(at + 1, 15)) {
        (Some((_, 0)), Some((down, y)), ..) => step(&[0x20 | down << 4 | y]),
        (Some((_, 0)), _, _, Some(distance)) => step(&[0x10 | distance]),
        (Some((down, x)), Some((_, 0)), ..) => step(&[0x80 | down << 6 | x]),
        (_, Some((_, 0)), Some(distance), _) => step(&[0x40 | distance]),
        (Some((x_down, x)), Some((y_down, y)), ..) => {
            step(&[0xa0 | x_down << 6 | y_down << 4, x << 4 | y])
        }
        (Some((down, x)), ..) => step(&[0x90 | down << 6 | x, second]),
        (_, Some((down, y)), ..) => step(&[0x60 | down << 4 | y, first]),
        (_, _, Some(distance @ ..8), _) => step(&[0x50 | distance, second]),
        (.., Some(distance @ ..8)) => step(&[0x58 | distance, first]),
        _ => step(&[0x50, first, second]),
    }
}

/// Says how many bytes at a position repeat earlier ones, and how far back those lie.
#[derive(Clone, Copy, Default)]
struct BackReference {
    distance: usize,
    len: usize,
}

/// Counts the bytes from `at` on that equal those `distance` before them, up to `most`.
fn match_len(input: &[u8], at: usize, distance: usize, most: usize) -> usize {
    input[at..].iter().zip(&input[at - distance..]).take(most).take_while(|(a, b)| a == b).count()
}

/// Keeps hash chains of the positions that start with the same three bytes. Positions count from 1,
/// so that 0 ends a chain.
struct MatchFinder {
    latest: Vec<usize>,
    earlier: [usize; WINDOW],
}

impl MatchFinder {
    /// Returns the longest match at each pair of a block.
    fn matches(&mut self, input: &[u8], block: Range<usize>) -> Vec<BackReference> {
        let mut matches = vec![BackReference::default(); block.len() / 2];
        for (at, bytes) in block.clone().zip(input[block.start..].windows(3)) {
            let hash = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0])
                .wrapping_mul(0x9e37_79b1)
                >> 16;
            let latest = std::mem::replace(&mut self.latest[hash as usize], at + 1);
            self.earlier[at % WINDOW] = latest;
            if at % 2 == 0 {
                matches[(at - block.start) / 2] = self.longest(input, at, latest);
            }
        }
        matches
    }

    /// Follows the hash chain from `place`, and returns the longest match for `at`.
    fn longest(&self, input: &[u8], at: usize, mut place: usize) -> BackReference {
        let mut best = BackReference::default();
        for _ in 0..MAX_CANDIDATES {
            let distance = at + 1 - place;
            if place == 0 || distance >= WINDOW || best.len == MAX_COPY_BYTES {
                break;
            }
            let len = match_len(input, at, distance, MAX_COPY_BYTES);
            if len > best.len {
                best = BackReference { distance, len };
            }
            place = self.earlier[(place - 1) % WINDOW];
        }
        best
    }
}
