//! Counts the words of a movie, builds or grows its four video trees from the counts, and codes the
//! packets with them. See "Smacker trees" and "Smacker spare leaves" in docs/formats.md.

use std::ops::Range;

use super::blocks::walk_packet;
use super::huffman::{HuffmanCode, Leaf, MAX_DEPTH};
use super::tree_section::{SpareRecord, TreeSection};
use crate::error::{Error, Result};
use crate::smacker::bits::{BitReader, BitWriter};
use crate::smacker::header::Header;
use crate::smacker::huffman::ByteTable;
use crate::smacker::words::{RecentWords, Stream};

/// The symbol of the first marker. Lower symbols are literal words, and the three markers each
/// repeat one of the [`RecentWords`].
const FIRST_MARKER: usize = 1 << 16;
/// The symbol of the spare leaves, which no packet uses.
const SPARE: usize = FIRST_MARKER + 3;
const SYMBOLS: usize = SPARE + 1;
/// A spare leaf holds a word below this, so those always count as used.
const SPARE_WORDS: usize = 4;

/// The first spare leaf lies about this deep, which makes a movie about 0.1% larger.
const SPARE_DEPTH: u32 = 8;
/// The length of the codes that are split off the spare leaves. There is room for about 65,536.
const GROWN_DEPTH: u32 = 24;

/// Calls `symbol` with each word's stream and symbol. A recent word of its tree becomes its marker.
#[inline(always)]
fn for_each_symbol(header: &Header, words: &[u16], mut symbol: impl FnMut(Stream, usize)) {
    let mut words = words.iter().copied();
    let mut recent = [RecentWords::default(); 4];
    walk_packet(
        header,
        #[inline(always)]
        |stream| {
            let word = words.next().unwrap_or(0);
            let mut chosen = usize::from(word);
            if let Some(recent) = recent.get_mut(stream as usize) {
                for age in (0..3).rev() {
                    chosen = std::hint::select_unpredictable(
                        recent.get(age) == word,
                        FIRST_MARKER + age,
                        chosen,
                    );
                }
                recent.push(word);
            }
            symbol(stream, chosen);
            word
        },
        |_, _| {},
    );
}

/// Holds the frequency of each symbol in each of the four Huffman trees.
pub struct SymbolCounts([Vec<u64>; 4]);

impl SymbolCounts {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| vec![0; SYMBOLS]))
    }

    /// Adds the words of one packet.
    pub fn count(&mut self, header: &Header, words: &[u16]) {
        for_each_symbol(header, words, |stream, symbol| {
            if let Some(counts) = self.0.get_mut(stream as usize) {
                counts[symbol] += 1;
            }
        });
    }

    /// Returns whether the four trees would have every word between them.
    pub fn uses_every_word(&self) -> bool {
        (SPARE_WORDS..FIRST_MARKER).all(|word| self.0.iter().any(|counts| counts[word] > 0))
    }

    /// Returns the words that only two-colour blocks use, with the rarest first.
    pub fn words_of_two_color_blocks(&self) -> Vec<u16> {
        let count = |stream: Stream, word: usize| self.0[stream as usize][word];
        let mut words = Vec::from_iter(SPARE_WORDS..FIRST_MARKER);
        words.retain(|&word| count(Stream::Full, word) + count(Stream::Type, word) == 0);
        words.sort_by_key(|&word| count(Stream::Colors, word) + count(Stream::Mask, word));
        words.into_iter().map(|word| word as u16).collect()
    }

    pub fn merge(mut self, other: Self) -> Self {
        let pairs = self.0.iter_mut().flatten().zip(other.0.iter().flatten());
        for (ours, theirs) in pairs {
            *ours += theirs;
        }
        self
    }
}

/// The four video trees of a movie that is being written.
pub struct VideoCoder {
    codes: [HuffmanCode; 4],
    section: TreeSection,
}

