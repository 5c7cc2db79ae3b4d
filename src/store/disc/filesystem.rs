//! Reads the folders of an ISO 9660 filesystem, each when it is first asked for.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::record::DirectoryRecord;
use super::rock_ridge::{self, RockRidge};
use super::sectors::{FIRST_DESCRIPTOR, SECTOR};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result, ensure};
use crate::limits;
use crate::store::status::FileType;
use crate::store::system;
use crate::text::escaped;

const PRIMARY_DESCRIPTOR: u8 = 1;
const SUPPLEMENTARY_DESCRIPTOR: u8 = 2;
const LAST_DESCRIPTOR: u8 = 255;
const MOST_DESCRIPTORS: u64 = 64;
/// These are offsets in a volume descriptor.
const ESCAPE_SEQUENCE: usize = 88;
const BLOCK_SIZE: usize = 128;
const ROOT_RECORD: usize = 156;
/// These are parts of a Unix mode.
const FILE_TYPE: u32 = 0o170_000;
const REGULAR_FILE: u32 = 0o100_000;
const OWNER_MAY_EXECUTE: u32 = 0o100;

/// A file or a folder on the disc.
pub struct DiscEntry {
    pub kind: FileType,
    pub modified: SystemTime,
    pub is_executable: bool,
    /// The ranges of the disc's data that hold its content.
    extents: Vec<Range<u64>>,
    /// How it is stored, if that is in a way that we do not read.
    unsupported_form: Option<&'static str>,
    /// Its name on the disc, if it is shown under another.
    stored_name: Option<Vec<u8>>,
    /// What a folder holds, once that has been read.
    listing: Mutex<Option<Arc<Listing>>>,
}

type Listing = BTreeMap<OsString, Arc<DiscEntry>>;

/// Says which of a disc's sets of names is in use.
#[derive(Clone, Copy)]
enum NameForm {
    Plain,
    Joliet,
    /// Each record has this many bytes before its Rock Ridge fields.
    RockRidge(usize),
}

pub struct Filesystem {
    /// The data of the disc's sectors, from its very first.
    data: Blob,
    /// The number of the data track's first sector.
    first_sector: u64,
    names: NameForm,
    root: Arc<DiscEntry>,
    /// The end of each folder that has been read, by its start.
    read_folders: Mutex<BTreeMap<u64, u64>>,
}

impl DiscEntry {
    fn new(record: &DirectoryRecord) -> Self {
        let start = record.sector * SECTOR;
        Self {
            kind: if record.is_folder() { FileType::Folder } else { FileType::File },
            modified: record.modified(),
            is_executable: false,
            extents: Vec::from_iter(Some(start..start + record.len)),
            unsupported_form: record.is_interleaved.then_some("interleaved with another file"),
            stored_name: None,
            listing: Mutex::default(),
        }
    }

    pub fn len(&self) -> u64 {
        self.extents.iter().map(|extent| extent.end - extent.start).sum()
    }
}

impl Filesystem {
    /// Reads the volume descriptors of a track. `recorded_start` is the number that its first
    /// sector claims. In a later session, the filesystem counts from the disc's start.
    pub fn open(track: Blob, recorded_start: u64) -> Result<Self> {
        let mut primary = None;
        let mut joliet = None;
        for sector in FIRST_DESCRIPTOR..FIRST_DESCRIPTOR + MOST_DESCRIPTORS {
            let descriptor = track.read(sector * SECTOR, SECTOR as usize)?;
            if descriptor.len() < SECTOR as usize || descriptor[1..6] != *b"CD001" {
                break;
            }
            let is_joliet =
                matches!(descriptor[ESCAPE_SEQUENCE..], [b'%', b'/', b'@' | b'C' | b'E', ..]);
            match descriptor[0] {
                PRIMARY_DESCRIPTOR if primary.is_none() => primary = Some(descriptor),
                SUPPLEMENTARY_DESCRIPTOR if is_joliet => joliet = Some(descriptor),
                LAST_DESCRIPTOR => break,
                _ => {}
            }
        }

        let mut choices = Vec::new();
        for (descriptor, names) in [(primary, NameForm::Plain), (joliet, NameForm::Joliet)] {
            let Some(descriptor) = descriptor else { continue };
            let block = u16::from_le_bytes([descriptor[BLOCK_SIZE], descriptor[BLOCK_SIZE + 1]]);
            ensure!(
                u64::from(block) == SECTOR,
                unsupported,
                "the disc image has blocks of {block} bytes, and relicfs reads only those of {SECTOR}"
            );
            for first_sector in [0, recorded_start] {
                let opened = Self::with_root(&track, first_sector, &descriptor, names);
                if let Some(filesystem) = opened.ok_unless_system()? {
                    choices.push(filesystem);
                    break;
                }
            }
        }
        let best = choices.into_iter().max_by_key(|filesystem| match filesystem.names {
            NameForm::Plain => 0,
            NameForm::Joliet => 1,
            NameForm::RockRidge(_) => 2,
        });
        best.ok_or_else(|| Error::damaged("the disc image's top folder is damaged or cut off"))
    }

