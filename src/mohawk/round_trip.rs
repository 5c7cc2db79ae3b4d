//! Describes how well a resource survives being decoded and encoded again.

use crate::blob::Blob;
use crate::error::Result;

/// Says how our encoding of a resource compares with the stored one. Later variants are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RoundTrip {
    /// Our encoding is the stored bytes.
    Identical,
    /// The resource decodes. The tool that encoded it is unknown, so its bytes are not expected
    /// back.
    Decoded,
    /// Our encoding should have been the stored bytes, and is not.
    Different,
}

impl RoundTrip {
    /// Compares our encoding with the stored one.
    pub fn of(ours: &Blob, stored: &Blob) -> Result<Self> {
        Ok(if ours.same_as(stored)? { Self::Identical } else { Self::Different })
    }

    /// Reads all of a resource that is served as it is stored, since nothing else can go wrong.
    pub fn of_unconverted(stored: &Blob) -> Result<Self> {
        stored.digest()?;
        Ok(Self::Decoded)
    }

    /// Turns `Different` into `Decoded`, for a format whose original tool we cannot imitate.
    pub fn allowing_mismatch(self) -> Self {
        self.min(Self::Decoded)
    }
}
