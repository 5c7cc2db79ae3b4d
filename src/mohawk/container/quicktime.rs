//! Finds and patches the chunk offsets of a `tMOV` movie. In an archive they count from the start
//! of the archive, and in a standalone movie from the start of the movie.
//!
//! See "QuickTime offsets" in docs/formats.md.

use std::ops::Range;
use std::sync::Arc;

use super::key::Tag;
use crate::blob::{Blob, ReadAt};
use crate::bytes::Reader;
use crate::error::{Result, ensure};

pub const TAG: Tag = *b"tMOV";

const MAX_ATOMS: usize = 1024;
const MAX_TRACKS: usize = 64;
/// These atoms, each inside the one before, lead to a track's table of chunk offsets.
const PATH_TO_TABLES: [&[u8; 4]; 5] = [b"moov", b"trak", b"mdia", b"minf", b"stbl"];
const READ_BYTES: usize = 1 << 16;

/// An atom is QuickTime's unit of structure: a length, a four-letter kind and a body.
pub struct Atom {
    pub kind: [u8; 4],
    pub body: Range<u64>,
}

/// Lists the atoms that follow each other from the start of `within`, as far as they fit.
pub fn atoms(movie: &Blob, within: Range<u64>) -> Result<Vec<Atom>> {
    let mut atoms = Vec::new();
    let mut at = within.start;
    while atoms.len() < MAX_ATOMS {
        let header = movie.slice(at..within.end);
        let header = header.read(0, 16)?;
        let mut header = Reader::new(&header);
        let Ok(stated) = header.u32() else { break };
        let Ok(kind) = header.array::<4>() else { break };
        let len = match stated {
            0 => within.end - at,
            1 => header.array().map_or(0, u64::from_be_bytes),
            _ => stated.into(),
        };
        let header_len = header.position() as u64;
        if !(header_len..=within.end - at).contains(&len) || kind.iter().any(u8::is_ascii_control) {
            break;
        }
        atoms.push(Atom { kind, body: at + header_len..at + len });
        at += len;
    }
    Ok(atoms)
}

/// Returns the length of the movie at the start of `bytes`, going by its atoms.
pub fn movie_len(bytes: &Blob) -> Result<u64> {
    Ok(atoms(bytes, 0..bytes.len())?.last().map_or(0, |atom| atom.body.end))
}

/// Locates one track's table of chunk offsets.
#[derive(Clone)]
pub struct OffsetTable {
    entries: Range<u64>,
    entry_bytes: u64,
    /// This is added to each offset when the table is patched. The sum wraps.
    shift: u64,
}

impl OffsetTable {
    /// Returns the same table in a movie that starts at `start`, with `shift` added to its offsets.
    pub fn placed(&self, start: u64, shift: u64) -> Self {
        Self { entries: start + self.entries.start..start + self.entries.end, shift, ..*self }
    }
}

