//! Reads, edits and writes an archive's directory and file table.
//!
//! See "Container" in docs/formats.md.

use super::key::{Key, Tag};
use crate::blob::Blob;
use crate::bytes::{Put, Reader};
use crate::error::{ErrorContext, Result, ensure};

const ENTRY_BYTES: usize = 10;
/// These bits of an entry's flags byte hold bits 24 to 26 of its size.
pub const SIZE_BITS_IN_FLAGS: u8 = 0x07;
/// The file table can have this many entries, because the header gives its size in 16 bits.
pub const MAX_ENTRIES: usize = (0xffff - 4) / ENTRY_BYTES;
/// This much is read as the directory. Every table starts within 64 KiB, and a valid one is shorter
/// than another 64 KiB.
const MAX_DIRECTORY_BYTES: usize = 1 << 17;
const MAX_ROWS: usize = MAX_DIRECTORY_BYTES / 4;
pub const MAX_NAME_BYTES: usize = 255;

/// Maps tags and ids to entries of the file table, and entries to ranges of the file.
#[derive(Clone)]
pub struct Directory {
    types: Vec<TypeTable>,
    entries: Vec<FileEntry>,
    /// This holds the names, each ending in a zero byte.
    pool: Vec<u8>,
    /// These are the directory's bytes, through the end of its last table. They are kept so that an
    /// edit leaves unused bytes as they were.
    stored: Vec<u8>,
    table_at: usize,
    /// Whether another table was read from the bytes of the file table's entries.
    tables_overlap: bool,
}

/// Lists the resources of one type.
#[derive(Clone)]
pub struct TypeTable {
    pub tag: Tag,
    /// The types' tables are written in the order of this number, which starts as their offset.
    storage_order: usize,
    /// Each row's value is a resource's id.
    pub ids: Vec<DirectoryRow>,
    /// Each row's value is the offset of a name in the pool.
    pub names: Vec<DirectoryRow>,
}

/// Ties an id or a name to an entry of the file table.
#[derive(Clone, Copy)]
pub struct DirectoryRow {
    pub value: u16,
    /// This is the entry's position in the file table, counted from 1.
    pub slot: u16,
}

/// Says where one resource's bytes are.
#[derive(Clone, Copy, Default)]
pub struct FileEntry {
    pub offset: u64,
    pub size: u64,
    pub flags: u8,
    /// This field is zero in all known files, and is kept as it is found.
    reserved: u16,
}

impl FileEntry {
    fn read(reader: &mut Reader) -> Result<Self> {
        let offset = reader.u32()?;
        let low = reader.u16()?;
        let middle = reader.u8()?;
        let flags = reader.u8()?;
        let size =
            u64::from(low) | u64::from(middle) << 16 | u64::from(flags & SIZE_BITS_IN_FLAGS) << 24;
        Ok(Self {
            offset: offset.into(),
            size,
            flags: flags & !SIZE_BITS_IN_FLAGS,
            reserved: reader.u16()?,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.offset as u32);
        out.put_u16(self.size as u16);
        out.extend([(self.size >> 16) as u8, self.flags | (self.size >> 24) as u8]);
        out.put_u16(self.reserved);
    }
}

impl Directory {
    /// Reads a directory. `blob` runs from its start to the end of the file.
    pub fn read(blob: &Blob, table_at: usize) -> Result<Self> {
        let bytes = blob.read(0, MAX_DIRECTORY_BYTES)?;
        let mut table = Reader::at(&bytes, table_at);
        let count = table.u32().within("file table")?;
        let entries = table.list(count as usize, FileEntry::read).within("file table")?;
        let mut end = table.position();
        let entry_bytes = table_at + 4..end;
        let overlaps_entries =
            |start: usize, end: usize| start.max(entry_bytes.start) < end.min(entry_bytes.end);
        let mut tables_overlap = false;

        let mut header = Reader::new(&bytes);
        let pool_at = usize::from(header.u16()?);
        let mut starts = vec![table_at];
        let mut rows_so_far = 0;
        let mut rows_at = |at: u16| {
            let mut reader = Reader::at(&bytes, at.into());
            let rows =
                reader.counted(|row| Ok(DirectoryRow { value: row.u16()?, slot: row.u16()? }))?;
            rows_so_far += rows.len();
            ensure!(rows_so_far <= MAX_ROWS, damaged, "the tables have over {MAX_ROWS} rows");
            end = end.max(reader.position());
            tables_overlap |= overlaps_entries(at.into(), reader.position());
            starts.push(at.into());
            Ok(rows)
        };
        let types = header.counted(|reader| {
            let tag = reader.array()?;
            let ids_at = reader.u16()?;
            let names_at = reader.u16()?;
            Ok(TypeTable {
                tag,
                storage_order: ids_at.into(),
                ids: rows_at(ids_at)?,
                names: rows_at(names_at)?,
            })
        });
        let types = types.within("type table")?;

        let last_name =
            types.iter().flat_map(|kind| &kind.names).map(|row| usize::from(row.value)).max();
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
        tables_overlap |= overlaps_entries(0, header.position());
        tables_overlap |= overlaps_entries(pool_at, pool_at + pool.len());
        Ok(Self { types, entries, pool, stored, table_at, tables_overlap })
    }

