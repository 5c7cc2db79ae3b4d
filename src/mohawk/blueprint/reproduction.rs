//! Defines what a blueprint makes of one file.

use crate::blob::Blob;
use crate::error::Result;

/// The stored bytes of one resource or image, as far as its file still gives them.
///
/// A blueprint converts no edit. For an edited file it gives a stand-in of the old size and form,
/// and the caller saves the file over that.
pub struct Reproduction {
    pub bytes: Blob,
    /// Whether these are the bytes that were extracted, and no stand-in.
    pub is_original: bool,
    /// Whether the file is known to be untouched, so that it need not be saved.
    pub is_as_extracted: bool,
}

impl Reproduction {
    pub(super) fn stand_in(bytes: Blob) -> Self {
        Self { bytes, is_original: false, is_as_extracted: false }
    }

    /// Returns bytes that are the original ones if they have this digest.
    pub(super) fn compared(bytes: Blob, digest: &str) -> Result<Self> {
        let is_original = bytes.short_digest()? == digest;
        Ok(Self { bytes, is_original, is_as_extracted: is_original })
    }
}
