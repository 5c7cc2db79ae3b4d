//! Changes to an archive, as splices into its old bytes. Whatever no splice touches stays.

use std::ops::Range;

use super::archive::{Archive, HEADER_BYTES, Key};
use super::codec::most_common;
use super::directory::{Directory, Entry, Row, Type};
use crate::blob::Blob;
use crate::bytes::Put;
use crate::error::{Context, Result, ensure};

impl Archive {
    /// The archive with each resource replaced, added or (for `None`) removed.
    /// Nothing is read: the result refers to the old file.
    pub fn rewritten(&self, changes: &[(Key, Option<Blob>)]) -> Result<Blob> {
        let mut rewrite = Rewrite::new(self);
        for (key, bytes) in changes {
            rewrite.change(*key, bytes.clone()).within(key)?;
        }
        rewrite.finish()
    }
}

struct Splice {
    old: Range<u64>,
    new: Blob,
    /// The entry whose bytes these are.
    entry: Option<usize>,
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
}

impl<'a> Rewrite<'a> {
    fn new(archive: &'a Archive) -> Self {
        let whole = |extent: &Range<u64>| extent.end <= archive.file.len();
        let fates = archive
            .extents
            .iter()
            .map(|e| if whole(e) { Fate::Holds(e.clone()) } else { Fate::Broken });
        let last = archive.extents.iter().filter(|e| whole(e)).map(|extent| extent.end).max();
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
        self.splices.push(Splice { old, new: bytes, entry: Some(entry) });
    }

