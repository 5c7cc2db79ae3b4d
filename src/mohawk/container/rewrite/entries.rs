//! Makes changes to an archive's tables, and chooses which old bytes each new resource replaces.

use std::ops::Range;

use super::change::Change;
use super::splice::Splice;
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::limits::MIB;
use crate::mohawk::container::archive::{Archive, HEADER_BYTES};
use crate::mohawk::container::directory::{Directory, FileEntry};
use crate::mohawk::container::key::Key;

/// Says what has become of an entry of the file table.
#[derive(Clone, PartialEq)]
enum EntryState {
    /// It still uses these bytes of the old file. An empty range may lie anywhere.
    Kept(Range<u64>),
    /// It reaches past the end of the file, so it is no guide to what lies where.
    Broken,
    /// It has new bytes, which a splice holds.
    Spliced,
    Removed,
}

/// Applies changes to a copy of the directory, and collects the splices that they need.
pub struct EntryEditor<'a> {
    archive: &'a Archive,
    directory: Directory,
    states: Vec<EntryState>,
    /// This counts the ids that name each entry.
    id_counts: Vec<usize>,
    splices: Vec<Splice>,
    tables_changed: bool,
    /// Added resources go in at this offset of the old file.
    data_end: u64,
    /// These entries are movies that must not move, because their offsets cannot be patched.
    pinned: Vec<usize>,
}

/// Holds the result of all the changes, before anything has been given its new offset.
pub struct EditedEntries {
    /// This is the new directory. Its entries still have their old offsets and sizes.
    pub directory: Directory,
    /// This gives each entry's index before any were removed, which the splices go by.
    pub indices: Vec<usize>,
    pub splices: Vec<Splice>,
    pub data_end: u64,
    /// This is the start of the last movie that must not move.
    pub last_pinned: Option<u64>,
}

impl<'a> EntryEditor<'a> {
    pub fn new(archive: &'a Archive) -> Result<Self> {
        let mut states = Vec::new();
        let mut pinned = Vec::new();
        let mut last_end = None;
        for index in 0..archive.directory().entries().len() {
            let mut extent = archive.entry_extent(index)?;
            if let Some(max_extent) = archive.pinned_extent(index)? {
                // A pinned movie's true end is unknown too, so it keeps all that it may take.
                extent = max_extent;
                pinned.push(index);
            }
            if extent.end > archive.file().len() {
                states.push(EntryState::Broken);
                continue;
            }
            if !extent.is_empty() {
                last_end = last_end.max(Some(extent.end));
            }
            states.push(EntryState::Kept(extent));
        }
        let old_directory = archive.directory_extent();
        let data_end = match last_end {
            Some(end) if end > old_directory.start => end.max(old_directory.end),
            None if old_directory.start == HEADER_BYTES => old_directory.end,
            _ => old_directory.start,
        };

        // Rows that name no entry are dropped, because they would come to name an added one.
        let mut directory = archive.directory().clone();
        directory.remove_dangling_rows();
        let mut id_counts = vec![0; states.len()];
        for kind in directory.types() {
            for row in &kind.ids {
                id_counts[usize::from(row.slot) - 1] += 1;
            }
        }
        let splices = Vec::new();
        let tables_changed = directory.tables_overlap();
        Ok(Self {
            archive,
            directory,
            states,
            id_counts,
            splices,
            tables_changed,
            data_end,
            pinned,
        })
    }

    /// Makes one change.
    pub fn apply(&mut self, change: &Change) -> Result<()> {
        let key = change.key;
        let existing = self.archive.resources.get(&key).map(|resource| resource.entry);
        let Some(content) = change.content.clone() else {
            if let Some(entry) = existing {
                self.remove(key, entry);
            }
            return Ok(());
        };

        // The limit is lower for Zoombinis, whose engine reads only 24 of the 27 size bits.
        let limit = if self.archive.is_zoombinis() { 16 } else { 128 };
        let len = content.len();
        ensure!(
            len < limit * MIB,
            too_large,
            "it would take {len} bytes, and a resource of this archive must stay under {limit} MiB"
        );
        let entry = match existing {
            Some(entry) => self.replace(key, entry, content),
            None => self.add(key, content),
        };
        let attributes = change.attributes_in(self.archive);
        self.directory.entries_mut()[entry].flags = attributes.flags;
        if attributes.name != self.archive.attributes(key).unwrap_or_default().name {
            self.directory.set_name(key.tag, entry, attributes.name.as_deref());
            self.tables_changed = true;
        }
        Ok(())
    }