    /// Returns a directory with no types and no entries.
    pub fn empty() -> Self {
        Self {
            types: Vec::new(),
            entries: Vec::new(),
            pool: Vec::new(),
            stored: vec![0; 8],
            table_at: 4,
            tables_overlap: false,
        }
    }

    /// Returns whether storing the entries in place would also change ids, types or names. Only
    /// damage causes that, and the tables must then be laid out afresh.
    pub fn tables_overlap(&self) -> bool {
        self.tables_overlap
    }

    pub fn types(&self) -> &[TypeTable] {
        &self.types
    }

    /// Returns the file table.
    pub fn entries(&self) -> &[FileEntry] {
        &self.entries
    }

    /// Returns the file table for changing. [`Self::store_entries`] must follow.
    pub fn entries_mut(&mut self) -> &mut [FileEntry] {
        &mut self.entries
    }

    /// Returns the directory's bytes, as they were read or last stored.
    pub fn stored(&self) -> &[u8] {
        &self.stored
    }

    /// Returns where the file table starts in [`Self::stored`].
    pub fn table_at(&self) -> usize {
        self.table_at
    }

    /// Returns the name that starts at `offset` in the pool.
    pub fn name_at(&self, offset: u16) -> Vec<u8> {
        let text = self.pool.iter().skip(offset.into()).take(MAX_NAME_BYTES);
        text.copied().take_while(|&byte| byte != 0).collect()
    }

    /// Gives an entry a name among the resources of a type, or takes its name away.
    pub fn set_name(&mut self, tag: Tag, entry: usize, name: Option<&[u8]>) {
        let slot = slot_of(entry);
        for kind in self.types.iter_mut().filter(|kind| kind.tag == tag) {
            kind.names.retain(|row| row.slot != slot);
        }
        let Some(name) = name else { return };
        let has_slot =
            |kind: &TypeTable| kind.tag == tag && kind.ids.iter().any(|row| row.slot == slot);
        let Some(kind) = self.types.iter().position(has_slot) else { return };

        self.anchor_stray_names();
        // The names stay sorted without regard to case, because engines search them by bisection.
        let sorted = name.to_ascii_lowercase();
        let is_earlier =
            |row: &DirectoryRow| self.name_at(row.value).to_ascii_lowercase() <= sorted;
        let position = self.types[kind].names.partition_point(is_earlier);
        if self.pool.last().is_some_and(|&last| last != 0) {
            self.pool.push(0);
        }
        self.types[kind]
            .names
            .insert(position, DirectoryRow { value: self.pool.len() as u16, slot });
        self.pool.extend(name);
        self.pool.push(0);
    }

    /// Points the names that lie past the end of the pool at a zero byte inside it. They read as
    /// empty, and would otherwise come to read whatever is put after the pool.
    fn anchor_stray_names(&mut self) {
        let len = self.pool.len();
        for row in self.types.iter_mut().flat_map(|kind| &mut kind.names) {
            if usize::from(row.value) >= len {
                self.pool.resize(len + 1, 0);
                row.value = len as u16;
            }
        }
    }

