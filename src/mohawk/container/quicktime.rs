//! `tMOV`: a QuickTime movie whose chunk offsets count from the start of the archive.

use std::ops::Range;
use std::sync::Arc;

use super::codec::{Codec, Likeness, Saving, Shape};
use crate::blob::{Blob, ReadAt};
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::media::Asset;
use crate::media::picture::Palette;
use crate::media::shape::FileShape;

pub const TAG: super::Tag = *b"tMOV";

const MOST_ATOMS: usize = 1024;
const PATH_TO_TABLES: [&[u8; 4]; 5] = [b"moov", b"trak", b"mdia", b"minf", b"stbl"];
const PIECE: usize = 1 << 16;

struct Atom {
    kind: [u8; 4],
    body: Range<u64>,
}

/// The atoms that follow each other from the start of `within`, as far as they fit.
fn atoms(movie: &Blob, within: Range<u64>) -> Result<Vec<Atom>> {
    let (mut atoms, mut at) = (Vec::new(), within.start);
    while atoms.len() < MOST_ATOMS {
        let header = movie.slice(at..within.end);
        let header = header.read(0, 16)?;
        let mut header = Reader::new(&header);
        let (Ok(stated), Ok(kind)) = (header.u32(), header.array::<4>()) else { break };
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

/// How much of `room` the movie at its start takes. The size in the file table was never used.
pub fn measure(room: &Blob) -> Result<u64> {
    Ok(atoms(room, 0..room.len())?.last().map_or(0, |atom| atom.body.end))
}

/// A track's chunk offsets.
#[derive(Clone)]
pub struct Table {
    entries: Range<u64>,
    entry_bytes: u64,
    /// What is added to each, wrapping.
    shift: u64,
}

impl Table {
    /// The same table in a movie that starts at `start`, with `shift` added to its offsets.
    pub fn placed(&self, start: u64, shift: u64) -> Self {
        Self { entries: start + self.entries.start..start + self.entries.end, shift, ..*self }
    }
}

fn offset(entry: &[u8]) -> u64 {
    entry.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Every track's table. Fails unless all offsets lie inside a movie that starts at `position`.
pub fn tables(movie: &Blob, position: u64) -> Result<Vec<Table>> {
    let mut found = atoms(movie, 0..movie.len())?;
    let end = found.last().map_or(0, |atom| atom.body.end);
    ensure!(
        end == movie.len(),
        damaged,
        "it is no QuickTime movie, or is cut short: byte {end} starts no whole atom"
    );
    for kind in PATH_TO_TABLES {
        let is_opaque = |atom: &Atom| matches!(&atom.kind, b"cmov" | b"mvex");
        ensure!(
            !found.iter().any(is_opaque),
            unsupported,
            "the offsets of a compressed or fragmented movie cannot be patched"
        );
        let parents: Vec<Atom> = found.into_iter().filter(|atom| &atom.kind == kind).collect();
        ensure!(
            (1..=64).contains(&parents.len()),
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
    let tables = found.iter().filter(|atom| matches!(&atom.kind, b"stco" | b"co64"));
    let tables: Vec<Table> =
        tables.map(|atom| read_table(movie, atom, position)).collect::<Result<_>>()?;
    ensure!(!tables.is_empty(), damaged, "the movie has no table of chunks");
    Ok(tables)
}

fn read_table(movie: &Blob, atom: &Atom, position: u64) -> Result<Table> {
    let entry_bytes = if &atom.kind == b"stco" { 4 } else { 8 };
    let count = u64::from(Reader::new(&movie.read(atom.body.start + 4, 4)?).u32()?);
    let entries = atom.body.start + 8..atom.body.start + 8 + count * entry_bytes;
    ensure!(entries.end <= atom.body.end, damaged, "a table of chunks is cut short");
    let (table, inside) = (movie.slice(entries.clone()), position..=position + movie.len());
    for start in (0..table.len()).step_by(PIECE) {
        let piece = table.read(start, PIECE)?;
        let is_inside =
            piece.chunks(entry_bytes as usize).all(|entry| inside.contains(&offset(entry)));
        ensure!(is_inside, damaged, "a chunk lies outside the movie");
    }
    Ok(Table { entries, entry_bytes, shift: 0 })
}

/// `bytes` with its tables shifted as they are read.
pub fn patched(bytes: &Blob, mut tables: Vec<Table>) -> Blob {
    tables.sort_by_key(|table| table.entries.start);
    // Two entries of the file table may hold one movie.
    tables.dedup_by(|later, earlier| later.entries.start < earlier.entries.end);
    Blob::lazy(Arc::new(Patched { bytes: bytes.clone(), tables }), bytes.len())
}

/// A movie whose offsets count from `from`, with them counting from `to`.
pub fn rebased(movie: &Blob, from: u64, to: u64) -> Result<Blob> {
    let shifted =
        tables(movie, from)?.into_iter().map(|table| table.placed(0, to.wrapping_sub(from)));
    Ok(patched(movie, shifted.collect()))
}

/// Whether `other` is the free-standing `movie` as some archive would store it.
pub fn is_placed_copy(movie: &Blob, other: &Blob) -> Result<bool> {
    let first = tables(movie, 0)?.into_iter().find(|table| !table.entries.is_empty());
    let Some(Table { entries, entry_bytes, .. }) = first else { return Ok(false) };
    let first =
        |bytes: &Blob| bytes.read(entries.start, entry_bytes as usize).map(|entry| offset(&entry));
    rebased(movie, 0, first(other)?.wrapping_sub(first(movie)?))?.same_as(other)
}

struct Patched {
    bytes: Blob,
    tables: Vec<Table>,
}

impl ReadAt for Patched {
    fn is_in_memory(&self) -> bool {
        self.bytes.is_in_memory()
    }

    fn fill(&self, buffer: &mut [u8], start: u64) -> Result<()> {
        self.bytes.fill(buffer, start)?;
        let end = start + buffer.len() as u64;
        let later = &self.tables[self.tables.partition_point(|table| table.entries.end <= start)..];
        for &Table { ref entries, entry_bytes, shift } in
            later.iter().take_while(|table| table.entries.start < end)
        {
            let wanted = entries.start.max(start)..entries.end.min(end);
            let skipped = (wanted.start - entries.start) % entry_bytes;
            let len = (skipped + wanted.end - wanted.start).next_multiple_of(entry_bytes);
            let mut whole = self.bytes.read(wanted.start - skipped, len as usize)?.into_owned();
            for entry in whole.chunks_mut(entry_bytes as usize) {
                entry.copy_from_slice(
                    &offset(entry).wrapping_add(shift).to_be_bytes()[8 - entry.len()..],
                );
            }
            let place = &mut buffer[(wanted.start - start) as usize..(wanted.end - start) as usize];
            place.copy_from_slice(&whole[skipped as usize..][..place.len()]);
        }
        Ok(())
    }
}

/// The archive hands movies over free-standing, and takes them back so.
pub struct Movie;

impl Codec for Movie {
    fn extension(&self) -> &'static str {
        "mov"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        tables(stored, 0).map(|_| Shape::File(FileShape::new("mov", stored.len())))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::File(stored.clone()))
    }

    fn encode(&self, saved: &Blob, _: &mut Saving) -> Result<Blob> {
        tables(saved, 0).map(|_| saved.clone()).map_err(Error::in_saved_file)
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        stored.digest().map(|_| Likeness::Decoded)
    }
}
