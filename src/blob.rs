//! Bytes of known length that are fetched only when read.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;

const PIECE: u64 = 1 << 20;

/// Something that can produce any range of its bytes.
pub trait ReadAt: Send + Sync {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()>;

    fn is_in_memory(&self) -> bool {
        false
    }
}

/// Cloning, slicing and joining read nothing, so a whole archive can be described as pieces of
/// the old one with new bytes between them, and then streamed.
#[derive(Clone)]
pub struct Blob {
    backing: Backing,
    start: u64,
    len: u64,
}

#[derive(Clone)]
enum Backing {
    Memory(Arc<Vec<u8>>),
    Lazy(Arc<dyn ReadAt>),
}

impl Blob {
    pub fn lazy(reader: Arc<dyn ReadAt>, len: u64) -> Self {
        Self { backing: Backing::Lazy(reader), start: 0, len }
    }

    pub fn repeating(byte: u8, len: u64) -> Self {
        struct Repeated(u8);

        impl ReadAt for Repeated {
            fn fill(&self, buffer: &mut [u8], _: u64) -> Result<()> {
                buffer.fill(self.0);
                Ok(())
            }
        }

        Self::lazy(Arc::new(Repeated(byte)), len)
    }

    pub fn join(parts: impl IntoIterator<Item = Blob>) -> Self {
        let mut len = 0;
        let parts = parts.into_iter().map(|part| {
            len += part.len;
            (len, part)
        });
        let joined = Joined(parts.collect());
        Self::lazy(Arc::new(joined), len)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The part of `range` that exists.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let end = range.end.min(self.len);
        let start = range.start.min(end);
        Self { backing: self.backing.clone(), start: self.start + start, len: end - start }
    }

    pub fn after(&self, offset: u64) -> Self {
        self.slice(offset..self.len)
    }

    /// Up to `len` bytes from `offset`; fewer only at the end.
    pub fn read(&self, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        let offset = offset.min(self.len);
        let len = (len as u64).min(self.len - offset) as usize;
        match &self.backing {
            Backing::Memory(bytes) => Ok(bytes[(self.start + offset) as usize..][..len].into()),
            Backing::Lazy(_) => {
                let mut buffer = vec![0; len];
                self.fill(&mut buffer, offset)?;
                Ok(buffer.into())
            }
        }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        self.read(0, self.len as usize)
    }

    /// The same bytes, in memory.
    pub fn loaded(&self) -> Result<Self> {
        Ok(match self.bytes()? {
            Cow::Borrowed(_) => self.clone(),
            Cow::Owned(bytes) => bytes.into(),
        })
    }

    fn pieces(&self) -> impl Iterator<Item = Result<Cow<'_, [u8]>>> {
        (0..self.len.div_ceil(PIECE)).map(|n| self.read(n * PIECE, PIECE as usize))
    }

    pub fn write_to(&self, out: &mut dyn Write) -> Result<()> {
        self.pieces().try_for_each(|piece| Ok(out.write_all(&piece?)?))
    }

    pub fn same_as(&self, other: &Blob) -> Result<bool> {
        if self.len != other.len {
            return Ok(false);
        }
        for (ours, theirs) in self.pieces().zip(other.pieces()) {
            if ours? != theirs? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// For noticing changes within one run. Never stored.
    pub fn digest(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        for piece in self.pieces() {
            hasher.write(&piece?);
        }
        Ok(hasher.finish())
    }
}

impl ReadAt for Blob {
    fn is_in_memory(&self) -> bool {
        match &self.backing {
            Backing::Memory(_) => true,
            Backing::Lazy(reader) => reader.is_in_memory(),
        }
    }

    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let at = self.start + offset;
        match &self.backing {
            _ if buffer.is_empty() => {}
            Backing::Memory(bytes) => buffer.copy_from_slice(&bytes[at as usize..][..buffer.len()]),
            Backing::Lazy(reader) => reader.fill(buffer, at)?,
        }
        Ok(())
    }
}

impl Default for Blob {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Blob {
    fn from(mut bytes: Vec<u8>) -> Self {
        // The cache counts a blob by its length.
        bytes.shrink_to_fit();
        Self { start: 0, len: bytes.len() as u64, backing: Backing::Memory(Arc::new(bytes)) }
    }
}

/// Each part with the offset of its end.
struct Joined(Vec<(u64, Blob)>);

impl ReadAt for Joined {
    fn is_in_memory(&self) -> bool {
        self.0.iter().all(|(_, part)| part.is_in_memory())
    }

    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        let first = self.0.partition_point(|(end, _)| *end <= offset);
        for (end, part) in &self.0[first..] {
            let (here, rest) = buffer.split_at_mut(buffer.len().min((end - offset) as usize));
            part.fill(here, part.len - (end - offset))?;
            if rest.is_empty() {
                break;
            }
            (buffer, offset) = (rest, *end);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn joined_parts_read_like_one_vector(
            parts in vec(vec(any::<u8>(), 0..9), 0..6),
            (skip, offset, len) in (0..9usize, 0..40usize, 0..40usize),
        ) {
            let blob = Blob::join(parts.iter().cloned().map(Blob::from)).after(skip as u64);
            let expected: Vec<u8> = parts.concat().into_iter().skip(skip + offset).take(len).collect();
            prop_assert_eq!(blob.read(offset as u64, len).unwrap().to_vec(), expected);
        }
    }
}
