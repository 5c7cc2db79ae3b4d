//! Changes to an archive, as splices into its old bytes. Whatever no splice touches stays.

mod splice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::archive::{Archive, HEADER_BYTES, Key};
use super::codec::most_common;
use super::directory::{Directory, Entry, Row, Type};
use super::quicktime;
use crate::blob::Blob;
use crate::bytes::Put;
use crate::error::{Context, Result, ensure};
use splice::{Layout, Splice};

impl Archive {
    /// The archive with each resource replaced, added or (for `None`) removed.
    /// Only the headers of movies are read: the result refers to the old file.
    pub fn rewritten(&self, changes: &[(Key, Option<Blob>)]) -> Result<Blob> {
        let mut rewrite = Rewrite::new(self);
        for (key, bytes) in changes {
            rewrite.change(*key, bytes.clone()).within(key)?;
        }
        rewrite.finish()
    }
}

/// What became of an entry of the file table.
#[derive(Clone, PartialEq)]
enum Fate {
    /// It still uses these bytes of the old file.
    Holds(Range<u64>),
    /// It reached past the end of the file, so it is no guide to what lies where.
    Broken,
    Spliced,
    Removed,
}

struct Rewrite<'a> {
    archive: &'a Archive,
    directory: Directory,
    fates: Vec<Fate>,
    splices: Vec<Splice>,
    tables_changed: bool,
    /// Where added resources go.
    data_end: u64,
    /// The entries of movies whose offsets cannot be patched.
    pinned: Vec<usize>,
}

impl<'a> Rewrite<'a> {
    fn new(archive: &'a Archive) -> Self {
        let pinned =
            |index| archive.movies.get(&index).filter(|movie| movie.survey().tables.is_none());
        let indices = 0..archive.directory.entries.len();
        // Such a movie's true end is unknown too, so it holds all its room.
        let extents = indices.clone().map(|index| {
            pinned(index).map_or(archive.entry_extent(index), |movie| movie.room.clone())
        });
        let whole = |extent: &Range<u64>| extent.end <= archive.file.len();
        let last = extents.clone().filter(whole).map(|extent| extent.end).max();
        let fates =
            extents.map(|extent| if whole(&extent) { Fate::Holds(extent) } else { Fate::Broken });
        let directory = archive.directory_extent();
        let data_end = match last {
            Some(end) if end > directory.start => end.max(directory.end),
            None if directory.start == HEADER_BYTES => directory.end,
            _ => directory.start,
        };
        Self {
            archive,
            directory: archive.directory.clone(),
            fates: fates.collect(),
            splices: Vec::new(),
            tables_changed: false,
            data_end,
            pinned: indices.filter(|&index| pinned(index).is_some()).collect(),
        }
    }

    fn change(&mut self, key: Key, bytes: Option<Blob>) -> Result<()> {
        if let Some(len) = bytes.as_ref().map(Blob::len) {
            // The Zoombinis engine reads 24 of the 27 size bits.
            let limit = if self.archive.is_zoombinis() { 16 } else { 128 };
            ensure!(
                len < limit << 20,
                too_large,
                "it would take {len} bytes, and a resource of this archive must stay under {limit} MiB"
            );
        }
        match (self.archive.resources.get(&key), bytes) {
            (Some(resource), Some(bytes)) => self.replace(key, resource.entry, bytes),
            (Some(resource), None) => self.remove(key, resource.entry),
            (None, Some(bytes)) => self.add(key, bytes),
            (None, None) => {}
        }
        Ok(())
    }

    fn replace(&mut self, key: Key, mut entry: usize, bytes: Blob) {
        if self.ids_using(entry) > 1 {
            entry = self.give_own_entry(key, entry);
        }
        let old = match std::mem::replace(&mut self.fates[entry], Fate::Spliced) {
            Fate::Holds(old) if !self.is_held(&old) => old,
            Fate::Holds(shared) => self.first_gap_from(shared.end),
            _ => self.data_end..self.data_end,
        };
        self.splices.push(Splice::of(key, entry, old, bytes));
    }