    /// Opens the tree of one descriptor. Fails unless its root starts with a record of itself.
    fn with_root(
        track: &Blob,
        first_sector: u64,
        descriptor: &[u8],
        mut names: NameForm,
    ) -> Result<Self> {
        let data = from_start_of_disc(track.clone(), first_sector);
        let root = DirectoryRecord::parse(&descriptor[ROOT_RECORD..])?;
        let head = data.read(root.sector * SECTOR, SECTOR as usize)?;
        let itself = DirectoryRecord::parse(&head)?;
        let is_root = root.is_folder() && itself.name == [0] && itself.sector == root.sector;
        ensure!(is_root, damaged, "its top folder is not where it should be");
        if let NameForm::Plain = names
            && let Some(skipped) = rock_ridge::bytes_before_fields(itself.system_use)
        {
            names = NameForm::RockRidge(skipped);
        }
        let root = Arc::new(DiscEntry::new(&root));
        Ok(Self { data, first_sector, names, root, read_folders: Mutex::default() })
    }

    pub fn find(&self, path: &Path) -> Result<Option<Arc<DiscEntry>>> {
        let mut entry = self.root.clone();
        for (depth, name) in path.iter().enumerate() {
            if entry.kind != FileType::Folder {
                return Ok(None);
            }
            let Some(child) = self.listing(&entry, depth)?.get(name).cloned() else {
                return Ok(None);
            };
            entry = child;
        }
        Ok(Some(entry))
    }

    /// Returns the names in a folder, sorted.
    pub fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        Ok(self.listing_at(folder)?.keys().cloned().collect())
    }

    /// Returns the names in a folder that have been changed, each with its bytes on the disc.
    pub fn changed_names(&self, folder: &Path) -> Result<Vec<(OsString, Vec<u8>)>> {
        let mut changed = Vec::new();
        for (name, entry) in self.listing_at(folder)?.iter() {
            if let Some(stored) = &entry.stored_name {
                changed.push((name.clone(), stored.clone()));
            }
        }
        Ok(changed)
    }

    /// Returns an entry's content. `track` is the data of the track, through any descriptor.
    pub fn content(&self, entry: &DiscEntry, track: Blob) -> Result<Blob> {
        let track_start = self.first_sector * SECTOR;
        if entry.extents.iter().any(|extent| !extent.is_empty() && extent.start < track_start) {
            let error = Error::unsupported("it lies in an earlier session of the disc");
            return Err(error.advise("copy the disc's files to a folder, and give that"));
        }
        content_of(entry, &from_start_of_disc(track, self.first_sector))
    }

    fn listing_at(&self, folder: &Path) -> Result<Arc<Listing>> {
        let entry = self.find(folder)?.filter(|entry| entry.kind == FileType::Folder);
        self.listing(&*entry.ok_or_else(Error::not_found)?, folder.iter().count())
    }

    fn listing(&self, folder: &DiscEntry, depth: usize) -> Result<Arc<Listing>> {
        let mut known = folder.listing.lock();
        if let Some(listing) = &*known {
            return Ok(listing.clone());
        }
        let most = limits::DISC_DEPTH;
        ensure!(depth <= most, too_large, "the disc image has folders more than {most} deep");
        let start = folder.extents[0].start;
        let end = folder.extents[0].end;
        limits::check_bytes("a folder's list of files", end - start, limits::DISC_FOLDER_BYTES)?;

        // If no two folders share a record, every walk of the tree comes to an end.
        let mut read_folders = self.read_folders.lock();
        let earlier = read_folders.range(..end).next_back();
        ensure!(
            earlier.is_none_or(|(_, &earlier_end)| earlier_end <= start),
            damaged,
            "the disc image's folders form a loop, or share their records"
        );
        let listing = Arc::new(self.read_folder(&content_of(folder, &self.data)?.bytes()?)?);
        if start < end {
            read_folders.insert(start, end);
        }
        Ok(known.insert(listing).clone())
    }

    fn read_folder(&self, records: &[u8]) -> Result<Listing> {
        let mut listing = Listing::new();
        let mut earlier_extents = Vec::new();
        // No record crosses from one sector to the next, and zeros fill the rest of each.
        for mut sector in records.chunks(SECTOR as usize) {
            while let [len @ 1..=255, ..] = *sector {
                let record =
                    DirectoryRecord::parse(sector).map_err(|it| it.within("a folder's record"))?;
                sector = &sector[len.into()..];
                let Some((name, mut entry)) = self.entry_of(&record)? else { continue };
                earlier_extents.append(&mut entry.extents);
                if !record.has_more_extents() {
                    entry.extents = std::mem::take(&mut earlier_extents);
                    // Of several versions of a file, the latest comes first.
                    listing.entry(name).or_insert(Arc::new(entry));
                }
            }
        }
        Ok(listing)
    }

    /// Returns a record's name and entry, or `None` if it stands for no file or folder here.
    fn entry_of(&self, record: &DirectoryRecord) -> Result<Option<(OsString, DiscEntry)>> {
        if !record.is_listed() {
            return Ok(None);
        }
        let mut entry = DiscEntry::new(record);
        let name = match self.names {
            NameForm::Plain => without_version(record.name).to_vec(),
            NameForm::Joliet => {
                let (text, had_errors) =
                    encoding_rs::UTF_16BE.decode_without_bom_handling(record.name);
                if had_errors {
                    entry.stored_name = Some(record.name.to_vec());
                }
                without_version(text.as_bytes()).to_vec()
            }
            NameForm::RockRidge(skipped) => {
                let fields = record.system_use.get(skipped..).unwrap_or_default();
                let fields = RockRidge::read(fields, &self.data)?;
                if fields.was_moved_here {
                    return Ok(None);
                }
                self.apply(&fields, &mut entry)?;
                if fields.name.is_empty() {
                    without_version(record.name).to_vec()
                } else {
                    fields.name
                }
            }
        };
        if name.iter().any(is_separator) {
            entry.stored_name = Some(name.clone());
        }
        Ok(Some((file_name(name)?, entry)))
    }

    fn apply(&self, fields: &RockRidge, entry: &mut DiscEntry) -> Result<()> {
        if let Some(sector) = fields.moved_to {
            let head = self.data.read(sector * SECTOR, SECTOR as usize)?;
            *entry = DiscEntry::new(&DirectoryRecord::parse(&head)?);
        } else if entry.kind == FileType::File
            && let Some(mode) = fields.mode
        {
            entry.is_executable = mode & OWNER_MAY_EXECUTE != 0;
            if mode & FILE_TYPE != REGULAR_FILE {
                entry.kind = FileType::Other;
            }
        }
        if fields.is_compressed {
            entry.unsupported_form = Some("compressed with zisofs");
        }
        Ok(())
    }
}

