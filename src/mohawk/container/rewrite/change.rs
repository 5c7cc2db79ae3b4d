//! Describes one change to an archive.

use std::fmt;

use crate::blob::Blob;
use crate::mohawk::container::archive::{Archive, Attributes};
use crate::mohawk::container::key::Key;

/// Replaces, adds or removes one resource.
#[derive(Clone)]
pub struct Change {
    pub(crate) key: Key,
    /// These are the bytes to store, or `None` to remove the resource.
    pub(crate) content: Option<Blob>,
    /// These are the name and flags to give it. Without them, an existing resource keeps its own.
    pub(crate) attributes: Option<Attributes>,
}

impl Change {
    /// Adds a resource, or replaces the one under `key`. `bytes` are in the form that
    /// [`Archive::stored_bytes`] returns.
    ///
    /// A replaced resource keeps its name and flags. A new one has no name, and the flags that are
    /// most common in its type.
    pub fn store(key: Key, bytes: impl Into<Vec<u8>>) -> Self {
        Self::put(key, bytes.into().into())
    }

    /// Does what [`Self::store`] does, with bytes that need not be in memory.
    pub(crate) fn put(key: Key, content: Blob) -> Self {
        Self { key, content: Some(content), attributes: None }
    }

    /// Removes the resource under `key`, if there is one.
    pub fn remove(key: Key) -> Self {
        Self { key, content: None, attributes: None }
    }

    /// Sets the name and flags of the resource that this change stores.
    ///
    /// A name has at most 255 bytes, none of them zero. The low three bits of `flags` must be
    /// clear, because the format uses them for the size.
    #[must_use]
    pub fn with_attributes(self, name: Option<Vec<u8>>, flags: u8) -> Self {
        Self { attributes: Some(Attributes { name, flags }), ..self }
    }

    /// Returns the name and flags that the resource has once this change is made to `archive`.
    pub(super) fn attributes_in(&self, archive: &Archive) -> Attributes {
        let known = self.attributes.clone().or_else(|| archive.attributes(self.key));
        known.unwrap_or_else(|| archive.attributes_for_new(self.key.tag))
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("key", &self.key)
            .field("bytes", &self.content.as_ref().map(Blob::len))
            .field("attributes", &self.attributes)
            .finish()
    }
}
