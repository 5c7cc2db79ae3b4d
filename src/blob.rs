//! Defines [`Blob`], which is bytes of known length that are fetched only when they are read.

use std::borrow::Cow;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::error::{Result, ensure};

/// How many bytes are held at once while a blob is copied or compared.
const PIECE: u64 = 1 << 20;

/// Something that can produce any range of its bytes.
pub trait ReadAt: Send + Sync {
    /// Fills all of `buffer` with the bytes from `offset` on, which the caller knows to exist.
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()>;

    /// Returns whether reading costs no access to a file.
    fn is_in_memory(&self) -> bool {
        false
    }

    /// Returns the open file that the bytes come straight from, if there is one.
    fn as_file(&self) -> Option<&File> {
        None
    }
}

/// Fills `buffer` from a place in a file. Many threads can do so through one handle.
#[cfg(unix)]
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

/// Fills `buffer` from a place in a file. On Windows this also moves the handle's position.
#[cfg(windows)]
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    let mut done = 0;
    while done < buffer.len() {
        match file.seek_read(&mut buffer[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => done += read,
        }
    }
    Ok(())
}

/// A file that is being written, which its writer may go back in.
pub trait Output: Write + Seek {
    /// Writes a blob. A file on disk can copy ranges of another file without reading them.
    fn write_blob(&mut self, blob: &Blob) -> Result<()> {
        blob.write_to(self)
    }
}

impl Output for Cursor<Vec<u8>> {}

/// A range of bytes in memory, in a file, or computed on demand.
///
/// Cloning, slicing and joining read nothing, so a whole archive can be described as pieces of
/// the old one with new bytes between them, and then streamed.
#[derive(Clone)]
pub struct Blob {
    storage: Storage,
    start: u64,
    len: u64,
}

/// Says where the bytes of a blob come from.
#[derive(Clone)]
enum Storage {
    Memory(Arc<Vec<u8>>),
    Lazy(Arc<dyn ReadAt>),
    Joined(Arc<Joined>),
}

impl Blob {
    /// Returns `len` bytes that `reader` produces when they are read.
    pub fn lazy(reader: Arc<dyn ReadAt>, len: u64) -> Self {
        Self { storage: Storage::Lazy(reader), start: 0, len }
    }

    /// Returns the bytes of `reader` from its position to its end, and reads none of them.
    pub fn from_reader(mut reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        let start = reader.stream_position()?;
        let end = reader.seek(SeekFrom::End(0))?;
        Ok(Self::lazy(Arc::new(SharedReader(Mutex::new(reader))), end).after(start))
    }

