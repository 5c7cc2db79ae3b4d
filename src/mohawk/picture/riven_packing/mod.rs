//! Unpacks Riven's picture compression, which works on pairs of bytes.
//!
//! See "Riven packing" in docs/formats.md.

mod codes;
mod packer;

pub use packer::pack;

use crate::bytes::Reader;
use crate::error::{Error, ErrorContext, Result, ensure};
use codes::{COMMAND_MASK, LITERALS, LONG_COPY, REPEAT_FOUR, REPEAT_TWO, SHORT_COPIES};

/// One byte of a stream expands to at most this many, by repeating the last four 63 times.
pub const MAX_EXPANSION: u64 = 4 * 63;

/// Says where one output byte comes from.
#[derive(Clone, Copy)]
enum ByteSource {
    /// It is the next byte of the stream.
    Literal,
    /// It is the output byte this far back, plus a wrapping amount.
    Back(usize, u8),
}

/// Returns the `len` bytes that a stream expands to.
pub fn unpack(stream: &[u8], len: usize) -> Result<Vec<u8>> {
    let mut unpacker = Unpacker { input: Reader::new(stream), out: Vec::with_capacity(len + 256) };
    while unpacker.out.len() < len {
        let done = unpacker.out.len();
        unpacker.command(len).within(format_args!("Riven packing: after {done} of {len} bytes"))?;
    }
    unpacker.out.truncate(len);
    Ok(unpacker.out)
}

/// Holds the rest of a stream, and the bytes that it has given so far.
struct Unpacker<'a> {
    input: Reader<'a>,
    out: Vec<u8>,
}

impl Unpacker<'_> {
    /// Carries out the next command. `len` is the length that the whole output should have.
    fn command(&mut self, len: usize) -> Result<()> {
        let command = self.input.u8()?;
        ensure!(command != 0, damaged, "the stream ends");
        let count = usize::from(command & !COMMAND_MASK);
        match command & COMMAND_MASK {
            LITERALS => self.out.extend(self.input.take((2 * count).min(len - self.out.len()))?),
            REPEAT_TWO => self.copy(2, 2 * count)?,
            REPEAT_FOUR => self.copy(4, 4 * count)?,
            _ => {
                for _ in 0..count {
                    if self.out.len() < len {
                        self.subcommand()?;
                    }
                }
            }
        }
        Ok(())
    }

    fn subcommand(&mut self) -> Result<()> {
        use ByteSource::{Back, Literal};
        let code = self.input.u8()?;
        if let Some(extra) = SHORT_COPIES.iter().position(|&copy| copy == code & !3) {
            let distance = usize::from(code & 3) << 8 | usize::from(self.input.u8()?);
            return self.copy(distance, 3 + extra);
        }
        let low = code & 0xf;
        let same = Back(2, 0);
        let step = |amount: u8, is_down: bool| {
            Back(2, if is_down { amount.wrapping_neg() } else { amount })
        };
        let pair = match code {
            0x01..=0x0f => [Back(2 * usize::from(low), 0); 2],
            0x10 => [same, Literal],
            0x11..=0x1f => [same, Back(low.into(), 0)],
            0x20..=0x3f => [same, step(low, code >= 0x30)],
            0x40 => [Literal, same],
            0x41..=0x4f => [Back(low.into(), 0), same],
            0x50 => [Literal; 2],
            0x51..=0x57 => [Back(low.into(), 0), Literal],
            0x59..=0x5f => [Literal, Back((low & 7).into(), 0)],
            0x60..=0x7f => [Literal, step(low, code >= 0x70)],
            0x80..=0x8f | 0xc0..=0xcf => [step(low, code >= 0xc0), same],
            0x90..=0x9f | 0xd0..=0xdf => [step(low, code >= 0xd0), Literal],
            // 0xff is read as 0xf0, as most other readers do.
            0xa0 | 0xb0 | 0xe0 | 0xf0 | 0xff => {
                let amounts = self.input.u8()?;
                [step(amounts >> 4, code & 0x40 != 0), step(amounts & 0xf, code & 0x10 != 0)]
            }
            LONG_COPY => {
                let word = usize::from(self.input.u16()?);
                return self.copy(word & 0x3ff, 3 + (word >> 10));
            }
            _ => return Err(Error::damaged(format_args!("subcommand {code:#04x} is undefined"))),
        };
        pair.into_iter().try_for_each(|source| self.put(source))
    }

    /// Copies `len` bytes from `distance` back. If `len` is odd, a literal completes the last pair.
    fn copy(&mut self, distance: usize, len: usize) -> Result<()> {
        for _ in 0..len {
            self.put(ByteSource::Back(distance, 0))?;
        }
        if len % 2 == 1 {
            self.put(ByteSource::Literal)?;
        }
        Ok(())
    }

    fn put(&mut self, source: ByteSource) -> Result<()> {
        let byte = match source {
            ByteSource::Literal => self.input.u8()?,
            ByteSource::Back(distance, amount) => {
                let len = self.out.len();
                ensure!((1..=len).contains(&distance), damaged, "there is no byte {distance} back");
                self.out[len - distance].wrapping_add(amount)
            }
        };
        self.out.push(byte);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{hex, seeded};

    #[test]
    fn a_stream_worked_out_by_hand() {
        let stream = hex("02 01020304 41 c8 32 e012 5a09 03 a406aa 91 77 43 fc0002 55 81 00");
        let expected =
            hex("01020304 0304 0302 0204 0904 0302 020409aa 0a77 aa77 aa77aa55 aa77aa55");
        assert_eq!(unpack(&stream, expected.len()).unwrap(), expected);
    }

    #[test]
    fn an_early_end_a_wild_distance_and_an_undefined_code_are_damage() {
        for stream in ["01 0102 00", "01 0102 c1 a803", "01 0102 c1 a800", "01 0102 c1 fd0002"] {
            assert!(unpack(&hex(stream), 6).is_err(), "{stream}");
        }
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn packed_bytes_unpack_and_hardly_grow(pairs in 1..3000usize, spread in 1..=255u8, seed: u64) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut input = vec![rng.u8(..)];
            while input.len() < 2 * pairs {
                let reach = input.len().min(1 << rng.u8(0..12));
                let distance = rng.usize(1..=reach);
                for _ in 0..if rng.u8(..) < spread { 0 } else { rng.usize(1..300) } {
                    input.push(input[input.len() - distance]);
                }
                input.push(input[input.len() - 1].wrapping_add(rng.u8(0..spread)).wrapping_sub(spread / 2));
            }
            input.truncate(2 * pairs);
            let stream = pack(&input);
            prop_assert!(stream.len() <= input.len() * 33 / 32 + 4);
            prop_assert_eq!(unpack(&stream, input.len()).unwrap(), input);
        }
    }
}
