//! Reads the codec, size and timing of each track of a QuickTime movie.

use std::ops::Range;

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ParseResult, Result};
use crate::mohawk::container::quicktime::atoms;

/// A frame rate is judged from this many bytes of the table of durations.
const DURATION_BYTES: usize = 4096;
/// A matrix has nine numbers. The first scales the width, and the fifth the height.
const MATRIX_BYTES: u64 = 36;
/// This number of a matrix stands for a factor of 1.
const UNIT_SCALE: u64 = 1 << 16;

/// Says whether a track is video or sound, and gives its size and rate.
#[derive(Clone, Copy, PartialEq)]
pub enum TrackKind {
    /// A frame lasts `frame_ticks` of the track's clock.
    Video {
        width: u16,
        height: u16,
        frame_ticks: u32,
    },
    Sound {
        channels: u16,
        bits: u16,
        rate: u16,
    },
}

/// The timescale and the length of a movie or of a track.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub ticks_per_second: u32,
    pub ticks: u64,
}

/// Describes one track.
pub struct QuickTimeTrack {
    pub codec: [u8; 4],
    pub kind: TrackKind,
    pub timing: Timing,
    /// This says whether its chunk offsets are in a `co64` atom.
    pub has_long_offsets: bool,
    /// Where the body of its `stbl` atom lies, which has the tables of its samples.
    pub tables: Range<u64>,
    /// Where its matrix lies.
    matrix: Range<u64>,
}

/// What the headers of a movie say.
pub struct MovieHeaders {
    pub file: Blob,
    pub timing: Timing,
    /// The video and sound tracks. One whose headers are missing or cut short is left out.
    pub tracks: Vec<QuickTimeTrack>,
    /// Where the whole movie's matrix lies.
    matrix: Range<u64>,
}

impl MovieHeaders {
    pub fn read(file: &Blob) -> Result<Self> {
        let movie = find(file, 0..file.len(), &[b"moov"])?;
        let header = find(file, movie.clone(), &[b"mvhd"])?;
        let mut tracks = Vec::new();
        for atom in atoms(file, movie)? {
            if &atom.kind == b"trak" {
                tracks.extend(read_track(file, atom.body).ok_unless_system()?.flatten());
            }
        }
        let timing = read_timing(file, &header).ok_unless_system()?.unwrap_or_default();
        Ok(Self { file: file.clone(), timing, tracks, matrix: find_matrix(file, &header, 36)? })
    }

    pub fn video(&self) -> Option<&QuickTimeTrack> {
        self.tracks.iter().find(|track| matches!(track.kind, TrackKind::Video { .. }))
    }

    pub fn sound(&self) -> Option<&QuickTimeTrack> {
        self.tracks.iter().find(|track| matches!(track.kind, TrackKind::Sound { .. }))
    }

    /// Returns the width and height at which it is drawn. Both its matrices scale its frames.
    pub fn size_on_screen(&self) -> Result<Option<(usize, usize)>> {
        let Some(video) = self.video() else { return Ok(None) };
        let TrackKind::Video { width, height, .. } = video.kind else { return Ok(None) };
        let mut sides = [u64::from(width), u64::from(height)];
        for matrix in [&video.matrix, &self.matrix] {
            let matrix = self.file.slice(matrix.clone());
            let matrix = matrix.bytes()?;
            for (side, at) in sides.iter_mut().zip([0, 16]) {
                if let Ok(scale) = Reader::at(&matrix, at).u32() {
                    *side = *side * u64::from(scale) / UNIT_SCALE;
                }
            }
        }
        Ok(Some((sides[0] as usize, sides[1] as usize)))
    }

    /// Returns the movie with the matrices of `other`, so that it is scaled as that one is.
    #[cfg(feature = "cli")]
    pub fn scaled_like(&self, other: &Self) -> Blob {
        let mut places = vec![(&self.matrix, &other.matrix)];
        if let (Some(ours), Some(theirs)) = (self.video(), other.video()) {
            places.push((&ours.matrix, &theirs.matrix));
        }
        let mut file = self.file.clone();
        for (ours, theirs) in places {
            if !ours.is_empty() && !theirs.is_empty() {
                let matrix = other.file.slice(theirs.clone());
                file = Blob::join([file.slice(0..ours.start), matrix, file.after(ours.end)]);
            }
        }
        file
    }
}

/// Returns the body of the atom at the end of a path, or an empty range if there is none.
pub fn find(movie: &Blob, mut within: Range<u64>, path: &[&[u8; 4]]) -> Result<Range<u64>> {
    for &kind in path {
        match atoms(movie, within)?.into_iter().find(|atom| &atom.kind == kind) {
            Some(atom) => within = atom.body,
            None => return Ok(0..0),
        }
    }
    Ok(within)
}

/// Returns whether a header atom is of version 1, whose three times take 64 bits each.
fn has_long_times(movie: &Blob, header: &Range<u64>) -> Result<bool> {
    Ok(movie.slice(header.clone()).read(0, 1)?.first() == Some(&1))
}

/// Reads an `mvhd` or an `mdhd` atom.
fn read_timing(movie: &Blob, header: &Range<u64>) -> Result<Timing> {
    let bytes = movie.slice(header.clone()).read(0, 32)?.into_owned();
    if has_long_times(movie, header)? {
        let mut reader = Reader::at(&bytes, 20);
        Ok(Timing { ticks_per_second: reader.u32()?, ticks: u64::from_be_bytes(reader.array()?) })
    } else {
        let mut reader = Reader::at(&bytes, 12);
        Ok(Timing { ticks_per_second: reader.u32()?, ticks: reader.u32()?.into() })
    }
}

/// Locates the matrix that a header atom of version 0 has at `offset`. The range is empty if the
/// atom is cut short.
fn find_matrix(movie: &Blob, header: &Range<u64>, offset: u64) -> Result<Range<u64>> {
    let longer_times = if has_long_times(movie, header)? { 12 } else { 0 };
    let start = header.start + offset + longer_times;
    Ok(if start + MATRIX_BYTES <= header.end { start..start + MATRIX_BYTES } else { 0..0 })
}

fn read_track(movie: &Blob, track: Range<u64>) -> Result<Option<QuickTimeTrack>> {
    let media = find(movie, track.clone(), &[b"mdia"])?;
    let tables = find(movie, media.clone(), &[b"minf", b"stbl"])?;
    let start_of = |parent: &Range<u64>, kind: &[u8; 4], len: usize| -> Result<Vec<u8>> {
        Ok(movie.slice(find(movie, parent.clone(), &[kind])?).read(0, len)?.into_owned())
    };
    let description = start_of(&tables, b"stsd", 44)?;
    let word = |at| Reader::at(&description, at).u16();
    let kind = match &Reader::at(&start_of(&media, b"hdlr", 12)?, 8).array()? {
        b"vide" => {
            let frame_ticks = usual_duration(&start_of(&tables, b"stts", DURATION_BYTES)?).max(1);
            TrackKind::Video { width: word(40)?, height: word(42)?, frame_ticks }
        }
        b"soun" => TrackKind::Sound { channels: word(32)?, bits: word(34)?, rate: word(40)? },
        _ => return Ok(None),
    };
    Ok(Some(QuickTimeTrack {
        codec: Reader::at(&description, 12).array()?,
        kind,
        timing: read_timing(movie, &find(movie, media, &[b"mdhd"])?)?,
        has_long_offsets: !find(movie, tables.clone(), &[b"co64"])?.is_empty(),
        tables,
        matrix: find_matrix(movie, &find(movie, track, &[b"tkhd"])?, 40)?,
    }))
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
