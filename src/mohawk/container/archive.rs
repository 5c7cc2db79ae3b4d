//! Reads an archive's header, and finds the bytes of each resource.
//!
//! See "Container" in docs/formats.md.

use std::collections::{BTreeMap, HashMap, btree_map};
use std::fmt;
use std::ops::Range;

use super::directory::Directory;
use super::key::{Key, Tag};
use super::movies::{EmbeddedMovie, MovieLayout};
use super::quicktime;
use super::zoombinis_tags::{marks_zoombinis, occurs_in_zoombinis, rules_out_zoombinis};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{ErrorContext, ParseResult, Result, ensure};
use crate::mohawk::most_common::most_common;

pub(super) const HEADER_BYTES: u64 = 28;
/// The header has the directory's offset here, and then the file table's.
const DIRECTORY_FIELD_AT: usize = 20;
/// This is the version of the format that every known archive states.
const VERSION: u16 = 0x0100;
/// This value of the header's compaction field says that the file may hold unused bytes.
const MAY_HAVE_GAPS: u16 = 1;
/// The tools of Zoombinis leave these unused bytes between the header and the data.
const ZOOMBINIS_FILLER: [u8; 8] = [0, 4, 0, 0, 0, 0, 0, 0];

/// Holds what the directory lists under one key.
pub struct Resource {
    pub name: Option<Vec<u8>>,
    /// This is the index of the resource's entry in the file table.
    pub(super) entry: usize,
}

/// Holds what the directory says about a resource, apart from where its bytes are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub name: Option<Vec<u8>>,
    pub flags: u8,
}

/// Gives access to the resources of a Mohawk archive.
///
/// Only its directory is held in memory, and a resource is read when it is asked for. An archive
/// never changes: [`Archive::write_changed`] writes a new one.
pub struct Archive {
    file: Blob,
    directory: Directory,
    directory_at: u64,
    /// These are the QuickTime movies, by their index in the file table.
    movies: BTreeMap<usize, EmbeddedMovie>,
    pub(crate) resources: BTreeMap<Key, Resource>,
    /// Each message describes damage to the directory that affects only one resource.
    pub(crate) flaws: Vec<String>,
    is_zoombinis: bool,
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive")
            .field("bytes", &self.file.len())
            .field("resources", &self.resources.len())
            .finish_non_exhaustive()
    }
}

impl Archive {
    /// Returns whether a file that starts with `head` is an archive. It needs 12 bytes.
    pub(crate) fn has_signature(head: &[u8]) -> bool {
        head.starts_with(b"MHWK") && head.get(8..12) == Some(b"RSRC")
    }

    /// Reads the header and the directory. No resource is read.
    pub(crate) fn read(file: Blob) -> Result<Self> {
        let header = file.read(0, HEADER_BYTES as usize)?;
        let mut header = Reader::at(&header, DIRECTORY_FIELD_AT);
        let directory_at = u64::from(header.u32().within("header")?);
        let table_at = header.u16().within("header")?;
        let len = file.len();
        ensure!(directory_at >= HEADER_BYTES, damaged, "its directory lies inside its header");
        ensure!(
            directory_at < len,
            damaged,
            "cut short: its directory should be at byte {directory_at}, but the file has {len}"
        );
        let directory = Directory::read(&file.after(directory_at), table_at.into())?;
        Ok(Self::new(file, directory, directory_at))
    }

    /// Returns an archive with no resources, laid out as those of Zoombinis are.
    pub fn empty() -> Self {
        // The header's lengths and offsets stay zero here, because every rewrite fills them in.
        let mut file = b"MHWK\0\0\0\0RSRC".to_vec();
        file.put_u16(VERSION);
        file.put_u16(MAY_HAVE_GAPS);
        file.resize(HEADER_BYTES as usize, 0);
        file.extend(ZOOMBINIS_FILLER);
        let directory = Directory::empty();
        let directory_at = file.len() as u64;
        file.extend(directory.stored());
        Self::new(file.into(), directory, directory_at)
    }

