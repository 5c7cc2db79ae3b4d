//! Finds and changes the hot spots of a bank's images. The game subtracts an image's hot spot from
//! the position that a script gives it.
//!
//! See "Zoombinis records" in docs/formats.md.

use std::ops::Range;

use super::tables::Words;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, ParseResult, Result};
use crate::mohawk::container::archive::Archive;
use crate::mohawk::container::key::Key;
use crate::mohawk::record;

/// These banks do not use the `REGS` with their own id. Each row has the bank's id, the id of its
/// first `REGS`, and how many spare words those may have. The last bank is that of `MAZE2.MHK`.
const OTHER_TABLES: [(u16, u16, usize); 3] = [(3000, 100, 0), (3100, 102, 0), (10_000, 17_000, 2)];

/// Holds the hot spots of one bank.
pub struct HotSpots {
    /// These are the two `REGS` that hold the x values and the y values.
    pub tables: [Key; 2],
    /// Each image's x and y, by its index from 0.
    pub points: Vec<[i64; 2]>,
}

impl HotSpots {
    /// Finds the tables of a bank with that many images. Nothing marks them but their ids and their
    /// lengths: each has a word for every image, after one that is not used.
    pub fn find(archive: &Archive, bank: u16, images: usize) -> Result<Option<Self>> {
        let others = OTHER_TABLES.into_iter().filter(|(id, ..)| *id == bank);
        for (_, id, spare) in others.chain([(bank, bank, 0)]) {
            let Some(next) = id.checked_add(1) else { continue };
            let tables = [id, next].map(|id| Key { tag: *b"REGS", id });
            let xs = words_of(archive, tables[0])?;
            let ys = words_of(archive, tables[1])?;
            if xs.len() == ys.len() && (images + 1..=images + 1 + spare).contains(&xs.len()) {
                let points = (1..=images).map(|number| [xs[number], ys[number]]).collect();
                return Ok(Some(Self { tables, points }));
            }
        }
        Ok(None)
    }

    /// Returns the value that a stored table has for the image with this index.
    pub fn value_in(table: &Blob, image: usize) -> Result<i64> {
        Ok((Reader::new(&table.read(offset_of(image), 2)?).u16()? as i16).into())
    }

    /// Returns a stored table with another value for the image with this index.
    pub fn with_value(table: &Blob, image: usize, value: i64) -> Result<Blob> {
        splice(table, image..image + 1, &[value])
    }

    /// Returns a stored table with `values` in place of those of its bank's `images` images.
    pub fn with_values(table: &Blob, images: usize, values: &[i64]) -> Result<Blob> {
        splice(table, 0..images, values)
    }
}

/// Returns a stored table with `values` in place of those of some images.
fn splice(table: &Blob, images: Range<usize>, values: &[i64]) -> Result<Blob> {
    let mut words = Vec::new();
    for &value in values {
        let word = i16::try_from(value)
            .map_err(|_| Error::too_large(format_args!("a hot spot cannot be at {value}")))?;
        words.extend(word.to_be_bytes());
    }
    let before = table.slice(0..offset_of(images.start));
    let after = table.after(offset_of(images.end));
    Blob::join([before, words.into(), after]).loaded()
}

/// Returns where the value for the image with this index lies in a stored table.
fn offset_of(image: usize) -> u64 {
    2 * (image as u64 + 1)
}

/// Returns the words of a `REGS`. One that is missing or damaged has none.
fn words_of(archive: &Archive, key: Key) -> Result<Vec<i64>> {
    let stored = archive.stored(key)?.unwrap_or_default();
    Ok(match record::read::<Words>(&stored).ok_unless_system()? {
        Some((table, _)) => table.words.0.iter().map(|word| word.0).collect(),
        None => Vec::new(),
    })
}
