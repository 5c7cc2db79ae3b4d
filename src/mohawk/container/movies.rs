//! Finds where an archive's QuickTime movies end, and which of them can be moved.
//!
//! See "QuickTime offsets" in docs/formats.md.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use super::directory::Directory;
use super::quicktime::{self, OffsetTable};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};

/// Locates a movie in an archive. The file table cannot, since the size there is often wrong.
pub struct EmbeddedMovie {
    /// This runs from the movie's start up to whatever comes next in the file.
    max_extent: Range<u64>,
    stated_len: u64,
    /// The layout is read on first use, so that opening an archive reads only its directory.
    layout: OnceLock<MovieLayout>,
}

/// Holds what a movie's own atoms say about its length and its chunk offsets.
pub struct MovieLayout {
    extent: Range<u64>,
    /// This is `None` if the chunk offsets cannot be patched, so that the movie must not move.
    tables: Option<Vec<OffsetTable>>,
}

impl EmbeddedMovie {
    /// Lists the movies by their index in the file table. `data` is the file without its header.
    pub fn all(
        directory: &Directory,
        directory_extent: Range<u64>,
        data: Range<u64>,
    ) -> BTreeMap<usize, Self> {
        let mut indices = BTreeSet::new();
        for kind in directory.types().iter().filter(|kind| kind.tag == quicktime::TAG) {
            indices.extend(kind.ids.iter().map(|row| usize::from(row.slot).wrapping_sub(1)));
        }
        // An empty resource may point anywhere, so it does not end the movie before it.
        let mut starts = BTreeSet::from([directory_extent.start, data.end]);
        for (index, entry) in directory.entries().iter().enumerate() {
            if entry.size > 0 || indices.contains(&index) {
                starts.insert(entry.offset);
            }
        }

        let mut movies = BTreeMap::new();
        for index in indices {
            let Some(entry) = directory.entries().get(index) else { continue };
            if data.contains(&entry.offset) && !directory_extent.contains(&entry.offset) {
                let next = starts.range(entry.offset + 1..).next().unwrap_or(&data.end);
                let max_extent = entry.offset..*next;
                movies.insert(
                    index,
                    Self { max_extent, stated_len: entry.size, layout: OnceLock::new() },
                );
            }
        }
        movies
    }

    /// Reads the movie's headers from the archive's `file`, once. A failed read is not remembered.
    pub fn layout(&self, file: &Blob) -> Result<&MovieLayout> {
        if let Some(layout) = self.layout.get() {
            return Ok(layout);
        }
        let start = self.max_extent.start;
        let available = file.slice(self.max_extent.clone());
        let mut len = quicktime::movie_len(&available)?;
        let tables =
            quicktime::offset_tables(&available.slice(0..len), start).ok_unless_system()?;
        if tables.is_none() {
            len = len.max(self.stated_len.min(available.len()));
        }
        Ok(self.layout.get_or_init(|| MovieLayout { extent: start..start + len, tables }))
    }

    /// Returns the range from the movie's start up to whatever comes next in the file.
    pub fn max_extent(&self) -> Range<u64> {
        self.max_extent.clone()
    }
}

impl MovieLayout {
    /// Returns where the movie lies in the archive.
    pub fn extent(&self) -> Range<u64> {
        self.extent.clone()
    }

    /// Returns whether the movie must not move, because its chunk offsets cannot be patched.
    pub fn is_pinned(&self) -> bool {
        self.tables.is_none()
    }

    /// Returns the tables of chunk offsets. A pinned movie has none.
    pub fn offset_tables(&self) -> &[OffsetTable] {
        self.tables.as_deref().unwrap_or_default()
    }

    /// Returns the movie with offsets that count from its own start, if they can be patched.
    pub fn standalone(&self, file: &Blob) -> Option<Blob> {
        let shift = self.extent.start.wrapping_neg();
        let tables = self.tables.as_ref()?.iter().map(|table| table.placed(0, shift));
        Some(quicktime::patched(&file.slice(self.extent.clone()), tables.collect()))
    }
}