impl VideoCoder {
    /// Builds the best trees for these counts, each with one spare leaf.
    pub fn new(mut totals: SymbolCounts) -> Result<Self> {
        for counts in &mut totals.0 {
            counts[SPARE] = counts.iter().sum::<u64>() >> SPARE_DEPTH;
            // Some players expect a leaf for every marker, and the spare leaf must exist too.
            for count in &mut counts[FIRST_MARKER..] {
                *count = (*count).max(1);
            }
        }
        Self::with_codes(totals.0.each_ref().map(|counts| HuffmanCode::new(counts)))
    }

    fn with_codes(codes: [HuffmanCode; 4]) -> Result<Self> {
        let has_leaf = codes.each_ref().map(|codes| symbols_present(codes.leaves()));
        if (SPARE_WORDS..FIRST_MARKER).all(|word| has_leaf.iter().any(|tree| tree[word])) {
            return Err(Error::too_large(
                "the frames are too noisy: the original player needs one word that no block uses",
            ));
        }
        let mut out = BitWriter::default();
        for codes in &codes {
            put_word_tree(codes, &mut out)?;
        }
        let leaves = codes.each_ref().map(|codes| spare_range(codes.leaves()));
        let spare = Some(SpareRecord { leaves, wasted_bytes: 0 });
        Ok(Self { codes, section: TreeSection { trees: out.finish(), spare } })
    }

    /// Grows the spare leaves of `section` into the symbols that the `added` packets need, so that
    /// every code in use stays as it is. `removed` counts the packets that they replace.
    ///
    /// Returns `None` if the movie must be coded afresh: it has no spare leaves, they have run out,
    /// or its codes and leaves would by now waste over `most_wasted_bytes`.
    pub fn grow(
        section: &TreeSection,
        added: &SymbolCounts,
        removed: &SymbolCounts,
        most_wasted_bytes: u64,
    ) -> Option<Self> {
        let mut wasted_bytes = f64::from(section.spare.as_ref()?.wasted_bytes);
        let mut grown = Vec::new();
        for (n, leaves) in read_leaves(section)?.into_iter().enumerate() {
            let codes = add_symbols(leaves, &added.0[n])?;
            let bits = excess_bits(&codes, &added.0[n]) - excess_bits(&codes, &removed.0[n]);
            wasted_bytes += bits as f64 / 8.0;
            grown.push(codes);
        }
        // Words that fell out of use keep their leaves, so even the markers can run out of words.
        let mut coder = Self::with_codes(grown.try_into().ok()?).ok()?;
        // Which leaves have fallen out of use is not known, so all that were added count as waste.
        wasted_bytes += coder.section.trees.len().saturating_sub(section.trees.len()) as f64;
        if wasted_bytes > most_wasted_bytes as f64 {
            return None;
        }
        coder.section.spare.as_mut()?.wasted_bytes = wasted_bytes as u32;
        Some(coder)
    }

    pub fn tree_section(&self) -> &TreeSection {
        &self.section
    }

    /// Returns the bytes that a player must reserve for each tree.
    pub fn memory(&self) -> [u32; 4] {
        self.codes.each_ref().map(|codes| 4 * codes.node_count() as u32 + 12)
    }

    /// Returns the bits of one packet's video.
    pub fn encode(&self, header: &Header, words: &[u16]) -> Vec<u8> {
        let mut out = BitWriter::default();
        for_each_symbol(header, words, |stream, symbol| match self.codes.get(stream as usize) {
            Some(codes) => codes.put(symbol, &mut out),
            // A mode bit has no tree, and is written as it is.
            None => out.put(symbol as u32, 1),
        });
        out.finish()
    }
}

/// Returns where the spare leaves are. They always lie side by side.
fn spare_range(leaves: &[Leaf]) -> Range<usize> {
    let start = leaves.iter().take_while(|leaf| leaf.symbol != SPARE).count();
    start..start + leaves[start..].iter().take_while(|leaf| leaf.symbol == SPARE).count()
}

