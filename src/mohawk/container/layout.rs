//! Takes an archive apart in the order of its bytes, and writes the directory for such a list.

use std::ops::Range;

use super::archive::{Archive, Attributes, HEADER_BYTES};
use super::directory::{Directory, FileEntry, MAX_ENTRIES};
use super::key::Key;
use crate::blob::Blob;
use crate::error::Result;

/// A stretch of an archive's file.
pub enum ArchivePart {
    /// This is the header, a gap, or resources that share bytes.
    Other(Blob),
    Directory(Blob),
    Resource(Placement, Blob),
}

/// Holds what the directory says about a resource.
#[derive(Clone)]
pub struct Placement {
    pub key: Key,
    pub attributes: Attributes,
    pub extent: Range<u64>,
}

impl Archive {
    /// Lists the parts that give the whole file when they are joined.
    pub(crate) fn parts(&self) -> Result<Vec<ArchivePart>> {
        let file = self.file();
        let directory = self.directory_extent();
        let mut extents = vec![(0..HEADER_BYTES, None), (directory.clone(), None)];
        for (&key, resource) in &self.resources {
            extents.push((self.entry_extent(resource.entry)?, Some(key)));
        }
        extents.sort_by_key(|(extent, key)| {
            (extent.start, extent.end, key.map(|key| self.resources[&key].entry))
        });

        let mut parts = Vec::new();
        let mut written = 0;
        let mut reached = 0;
        for (index, (extent, key)) in extents.iter().enumerate() {
            let next = extents[index + 1..].iter().find(|(next, _)| !next.is_empty());
            let is_alone = extent.start >= reached
                && extent.end <= file.len()
                && next.is_none_or(|(next, _)| next.start >= extent.end);
            if !extent.is_empty() {
                reached = reached.max(extent.end);
            }
            let bytes = file.slice(extent.clone());
            let part = match *key {
                None if *extent == directory => ArchivePart::Directory(bytes),
                Some(key) if is_alone => {
                    let attributes = self.attributes(key).unwrap_or_default();
                    ArchivePart::Resource(
                        Placement { key, attributes, extent: extent.clone() },
                        bytes,
                    )
                }
                _ => continue,
            };
            if extent.start > written {
                parts.push(ArchivePart::Other(file.slice(written..extent.start)));
            }
            parts.push(part);
            written = extent.end;
        }
        if written < file.len() {
            parts.push(ArchivePart::Other(file.after(written)));
        }
        Ok(parts)
    }
}

/// Returns the directory that we would write for these resources, or nothing if they do not fit.
///
/// Complete trees store how theirs differs from this, so it must be the same in every release.
pub fn usual_directory(resources: &[Placement]) -> Vec<u8> {
    if resources.len() > MAX_ENTRIES {
        return Vec::new();
    }
    let mut directory = Directory::empty();
    for Placement { key, attributes, extent } in resources {
        let mut entry = FileEntry::default();
        entry.offset = extent.start;
        entry.size = extent.end - extent.start;
        entry.flags = attributes.flags;
        let index = directory.push_entry(entry);
        directory.add_id(*key, index);
        if let Some(name) = &attributes.name {
            directory.set_name(key.tag, index, Some(name));
        }
    }
    if directory.store_tables().is_err() {
        return Vec::new();
    }
    directory.store_entries();
    directory.stored().to_vec()
}
