//! Where an archive's movies end, and which of them can be moved.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::directory::Directory;
use super::quicktime::{self, Table};
use crate::blob::Blob;

pub struct Movie {
    /// Up to whatever comes next in the file.
    pub room: Range<u64>,
    bytes: Blob,
    stated_len: u64,
    /// Found on first use, so that mounting reads only the directory.
    survey: OnceLock<Survey>,
}

pub struct Survey {
    pub extent: Range<u64>,
    /// `None` if its offsets cannot be patched, so that it must stay where it is.
    pub tables: Option<Vec<Table>>,
}

impl Movie {
    /// By their index in the file table.
    pub fn all(file: &Blob, directory: &Directory, directory_at: u64) -> BTreeMap<usize, Self> {
        let mut starts: Vec<u64> =
            directory.entries.iter().map(|entry| entry.offset).chain([directory_at]).collect();
        starts.sort_unstable();
        let rows = directory
            .types
            .iter()
            .filter(|kind| kind.tag == quicktime::TAG)
            .flat_map(|kind| &kind.ids);
        let movies = rows.filter_map(|row| {
            let index = usize::from(row.slot).checked_sub(1)?;
            let entry = directory.entries.get(index).filter(|entry| entry.offset < file.len())?;
            let next = starts.get(starts.partition_point(|&start| start <= entry.offset));
            let room = entry.offset..next.map_or(file.len(), |&next| next.min(file.len()));
            let bytes = file.slice(room.clone());
            (entry.offset != directory_at).then(|| {
                (index, Self { room, bytes, stated_len: entry.size, survey: OnceLock::new() })
            })
        });
        movies.collect()
    }

    pub fn survey(&self) -> &Survey {
        self.survey.get_or_init(|| {
            let start = self.room.start;
            let len = quicktime::measure(&self.bytes).unwrap_or(0);
            let tables = quicktime::tables(&self.bytes.slice(0..len), start).ok();
            let len =
                if tables.is_some() { len } else { len.max(self.stated_len.min(self.bytes.len())) };
            Survey { extent: start..start + len, tables }
        })
    }

    /// With offsets that count from its own start, if they can be patched.
    pub fn free_standing(&self) -> Option<Blob> {
        let Survey { extent, tables } = self.survey();
        let tables =
            tables.as_ref()?.iter().map(|table| table.placed(0, extent.start.wrapping_neg()));
        Some(quicktime::patched(&self.bytes.slice(0..extent.end - extent.start), tables.collect()))
    }
}
