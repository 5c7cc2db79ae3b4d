//! Recognises the formats that relicfs does not open, so that an error can say what to do.
//!
//! See "Files that are only named" in docs/formats.md.

use crate::blob::Blob;
use crate::error::{Error, Result};

/// A MacBinary file has this many bytes before the file that it wraps.
const MACBINARY_HEADER: usize = 128;

const UNPACK: &str = "unpack it, and give the folder";
const CONVERT: &str = "FFmpeg can play and convert it";
const COPY_OUT: &str = "7-Zip can copy its files to a folder; give that folder";

/// A format that is found where games are kept.
#[derive(Clone, Copy)]
pub struct OtherFormat {
    /// What a file of it is, with the article.
    pub name: &'static str,
    advice: &'static str,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub is_disc_image: bool,
}

impl OtherFormat {
    const fn new(name: &'static str, advice: &'static str) -> Self {
        Self { name, advice, is_disc_image: false }
    }

    const fn disc(name: &'static str, advice: &'static str) -> Self {
        Self { name, advice, is_disc_image: true }
    }

    /// Returns the error for a file of this format that was given as a game.
    pub fn error(self) -> Error {
        let name = self.name;
        Error::invalid(format_args!("this is {name}, which relicfs does not open"))
            .advise(self.advice)
    }
}

const ZIP: OtherFormat = OtherFormat::new("a ZIP archive", UNPACK);
const BINK: OtherFormat = OtherFormat::new("a Bink movie", CONVERT);
const QUICKTIME: OtherFormat = OtherFormat::new("a QuickTime or MP4 movie", CONVERT);
const MPQ: OtherFormat =
    OtherFormat::new("an MPQ archive", "take its .smk files out with an MPQ tool, and give those");
const VID: OtherFormat = OtherFormat::new(
    "a .vid archive of Heroes of Might and Magic III",
    "take its .smk files out with a tool for that game, and give those",
);
pub const MACBINARY: OtherFormat =
    OtherFormat::new("a file in MacBinary form", "`unar` takes the plain file out of it");
const CHD: OtherFormat =
    OtherFormat::disc("a CHD disc image", "`chdman extractcd` makes a .cue and a .bin of it");
const HFS: OtherFormat = OtherFormat::disc(
    "an image of a Macintosh disc (HFS)",
    "`hcopy` of hfsutils can copy its files to a folder; give that folder",
);
const UDF: OtherFormat = OtherFormat::disc("a UDF disc image", COPY_OUT);
const NERO: OtherFormat = OtherFormat::disc(
    "a Nero image that does not start with an ISO 9660 track",
    "`nrg2iso` or `iat` can convert it",
);
const RAW_DISC: OtherFormat = OtherFormat::disc(
    "a disc image with no ISO 9660 filesystem",
    "if the disc is for the Macintosh only, copy its files to a folder, and give that",
);

