//! What every resource type can do.

use std::collections::BTreeMap;

use super::bank::Bank;
use crate::blob::Blob;
use crate::error::Result;
use crate::media::matching::Target;
use crate::media::picture::Palette;
use crate::media::shape::FileShape;
use crate::media::{Asset, Notes};

/// Converts one type of resource to and from the file that shows it.
pub trait Codec: Sync {
    /// The extension under which a new resource of this type is saved.
    fn extension(&self) -> &'static str;

    /// Checks the headers. A resource that fails here is shown as `.bin`.
    fn inspect(&self, stored: &Blob) -> Result<Shape>;

    /// `shared` colours a picture that has no palette of its own.
    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset>;

    /// The bytes to store. A save that means the same as the old resource gives its bytes back.
    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob>;

    /// Decodes, encodes again with the junk carried over, and compares.
    fn reproduce(&self, stored: &Blob) -> Result<Likeness>;
}

pub enum Shape {
    File(FileShape),
    Bank(Bank),
}

/// The circumstances of one save.
pub struct Saving<'a> {
    /// The resource being replaced, or `None` for a new one.
    pub old: Option<&'a Blob>,
    /// The others of its type, or of its bank. A new resource takes their most common form.
    pub peers: &'a [Blob],
    pub shared: &'a Target,
    pub notes: &'a mut Notes,
}

/// The value that occurs most often, and among several the least.
pub fn most_common<T: Ord>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(value, _)| value)
}

/// How our encoding of a resource compares with the stored one. Later is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Identical,
    /// It decodes, but the tool that encoded it is unknown, so its bytes are not expected back.
    Decoded,
    Different,
}

impl Likeness {
    pub fn of(ours: &Blob, stored: &Blob) -> Result<Self> {
        Ok(if ours.same_as(stored)? { Self::Identical } else { Self::Different })
    }

    /// For a format whose original tool is not known well enough to imitate.
    pub fn excused(self) -> Self {
        self.min(Self::Decoded)
    }
}

pub struct Raw;

impl Codec for Raw {
    fn extension(&self) -> &'static str {
        "bin"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        Ok(Shape::File(FileShape::new("bin", stored.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(stored.clone()))
    }

    fn encode(&self, saved: &Blob, _: &mut Saving) -> Result<Blob> {
        Ok(saved.clone())
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        stored.digest().map(|_| Likeness::Decoded)
    }
}
