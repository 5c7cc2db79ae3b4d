//! Reads the codec, size and rate of each track of a QuickTime movie.

use std::ops::Range;

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ParseResult, Result};
use crate::mohawk::container::quicktime::atoms;

/// A frame rate is judged from this many bytes of the table of durations.
const DURATION_BYTES: usize = 4096;

/// Says whether a track is video or sound, and gives its size and rate.
#[derive(Clone, Copy, PartialEq)]
pub enum TrackKind {
    Video { width: u16, height: u16, frames_per_second: f64 },
    Sound { channels: u16, bits: u16, rate: u16 },
}

/// Describes one track, as far as a warning needs.
pub struct QuickTimeTrack {
    pub codec: [u8; 4],
    pub kind: TrackKind,
    /// This says whether its chunk offsets are in a `co64` atom.
    pub has_long_offsets: bool,
}

/// Lists the video and sound tracks. One whose headers are missing or cut short is left out.
pub fn tracks(movie: &Blob) -> Result<Vec<QuickTimeTrack>> {
    let mut tracks = Vec::new();
    for atom in atoms(movie, find(movie, 0..movie.len(), &[b"moov"])?)? {
        if &atom.kind == b"trak" {
            tracks.extend(read_track(movie, atom.body).ok_unless_system()?.flatten());
        }
    }
    Ok(tracks)
}

/// Returns the body of the atom at the end of a path, or an empty range if there is none.
fn find(movie: &Blob, mut within: Range<u64>, path: &[&[u8; 4]]) -> Result<Range<u64>> {
    for &kind in path {
        match atoms(movie, within)?.into_iter().find(|atom| &atom.kind == kind) {
            Some(atom) => within = atom.body,
            None => return Ok(0..0),
        }
    }
    Ok(within)
}

fn read_track(movie: &Blob, track: Range<u64>) -> Result<Option<QuickTimeTrack>> {
    let media = find(movie, track, &[b"mdia"])?;
    let tables = find(movie, media.clone(), &[b"minf", b"stbl"])?;
    let start_of = |parent: &Range<u64>, kind: &[u8; 4], len: usize| -> Result<Vec<u8>> {
        Ok(movie.slice(find(movie, parent.clone(), &[kind])?).read(0, len)?.into_owned())
    };
    let description = start_of(&tables, b"stsd", 44)?;
    let word = |at| Reader::at(&description, at).u16();
    let kind = match &Reader::at(&start_of(&media, b"hdlr", 12)?, 8).array()? {
        b"vide" => {
            let header = start_of(&media, b"mdhd", 24)?;
            let scale_at = if header.first() == Some(&1) { 20 } else { 12 };
            let ticks_per_second = Reader::at(&header, scale_at).u32()?;
            let ticks = usual_duration(&start_of(&tables, b"stts", DURATION_BYTES)?);
            let frames_per_second = f64::from(ticks_per_second) / f64::from(ticks.max(1));
            TrackKind::Video { width: word(40)?, height: word(42)?, frames_per_second }
        }
        b"soun" => TrackKind::Sound { channels: word(32)?, bits: word(34)?, rate: word(40)? },
        _ => return Ok(None),
    };
    let codec = Reader::at(&description, 12).array()?;
    let has_long_offsets = !find(movie, tables, &[b"co64"])?.is_empty();
    Ok(Some(QuickTimeTrack { codec, kind, has_long_offsets }))
}

/// Returns the duration of the longest run of frames in an `stts` atom.
fn usual_duration(table: &[u8]) -> u32 {
    let mut reader = Reader::at(table, 8);
    let mut longest = (0, 0);
    while let Ok(frames) = reader.u32()
        && let Ok(duration) = reader.u32()
    {
        longest = longest.max((frames, duration));
    }
    longest.1
}