/// Splits a leaf off the spare ones for each counted symbol that has none. Returns `None` if they
/// run out.
fn add_symbols(mut leaves: Vec<Leaf>, counts: &[u64]) -> Option<HuffmanCode> {
    let has_leaf = symbols_present(&leaves);
    let range = spare_range(&leaves);
    // The first spare leaf is the deepest, and is kept on top of this stack.
    let mut spare: Vec<Leaf> = leaves[range.clone()].iter().rev().copied().collect();
    let mut added = Vec::new();
    for symbol in (0..SPARE).filter(|&symbol| counts[symbol] > 0 && !has_leaf[symbol]) {
        let mut depth = spare.pop()?.depth;
        while depth < GROWN_DEPTH {
            depth += 1;
            spare.push(Leaf { symbol: SPARE, depth });
        }
        added.push(Leaf { symbol, depth });
    }
    added.extend(spare.into_iter().rev());
    leaves.splice(range, added);
    Some(HuffmanCode::from_leaves(leaves, SYMBOLS))
}

/// Returns for each symbol whether it has a leaf.
fn symbols_present(leaves: &[Leaf]) -> Vec<bool> {
    let mut has_leaf = vec![false; SYMBOLS];
    for leaf in leaves {
        has_leaf[leaf.symbol] = true;
    }
    has_leaf
}

/// Returns how many more bits the counted symbols take than they would in a code made for them.
fn excess_bits(codes: &HuffmanCode, counts: &[u64]) -> i64 {
    let total = counts.iter().sum::<u64>() as f64;
    let mut bits = 0.0;
    for (symbol, &count) in counts.iter().enumerate() {
        if count > 0 {
            let best_len = (total / count as f64).log2();
            bits += count as f64 * (f64::from(codes.code_len(symbol)) - best_len);
        }
    }
    bits as i64
}

/// Returns whether every code that was in use in the `old` trees means the same in the `new` ones,
/// and is not marked as spare there.
pub fn keeps_codes(old: &TreeSection, new: &TreeSection) -> bool {
    let Some(old) = read_leaves(old) else { return false };
    let Some(new) = read_leaves(new) else { return false };
    old.iter().zip(&new).all(|(old, new)| {
        let spare = spare_range(old);
        new.starts_with(&old[..spare.start]) && new.ends_with(&old[spare.end..])
    })
}

/// Reads the leaves of all four trees. Returns `None` unless they are trees that we can grow.
fn read_leaves(section: &TreeSection) -> Option<Vec<Vec<Leaf>>> {
    let mut bits = BitReader::new(&section.trees);
    let mut trees = Vec::new();
    for spare in &section.spare.as_ref()?.leaves {
        let mut leaves = read_word_tree(&mut bits)?;
        for leaf in leaves.get_mut(spare.clone())? {
            leaf.symbol = SPARE;
        }
        trees.push(leaves);
    }
    Some(trees)
}

/// Reads the leaves of one video tree. Returns `None` if it is none that we could have written.
fn read_word_tree(bits: &mut BitReader) -> Option<Vec<Leaf>> {
    if !bits.read_flag() {
        return None;
    }
    let low = ByteTable::read_byte_tree(bits).ok()?;
    let high = ByteTable::read_byte_tree(bits).ok()?;
    let markers = [bits.read(16), bits.read(16), bits.read(16)].map(usize::from);
    let mut leaves = Vec::new();
    let mut pending = vec![0];
    while let Some(mut depth) = pending.pop() {
        while bits.read_flag() {
            depth += 1;
            if depth > MAX_DEPTH {
                return None;
            }
            pending.push(depth);
        }
        bits.refill();
        let mut symbol = (low.lookup(bits) | (high.lookup(bits) << 8)) as usize;
        if let Some(age) = markers.iter().position(|&marker| marker == symbol) {
            symbol = FIRST_MARKER + age;
        }
        leaves.push(Leaf { symbol, depth });
        if leaves.len() > 2 * SYMBOLS {
            return None;
        }
    }
    bits.read_flag();
    Some(leaves)
}