    /// Gives a resource new bytes, and returns its entry.
    fn replace(&mut self, key: Key, mut entry: usize, content: Blob) -> usize {
        if self.id_counts[entry] > 1 {
            entry = self.give_own_entry(key, entry);
        }
        let at_end = self.data_end..self.data_end;
        let old = match std::mem::replace(&mut self.states[entry], EntryState::Spliced) {
            EntryState::Kept(old) if old.is_empty() && self.can_insert_at(old.start) => old,
            EntryState::Kept(old) if old.is_empty() => at_end,
            EntryState::Kept(old) if self.is_in_use(&old) => self.first_gap_from(old.end),
            EntryState::Kept(old) => old,
            _ => at_end,
        };
        self.splices.push(Splice::for_entry(key, entry, old, content));
        entry
    }

    /// Adds a resource, and returns its entry.
    fn add(&mut self, key: Key, content: Blob) -> usize {
        let entry = self.push_entry(FileEntry::default(), EntryState::Spliced);
        self.splices.push(Splice::for_entry(key, entry, self.data_end..self.data_end, content));
        self.directory.add_id(key, entry);
        entry
    }

    fn remove(&mut self, key: Key, entry: usize) {
        self.tables_changed = true;
        for listed_entry in self.directory.remove_id(key) {
            self.id_counts[listed_entry] -= 1;
        }
        if self.id_counts[entry] == 0
            && let EntryState::Kept(old) =
                std::mem::replace(&mut self.states[entry], EntryState::Removed)
            && !old.is_empty()
            && !self.is_in_use(&old)
        {
            self.splices.push(Splice::unowned(old, Blob::default()));
        }
    }

    fn push_entry(&mut self, entry: FileEntry, state: EntryState) -> usize {
        self.tables_changed = true;
        self.states.push(state);
        self.id_counts.push(1);
        self.directory.push_entry(entry)
    }

    /// Separates an id from the others that name the same entry, and returns its own.
    fn give_own_entry(&mut self, key: Key, shared: usize) -> usize {
        let own = self.push_entry(self.directory.entries()[shared], self.states[shared].clone());
        self.id_counts[shared] -= 1;
        self.directory.move_id(key, shared, own);
        own
    }

    /// Lists the ranges of the old file that the new one still needs.
    fn ranges_in_use(&self) -> impl Iterator<Item = Range<u64>> {
        let resources = self.states.iter().filter_map(|state| match state {
            EntryState::Kept(range) if !range.is_empty() => Some(range.clone()),
            _ => None,
        });
        resources.chain([0..HEADER_BYTES, self.archive.directory_extent()])
    }

    fn is_in_use(&self, range: &Range<u64>) -> bool {
        self.ranges_in_use().any(|used| overlaps(&used, range))
    }

    /// Returns whether new bytes can go in at an offset without splitting anything.
    fn can_insert_at(&self, at: u64) -> bool {
        let is_in_splice = self.splices.iter().any(|splice| overlaps(&splice.old, &(at..at)));
        at >= HEADER_BYTES && !is_in_splice && !self.is_in_use(&(at..at))
    }

    /// Returns the first place at or after `at` that lies inside nothing in use, as an empty range.
    fn first_gap_from(&self, mut at: u64) -> Range<u64> {
        while let Some(used) = self.ranges_in_use().find(|used| overlaps(used, &(at..at))) {
            at = used.end;
        }
        at..at
    }

    /// Drops the removed entries, and lays the directory out again if its tables have changed.
    pub fn finish(self) -> Result<EditedEntries> {
        let indices: Vec<usize> =
            (0..self.states.len()).filter(|&n| self.states[n] != EntryState::Removed).collect();
        let mut directory = self.directory.clone();
        directory.retain_entries(&indices);
        if self.tables_changed {
            let old_directory = self.archive.directory_extent();
            let users = self.ranges_in_use().filter(|used| overlaps(used, &old_directory)).count();
            ensure!(users == 1, damaged, "a resource lies inside the archive's directory");
            directory.store_tables()?;
        }

        let mut last_pinned = None;
        for &entry in &self.pinned {
            if let EntryState::Kept(room) = &self.states[entry] {
                last_pinned = last_pinned.max(Some(room.start));
            }
        }
        let Self { splices, data_end, .. } = self;
        Ok(EditedEntries { directory, indices, splices, data_end, last_pinned })
    }
}

/// Returns whether two ranges share a byte, or an empty one lies strictly inside the other.
fn overlaps(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start < other.end && other.start < one.end
}
