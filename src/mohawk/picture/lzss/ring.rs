//! Describes the ring buffer of an LZSS stream, whose size also decides how a match is coded.

use crate::error::{Result, ensure};

/// Stands for a ring buffer of `1 << bits` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ring {
    bits: u32,
}

impl Ring {
    /// All known files use this ring of 1,024 bytes.
    pub const DEFAULT: Ring = Ring { bits: 10 };

    pub fn of_size(size: u16) -> Result<Self> {
        let known = size.is_power_of_two() && (256..=4096).contains(&size);
        ensure!(
            known,
            damaged,
            "its LZSS ring has {size} bytes, not a power of two from 256 to 4096"
        );
        Ok(Self { bits: size.ilog2() })
    }

    /// Returns how many of a match's 16 bits give its slot. The others give its length.
    pub fn bits(self) -> u32 {
        self.bits
    }

    pub fn size(self) -> usize {
        1 << self.bits
    }

    /// Returns the length of the longest match that can be coded.
    pub fn max_match(self) -> usize {
        (1 << (16 - self.bits)) + 2
    }

    /// Returns the place in the ring that output byte `position` is written to.
    pub fn slot(self, position: usize) -> usize {
        position.wrapping_sub(self.max_match()) & (self.size() - 1)
    }

    /// Checks that a stream of `stream_len` bytes could expand to `expanded_len`, so that a false
    /// header allocates nothing.
    pub fn check_ratio(self, stream_len: u64, expanded_len: u64) -> Result<()> {
        ensure!(
            expanded_len <= stream_len * self.max_match() as u64 / 2,
            damaged,
            "an LZSS stream of {stream_len} bytes cannot expand to {expanded_len}"
        );
        Ok(())
    }
}
