//! Helpers for the unit tests.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1996), failure_persistence: None, ..Config::default() }
}

pub fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

pub fn data(name: &str) -> Vec<u8> {
    std::fs::read(data_path(name)).unwrap()
}

/// Bytes from hex digits, with any spacing.
pub fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<u8> = text.chars().filter_map(|c| c.to_digit(16)).map(|d| d as u8).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect()
}

/// A reader that does not start at position 0, and gives only a few bytes at a time. Its clones
/// share its count of bytes, and fail when it does.
#[derive(Clone)]
pub struct AwkwardReader {
    cursor: Cursor<Vec<u8>>,
    bytes_read: Arc<AtomicUsize>,
    is_failing: Arc<AtomicBool>,
}

impl AwkwardReader {
    /// Returns a reader that has `content` from its position on.
    pub fn new(content: &[u8]) -> Self {
        let prefix = b"other bytes come first";
        let mut cursor = Cursor::new([prefix, content].concat());
        cursor.set_position(prefix.len() as u64);
        Self { cursor, bytes_read: Arc::default(), is_failing: Arc::default() }
    }

    pub fn bytes_read(&self) -> usize {
        self.bytes_read.load(Ordering::Relaxed)
    }

    pub fn set_failing(&self, is_failing: bool) {
        self.is_failing.store(is_failing, Ordering::Relaxed);
    }
}

impl Read for AwkwardReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_failing.load(Ordering::Relaxed) {
            return Err(io::Error::other("the reader has failed"));
        }
        let most = buffer.len().min(7);
        let len = self.cursor.read(&mut buffer[..most])?;
        self.bytes_read.fetch_add(len, Ordering::Relaxed);
        Ok(len)
    }
}

impl Seek for AwkwardReader {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
