//! Counts the strips that each frame of a Cinepak track is divided into.

use super::tracks::{QuickTimeTrack, find};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::Result;
use crate::limits;

/// A frame's header ends with its number of strips, which is at this offset.
const STRIP_COUNT_OFFSET: u64 = 8;
const FRAME_HEADER_BYTES: u64 = 10;

/// Returns the first frame's number of strips, and the greatest number that any frame has.
pub fn strip_counts(movie: &Blob, track: &QuickTimeTrack) -> Result<(u16, u16)> {
    let mut counts = Vec::new();
    for (offset, len) in samples(movie, track)? {
        if len >= FRAME_HEADER_BYTES {
            counts.push(Reader::new(&movie.read(offset + STRIP_COUNT_OFFSET, 2)?).u16()?);
        }
    }
    let first = counts.first().copied().unwrap_or(0);
    Ok((first, counts.into_iter().max().unwrap_or(0)))
}

/// Returns the offset and the length of each sample, up to the most frames that a movie may have.
fn samples(movie: &Blob, track: &QuickTimeTrack) -> Result<Vec<(u64, u64)>> {
    // Each table starts with a version and flags, which are skipped.
    let table = |kind: &[u8; 4]| -> Result<Vec<u8>> {
        let body = movie.slice(find(movie, track.tables.clone(), &[kind])?);
        Ok(body.read(4, 12 * limits::MOVIE_FRAMES)?.into_owned())
    };
    let size_table = table(b"stsz")?;
    let mut sizes = Reader::new(&size_table);
    let common_size = sizes.u32()?;
    let sample_count = (sizes.u32()? as usize).min(limits::MOVIE_FRAMES);

    // A run gives the number of its first chunk, and how many samples each of its chunks has.
    let run_table = table(b"stsc")?;
    let mut runs = Reader::at(&run_table, 4);
    let chunk_table = table(b"stco")?;
    let mut chunks = Reader::new(&chunk_table);
    let mut samples_per_chunk = 0;
    let mut samples = Vec::new();
    for chunk in 1..=chunks.u32()? {
        if runs.clone().u32().is_ok_and(|first_chunk| first_chunk <= chunk) {
            runs.u32()?;
            samples_per_chunk = runs.u32()? as usize;
            let _description = runs.u32()?;
        }
        let mut offset = u64::from(chunks.u32()?);
        for _ in 0..samples_per_chunk.min(sample_count - samples.len()) {
            let len = u64::from(if common_size == 0 { sizes.u32()? } else { common_size });
            samples.push((offset, len));
            offset += len;
        }
    }
    Ok(samples)
}