/// Writes one video tree. Its markers are stored as three words that the tree never gives.
fn put_word_tree(codes: &HuffmanCode, out: &mut BitWriter) -> Result<()> {
    let has_leaf = symbols_present(codes.leaves());
    let markers: Vec<u16> =
        (0..=u16::MAX).filter(|&word| !has_leaf[usize::from(word)]).take(3).collect();
    if markers.len() < 3 {
        return Err(Error::too_large(
            "the frames are too noisy: a movie can use at most 65533 different pairs of pixels",
        ));
    }
    // A spare leaf may hold any word but a marker's.
    let spare_word =
        (0..SPARE_WORDS as u16).find(|word| !markers.contains(word)).expect("there are 3 markers");
    let bytes = |symbol: usize| match symbol {
        SPARE => spare_word.to_le_bytes(),
        FIRST_MARKER.. => markers[symbol - FIRST_MARKER].to_le_bytes(),
        _ => (symbol as u16).to_le_bytes(),
    };
    out.put_flag(true);
    let byte_trees = [0, 1].map(|half| {
        HuffmanCode::put_byte_tree(codes.leaves().iter().map(|leaf| bytes(leaf.symbol)[half]), out)
    });
    for &marker in &markers {
        out.put(marker.into(), 16);
    }
    codes.put_tree(out, |symbol, out| {
        for (byte_tree, byte) in byte_trees.iter().zip(bytes(symbol)) {
            byte_tree.put(byte.into(), out);
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns counts in which the first tree has each of these words `count` times.
    fn counts_of(words: Range<usize>, count: u64) -> SymbolCounts {
        let mut counts = SymbolCounts::new();
        counts.0[0][words].fill(count);
        counts
    }

    fn grow(coder: &VideoCoder, words: Range<usize>, most_wasted: u64) -> Option<VideoCoder> {
        VideoCoder::grow(&coder.section, &counts_of(words, 1), &SymbolCounts::new(), most_wasted)
    }

    #[test]
    fn growing_keeps_every_code_in_use_and_coding_afresh_does_not() {
        let mut coder = VideoCoder::new(counts_of(5..300, 1000)).unwrap();
        // Words 0 to 2 stood for the markers, and 3 for the spare leaf.
        for words in [0..4, 300..301, 200..9000] {
            let grown = grow(&coder, words.clone(), u64::MAX).unwrap();
            assert!(keeps_codes(&coder.section, &grown.section));
            assert!(words.into_iter().all(|word| grown.codes[0].code_len(word) > 0));
            coder = grown;
        }
        let afresh = VideoCoder::new(counts_of(0..9000, 1)).unwrap();
        assert!(!keeps_codes(&coder.section, &afresh.section));
    }

    #[test]
    fn trees_do_not_grow_past_their_room_or_the_waste_allowed() {
        let coder = VideoCoder::new(counts_of(0..300, 1000)).unwrap();
        assert!(grow(&coder, 300..FIRST_MARKER - 2, u64::MAX).is_none());
        let once = grow(&coder, 300..556, 1000).unwrap();
        assert!(grow(&once, 300..556, 1000).is_none());
    }

    #[test]
    fn leaves_that_fall_out_of_use_count_as_waste() {
        let mut coder = VideoCoder::new(counts_of(0..300, 1000)).unwrap();
        let first_len = coder.section.trees.len();
        let mut in_use = SymbolCounts::new();
        for start in (300..30_000).step_by(100) {
            let added = counts_of(start..start + 100, 1);
            let Some(grown) = VideoCoder::grow(&coder.section, &added, &in_use, 2000) else {
                break;
            };
            coder = grown;
            in_use = added;
        }
        assert!((1000..=2000).contains(&(coder.section.trees.len() - first_len)));
    }
}
