//! Gives every entry its new offset, and joins old and new bytes into the new archive.

use super::entries::EditedEntries;
use super::splice::{Splice, SpliceOwner, Splices};
use crate::blob::Blob;
use crate::bytes::Put;
use crate::error::{ParseResult, Result, ensure};
use crate::mohawk::container::archive::{Archive, HEADER_BYTES};
use crate::mohawk::container::directory::Directory;
use crate::mohawk::container::quicktime;

/// Returns the bytes of the new archive.
pub fn assemble(archive: &Archive, edited: EditedEntries) -> Result<Blob> {
    let EditedEntries { mut directory, indices, mut splices, data_end, last_pinned } = edited;
    // Zeros stand in for the directory, whose length is known by now although its offsets are not.
    let placeholder = Blob::repeating(0, directory.stored().len() as u64);
    let old = archive.directory_extent();
    splices.push(Splice { old, new: placeholder, owner: SpliceOwner::Directory });
    if let Some(pinned_at) = last_pinned {
        keep_in_place(&mut splices, pinned_at, data_end)?;
    }
    let splices = Splices::new(splices)?;

    let new_len = splices.new_len(archive.file().len());
    let mut moved_tables = Vec::new();
    for (entry, index) in directory.entries_mut().iter_mut().zip(indices) {
        if let Some(extent) = splices.extent_of_entry(index) {
            entry.offset = extent.start;
            entry.size = extent.end - extent.start;
            continue;
        }
        let old = archive.entry_extent(index)?;
        // A damaged entry that points past the end moves only to stay past it.
        if old.start > archive.file().len().max(new_len) {
            continue;
        }
        entry.offset = splices.new_offset(&old, index);
        if let Some(movie) = archive.movie_layout(index)? {
            let shift = entry.offset.wrapping_sub(old.start);
            let tables = movie.offset_tables().iter();
            moved_tables.extend(tables.map(|table| table.placed(old.start, shift)));
        }
    }
    directory.store_entries();
    ensure!(new_len <= u32::MAX.into(), too_large, "an archive holds at most 4 GiB");
    join(&quicktime::patched(archive.file(), moved_tables), &splices, &directory)
}

/// Makes every splice before `pinned_at` keep its length, so that the movie there does not move.
/// What has shrunk leaves a gap, and what has grown goes to `data_end`.
fn keep_in_place(splices: &mut Vec<Splice>, pinned_at: u64, data_end: u64) -> Result<()> {
    let mut gaps = Vec::new();
    for splice in splices.iter_mut().filter(|splice| splice.old.end <= pinned_at) {
        let mut gap = splice.old.clone();
        if splice.new.len() <= gap.end - gap.start {
            gap.start += splice.new.len();
            splice.old.end = gap.start;
        } else {
            // Readers take a movie to end where the next entry starts, so it cannot go elsewhere.
            ensure!(
                matches!(splice.owner, SpliceOwner::Entry { is_movie: false, .. }),
                invalid,
                "this would move the tMOV at byte {pinned_at}, whose chunk offsets cannot be \
                 patched; replace or remove that movie first"
            );
            splice.old = data_end..data_end;
        }
        if !gap.is_empty() {
            gaps.push(Splice::unowned(gap.clone(), Blob::repeating(0, gap.end - gap.start)));
        }
    }
    splices.extend(gaps);
    Ok(())
}

/// Joins a new header, the kept ranges of `old` and the splices' bytes.
fn join(old: &Blob, splices: &Splices, directory: &Directory) -> Result<Blob> {
    let mut parts = Vec::new();
    let mut kept_from = HEADER_BYTES;
    let mut directory_at = 0;
    for (splice, start) in splices.with_new_starts() {
        parts.push(old.slice(kept_from..splice.old.start));
        kept_from = splice.old.end;
        parts.push(match splice.owner {
            SpliceOwner::Directory => {
                directory_at = start;
                directory.stored().to_vec().into()
            }
            SpliceOwner::Entry { is_movie: true, .. } => {
                // Bytes that are no free-standing movie are stored as they are.
                let placed = quicktime::rebased(&splice.new, 0, start).ok_unless_system()?;
                placed.unwrap_or_else(|| splice.new.clone())
            }
            _ => splice.new.clone(),
        });
    }
    parts.push(old.after(kept_from));
    let body = Blob::join(parts);

    let len = (HEADER_BYTES + body.len()) as u32;
    let mut header = b"MHWK".to_vec();
    header.put_u32(len - 8);
    header.extend(old.read(8, 8)?.iter());
    header.put_u32(len);
    header.put_u32(directory_at as u32);
    header.put_u16(directory.table_at() as u16);
    header.put_u16(directory.table_len() as u16);
    Ok(Blob::join([header.into(), body]))
}