    fn add(&mut self, key: Key, bytes: Blob) {
        let peers = self.archive.keys_of(key.tag).map(|peer| self.archive.resources[&peer].entry);
        let flags = most_common(peers.map(|entry| self.directory.entries[entry].flags));
        let entry =
            self.push_entry(Entry { flags: flags.unwrap_or(0), ..Entry::default() }, Fate::Spliced);
        self.splices.push(Splice {
            old: self.data_end..self.data_end,
            new: bytes,
            entry: Some(entry),
        });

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
            self.splices.push(Splice { old, new: Blob::default(), entry: None });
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
        self.splices.push(Splice { old: old_directory.clone(), new: placeholder, entry: None });
        self.splices.sort_by_key(|splice| (splice.old.start, splice.old.end));

        let layout = Layout::new(&self.splices);
        for (entry, &n) in directory.entries.iter_mut().zip(&kept) {
            match layout.by_entry.get(&n) {
                Some(&splice) => {
                    (entry.offset, entry.size) =
                        (layout.starts[splice], self.splices[splice].new.len());
                }
                None if entry.offset > self.archive.file.len() => {}
                None => entry.offset = layout.moved(entry, n),
            }
        }
        directory.store_entries();
        let directory_splice = self.splices.iter().position(|splice| splice.old == old_directory);
        let directory_splice = directory_splice.expect("it was pushed above");
        let directory_at = layout.starts[directory_splice];
        self.splices[directory_splice].new = directory.stored.clone().into();
        self.assemble(&directory, directory_at)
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

    fn assemble(&self, directory: &Directory, directory_at: u64) -> Result<Blob> {
        let file = &self.archive.file;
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

/// Where things lie once the sorted splices are made.
struct Layout<'a> {
    splices: &'a [Splice],
    starts: Vec<u64>,
    by_entry: std::collections::HashMap<usize, usize>,
}

impl<'a> Layout<'a> {
    fn new(splices: &'a [Splice]) -> Self {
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
    fn moved(&self, entry: &Entry, n: usize) -> u64 {
        let mut earlier = self.splices.partition_point(|splice| splice.old.start <= entry.offset);
        // An empty resource stays ahead of later entries that are inserted where it lies.
        while entry.size == 0
            && self.splices[..earlier].last().is_some_and(|splice| {
                splice.old.start == entry.offset && splice.entry.is_none_or(|other| other > n)
            })
        {
            earlier -= 1;
        }
        let Some(last) = earlier.checked_sub(1) else { return entry.offset };
        let (Splice { old, new, .. }, start) = (&self.splices[last], self.starts[last]);
        match entry.offset.checked_sub(old.end) {
            Some(beyond) => start + new.len() + beyond,
            None => start + (entry.offset - old.start).min(new.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::{btree_map, vec};
    use proptest::option;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{data, seeded};

    const SHARED: Key = Key { tag: *b"\0SND", id: 7 };

    fn contents(archive: &Archive) -> BTreeMap<Key, Vec<u8>> {
        let bytes = |key| archive.stored(key).unwrap().bytes().unwrap().to_vec();
        archive.resources.keys().map(|&key| (key, bytes(key))).collect()
    }

    fn changed(archive: &Archive, changes: &[(Key, Option<Blob>)]) -> Archive {
        let bytes = archive.rewritten(changes).unwrap().bytes().unwrap().to_vec();
        Archive::read(bytes.into()).unwrap()
    }

    #[test]
    fn adding_and_removing_gives_the_original_bytes() {
        for name in ["game/SCENE.MHK", "odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"] {
            let original = Archive::read(data(name).into()).unwrap();
            let key = Key { tag: *b"NEW!", id: 1 };
            let grown = changed(&original, &[(key, Some(vec![1, 2, 3].into()))]);
            assert!(
                changed(&grown, &[(key, None)]).file.same_as(&original.file).unwrap(),
                "{name}"
            );
        }
    }

    #[test]
    fn adding_resources_in_turn_gives_the_zoombinis_layout() {
        let original = Archive::read(data("game/SCENE.MHK").into()).unwrap();
        let mut all: Vec<_> =
            original.resources.keys().map(|&key| (key, original.stored(key))).collect();
        all.sort_by_key(|(key, _)| original.resources[key].entry);
        assert!(changed(&Archive::empty(), &all).file.same_as(&original.file).unwrap());
    }

    #[test]
    fn new_bytes_go_after_shared_ones() {
        let original = Archive::read(data("odd/gaps.mhk").into()).unwrap();
        let edited = changed(&original, &[(SHARED, Some(vec![9; 5].into()))]);
        assert_eq!(edited.extent(Key { id: 8, ..SHARED }), Some(386..1328));
        assert_eq!(edited.extent(SHARED), Some(1328..1333));
    }

    #[test]
    fn two_ids_of_one_entry_are_separated() {
        let mut bytes = data("odd/named.mhk");
        bytes[2024 + 52 + 9] = 2;
        let original = Archive::read(bytes.into()).unwrap();
        let edited = changed(&original, &[(SHARED, Some(vec![9].into()))]);
        let mut expected = contents(&original);
        expected.insert(SHARED, vec![9]);
        assert_eq!(contents(&edited), expected);
        assert_eq!(edited.resources[&SHARED].name, original.resources[&SHARED].name);
    }

    #[test]
    fn the_formats_limits_are_refused_by_name() {
        let many = |count| {
            (0..count).map(|id| (Key { id, ..SHARED }, Some(vec![0].into()))).collect::<Vec<_>>()
        };
        let full = changed(&Archive::empty(), &many(6553));
        let refusal = |key, bytes: Vec<u8>| {
            full.rewritten(&[(key, Some(bytes.into()))]).err().unwrap().to_string()
        };
        assert!(refusal(Key { id: 7000, ..SHARED }, vec![0]).contains("6553 resources"));
        assert!(refusal(SHARED, vec![0; 16 << 20]).contains("16 MiB"));
        let types =
            (0..5000u32).map(|n| (Key { tag: n.to_be_bytes(), id: 0 }, Some(vec![0].into())));
        let refusal = Archive::empty().rewritten(&types.collect::<Vec<_>>()).err().unwrap();
        assert!(refusal.to_string().contains("64 KiB"));
    }

    fn keys() -> impl Strategy<Value = Key> {
        let tags = [*b"\0SND", *b"ABC ", *b"A/B.", *b"tBMP", *b"NEW!"];
        (prop::sample::select(tags.to_vec()), prop::sample::select(vec![0, 1, 3, 7, 8]))
            .prop_map(|(tag, id)| Key { tag, id })
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn changes_match_a_plain_map(
            name in prop::sample::select(vec!["odd/front.mhk", "odd/gaps.mhk", "odd/named.mhk"]),
            commits in vec(btree_map(keys(), option::of(vec(any::<u8>(), 0..4)), 1..5), 1..5),
        ) {
            let mut archive = Archive::read(data(name).into()).unwrap();
            let mut model = contents(&archive);
            for commit in commits {
                let changes: Vec<_> = commit.iter().map(|(k, bytes)| (*k, bytes.clone().map(Blob::from))).collect();
                archive = changed(&archive, &changes);
                for (key, bytes) in commit {
                    match bytes {
                        Some(bytes) => model.insert(key, bytes),
                        None => model.remove(&key),
                    };
                }
                prop_assert_eq!(&contents(&archive), &model);
                prop_assert!(archive.tags().is_sorted());
                prop_assert!(archive.directory.types.iter().all(|t| t.ids.is_sorted_by_key(|row| row.value)));
            }
        }
    }
}
