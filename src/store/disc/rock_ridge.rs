//! Reads the Rock Ridge fields of a directory record, which give a file its Unix name and mode.

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};

use super::sectors::SECTOR;

/// The most continuation areas that one record may have. It ends a chain that leads in a circle.
const MOST_AREAS: usize = 8;
const LONGEST_NAME: usize = 1024;

#[derive(Default)]
pub struct RockRidge {
    pub name: Vec<u8>,
    pub mode: Option<u32>,
    /// The sector of a folder that was moved away from here, because it lay too deep for ISO 9660.
    pub moved_to: Option<u64>,
    /// Whether this is such a folder in the place that it was moved to.
    pub was_moved_here: bool,
    /// Whether the content is compressed with zisofs.
    pub is_compressed: bool,
}

/// Returns how many bytes come before the fields in every record, if the disc has such fields.
/// `system_use` is that of the root's first record. On a CD-XA disc, 14 other bytes come first.
pub fn bytes_before_fields(system_use: &[u8]) -> Option<usize> {
    for start in [0, 14] {
        if let Some([b'S', b'P', _, _, 0xbe, 0xef, skipped, ..]) = system_use.get(start..) {
            return Some(start.max(usize::from(*skipped)));
        }
    }
    None
}

impl RockRidge {
    /// Reads a record's fields, and those that it continues in `disc`.
    pub fn read(fields: &[u8], disc: &Blob) -> Result<Self> {
        let mut found = Self::default();
        let mut area = fields.to_vec();
        for _ in 0..MOST_AREAS {
            let Some((offset, len)) = found.read_area(&area)? else { break };
            area = disc.read(offset, len.min(SECTOR) as usize)?.into_owned();
        }
        ensure!(found.name.len() <= LONGEST_NAME, damaged, "a name has {} bytes", found.name.len());
        Ok(found)
    }

    /// Takes in one run of fields. Returns the offset and the length of the next, if there is one.
    fn read_area(&mut self, mut area: &[u8]) -> Result<Option<(u64, u64)>> {
        let mut next = None;
        while let [first, second, len @ 4..=255, _version, ..] = *area {
            let Some((field, rest)) = area.split_at_checked(len.into()) else { break };
            let mut reader = Reader::at(field, 4);
            // Each number is followed by a big-endian copy.
            let mut number = || Reader::new(reader.take(8)?).u32_le();
            match &[first, second] {
                b"NM" => self.name.extend(field.get(5..).unwrap_or_default()),
                b"PX" => self.mode = Some(number()?),
                b"CL" => self.moved_to = Some(number()?.into()),
                b"RE" => self.was_moved_here = true,
                b"ZF" => self.is_compressed = true,
                b"CE" => {
                    let [sector, offset, len] = [number()?, number()?, number()?].map(u64::from);
                    next = Some((sector * SECTOR + offset, len));
                }
                b"ST" => break,
                _ => {}
            }
            area = rest;
        }
        Ok(next)
    }
}
