//! Replacing ranges of a file, and where that leaves everything else.

use std::collections::HashMap;
use std::ops::Range;

use crate::blob::Blob;
use crate::mohawk::{Key, quicktime};

pub struct Splice {
    pub old: Range<u64>,
    pub new: Blob,
    /// The entry whose bytes these are.
    pub entry: Option<usize>,
    pub is_movie: bool,
}

impl Splice {
    pub fn of(key: Key, entry: usize, old: Range<u64>, new: Blob) -> Self {
        Self { old, new, entry: Some(entry), is_movie: key.tag == quicktime::TAG }
    }

    pub fn unowned(old: Range<u64>, new: Blob) -> Self {
        Self { old, new, entry: None, is_movie: false }
    }
}

/// Where things lie once the sorted splices are made.
pub struct Layout<'a> {
    splices: &'a [Splice],
    pub starts: Vec<u64>,
    pub by_entry: HashMap<usize, usize>,
}

impl<'a> Layout<'a> {
    pub fn new(splices: &'a [Splice]) -> Self {
        let (mut old_end, mut new_end) = (0, 0);
        let starts = splices.iter().map(|splice| {
            let start = new_end + (splice.old.start - old_end);
            (old_end, new_end) = (splice.old.end, start + splice.new.len());
            start
        });
        let by_entry =
            splices.iter().enumerate().filter_map(|(n, splice)| Some((splice.entry?, n)));
        Self { splices, starts: starts.collect(), by_entry: by_entry.collect() }
    }

    /// The new offset of entry number `n`, whose bytes were not spliced.
    pub fn moved(&self, extent: &Range<u64>, n: usize) -> u64 {
        let offset = extent.start;
        let mut earlier = self.splices.partition_point(|splice| splice.old.start <= offset);
        // An empty resource stays ahead of later entries that are inserted where it lies.
        while extent.is_empty()
            && self.splices[..earlier].last().is_some_and(|splice| {
                splice.old.start == offset && splice.entry.is_none_or(|other| other > n)
            })
        {
            earlier -= 1;
        }
        let Some(last) = earlier.checked_sub(1) else { return offset };
        let (Splice { old, new, .. }, start) = (&self.splices[last], self.starts[last]);
        match offset.checked_sub(old.end) {
            Some(beyond) => start + new.len() + beyond,
            None => start + (offset - old.start).min(new.len()),
        }
    }
}
