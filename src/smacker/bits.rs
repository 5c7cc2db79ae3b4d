//! Bit streams, lowest bit first.

/// Past the end it gives zeros, so hot loops need only ask [`Self::overran`] now and then.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The next byte that is not wholly in the buffer.
    next: usize,
    buffer: u64,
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

    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.buffer
    }

    #[inline(always)]
    pub fn skip(&mut self, bits: u32) {
        self.buffer >>= bits;
        self.count -= bits;
    }

    #[inline(always)]
    pub fn number(&mut self, bits: u32) -> u16 {
        self.refill();
        let value = self.buffer & ((1 << bits) - 1);
        self.skip(bits);
        value as u16
    }

    #[inline(always)]
    pub fn flag(&mut self) -> bool {
        self.number(1) == 1
    }

    #[inline(always)]
    pub fn overran(&self) -> bool {
        self.next * 8 - self.count as usize > self.bytes.len() * 8
    }
}

#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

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

    pub fn flag(&mut self, set: bool) {
        self.put(set.into(), 1);
    }

    /// Pads to a multiple of 4 bytes, with at least one spare bit: FFmpeg wants some in every packet.
    pub fn finish(mut self) -> Vec<u8> {
        self.put(0, 32 - self.count);
        self.bytes
    }
}
