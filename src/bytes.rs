//! Checked reading and plain writing of fixed-width fields. Big-endian unless the name says `le`.

use crate::error::{Error, Result, ensure};

/// A cursor that cannot leave its slice.
#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

macro_rules! fields {
    ($($name:ident: $type:ident = $from:ident),*) => {$(
        pub fn $name(&mut self) -> Result<$type> {
            self.array().map($type::$from)
        }
    )*};
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::at(bytes, 0)
    }

    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let (position, total) = (self.position, self.bytes.len());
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

    fields!(
        u8: u8 = from_be_bytes, u16: u16 = from_be_bytes, u32: u32 = from_be_bytes,
        u16_le: u16 = from_le_bytes, u32_le: u32 = from_le_bytes
    );

    /// Bytes up to a zero, which is consumed.
    pub fn until_zero(&mut self) -> Result<&'a [u8]> {
        let len = self.rest().iter().position(|&byte| byte == 0);
        let len = len.ok_or_else(|| Error::damaged("a string has no end"))?;
        Ok(&self.take(len + 1)?[..len])
    }

    /// `count` items. The list grows as they are read, so a false count allocates nothing.
    pub fn list<T>(
        &mut self,
        count: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    /// A `u16` count, then that many items.
    pub fn counted<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.u16()?;
        self.list(count.into(), item)
    }
}

/// Appends fields.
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