/// Each row has an offset, the bytes that are there, and the format that has them.
type Signatures = [(u64, &'static [u8], OtherFormat)];

const PACKED_FILES: &Signatures = &[
    (0, b"7z\xbc\xaf", OtherFormat::new("a 7z archive", UNPACK)),
    (0, b"Rar!", OtherFormat::new("a RAR archive", UNPACK)),
    (257, b"ustar", OtherFormat::new("a tar archive", UNPACK)),
    (0, b"\x1f\x8b", OtherFormat::new("a tar archive or another file packed by gzip", UNPACK)),
    (0, b"\xfd7zXZ", OtherFormat::new("a tar archive or another file packed by xz", UNPACK)),
    (0, b"BZh", OtherFormat::new("a tar archive or another file packed by bzip2", UNPACK)),
    (0, b"(\xb5/\xfd", OtherFormat::new("a tar archive or another file packed by zstd", UNPACK)),
];

const OTHER_FILES: &Signatures = &[
    (0, b"PK\x03\x04", ZIP),
    (0, b"PK\x05\x06", ZIP),
    (0, b"PK\x07\x08", ZIP),
    (0, b"BIK", BINK),
    (0, b"KB2", BINK),
    (0, b"MPQ\x1a", MPQ),
    (0, b"MPQ\x1b", MPQ),
    (0, b"MComprHD", CHD),
    (0, b"ER\x02\x00", HFS),
    (0, b"ER\x08\x00", HFS),
    (0, b"\0\xff\xff\xff\xff\xff\xff\xff", RAW_DISC),
    (4, b"moov", QUICKTIME),
    (4, b"mdat", QUICKTIME),
    (4, b"ftyp", QUICKTIME),
    (4, b"wide", QUICKTIME),
    (4, b"free", QUICKTIME),
    (4, b"skip", QUICKTIME),
    (4, b"pnot", QUICKTIME),
];

/// These are a Macintosh volume with no partition map. They are short, and so are tried last.
const BARE_VOLUMES: &Signatures = &[(1024, b"BD", HFS), (1024, b"H+\0\x04", HFS)];

/// Returns a file's format, if it is one of those that are known and not opened.
pub fn identify(file: &Blob) -> Result<Option<OtherFormat>> {
    for signatures in [PACKED_FILES, OTHER_FILES] {
        if let Some(format) = find(file, signatures)? {
            return Ok(Some(format));
        }
    }
    if inside_macbinary(file)?.is_some() {
        return Ok(Some(MACBINARY));
    }
    if is_vid(file)? {
        return Ok(Some(VID));
    }
    if has_udf(file)? {
        return Ok(Some(UDF));
    }
    let end = file.read(file.len().saturating_sub(12), 8)?;
    if end.starts_with(b"NER5") || end.ends_with(b"NERO") {
        return Ok(Some(NERO));
    }
    find(file, BARE_VOLUMES)
}

/// Returns a file's format, if it is a packed archive other than a zip.
#[cfg(feature = "cli")]
pub fn identify_packed(file: &Blob) -> Result<Option<OtherFormat>> {
    find(file, PACKED_FILES)
}

fn find(file: &Blob, signatures: &Signatures) -> Result<Option<OtherFormat>> {
    for &(offset, signature, format) in signatures {
        if *file.read(offset, signature.len())? == *signature {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

/// Returns what follows the header of a MacBinary file, or `None` for any other file.
pub fn inside_macbinary(file: &Blob) -> Result<Option<Blob>> {
    let header = file.read(0, MACBINARY_HEADER)?;
    if header.len() < MACBINARY_HEADER {
        return Ok(None);
    }
    let has_zeros = header[0] == 0 && header[74] == 0 && header[82] == 0;
    let has_name = (1..=63).contains(&header[1]) && header[2] >= b' ';
    let data_len = u32::from_be_bytes([header[83], header[84], header[85], header[86]]);
    let rest = file.after(MACBINARY_HEADER as u64);
    if has_zeros && has_name && (1..=rest.len()).contains(&data_len.into()) {
        return Ok(Some(rest));
    }
    Ok(None)
}

/// Returns whether a file starts with a count, and then entries of a name and an offset, of which
/// the first points just past them.
fn is_vid(file: &Blob) -> Result<bool> {
    const ENTRY_BYTES: u64 = 44;
    let head = file.read(0, 4 + ENTRY_BYTES as usize)?;
    let Some((&count, entry)) = head.split_first_chunk() else { return Ok(false) };
    let Some(&offset) = entry.last_chunk() else { return Ok(false) };
    let table_end = 4 + ENTRY_BYTES * u64::from(u32::from_le_bytes(count));
    Ok(u64::from(u32::from_le_bytes(offset)) == table_end)
}

/// Returns whether a disc's data has the volume descriptor of UDF.
pub fn has_udf(data: &Blob) -> Result<bool> {
    for sector in 16..24 {
        if *data.read(sector * 2048 + 1, 4)? == *b"NSR0" {
            return Ok(true);
        }
    }
    Ok(false)
}
