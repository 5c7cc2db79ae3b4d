//! Keeps the open files, by the numbers that the kernel knows them by.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::handle::Handle;
use super::snapshot::Snapshot;
use crate::blob::{Blob, ReadAt};
use crate::error::{Error, Result};
use crate::tree::cache::{Cache, CacheMap};

/// The mount's open files.
pub struct HandleTable {
    open: Mutex<HashMap<u64, Arc<Handle>>>,
    next_number: AtomicU64,
    /// The bytes of the files that are being read in pieces, by their handles' numbers.
    partly_read: CacheMap<u64, Blob>,
}

impl HandleTable {
    pub fn new(cache: &Arc<Cache>) -> Self {
        Self { open: Mutex::default(), next_number: AtomicU64::new(1), partly_read: cache.map() }
    }

    /// Adds a handle, and returns its number.
    pub fn insert(&self, handle: Handle) -> u64 {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        self.open.lock().insert(number, Arc::new(handle));
        number
    }

    pub fn get(&self, number: u64) -> Result<Arc<Handle>> {
        self.open.lock().get(&number).cloned().ok_or_else(|| Error::io(io::ErrorKind::Other))
    }

    pub fn remove(&self, number: u64) -> Option<Arc<Handle>> {
        self.partly_read.remove(number);
        self.open.lock().remove(&number)
    }

    pub fn numbers(&self) -> Vec<u64> {
        self.open.lock().keys().copied().collect()
    }

    /// Reads a range of the snapshot that a handle has open. The rest of the file is cached, since
    /// it will be wanted soon.
    pub fn read_snapshot(
        &self,
        number: u64,
        snapshot: &Snapshot,
        range: Range<u64>,
    ) -> Result<Blob> {
        if range.start >= snapshot.len() {
            return Ok(Blob::default());
        }
        if let Some(bytes) = self.partly_read.get(number) {
            return bytes.slice(range).loaded();
        }
        let bytes = snapshot.bytes()?;
        let piece = bytes.slice(range.clone()).loaded()?;
        snapshot.check_intact()?;
        if bytes.is_in_memory() && range.end < bytes.len() {
            self.partly_read.put(number, Arc::new(bytes.clone()), bytes.len());
        }
        Ok(piece)
    }
}