    fn add(&mut self, key: Key, bytes: Blob) {
        let peers = self.archive.keys_of(key.tag).map(|peer| self.archive.resources[&peer].entry);
        let flags = most_common(peers.map(|entry| self.directory.entries[entry].flags));
        let entry =
            self.push_entry(Entry { flags: flags.unwrap_or(0), ..Entry::default() }, Fate::Spliced);
        self.splices.push(Splice::of(key, entry, self.data_end..self.data_end, bytes));

        let types = &mut self.directory.types;
        let position = types.iter().position(|kind| kind.tag == key.tag).unwrap_or_else(|| {
            let position = types.partition_point(|kind| kind.tag < key.tag);
            let rank = types.iter().map(|kind| kind.rank + 1).max().unwrap_or(0);
            types.insert(position, Type { tag: key.tag, rank, ids: Vec::new(), names: Vec::new() });
            position
        });
        let ids = &mut types[position].ids;
        ids.insert(
            ids.partition_point(|row| row.value < key.id),
            Row { value: key.id, slot: slot(entry) },
        );
    }

    fn remove(&mut self, key: Key, entry: usize) {
        self.tables_changed = true;
        self.directory.types.retain_mut(|kind| {
            kind.ids.retain(|row| (kind.tag, row.value) != (key.tag, key.id));
            kind.tag != key.tag || !kind.ids.is_empty()
        });
        if self.ids_using(entry) == 0
            && let Fate::Holds(old) = std::mem::replace(&mut self.fates[entry], Fate::Removed)
            && !self.is_held(&old)
        {
            self.splices.push(Splice::unowned(old, Blob::default()));
        }
    }

    fn ids_using(&self, entry: usize) -> usize {
        let rows = self.directory.types.iter().flat_map(|kind| &kind.ids);
        rows.filter(|row| row.slot == slot(entry)).count()
    }

    fn push_entry(&mut self, entry: Entry, fate: Fate) -> usize {
        self.tables_changed = true;
        self.directory.entries.push(entry);
        self.fates.push(fate);
        self.fates.len() - 1
    }

    /// Separates an id from the others that name the same entry.
    fn give_own_entry(&mut self, key: Key, shared: usize) -> usize {
        let own = self.push_entry(self.directory.entries[shared], self.fates[shared].clone());
        for kind in self.directory.types.iter_mut().filter(|kind| kind.tag == key.tag) {
            kind.ids
                .iter_mut()
                .filter(|row| row.value == key.id)
                .for_each(|row| row.slot = slot(own));
            if let Some(at) = kind.names.iter().position(|row| row.slot == slot(shared)) {
                kind.names.insert(at + 1, Row { slot: slot(own), ..kind.names[at] });
            }
        }
        own
    }

    /// The ranges of the old file that are still in use.
    fn held(&self) -> impl Iterator<Item = Range<u64>> {
        let resources = self.fates.iter().filter_map(|fate| match fate {
            Fate::Holds(range) if !range.is_empty() => Some(range.clone()),
            _ => None,
        });
        resources.chain([0..HEADER_BYTES, self.archive.directory_extent()])
    }

    fn is_held(&self, range: &Range<u64>) -> bool {
        self.held().any(|held| held.start < range.end && range.start < held.end)
    }

    fn first_gap_from(&self, mut at: u64) -> Range<u64> {
        while let Some(held) = self.held().find(|held| held.start < at && at < held.end) {
            at = held.end;
        }
        at..at
    }

    fn finish(mut self) -> Result<Blob> {
        let old_directory = self.archive.directory_extent();
        let kept: Vec<usize> =
            (0..self.fates.len()).filter(|&n| self.fates[n] != Fate::Removed).collect();
        let mut directory = self.directory_of(&kept);
        if self.tables_changed {
            let overlapping =
                self.held().filter(|h| h.start < old_directory.end && old_directory.start < h.end);
            ensure!(
                overlapping.count() == 1,
                damaged,
                "a resource lies inside the archive's directory"
            );
            directory.store_tables()?;
        }
        let placeholder = directory.stored.clone().into();
        self.splices.push(Splice::unowned(old_directory.clone(), placeholder));
        let old_directory = self.spare_pinned_movies(old_directory)?;
        self.splices.sort_by_key(|splice| (splice.old.start, splice.old.end));

        let layout = Layout::new(&self.splices);
        let mut moved_tables = Vec::new();
        for (entry, &n) in directory.entries.iter_mut().zip(&kept) {
            match layout.by_entry.get(&n) {
                Some(&splice) => {
                    (entry.offset, entry.size) =
                        (layout.starts[splice], self.splices[splice].new.len());
                }
                None if entry.offset > self.archive.file.len() => {}
                None => {
                    let old = self.archive.entry_extent(n);
                    entry.offset = layout.moved(&old, n);
                    let tables = self
                        .archive
                        .movies
                        .get(&n)
                        .and_then(|movie| movie.survey().tables.as_ref());
                    let shift = entry.offset.wrapping_sub(old.start);
                    moved_tables.extend(
                        tables.into_iter().flatten().map(|table| table.placed(old.start, shift)),
                    );
                }
            }
        }
        directory.store_entries();
        let directory_splice = self.splices.iter().position(|splice| splice.old == old_directory);
        let directory_splice = directory_splice.expect("it was pushed above");
        let starts = layout.starts;
        self.splices[directory_splice].new = directory.stored.clone().into();
        for (splice, &start) in
            self.splices.iter_mut().zip(&starts).filter(|(splice, _)| splice.is_movie)
        {
            // Bytes that are no free-standing movie are stored as they are.
            match quicktime::rebased(&splice.new, 0, start) {
                Ok(placed) => splice.new = placed,
                Err(error) if error.is_system() => return Err(error),
                Err(_) => {}
            }
        }
        let file = quicktime::patched(&self.archive.file, moved_tables);
        self.assemble(&file, &directory, starts[directory_splice])
    }

