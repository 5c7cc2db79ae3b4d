//! Compresses and expands the LZSS streams of Mohawk pictures.
//!
//! See "LZSS" in docs/formats.md.

mod matcher;
mod ring;

use crate::error::{Error, Result};
use matcher::Matcher;
pub use ring::Ring;

/// A match has at least this length, and stores only the excess over it.
const MIN_MATCH: usize = 3;

/// Returns the first `len` bytes that a stream expands to.
pub fn expand(stream: &[u8], ring: Ring, len: usize) -> Result<Vec<u8>> {
    // The ring's initial zeros are put before the output, so that every match is a plain copy.
    let end = ring.size() + len;
    let mut out = vec![0; end + ring.max_match()];
    let mut at = ring.size();
    let mut input = stream.iter().copied();
    // A 1 above the unused flag bits marks their end, so the value 1 means that none are left.
    let mut flags = 1u32;
    while at < end {
        let mut next = || {
            let done = at - ring.size();
            input.next().ok_or_else(|| {
                Error::damaged(format!("the LZSS stream ends after {done} of {len} bytes"))
            })
        };
        if flags == 1 {
            flags = u32::from(next()?) | 0x100;
        }
        if flags & 1 == 1 {
            out[at] = next()?;
            at += 1;
        } else {
            let word = usize::from(u16::from_be_bytes([next()?, next()?]));
            let length = (word >> ring.bits()) + MIN_MATCH;
            let distance = (ring.slot(at).wrapping_sub(word + 1) & (ring.size() - 1)) + 1;
            if distance >= length {
                out.copy_within(at - distance..at - distance + length, at);
            } else {
                for to in at..at + length {
                    out[to] = out[to - distance];
                }
            }
            at += length;
        }
        flags >>= 1;
    }
    out.truncate(end);
    out.drain(..ring.size());
    Ok(out)
}

/// Returns the stream that the original tools make of `input`, byte for byte.
pub fn compress(input: &[u8], ring: Ring) -> Vec<u8> {
    compress_with(input, ring, true)
}

/// Returns a stream that never refers to the ring's initial zeros, which some readers get wrong.
pub fn compress_without_initial_zeros(input: &[u8], ring: Ring) -> Vec<u8> {
    compress_with(input, ring, false)
}

fn compress_with(input: &[u8], ring: Ring, may_use_initial_zeros: bool) -> Vec<u8> {
    let mut matcher = Matcher::new(input, ring);
    let mut out = Vec::with_capacity(input.len() / 2);
    let mut at = 0;
    let mut items = 0;
    let mut flags_at = 0;
    while at < input.len() {
        if items % 8 == 0 {
            flags_at = out.len();
            out.push(0);
        }
        let found = matcher.best_at(at);
        let length = usize::from(found.length).min(input.len() - at);
        if length < MIN_MATCH || !may_use_initial_zeros && usize::from(found.distance) > at {
            out[flags_at] |= 1 << (items % 8);
            out.push(input[at]);
            at += 1;
        } else {
            let slot = ring.slot(at.wrapping_sub(found.distance.into()));
            out.extend((((length - MIN_MATCH) << ring.bits() | slot) as u16).to_be_bytes());
            at += length;
        }
        items += 1;
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{data, hex, seeded};

    #[test]
    fn all_of_okumuras_streams_are_reproduced() {
        let rows = String::from_utf8(data("lzss.jsonl")).unwrap();
        assert_eq!(rows.lines().count(), 43);
        for (n, row) in rows.lines().enumerate() {
            let row: serde_json::Value = serde_json::from_str(row).unwrap();
            let [plain, stream] =
                ["plain", "stream"].map(|field| hex(row[field].as_str().unwrap()));
            assert_eq!(compress(&plain, Ring::DEFAULT), stream, "row {n}");
            assert_eq!(expand(&stream, Ring::DEFAULT, plain.len()).unwrap(), plain, "row {n}");
        }
    }

    /// The stream is long enough for several blocks, and for a thread on every core.
    #[test]
    fn a_two_megabyte_stream_is_reproduced() {
        let archive = crate::mohawk::Archive::read(data("game/BIGBANK.MHK").into()).unwrap();
        let bank = archive.stored(crate::mohawk::Key { tag: *b"tBMP", id: 11_000 }).unwrap();
        let bank = bank.unwrap().bytes().unwrap().into_owned();
        let len = u32::from_be_bytes(bank[8..12].try_into().unwrap()) as usize;
        assert!(
            compress(&expand(&bank[18..], Ring::DEFAULT, len).unwrap(), Ring::DEFAULT)
                == bank[18..]
        );
    }

    #[test]
    fn matches_may_overlap_and_read_the_first_zeros() {
        let expanded = expand(&hex("13 41 42 0FBE 0000 43"), Ring::DEFAULT, 12).unwrap();
        assert_eq!(expanded, b"ABABABAB\0\0\0C");
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn every_ring_round_trips_and_a_cut_stream_fails(
            stretches in vec((0..4u8, prop_oneof![9 => 1..4usize, 1 => 1..400usize]), 1..400),
            bits in 8..=12u32,
        ) {
            let input: Vec<u8> = stretches.iter().flat_map(|&(byte, len)| vec![byte; len]).collect();
            let ring = Ring::of_size(1 << bits).unwrap();
            let stream = compress(&input, ring);
            prop_assert!(ring.check_ratio(stream.len() as u64, input.len() as u64).is_ok());
            prop_assert!(expand(&stream[..stream.len() - 1], ring, input.len()).is_err());
            prop_assert_eq!(expand(&stream, ring, input.len()).unwrap(), input);
        }
    }
}