    fn new(file: Blob, directory: Directory, directory_at: u64) -> Self {
        let mut resources = BTreeMap::new();
        let mut flaws = Vec::new();
        for kind in directory.types() {
            let names: HashMap<_, _> =
                kind.names.iter().rev().map(|row| (row.slot, row.value)).collect();
            for row in &kind.ids {
                let key = Key { tag: kind.tag, id: row.value };
                if !(1..=directory.entries().len()).contains(&row.slot.into()) {
                    flaws.push(format!("{key} is left out: it has no entry in the file table"));
                } else if let btree_map::Entry::Vacant(place) = resources.entry(key) {
                    let name = names.get(&row.slot).map(|&offset| directory.name_at(offset));
                    place.insert(Resource { name, entry: usize::from(row.slot) - 1 });
                } else {
                    flaws.push(format!("{key} is listed twice; the first is shown"));
                }
            }
        }
        let directory_extent = directory_at..directory_at + directory.stored().len() as u64;
        let movies = EmbeddedMovie::all(&directory, directory_extent, HEADER_BYTES..file.len());
        let tags = || directory.types().iter().map(|table| table.tag);
        let is_zoombinis = tags().any(marks_zoombinis) && !tags().any(rules_out_zoombinis);
        Self { file, directory, directory_at, movies, resources, flaws, is_zoombinis }
    }

    /// Lists the types in the directory's order.
    pub(crate) fn tags(&self) -> impl Iterator<Item = Tag> {
        self.directory.types().iter().map(|kind| kind.tag)
    }

    /// Lists the resources of a type by ascending id.
    pub(crate) fn keys_of(&self, tag: Tag) -> impl Iterator<Item = Key> {
        self.resources.range(Key { tag, id: 0 }..=Key { tag, id: u16::MAX }).map(|(key, _)| *key)
    }

    /// Returns a resource's name and flags, if it exists.
    pub(crate) fn attributes(&self, key: Key) -> Option<Attributes> {
        let resource = self.resources.get(&key)?;
        let flags = self.directory.entries()[resource.entry].flags;
        Some(Attributes { name: resource.name.clone(), flags })
    }

    /// Returns what a new resource of a type gets: no name, and the type's most common flags.
    pub(crate) fn attributes_for_new(&self, tag: Tag) -> Attributes {
        let entries = self.keys_of(tag).map(|key| self.resources[&key].entry);
        let flags = most_common(entries.map(|entry| self.directory.entries()[entry].flags));
        Attributes { name: None, flags: flags.unwrap_or(0) }
    }

    /// Returns where a resource starts in the file.
    pub(crate) fn offset(&self, key: Key) -> Option<u64> {
        Some(self.directory.entries()[self.resources.get(&key)?.entry].offset)
    }

    /// Lists the resources whose bytes run into those of the next one in the file. The others are
    /// disjoint, and one damaged size puts only its own resource on the list.
    pub(crate) fn overlapping_keys(&self) -> Vec<Key> {
        let mut places = Vec::new();
        for (&key, resource) in &self.resources {
            let entry = &self.directory.entries()[resource.entry];
            places.push((entry.offset, entry.size, key));
        }
        places.sort_unstable();
        let mut keys = Vec::new();
        for (&(offset, size, key), &(next, ..)) in places.iter().zip(places.iter().skip(1)) {
            // A movie may be longer than its entry says, so equal offsets count at any size.
            if offset == next || offset + size > next {
                keys.push(key);
            }
        }
        keys
    }

    /// Returns the layout of the movie in an entry of the file table, if the entry is a movie.
    pub(super) fn movie_layout(&self, entry: usize) -> Result<Option<&MovieLayout>> {
        self.movies.get(&entry).map(|movie| movie.layout(&self.file)).transpose()
    }

    /// Returns where an entry's bytes lie. Those of a damaged entry may reach past the file.
    pub(super) fn entry_extent(&self, index: usize) -> Result<Range<u64>> {
        let entry = &self.directory.entries()[index];
        Ok(match self.movie_layout(index)? {
            Some(movie) => movie.extent(),
            None => entry.offset..entry.offset + entry.size,
        })
    }