/// Puts zeros in place of the sectors before a track, so that sector numbers are offsets.
fn from_start_of_disc(track: Blob, first_sector: u64) -> Blob {
    if first_sector == 0 {
        return track;
    }
    Blob::join([Blob::repeating(0, first_sector * SECTOR), track])
}

fn content_of(entry: &DiscEntry, disc: &Blob) -> Result<Blob> {
    if let Some(form) = entry.unsupported_form {
        let error = Error::unsupported(format_args!("it is {form}, which relicfs does not read"));
        return Err(error.advise("copy the disc's files to a folder, and give that"));
    }
    let content = Blob::join(entry.extents.iter().map(|extent| disc.slice(extent.clone())));
    ensure!(
        content.len() == entry.len(),
        damaged,
        "the disc image is cut short, and has {} of its {} bytes; copy the image again",
        content.len(),
        entry.len()
    );
    Ok(content)
}

/// Turns `README.;1` into `README`.
fn without_version(name: &[u8]) -> &[u8] {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let name = name[..name.len() - digits].strip_suffix(b";").unwrap_or(name);
    match name.strip_suffix(b".") {
        Some(stem) if !stem.is_empty() && !stem.ends_with(b".") => stem,
        _ => name,
    }
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\' | 0)
}

/// Makes a name that stays in its folder. A Macintosh allowed `/` in a name, so that becomes `_`.
fn file_name(mut name: Vec<u8>) -> Result<OsString> {
    let leaves_tree = name.split(is_separator).any(|part| part == b"..")
        || matches!(name[..], [] | [b'.'] | [b'/' | b'\\', ..])
        || (cfg!(windows) && name.contains(&b':'));
    ensure!(
        !leaves_tree,
        damaged,
        "the disc image has the name \"{}\", which would lead out of its folder",
        escaped(&*String::from_utf8_lossy(&name))
    );
    for byte in &mut name {
        if is_separator(byte) {
            *byte = b'_';
        }
    }
    Ok(system::path_from_bytes(name).into())
}
