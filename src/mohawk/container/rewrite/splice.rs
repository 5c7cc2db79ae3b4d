//! Replaces ranges of a file, and works out where that leaves everything else.

use std::collections::HashMap;
use std::ops::Range;

use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::mohawk::container::archive::HEADER_BYTES;
use crate::mohawk::container::key::Key;
use crate::mohawk::container::quicktime;

/// Puts new bytes in the place of a range of the old file. An empty range is an insertion.
pub struct Splice {
    pub old: Range<u64>,
    pub new: Blob,
    pub owner: SpliceOwner,
}

/// Says what a splice's new bytes belong to.
#[derive(Clone, Copy)]
pub enum SpliceOwner {
    Entry {
        index: usize,
        is_movie: bool,
    },
    Directory,
    /// They fill a gap, or there are none.
    Nobody,
}

impl Splice {
    pub fn for_entry(key: Key, index: usize, old: Range<u64>, new: Blob) -> Self {
        Self { old, new, owner: SpliceOwner::Entry { index, is_movie: key.tag == quicktime::TAG } }
    }

    pub fn unowned(old: Range<u64>, new: Blob) -> Self {
        Self { old, new, owner: SpliceOwner::Nobody }
    }
}

/// Holds splices in the file's order. They overlap neither each other nor the header.
pub struct Splices {
    sorted: Vec<Splice>,
    /// This gives where each splice's bytes start in the new file.
    new_starts: Vec<u64>,
    /// This maps an entry's index to the position of its splice in `sorted`.
    by_entry: HashMap<usize, usize>,
}

impl Splices {
    pub fn new(mut sorted: Vec<Splice>) -> Result<Self> {
        sorted.sort_by_key(|splice| (splice.old.start, splice.old.end));
        let mut new_starts = Vec::new();
        let mut by_entry = HashMap::new();
        let mut old_end = HEADER_BYTES;
        let mut new_end = HEADER_BYTES;
        for (position, splice) in sorted.iter().enumerate() {
            let at = splice.old.start;
            ensure!(at >= old_end, internal, "two changes overlap at byte {at}");
            let start = new_end + (at - old_end);
            old_end = splice.old.end;
            new_end = start + splice.new.len();
            new_starts.push(start);
            if let SpliceOwner::Entry { index, .. } = splice.owner {
                by_entry.insert(index, position);
            }
        }
        Ok(Self { sorted, new_starts, by_entry })
    }

    pub fn with_new_starts(&self) -> impl Iterator<Item = (&Splice, u64)> {
        self.sorted.iter().zip(self.new_starts.iter().copied())
    }

    /// Returns the length that a file of `old_len` bytes comes to.
    pub fn new_len(&self, old_len: u64) -> u64 {
        match self.with_new_starts().last() {
            Some((last, start)) => start + last.new.len() + (old_len - last.old.end),
            None => old_len,
        }
    }

    /// Returns where an entry's new bytes lie, if it has any.
    pub fn extent_of_entry(&self, index: usize) -> Option<Range<u64>> {
        let position = *self.by_entry.get(&index)?;
        let start = self.new_starts[position];
        Some(start..start + self.sorted[position].new.len())
    }

    /// Returns the new offset of entry `index`, which keeps the bytes at `extent`.
    pub fn new_offset(&self, extent: &Range<u64>, index: usize) -> u64 {
        let offset = extent.start;
        let mut earlier = self.sorted.partition_point(|splice| splice.old.start <= offset);
        // An empty resource stays ahead of later entries that are inserted where it lies.
        while extent.is_empty() && earlier > 0 {
            let splice = &self.sorted[earlier - 1];
            let is_earlier_entry =
                matches!(splice.owner, SpliceOwner::Entry { index: other, .. } if other < index);
            if splice.old.start != offset || is_earlier_entry {
                break;
            }
            earlier -= 1;
        }
        let Some(last) = earlier.checked_sub(1) else { return offset };
        let Splice { old, new, .. } = &self.sorted[last];
        let start = self.new_starts[last];
        match offset.checked_sub(old.end) {
            Some(beyond) => start + new.len() + beyond,
            None => start + (offset - old.start).min(new.len()),
        }
    }
}
