//! Counts a whole movie's words, and codes them with trees made to fit.

use super::blocks::walk;
use super::codes::Codes;
use crate::error::{Error, Result};
use crate::smacker::bits::BitWriter;
use crate::smacker::header::Header;
use crate::smacker::words::{Recent, Stream};

/// Symbols are the words, and then the three markers.
const FIRST_MARKER: usize = 1 << 16;
const SYMBOLS: usize = FIRST_MARKER + 3;

/// Gives `symbol` each word's stream and symbol, which is a marker wherever one will do.
#[inline(always)]
fn symbols(header: &Header, words: &[u16], mut symbol: impl FnMut(Stream, usize)) {
    let mut words = words.iter().copied();
    let mut recent = [Recent::default(); 4];
    walk(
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

/// How often each tree gives each symbol.
pub struct Census([Vec<u64>; 4]);

impl Census {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| vec![0; SYMBOLS]))
    }

    pub fn count(&mut self, header: &Header, words: &[u16]) {
        symbols(header, words, |stream, symbol| {
            if let Some(counts) = self.0.get_mut(stream as usize) {
                counts[symbol] += 1;
            }
        });
    }

    pub fn merge(mut self, other: Self) -> Self {
        let pairs = self.0.iter_mut().flatten().zip(other.0.iter().flatten());
        pairs.for_each(|(ours, theirs)| *ours += theirs);
        self
    }
}

pub struct Coder {
    codes: [Codes; 4],
    pub section: Vec<u8>,
}

impl Coder {
    pub fn new(mut census: Census) -> Result<Self> {
        // Some players expect a leaf for every marker.
        for counts in &mut census.0 {
            counts[FIRST_MARKER..].iter_mut().for_each(|count| *count = (*count).max(1));
        }
        let codes = census.0.each_ref().map(|counts| Codes::new(counts));
        let mut out = BitWriter::default();
        for (codes, counts) in codes.iter().zip(&census.0) {
            put_tree(codes, counts, &mut out)?;
        }
        Ok(Self { codes, section: out.finish() })
    }

    /// What a player must reserve for each tree.
    pub fn memory(&self) -> [u32; 4] {
        self.codes.each_ref().map(|codes| 4 * codes.nodes() as u32 + 12)
    }

    pub fn video(&self, header: &Header, words: &[u16]) -> Vec<u8> {
        let mut out = BitWriter::default();
        symbols(header, words, |stream, symbol| match self.codes.get(stream as usize) {
            Some(codes) => codes.put(symbol, &mut out),
            None => out.put(symbol as u32, 1),
        });
        out.finish()
    }
}

fn put_tree(codes: &Codes, counts: &[u64], out: &mut BitWriter) -> Result<()> {
    let markers: Vec<u16> =
        (0..=u16::MAX).filter(|&word| counts[usize::from(word)] == 0).take(3).collect();
    if markers.len() < 3 {
        return Err(Error::too_large(
            "the frames are too noisy: a movie can use at most 65533 different pairs of pixels",
        ));
    }
    let bytes = |symbol: usize| {
        symbol.checked_sub(FIRST_MARKER).map_or(symbol as u16, |n| markers[n]).to_le_bytes()
    };
    out.flag(true);
    let halves =
        [0, 1].map(|half| Codes::put_byte_tree(codes.symbols().map(|s| bytes(s)[half]), out));
    markers.iter().for_each(|&marker| out.put(marker.into(), 16));
    codes.put_shape(out, |symbol, out| {
        halves.iter().zip(bytes(symbol)).for_each(|(codes, byte)| codes.put(byte.into(), out));
    });
    Ok(())
}