    /// Returns one byte `len` times, without allocating them.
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
        Self { storage: Storage::Joined(Arc::new(joined)), start: 0, len }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the part of `range` that exists.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let end = range.end.min(self.len);
        let start = range.start.min(end);
        Self { storage: self.storage.clone(), start: self.start + start, len: end - start }
    }

    /// Returns the bytes from `offset` on.
    pub fn after(&self, offset: u64) -> Self {
        self.slice(offset..self.len)
    }

    /// Reads `len` bytes from `offset`, or fewer at the end.
    pub fn read(&self, offset: u64, len: usize) -> Result<Cow<'_, [u8]>> {
        let offset = offset.min(self.len);
        let len = (len as u64).min(self.len - offset) as usize;
        match &self.storage {
            Storage::Memory(bytes) => Ok(bytes[(self.start + offset) as usize..][..len].into()),
            Storage::Lazy(_) | Storage::Joined(_) => {
                let mut buffer = vec![0; len];
                self.fill(&mut buffer, offset)?;
                Ok(buffer.into())
            }
        }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        self.read(0, self.len as usize)
    }

    /// Returns the same bytes, in memory.
    pub fn loaded(&self) -> Result<Self> {
        Ok(match self.bytes()? {
            Cow::Borrowed(_) => self.clone(),
            Cow::Owned(bytes) => bytes.into(),
        })
    }

    fn pieces(&self) -> impl Iterator<Item = Result<Cow<'_, [u8]>>> {
        (0..self.len.div_ceil(PIECE)).map(|n| self.read(n * PIECE, PIECE as usize))
    }

    pub fn write_to(&self, out: &mut (impl Write + ?Sized)) -> Result<()> {
        for piece in self.pieces() {
            out.write_all(&piece?)?;
        }
        Ok(())
    }

    /// Returns the blobs that this one was joined from, in order. None of them is itself joined.
    pub fn segments(&self) -> Vec<Blob> {
        let mut segments = Vec::new();
        self.push_segments(&mut segments);
        segments
    }

    /// Returns the file and the offset in it, if this blob is one range of an open file.
    pub fn place_in_file(&self) -> Option<(&File, u64)> {
        let Storage::Lazy(reader) = &self.storage else { return None };
        Some((reader.as_file()?, self.start))
    }

    fn push_segments(&self, segments: &mut Vec<Blob>) {
        let Storage::Joined(joined) = &self.storage else {
            if !self.is_empty() {
                segments.push(self.clone());
            }
            return;
        };
        let first = joined.0.partition_point(|(end, _)| *end <= self.start);
        for (end, part) in &joined.0[first..] {
            let part_start = end - part.len;
            if part_start >= self.start + self.len {
                break;
            }
            let wanted = self.start.saturating_sub(part_start)..self.start + self.len - part_start;
            part.slice(wanted).push_segments(segments);
        }
    }

    /// Returns whether both hold the same bytes. Stretches that are the very same range of one
    /// file are not read, so comparing an archive with a rewrite of it costs only the new bytes.
    pub fn same_as(&self, other: &Blob) -> Result<bool> {
        if self.len != other.len {
            return Ok(false);
        }
        let mut offset = 0;
        for segment in self.segments() {
            let mut rest = segment.clone();
            for theirs in other.slice(offset..offset + segment.len).segments() {
                let ours = rest.slice(0..theirs.len);
                rest = rest.after(theirs.len);
                if !ours.starts_at_same_place(&theirs) && !ours.has_same_bytes(&theirs)? {
                    return Ok(false);
                }
            }
            offset += segment.len;
        }
        Ok(true)
    }

    /// Returns whether both are the very same range of one file, without reading either.
    pub fn is_same_range(&self, other: &Blob) -> bool {
        self.len == other.len && self.starts_at_same_place(other)
    }

    fn starts_at_same_place(&self, other: &Blob) -> bool {
        let is_same_storage = match (&self.storage, &other.storage) {
            (Storage::Memory(ours), Storage::Memory(theirs)) => Arc::ptr_eq(ours, theirs),
            (Storage::Lazy(ours), Storage::Lazy(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        };
        is_same_storage && self.start == other.start
    }

    fn has_same_bytes(&self, other: &Blob) -> Result<bool> {
        for (ours, theirs) in self.pieces().zip(other.pieces()) {
            if ours? != theirs? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Checks that `copy`, which was written from this blob, has each segment in its place.
    /// Only both ends of a segment are compared, so the cost does not grow with the file.
    pub fn check_copy(&self, copy: &Blob) -> Result<()> {
        const END_BYTES: u64 = 4096;
        ensure!(copy.len == self.len, internal, "it has {} bytes, not {}", copy.len, self.len);
        let mut start = 0;
        for segment in self.segments() {
            let end = start + segment.len;
            let head_end = end.min(start + END_BYTES);
            let tail_start = end.saturating_sub(END_BYTES).max(head_end);
            for range in [start..head_end, tail_start..end] {
                let is_same = self.slice(range.clone()).same_as(&copy.slice(range))?;
                ensure!(is_same, internal, "bytes {start} to {end} are not the planned ones");
            }
            start = end;
        }
        Ok(())
    }

    /// Returns the CRC-32, which is the same in every release and so can be stored.
    pub fn crc32(&self) -> Result<u32> {
        let mut hasher = crc32fast::Hasher::new();
        let mut buffer = vec![0; self.len.min(256 << 10) as usize];
        let mut offset = 0;
        while offset < self.len {
            let len = buffer.len().min((self.len - offset) as usize);
            self.fill(&mut buffer[..len], offset)?;
            hasher.update(&buffer[..len]);
            offset += len as u64;
        }
        Ok(hasher.finalize())
    }

    /// Returns the SHA-256 in lower-case hex, as `sha256sum` prints it.
    pub fn sha256(&self) -> Result<String> {
        let mut hasher = Sha256::new();
        for piece in self.pieces() {
            hasher.update(piece?);
        }
        Ok(hex::encode(hasher.finalize()))
    }

    /// Returns the first 16 digits of the SHA-256, which are enough to notice an edit.
    #[cfg(feature = "cli")]
    pub fn short_digest(&self) -> Result<String> {
        Ok(self.sha256()?[..16].to_owned())
    }

    /// Returns a hash for noticing changes within one run. It must never be stored.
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
        match &self.storage {
            Storage::Memory(_) => true,
            Storage::Lazy(reader) => reader.is_in_memory(),
            Storage::Joined(joined) => joined.is_in_memory(),
        }
    }

    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let at = self.start + offset;
        match &self.storage {
            _ if buffer.is_empty() => {}
            Storage::Memory(bytes) => buffer.copy_from_slice(&bytes[at as usize..][..buffer.len()]),
            Storage::Lazy(reader) => reader.fill(buffer, at)?,
            Storage::Joined(joined) => joined.fill(buffer, at)?,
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
        Self { start: 0, len: bytes.len() as u64, storage: Storage::Memory(Arc::new(bytes)) }
    }
}

/// A reader that has only one position, so threads take turns to seek and read.
struct SharedReader<R>(Mutex<R>);

impl<R: Read + Seek + Send> ReadAt for SharedReader<R> {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let mut reader = self.0.lock();
        reader.seek(SeekFrom::Start(offset))?;
        Ok(reader.read_exact(buffer)?)
    }
}

/// The parts of a joined blob, each with the offset of its end.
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
            buffer = rest;
            offset = *end;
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
            prop_assert_eq!(blob.read(offset as u64, len).unwrap().to_vec(), expected.clone());

            let slice = Blob::join([blob]).slice(offset as u64..(offset + len) as u64);
            let segments: Vec<_> = slice.segments().iter().map(|part| part.bytes().unwrap().to_vec()).collect();
            prop_assert_eq!(&segments.concat(), &expected);
            prop_assert!(slice.same_as(&expected.clone().into()).unwrap());
            if let Some((last, rest)) = expected.split_last() {
                prop_assert!(!slice.same_as(&[rest, &[!last]].concat().into()).unwrap());
            }
        }
    }
}
