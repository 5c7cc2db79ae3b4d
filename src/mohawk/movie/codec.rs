//! Shows `tMOV` resources as QuickTime files.
//!
//! See "QuickTime offsets" in docs/formats.md.

use super::warnings::warn_of_changes;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::Asset;
use crate::media::file_info::FileInfo;
use crate::media::picture::Palette;
use crate::mohawk::codec::{Codec, Inspection, SaveContext};
use crate::mohawk::container::quicktime;
use crate::mohawk::round_trip::RoundTrip;

pub const QUICKTIME_EXTENSION: &str = "mov";

const ATOM_HEADER_BYTES: u64 = 8;

/// Passes a movie through once its tables of chunk offsets have been checked. The archive itself
/// adjusts those offsets on the way in and out.
pub struct MovieCodec;

impl Codec for MovieCodec {
    fn extension(&self) -> &'static str {
        QUICKTIME_EXTENSION
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        quicktime::offset_tables(stored, 0)?;
        Ok(Inspection::File(FileInfo::new(QUICKTIME_EXTENSION, stored.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(stored.clone()))
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        quicktime::offset_tables(saved, 0).map_err(Error::in_saved_file)?;
        warn_of_changes(saved, saving.old, saving.warnings)?;
        Ok(saved.clone())
    }

    fn padded(&self, stored: &Blob, len: u64) -> Result<Option<Blob>> {
        // Players pass over a `free` atom, which takes at least its header.
        let Some(gap @ ATOM_HEADER_BYTES..) = len.checked_sub(stored.len()) else {
            return Ok(None);
        };
        let header = [(gap as u32).to_be_bytes(), *b"free"].concat();
        let zeros = Blob::repeating(0, gap - ATOM_HEADER_BYTES);
        Ok(Some(Blob::join([stored.clone(), header.into(), zeros])))
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        RoundTrip::of_unconverted(stored)
    }
}
