//! Reads and writes fixed-width fields. They are big-endian unless the name ends in `le`.

use crate::error::{Error, Result, ensure};

/// A cursor over a slice. Reading past the end is an error of the kind `Damaged`, never a panic.
#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::at(bytes, 0)
    }

    /// Starts reading at `position`, which may lie past the end.
    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// Returns the bytes that have not been read, without consuming them.
    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    /// Reads the next `len` bytes.
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let position = self.position;
        let total = self.bytes.len();
        ensure!(
            len <= self.rest().len(),
            damaged,
            "cut short: {len} bytes are needed at offset {position}, but it ends at {total}"
        );
        let taken = &self.rest()[..len];
        self.position += len;
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.take(N)?;
        Ok(std::array::from_fn(|i| bytes[i]))
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u16_le(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32_le(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// Reads a zero-terminated string. The zero is consumed but not returned.
    pub fn until_zero(&mut self) -> Result<&'a [u8]> {
        let len = self.rest().iter().position(|&byte| byte == 0);
        let len = len.ok_or_else(|| Error::damaged("a string has no end"))?;
        Ok(&self.take(len + 1)?[..len])
    }

    /// Reads `count` items. The list grows as they are read, so a false count allocates nothing.
    pub fn list<T>(
        &mut self,
        count: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    /// Reads a `u16` count, and then that many items.
    pub fn counted<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.u16()?;
        self.list(count.into(), item)
    }
}

/// Appends fixed-width fields to a buffer.
pub trait Put: Extend<u8> {
    fn put_u16(&mut self, value: u16) {
        self.extend(value.to_be_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.extend(value.to_be_bytes());
    }

    fn put_u16_le(&mut self, value: u16) {
        self.extend(value.to_le_bytes());
    }

    fn put_u32_le(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }
}

impl Put for Vec<u8> {}