    /// Appends an entry to the file table, and returns its index.
    pub fn push_entry(&mut self, entry: FileEntry) -> usize {
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// Lists `key` as the resource in an entry. Types and ids stay sorted, as the engines need.
    pub fn add_id(&mut self, key: Key, entry: usize) {
        let types = &mut self.types;
        let position = match types.iter().position(|kind| kind.tag == key.tag) {
            Some(position) => position,
            None => {
                let position = types.partition_point(|kind| kind.tag < key.tag);
                let storage_order =
                    types.iter().map(|kind| kind.storage_order + 1).max().unwrap_or(0);
                let kind =
                    TypeTable { tag: key.tag, storage_order, ids: Vec::new(), names: Vec::new() };
                types.insert(position, kind);
                position
            }
        };
        let ids = &mut types[position].ids;
        let row = DirectoryRow { value: key.id, slot: slot_of(entry) };
        ids.insert(ids.partition_point(|row| row.value < key.id), row);
    }

    /// Removes every row for `key`, and its type if no id is left. Returns each row's entry.
    pub fn remove_id(&mut self, key: Key) -> Vec<usize> {
        let mut entries = Vec::new();
        for kind in self.types.iter_mut().filter(|kind| kind.tag == key.tag) {
            for row in kind.ids.extract_if(.., |row| row.value == key.id) {
                entries.push(usize::from(row.slot) - 1);
            }
        }
        self.types.retain(|kind| kind.tag != key.tag || !kind.ids.is_empty());
        entries
    }

    /// Points `key` at the entry `to`, which gets the name that the entry `from` has.
    pub fn move_id(&mut self, key: Key, from: usize, to: usize) {
        for kind in self.types.iter_mut().filter(|kind| kind.tag == key.tag) {
            for row in kind.ids.iter_mut().filter(|row| row.value == key.id) {
                row.slot = slot_of(to);
            }
            if let Some(at) = kind.names.iter().position(|row| row.slot == slot_of(from)) {
                kind.names.insert(at + 1, DirectoryRow { slot: slot_of(to), ..kind.names[at] });
            }
        }
    }

    /// Keeps only the entries at the ascending `indices`, and the rows that name one of them.
    pub fn retain_entries(&mut self, indices: &[usize]) {
        self.entries = indices.iter().map(|&index| self.entries[index]).collect();
        for rows in self.types.iter_mut().flat_map(|kind| [&mut kind.ids, &mut kind.names]) {
            rows.retain_mut(|row| {
                let old_index = usize::from(row.slot).wrapping_sub(1);
                let Ok(new_index) = indices.binary_search(&old_index) else { return false };
                row.slot = slot_of(new_index);
                true
            });
        }
    }

    /// Removes the rows that name no entry of the file table.
    pub fn remove_dangling_rows(&mut self) {
        self.retain_entries(&Vec::from_iter(0..self.entries.len()));
    }

    /// Returns the length of the file table in bytes.
    pub fn table_len(&self) -> usize {
        4 + self.entries.len() * ENTRY_BYTES
    }

    /// Writes the entries into the stored bytes, and leaves the other tables alone.
    pub fn store_entries(&mut self) {
        let mut table = (self.entries.len() as u32).to_be_bytes().to_vec();
        for entry in &self.entries {
            entry.write(&mut table);
        }
        self.stored[self.table_at..][..table.len()].copy_from_slice(&table);
    }

    /// Lays the stored bytes out afresh, which is needed after rows or entries are added or
    /// removed. It leaves the file table blank for [`Self::store_entries`].
    pub fn store_tables(&mut self) -> Result<()> {
        ensure!(
            self.entries.len() <= MAX_ENTRIES,
            too_large,
            "an archive holds at most {MAX_ENTRIES} resources"
        );
        self.anchor_stray_names();
        let mut out = vec![0; 4 + self.types.len() * 8];
        let mut order: Vec<usize> = (0..self.types.len()).collect();
        order.sort_by_key(|&n| self.types[n].storage_order);
        for n in order {
            let kind = &self.types[n];
            let mut line = kind.tag.to_vec();
            for rows in [&kind.ids, &kind.names] {
                line.put_u16(out.len() as u16);
                out.put_u16(rows.len() as u16);
                for row in rows {
                    out.put_u16(row.value);
                    out.put_u16(row.slot);
                }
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

/// Returns the slot under which rows name the entry with this index.
fn slot_of(entry: usize) -> u16 {
    (entry as u16).wrapping_add(1)
}
