//! An archive's header, and which bytes belong to which resource.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::ops::Range;

use super::directory::Directory;
use super::movies::Movie;
use super::quicktime;
use super::types::occurs_in_zoombinis;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Context, Result, ensure};

pub(super) const HEADER_BYTES: u64 = 28;

pub type Tag = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub tag: Tag,
    pub id: u16,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tag.escape_ascii(), self.id)
    }
}

pub struct Resource {
    pub name: Option<Vec<u8>>,
    /// An index into the file table.
    pub(super) entry: usize,
}

pub struct Archive {
    pub(super) file: Blob,
    pub(super) directory: Directory,
    pub(super) directory_at: u64,
    pub(super) movies: BTreeMap<usize, Movie>,
    pub resources: BTreeMap<Key, Resource>,
    /// Damage to the directory that costs single resources.
    pub flaws: Vec<String>,
    zoombinis: bool,
}

impl Archive {
    pub fn has_signature(head: &[u8]) -> bool {
        head.starts_with(b"MHWK") && head.get(8..12) == Some(b"RSRC")
    }

    /// Reads the header and the directory, and no resource.
    pub fn read(file: Blob) -> Result<Self> {
        let header = file.read(0, HEADER_BYTES as usize)?;
        let mut header = Reader::at(&header, 20);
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

    /// An archive with no resources, in the layout of Zoombinis.
    pub fn empty() -> Self {
        let mut file = b"MHWK\0\0\0\0RSRC\x01\0\0\x01".to_vec();
        file.resize(44, 0);
        file[29] = 4;
        Self::new(file.into(), Directory::empty(), 36)
    }

    fn new(file: Blob, directory: Directory, directory_at: u64) -> Self {
        let (mut resources, mut flaws) = (BTreeMap::new(), Vec::new());
        for kind in &directory.types {
            let names: HashMap<_, _> =
                kind.names.iter().rev().map(|row| (row.slot, row.value)).collect();
            for row in &kind.ids {
                let key = Key { tag: kind.tag, id: row.value };
                if !(1..=directory.entries.len()).contains(&row.slot.into()) {
                    flaws.push(format!("{key} is left out: it has no entry in the file table"));
                } else if let std::collections::btree_map::Entry::Vacant(place) =
                    resources.entry(key)
                {
                    let name = names.get(&row.slot).map(|&offset| directory.name_at(offset));
                    place.insert(Resource { name, entry: usize::from(row.slot) - 1 });
                } else {
                    flaws.push(format!("{key} is listed twice; the first is shown"));
                }
            }
        }
        let movies = Movie::all(&file, &directory, directory_at);
        let zoombinis = directory.types.iter().any(|t| marks_zoombinis(t.tag));
        Self { file, directory, directory_at, movies, resources, flaws, zoombinis }
    }

    /// The types, in the directory's order.
    pub fn tags(&self) -> impl Iterator<Item = Tag> {
        self.directory.types.iter().map(|kind| kind.tag)
    }

    pub fn keys_of(&self, tag: Tag) -> impl Iterator<Item = Key> {
        self.resources.range(Key { tag, id: 0 }..=Key { tag, id: u16::MAX }).map(|(key, _)| *key)
    }

    /// Where a resource lies in the file.
    pub fn extent(&self, key: Key) -> Option<Range<u64>> {
        Some(self.entry_extent(self.resources.get(&key)?.entry))
    }

    /// That of a damaged entry may reach past the file.
    pub(super) fn entry_extent(&self, index: usize) -> Range<u64> {
        let entry = &self.directory.entries[index];
        self.movies
            .get(&index)
            .map_or(entry.offset..entry.offset + entry.size, |movie| movie.survey().extent.clone())
    }

    /// As much of a resource as the file holds.
    pub fn verbatim(&self, key: Key) -> Option<Blob> {
        Some(self.file.slice(self.extent(key)?))
    }

    /// The same, but a movie's offsets count from its own start, so that it does not depend on its place.
    pub fn stored(&self, key: Key) -> Option<Blob> {
        let movie =
            self.movies.get(&self.resources.get(&key)?.entry).filter(|_| key.tag == quicktime::TAG);
        movie.and_then(Movie::free_standing).or_else(|| self.verbatim(key))
    }

    /// What [`Self::stored`] would give for bytes that are meant [`Self::verbatim`].
    pub fn content_of(&self, key: Key, verbatim: Blob) -> Blob {
        match self.stored(key).zip(self.extent(key)).filter(|_| key.tag == quicktime::TAG) {
            // They may have been copied out before the movie last moved.
            Some((current, _))
                if quicktime::is_placed_copy(&current, &verbatim).unwrap_or(false) =>
            {
                current
            }
            Some((_, extent)) => quicktime::rebased(&verbatim, extent.start, 0).unwrap_or(verbatim),
            None => verbatim,
        }
    }

    /// Whether a movie lies elsewhere than in `old`, so that its verbatim bytes differ.
    pub fn has_moved_movie(&self, key: Key, old: &Self) -> bool {
        key.tag == quicktime::TAG && self.extent(key) != old.extent(key)
    }

    /// Fails for a resource that reaches past the end of the file.
    pub fn check_whole(&self, key: Key) -> Result<()> {
        let extent = self.extent(key).unwrap_or_default();
        let whole = extent.is_empty() || extent.end <= self.file.len();
        ensure!(whole, damaged, "it reaches past the end of the archive");
        Ok(())
    }

    pub fn is_zoombinis(&self) -> bool {
        self.zoombinis
    }

    /// Whether its types show that another game's tools made it.
    pub fn is_foreign(&self) -> bool {
        !self.zoombinis && !self.tags().all(occurs_in_zoombinis)
    }

    pub(super) fn directory_extent(&self) -> Range<u64> {
        self.directory_at..self.directory_at + self.directory.stored.len() as u64
    }
}

pub(super) fn marks_zoombinis(tag: Tag) -> bool {
    matches!(&tag, b"\0SND" | b"SCRS" | b"NODE")
}