/// Reads a big-endian offset of 4 or 8 bytes.
fn read_offset(entry: &[u8]) -> u64 {
    entry.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Finds every track's table. It fails unless all the offsets lie inside the movie, taken to start
/// at `position`.
pub fn offset_tables(movie: &Blob, position: u64) -> Result<Vec<OffsetTable>> {
    let mut found = atoms(movie, 0..movie.len())?;
    let end = found.last().map_or(0, |atom| atom.body.end);
    ensure!(
        end == movie.len(),
        damaged,
        "it is no QuickTime movie, or is cut short: byte {end} starts no whole atom"
    );
    for kind in PATH_TO_TABLES {
        let hides_offsets = |atom: &Atom| matches!(&atom.kind, b"cmov" | b"mvex");
        ensure!(
            !found.iter().any(hides_offsets),
            unsupported,
            "the offsets of a compressed or fragmented movie cannot be patched"
        );
        let parents: Vec<Atom> = found.into_iter().filter(|atom| &atom.kind == kind).collect();
        ensure!(
            (1..=MAX_TRACKS).contains(&parents.len()),
            damaged,
            "the movie has {} {} atoms",
            parents.len(),
            kind.escape_ascii()
        );
        found = Vec::new();
        for parent in parents {
            let children = atoms(movie, parent.body.clone())?;
            // A list of atoms may end in four zeros.
            let end = children.last().map_or(parent.body.start, |atom| atom.body.end);
            ensure!(
                parent.body.end - end < 8,
                damaged,
                "its {} atom is damaged",
                kind.escape_ascii()
            );
            found.extend(children);
        }
    }
    let mut tables = Vec::new();
    for atom in found {
        if matches!(&atom.kind, b"stco" | b"co64") {
            tables.push(read_table(movie, &atom, position)?);
        }
    }
    ensure!(!tables.is_empty(), damaged, "the movie has no table of chunks");
    Ok(tables)
}

/// Locates the entries of an `stco` or `co64` atom, and checks that each points into the movie.
fn read_table(movie: &Blob, atom: &Atom, position: u64) -> Result<OffsetTable> {
    let entry_bytes = if &atom.kind == b"stco" { 4 } else { 8 };
    let count = u64::from(Reader::new(&movie.read(atom.body.start + 4, 4)?).u32()?);
    let entries = atom.body.start + 8..atom.body.start + 8 + count * entry_bytes;
    ensure!(entries.end <= atom.body.end, damaged, "a table of chunks is cut short");
    let table = movie.slice(entries.clone());
    let inside = position..=position + movie.len();
    for start in (0..table.len()).step_by(READ_BYTES) {
        let piece = table.read(start, READ_BYTES)?;
        let is_inside =
            piece.chunks(entry_bytes as usize).all(|entry| inside.contains(&read_offset(entry)));
        ensure!(is_inside, damaged, "a chunk lies outside the movie");
    }
    Ok(OffsetTable { entries, entry_bytes, shift: 0 })
}

/// Returns `bytes` with each table's shift applied. Nothing is read until the result is.
pub fn patched(bytes: &Blob, mut tables: Vec<OffsetTable>) -> Blob {
    tables.sort_by_key(|table| table.entries.start);
    // Each table is patched only once, although two entries of the file table may hold one movie.
    tables.dedup_by(|later, earlier| later.entries.start < earlier.entries.end);
    let mut parts = Vec::new();
    let mut at = 0;
    for table in tables.into_iter().filter(|table| table.shift != 0) {
        let entries = bytes.slice(table.entries.clone());
        parts.push(bytes.slice(at..table.entries.start));
        at = table.entries.end;
        let len = entries.len();
        parts.push(Blob::lazy(Arc::new(ShiftedTable { entries, table }), len));
    }
    parts.push(bytes.after(at));
    Blob::join(parts)
}

/// Takes a movie that is meant to start at offset `from`, and patches it to start at `to`.
pub fn rebased(movie: &Blob, from: u64, to: u64) -> Result<Blob> {
    let shifted =
        offset_tables(movie, from)?.into_iter().map(|table| table.placed(0, to.wrapping_sub(from)));
    Ok(patched(movie, shifted.collect()))
}

/// Returns whether `other` is the standalone `movie`, patched to start at some other offset.
pub fn is_placed_copy(movie: &Blob, other: &Blob) -> Result<bool> {
    let table = offset_tables(movie, 0)?.into_iter().find(|table| !table.entries.is_empty());
    let Some(OffsetTable { entries, entry_bytes, .. }) = table else { return Ok(false) };
    let first_offset = |bytes: &Blob| -> Result<u64> {
        Ok(read_offset(&bytes.read(entries.start, entry_bytes as usize)?))
    };
    let position = first_offset(other)?.wrapping_sub(first_offset(movie)?);
    rebased(movie, 0, position)?.same_as(other)
}

/// Shifts the entries of a table of chunk offsets as they are read.
struct ShiftedTable {
    entries: Blob,
    table: OffsetTable,
}

impl ReadAt for ShiftedTable {
    fn is_in_memory(&self) -> bool {
        self.entries.is_in_memory()
    }

    fn fill(&self, buffer: &mut [u8], start: u64) -> Result<()> {
        let entry_bytes = self.table.entry_bytes as usize;
        let skipped = start as usize % entry_bytes;
        let len = (skipped + buffer.len()).next_multiple_of(entry_bytes);
        let mut whole = self.entries.read(start - skipped as u64, len)?.into_owned();
        for entry in whole.chunks_mut(entry_bytes) {
            let shifted = read_offset(entry).wrapping_add(self.table.shift).to_be_bytes();
            entry.copy_from_slice(&shifted[8 - entry_bytes..]);
        }
        buffer.copy_from_slice(&whole[skipped..][..buffer.len()]);
        Ok(())
    }
}
