//! Identifies resources.

use std::fmt;

/// A tag names a type of resource, such as `*b"tBMP"`. It can be any four bytes.
pub type Tag = [u8; 4];

/// Identifies a resource within an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// This is the resource's type.
    pub tag: Tag,
    /// This is the resource's number, which is unique within its type.
    pub id: u16,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tag.escape_ascii(), self.id)
    }
}