    /// Returns a resource's bytes exactly as the file has them, as far as it holds them.
    pub(crate) fn verbatim(&self, key: Key) -> Result<Option<Blob>> {
        let Some(resource) = self.resources.get(&key) else { return Ok(None) };
        Ok(Some(self.file.slice(self.entry_extent(resource.entry)?)))
    }

    /// Returns a resource's bytes in a form that does not depend on its place in the archive.
    /// That differs from [`Self::verbatim`] only for a movie, whose offsets count from its start.
    pub(crate) fn stored(&self, key: Key) -> Result<Option<Blob>> {
        if key.tag == quicktime::TAG
            && let Some(resource) = self.resources.get(&key)
            && let Some(layout) = self.movie_layout(resource.entry)?
            && let Some(movie) = layout.standalone(&self.file)
        {
            return Ok(Some(movie));
        }
        self.verbatim(key)
    }

    /// Converts bytes for `key` from the form of [`Self::verbatim`] to that of [`Self::stored`].
    pub(crate) fn stored_from_verbatim(&self, key: Key, verbatim: Blob) -> Result<Blob> {
        if key.tag != quicktime::TAG {
            return Ok(verbatim);
        }
        let Some(current) = self.stored(key)? else { return Ok(verbatim) };
        let Some(offset) = self.offset(key) else { return Ok(verbatim) };
        // The bytes may have been copied out before the movie last moved.
        if quicktime::is_placed_copy(&current, &verbatim).ok_unless_system()? == Some(true) {
            return Ok(current);
        }
        Ok(quicktime::rebased(&verbatim, offset, 0).ok_unless_system()?.unwrap_or(verbatim))
    }

    /// Returns whether a movie lies elsewhere than in `old`, so that its verbatim bytes differ.
    pub(crate) fn has_moved_movie(&self, key: Key, old: &Self) -> bool {
        key.tag == quicktime::TAG && self.offset(key) != old.offset(key)
    }

    /// Returns whether a resource is a movie whose offsets cannot be patched, so it must not move.
    pub(crate) fn is_pinned(&self, key: Key) -> Result<bool> {
        let Some(resource) = self.resources.get(&key) else { return Ok(false) };
        Ok(self.movie_layout(resource.entry)?.is_some_and(MovieLayout::is_pinned))
    }

    /// Checks that a resource does not reach past the end of the file.
    pub(crate) fn check_whole(&self, key: Key) -> Result<()> {
        let Some(resource) = self.resources.get(&key) else { return Ok(()) };
        let extent = self.entry_extent(resource.entry)?;
        let whole = extent.is_empty() || extent.end <= self.file.len();
        ensure!(whole, damaged, "it reaches past the end of the archive");
        Ok(())
    }

    /// Returns whether the archive's types show that it belongs to Zoombinis.
    pub(crate) fn is_zoombinis(&self) -> bool {
        self.is_zoombinis
    }

    /// Returns whether the archive's types show that it belongs to a game other than Zoombinis.
    pub(crate) fn is_foreign(&self) -> bool {
        !self.is_zoombinis && !self.tags().all(occurs_in_zoombinis)
    }

    /// Returns whether its header is followed by the unused bytes that [`Self::empty`] has.
    pub(crate) fn has_filler(&self) -> Result<bool> {
        Ok(*self.file.read(HEADER_BYTES, ZOOMBINIS_FILLER.len())? == ZOOMBINIS_FILLER)
    }

    /// Returns the whole file.
    pub(super) fn file(&self) -> &Blob {
        &self.file
    }

    pub(super) fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Returns all the bytes that an entry may take, if it is a movie that must not move.
    pub(super) fn pinned_extent(&self, entry: usize) -> Result<Option<Range<u64>>> {
        match self.movies.get(&entry) {
            Some(movie) if movie.layout(&self.file)?.is_pinned() => Ok(Some(movie.max_extent())),
            _ => Ok(None),
        }
    }

    /// Returns where the directory lies in the file, with the file table.
    pub(super) fn directory_extent(&self) -> Range<u64> {
        self.directory_at..self.directory_at + self.directory.stored().len() as u64
    }
}
