//! Checks a rewritten archive against the changes that were asked for.
//!
//! What is expected is worked out from the old archive and the changes alone. It shares no logic
//! with the rewriter, so a mistake there cannot hide itself here.

use std::collections::{BTreeMap, BTreeSet};

use super::change::Change;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, ParseResult, Result, ensure};
use crate::mohawk::container::archive::{Archive, Attributes, HEADER_BYTES};
use crate::mohawk::container::key::Key;
use crate::mohawk::container::quicktime;

/// Lists every resource that the new archive must have.
pub struct ExpectedArchive(BTreeMap<Key, ExpectedResource>);

/// Describes one resource as the new archive must have it.
struct ExpectedResource {
    attributes: Attributes,
    /// This is the size that the file table must state.
    stated_len: u64,
    /// The resource must start with these bytes. Unless its entry is damaged, they are all of it.
    content: Blob,
    position: AllowedPosition,
    is_edited: bool,
}

/// Says where a resource may lie in the new archive.
enum AllowedPosition {
    Anywhere,
    /// It is a movie that may lie anywhere, with its chunk offsets patched to match.
    Patched,
    /// It is a movie that must stay at this offset.
    Pinned(u64),
}

impl ExpectedArchive {
    pub fn new(old: &Archive, changes: &[Change]) -> Result<Self> {
        let mut resources = BTreeMap::new();
        let mut changed = BTreeSet::new();
        for change in changes {
            ensure!(changed.insert(change.key), invalid, "{} is changed twice", change.key);
            if let Some(content) = &change.content {
                resources.insert(change.key, ExpectedResource::edited(old, change, content)?);
            }
        }
        for &key in old.resources.keys().filter(|key| !changed.contains(key)) {
            resources.insert(key, ExpectedResource::untouched(old, key)?);
        }
        Ok(Self(resources))
    }

    /// Checks the `staged` file, which was written from the `planned` bytes.
    pub fn check(&self, planned: &Blob, staged: &Blob) -> Result<Archive> {
        self.compare(planned, staged).map_err(Error::in_own_output)
    }

    fn compare(&self, planned: &Blob, staged: &Blob) -> Result<Archive> {
        planned.check_copy(staged)?;
        let header = staged.read(0, HEADER_BYTES as usize)?;
        ensure!(Archive::has_signature(&header), damaged, "it does not start as an archive");
        let new = Archive::read(staged.clone())?;
        if let Some(key) = new.resources.keys().find(|key| !self.0.contains_key(key)) {
            return Err(Error::damaged(format_args!("{key} should not be there")));
        }
        for (&key, expected) in &self.0 {
            // The planned bytes know which range of the old file they come from, so an untouched
            // resource is compared without being read.
            let file = if expected.is_edited { staged } else { planned };
            expected.compare(&new, key, file).within(key)?;
        }
        Ok(new)
    }
}

impl ExpectedResource {
    fn edited(old: &Archive, change: &Change, content: &Blob) -> Result<Self> {
        let is_movie = change.key.tag == quicktime::TAG
            && quicktime::offset_tables(content, 0).ok_unless_system()?.is_some();
        Ok(Self {
            attributes: change.attributes_in(old),
            stated_len: content.len(),
            content: content.clone(),
            position: if is_movie { AllowedPosition::Patched } else { AllowedPosition::Anywhere },
            is_edited: true,
        })
    }

    fn untouched(old: &Archive, key: Key) -> Result<Self> {
        let index = old.resources[&key].entry;
        let entry = old.directory().entries()[index];
        let (content, position) = match old.movie_layout(index)? {
            Some(layout) => match layout.standalone(old.file()) {
                Some(movie) => (movie, AllowedPosition::Patched),
                None => (old.file().slice(layout.extent()), AllowedPosition::Pinned(entry.offset)),
            },
            None => (Self::own_bytes(old, entry.offset, entry.size), AllowedPosition::Anywhere),
        };
        let attributes = old.attributes(key).unwrap_or_default();
        Ok(Self { attributes, stated_len: entry.size, content, position, is_edited: false })
    }

    /// Returns the bytes that an entry can expect to keep. A damaged one may run past the end of
    /// the file, or into the header or the directory, which every rewrite changes.
    fn own_bytes(old: &Archive, offset: u64, size: u64) -> Blob {
        let directory = old.directory_extent();
        if offset < HEADER_BYTES || offset + size > old.file().len() {
            Blob::default()
        } else if offset < directory.end {
            old.file().slice(offset..directory.start.min(offset + size))
        } else {
            old.file().slice(offset..offset + size)
        }
    }

    /// Checks the resource that the directory of `new` locates in `file`.
    fn compare(&self, new: &Archive, key: Key, file: &Blob) -> Result<()> {
        let resource = new.resources.get(&key).ok_or_else(|| Error::damaged("it is missing"))?;
        let has_attributes = new.attributes(key).as_ref() == Some(&self.attributes);
        ensure!(has_attributes, damaged, "it has another name or other flags");
        let entry = new.directory().entries()[resource.entry];
        let found = entry.size;
        let wanted = self.stated_len;
        ensure!(found == wanted, damaged, "it has {found} bytes, not {wanted}");

        let in_place = file.slice(entry.offset..entry.offset + self.content.len());
        let content = match self.position {
            AllowedPosition::Anywhere => in_place,
            AllowedPosition::Pinned(offset) => {
                ensure!(entry.offset == offset, damaged, "it has moved, which it cannot bear");
                in_place
            }
            AllowedPosition::Patched => {
                let movie =
                    new.movie_layout(resource.entry)?.and_then(|found| found.standalone(file));
                movie.ok_or_else(|| Error::damaged("its chunk offsets are wrong"))?
            }
        };
        ensure!(content.same_as(&self.content)?, damaged, "it holds other bytes");
        Ok(())
    }
}