    /// Makes every splice before the last pinned movie keep its length: what has shrunk leaves a
    /// gap, and what has grown goes to the end. Returns the bytes that the directory replaces.
    fn spare_pinned_movies(&mut self, mut directory: Range<u64>) -> Result<Range<u64>> {
        let staying =
            self.pinned.iter().filter(|&&index| matches!(self.fates[index], Fate::Holds(_)));
        let Some(pinned_at) = staying.map(|index| self.archive.movies[index].room.start).max()
        else {
            return Ok(directory);
        };
        let gap =
            |old: Range<u64>| Splice::unowned(old.clone(), Blob::repeating(0, old.end - old.start));
        let mut gaps = Vec::new();
        for splice in self.splices.iter_mut().filter(|splice| splice.old.end <= pinned_at) {
            let (Range { start, end }, is_directory) =
                (splice.old.clone(), splice.old == directory);
            let fitted = start..start + splice.new.len();
            if fitted.end <= end {
                gaps.push(gap(fitted.end..end));
                splice.old = fitted;
            } else {
                // Readers take a movie to end where the next entry starts, so it cannot go elsewhere.
                ensure!(
                    !is_directory && !splice.is_movie,
                    invalid,
                    "this would move the tMOV at byte {pinned_at}, whose chunk offsets cannot be patched; replace or remove that movie first"
                );
                gaps.push(gap(start..end));
                splice.old = self.data_end..self.data_end;
            }
            if is_directory {
                directory = splice.old.clone();
            }
        }
        self.splices.extend(gaps.into_iter().filter(|gap| !gap.old.is_empty()));
        Ok(directory)
    }

    /// The directory with only the `kept` entries, and its rows renumbered to match.
    fn directory_of(&self, kept: &[usize]) -> Directory {
        let mut directory = self.directory.clone();
        directory.entries = kept.iter().map(|&n| self.directory.entries[n]).collect();
        for rows in directory.types.iter_mut().flat_map(|kind| [&mut kind.ids, &mut kind.names]) {
            rows.retain_mut(|row| {
                let found = kept.binary_search(&usize::from(row.slot).wrapping_sub(1));
                found.map(|entry| row.slot = slot(entry)).is_ok()
            });
        }
        directory
    }

    fn assemble(&self, file: &Blob, directory: &Directory, directory_at: u64) -> Result<Blob> {
        let (mut parts, mut at) = (Vec::new(), HEADER_BYTES);
        for splice in &self.splices {
            parts.extend([file.slice(at..splice.old.start), splice.new.clone()]);
            at = splice.old.end;
        }
        parts.push(file.after(at));
        let body = Blob::join(parts);
        let len = HEADER_BYTES + body.len();
        ensure!(len <= u32::MAX.into(), too_large, "an archive holds at most 4 GiB");

        let mut header = b"MHWK".to_vec();
        header.put_u32(len as u32 - 8);
        header.extend(file.read(8, 8)?.iter());
        header.put_u32(len as u32);
        header.put_u32(directory_at as u32);
        header.put_u16(directory.table_at as u16);
        header.put_u16(directory.table_len() as u16);
        Ok(Blob::join([header.into(), body]))
    }
}

fn slot(entry: usize) -> u16 {
    entry as u16 + 1
}
