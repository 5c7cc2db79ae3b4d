//! Parses an ISO 9660 directory record, which describes one file or folder.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::bytes::Reader;
use crate::error::Result;

const FOLDER: u8 = 0x02;
/// This marks a Macintosh resource fork, which has the name of the file that it belongs to.
const ASSOCIATED_FILE: u8 = 0x04;
const MORE_EXTENTS: u8 = 0x80;
/// This bit of the CD-XA attributes marks a file that only points at an audio track.
const XA_AUDIO: u8 = 0x40;

pub struct DirectoryRecord<'a> {
    /// The sector where its content starts.
    pub sector: u64,
    pub len: u64,
    pub name: &'a [u8],
    /// The bytes after the name, where extensions such as Rock Ridge have their fields.
    pub system_use: &'a [u8],
    pub is_interleaved: bool,
    flags: u8,
    time: [u8; 7],
}

impl<'a> DirectoryRecord<'a> {
    /// Parses the record at the start of `bytes`. Numbers are stored in both byte orders. Like
    /// Windows and Linux, this reads only the little-endian ones, since some discs get the others wrong.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let record_len = Reader::new(bytes).u8()?;
        let mut reader = Reader::at(Reader::new(bytes).take(record_len.into())?, 1);
        let attribute_sectors = reader.u8()?;
        let sector = reader.u32_le()?;
        let _ = reader.u32()?;
        let len = reader.u32_le()?;
        let _ = reader.u32()?;
        let time = reader.array()?;
        let flags = reader.u8()?;
        let _unit_size = reader.u8()?;
        let gap_size = reader.u8()?;
        let _volume = reader.u32()?;
        let name_len = usize::from(reader.u8()?);
        let name = reader.take(name_len)?;
        let padding = 1 - name_len % 2;
        Ok(Self {
            sector: u64::from(sector) + u64::from(attribute_sectors),
            len: len.into(),
            name,
            system_use: reader.rest().get(padding..).unwrap_or_default(),
            is_interleaved: gap_size != 0,
            flags,
            time,
        })
    }

    pub fn is_folder(&self) -> bool {
        self.flags & FOLDER != 0
    }

    /// Returns whether the next record holds more of the same file.
    pub fn has_more_extents(&self) -> bool {
        self.flags & MORE_EXTENTS != 0
    }

    /// Returns false for `.`, `..`, a resource fork and an audio track.
    pub fn is_listed(&self) -> bool {
        let is_audio = matches!(self.system_use, [_, _, _, _, high, _, b'X', b'A', ..] if high & XA_AUDIO != 0);
        !matches!(self.name, [0] | [1]) && self.flags & ASSOCIATED_FILE == 0 && !is_audio
    }

    /// Returns when it was recorded. An impossible date gives the start of 1970.
    pub fn modified(&self) -> SystemTime {
        let [_, month, day, hour, minute, second, quarter_hours] = self.time.map(|it| it as i8);
        let year = 1900 + i16::from(self.time[0]);
        let convert = || {
            let local = DateTime::new(year, month, day, hour, minute, second, 0)?;
            Offset::from_seconds(i32::from(quarter_hours) * 15 * 60)?.to_timestamp(local)
        };
        let seconds = convert().map_or(0, |time| time.as_second().max(0));
        UNIX_EPOCH + Duration::from_secs(seconds as u64)
    }
}
