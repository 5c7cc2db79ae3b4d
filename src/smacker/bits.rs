//! Reads and writes bit streams. The lowest bit of each byte comes first.

/// A reader of bits. It gives zeros past the end of its input, so a hot loop need not check every
/// read, and can ask [`Self::overran`] now and then.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The index of the first byte that is not wholly in the buffer.
    next: usize,
    buffer: u64,
    /// The number of unread bits in the buffer.
    count: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, next: 0, buffer: 0, count: 0 }
    }

    /// Makes at least 56 bits available to [`Self::peek`] and [`Self::skip`].
    #[inline(always)]
    pub fn refill(&mut self) {
        let word = match self.bytes.get(self.next..self.next + 8) {
            Some(word) => u64::from_le_bytes(word.try_into().expect("8 bytes")),
            None => last_word(self.bytes, self.next),
        };
        self.buffer |= word << self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    /// Returns the buffered bits without consuming them. The next bit is the lowest.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.buffer
    }

    #[inline(always)]
    pub fn skip(&mut self, bits: u32) {
        self.buffer >>= bits;
        self.count -= bits;
    }

    /// Reads a number of up to 16 bits.
    #[inline(always)]
    pub fn read(&mut self, bits: u32) -> u16 {
        self.refill();
        let value = self.buffer & ((1 << bits) - 1);
        self.skip(bits);
        value as u16
    }

    #[inline(always)]
    pub fn read_flag(&mut self) -> bool {
        self.read(1) == 1
    }

    /// Returns whether more bits have been consumed than the input has.
    #[inline(always)]
    pub fn overran(&self) -> bool {
        self.next * 8 - self.count as usize > self.bytes.len() * 8
    }
}

/// Returns the fewer than 8 bytes from `at` on, padded with zeros to a little-endian word.
#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte))
}

/// A writer of bits into a growing buffer.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    buffer: u64,
    count: u32,
}

impl BitWriter {
    /// Appends up to 32 bits.
    #[inline(always)]
    pub fn put(&mut self, value: u32, bits: u32) {
        self.buffer |= u64::from(value) << self.count;
        self.count += bits;
        if self.count >= 32 {
            self.bytes.extend((self.buffer as u32).to_le_bytes());
            self.buffer >>= 32;
            self.count -= 32;
        }
    }

    pub fn put_flag(&mut self, set: bool) {
        self.put(set.into(), 1);
    }

    /// Returns the bytes, padded to a multiple of 4. There is always at least one bit of padding,
    /// because FFmpeg wants spare bits in every packet.
    pub fn finish(mut self) -> Vec<u8> {
        self.put(0, 32 - self.count);
        self.bytes
    }
}
