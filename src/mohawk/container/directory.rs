//! An archive's directory and file table.

use super::archive::Tag;
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{Context, Result, ensure};

const ENTRY_BYTES: usize = 10;
/// The file table's size has 16 bits.
const MOST_ENTRIES: usize = (0xffff - 4) / ENTRY_BYTES;
/// Tables start within 64 KiB, and none that is sound runs on for as much again.
const REACH: usize = 1 << 17;
const MOST_ROWS: usize = REACH / 4;
const LONGEST_NAME: usize = 255;

#[derive(Clone)]
pub struct Directory {
    pub types: Vec<Type>,
    pub entries: Vec<Entry>,
    /// The name strings.
    pool: Vec<u8>,
    /// The directory as it was found, through the end of its last table.
    pub stored: Vec<u8>,
    pub table_at: usize,
}

#[derive(Clone)]
pub struct Type {
    pub tag: Tag,
    /// Where the tables lay, which decides their order when they are written again.
    pub rank: usize,
    /// Each resource's id.
    pub ids: Vec<Row>,
    /// Each name's offset in the pool.
    pub names: Vec<Row>,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub value: u16,
    /// A position in the file table, from 1.
    pub slot: u16,
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub offset: u64,
    pub size: u64,
    pub flags: u8,
    pub spare: u16,
}

impl Entry {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (offset, low, middle, flags) =
            (reader.u32()?, reader.u16()?, reader.u8()?, reader.u8()?);
        let size = u64::from(low) | u64::from(middle) << 16 | u64::from(flags & 7) << 24;
        Ok(Self { offset: offset.into(), size, flags: flags & !7, spare: reader.u16()? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.offset as u32);
        out.put_u16(self.size as u16);
        out.extend([(self.size >> 16) as u8, self.flags | (self.size >> 24) as u8]);
        out.put_u16(self.spare);
    }
}

impl Directory {
    /// `blob` runs from the directory's start to the end of the file.
    pub fn read(blob: &Blob, table_at: usize) -> Result<Self> {
        let bytes = blob.read(0, REACH)?;
        let mut table = Reader::at(&bytes, table_at);
        let count = table.u32().within("file table")?;
        let entries = table.list(count as usize, Entry::read).within("file table")?;
        let mut end = table.position();

        let mut header = Reader::new(&bytes);
        let pool_at = usize::from(header.u16()?);
        let mut starts = vec![table_at];
        let mut rows_so_far = 0;
        let mut rows_at = |at: u16| {
            let mut reader = Reader::at(&bytes, at.into());
            let rows = reader.counted(|r| Ok(Row { value: r.u16()?, slot: r.u16()? }))?;
            rows_so_far += rows.len();
            ensure!(rows_so_far <= MOST_ROWS, damaged, "the tables have over {MOST_ROWS} rows");
            end = end.max(reader.position());
            starts.push(at.into());
            Ok(rows)
        };
        let types = header.counted(|reader| {
            let (tag, ids_at, names_at) = (reader.array()?, reader.u16()?, reader.u16()?);
            Ok(Type { tag, rank: ids_at.into(), ids: rows_at(ids_at)?, names: rows_at(names_at)? })
        });
        let types = types.within("type table")?;

        let last_name = types.iter().flat_map(|t| &t.names).map(|row| usize::from(row.value)).max();
        let mut pool = Vec::new();
        if let Some(last_name) = last_name {
            let mut reader = Reader::at(&bytes, pool_at + last_name);
            if reader.until_zero().is_ok() {
                end = end.max(reader.position());
            }
            let pool_end = starts.into_iter().filter(|&start| start > pool_at).min().unwrap_or(end);
            pool = bytes.get(pool_at..pool_end).unwrap_or_default().to_vec();
        }
        let stored = bytes[..end.max(header.position())].to_vec();
        Ok(Self { types, entries, pool, stored, table_at })
    }

    pub fn empty() -> Self {
        Self {
            types: Vec::new(),
            entries: Vec::new(),
            pool: Vec::new(),
            stored: vec![0; 8],
            table_at: 4,
        }
    }

    pub fn name_at(&self, offset: u16) -> Vec<u8> {
        let text = self.pool.iter().skip(offset.into()).take(LONGEST_NAME);
        text.copied().take_while(|&byte| byte != 0).collect()
    }

    pub fn table_len(&self) -> usize {
        4 + self.entries.len() * ENTRY_BYTES
    }

    /// Brings `stored` up to date with the entries, and leaves its other bytes alone.
    pub fn store_entries(&mut self) {
        let mut table = (self.entries.len() as u32).to_be_bytes().to_vec();
        self.entries.iter().for_each(|entry| entry.write(&mut table));
        self.stored[self.table_at..][..table.len()].copy_from_slice(&table);
    }

    /// Lays `stored` out afresh, after rows or entries have come or gone.
    pub fn store_tables(&mut self) -> Result<()> {
        ensure!(
            self.entries.len() <= MOST_ENTRIES,
            too_large,
            "an archive holds at most {MOST_ENTRIES} resources"
        );
        let mut out = vec![0; 4 + self.types.len() * 8];
        let mut order: Vec<usize> = (0..self.types.len()).collect();
        order.sort_by_key(|&n| self.types[n].rank);
        for n in order {
            let kind = &self.types[n];
            let mut line = kind.tag.to_vec();
            for rows in [&kind.ids, &kind.names] {
                line.put_u16(out.len() as u16);
                out.put_u16(rows.len() as u16);
                out.extend(
                    rows.iter().flat_map(|row| [row.value, row.slot]).flat_map(u16::to_be_bytes),
                );
            }
            out[4 + n * 8..][..8].copy_from_slice(&line);
        }
        let counts = [out.len() as u16, self.types.len() as u16];
        out[..4].copy_from_slice(counts.map(u16::to_be_bytes).as_flattened());
        out.extend(&self.pool);
        ensure!(out.len() <= 0xffff, too_large, "an archive's tables hold at most 64 KiB");
        self.table_at = out.len();
        out.resize(out.len() + self.table_len(), 0);
        self.stored = out;
        Ok(())
    }
}
