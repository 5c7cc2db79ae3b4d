//! Lists the formats, and opens a source with them.

use std::path::Path;

use super::archive::ArchiveFormat;
use super::loose::LooseFormat;
use super::movie::MovieFormat;
use crate::error::{Error, ErrorContext, Result};
use crate::mohawk::{PaletteRange, older_container};
use crate::tree::format::Formats;
use crate::tree::{Options, Source};

pub static FORMATS: Formats =
    Formats { all: &[&ArchiveFormat, &MovieFormat, &LooseFormat], explain_unknown };

fn explain_unknown(head: &[u8], len: u64) -> Error {
    if let Some((kind, advice)) = other_format(head) {
        return Error::invalid(format_args!("this is {kind}, which relicfs does not open"))
            .advise(advice);
    }
    match older_container(head, len) {
        Some(kind) => Error::unsupported(format_args!(
            "this looks like {kind}, an older relative of Mohawk that relicfs does not open"
        ))
        .advise("ScummVM's tools may read it"),
        None => {
            Error::invalid("neither a Mohawk archive nor a Smacker movie, going by its first bytes")
                .advise("give one of those, the game's folder, or its disc as .iso, .cue or .bin")
        }
    }
}

/// Names a format that is often found beside ours, and says what to do with such a file.
fn other_format(head: &[u8]) -> Option<(&'static str, &'static str)> {
    let convert = "FFmpeg can play and convert it";
    if head.starts_with(b"BIK") || head.starts_with(b"KB2") {
        return Some(("a Bink movie", convert));
    }
    match head.chunks(4).collect::<Vec<_>>()[..] {
        [b"PK\x03\x04" | b"PK\x05\x06" | b"PK\x07\x08", ..] => {
            Some(("a ZIP archive", "unpack it, and give the folder"))
        }
        [b"ER\x02\x00" | b"ER\x08\x00", ..] | [b"\0\xff\xff\xff", b"\xff\xff\xff\xff", ..] => {
            Some((
                "a disc image with no ISO 9660 filesystem",
                "if the disc is for the Macintosh only, copy its files to a folder, and give that",
            ))
        }
        [b"MCom", b"prHD", ..] => {
            Some(("a CHD disc image", "`chdman extractcd` makes a .cue and a .bin of it"))
        }
        [b"MPQ\x1a" | b"MPQ\x1b", ..] => {
            Some(("an MPQ archive", "take its .smk files out with an MPQ tool, and give those"))
        }
        [_, b"moov" | b"mdat" | b"ftyp" | b"wide" | b"free" | b"skip" | b"pnot", ..] => {
            Some(("a QuickTime or MP4 movie", convert))
        }
        _ => None,
    }
}

/// Opens a source. A single file's directory is read at once, and a folder's files only as they
/// are asked for.
pub fn open(path: &Path, options: Options) -> Result<Source> {
    let source = open_unchecked(path, options)?;
    source.check_root().at(path)?;
    Ok(source)
}

/// Opens a source that may be a file too damaged to show.
pub fn open_unchecked(path: &Path, options: Options) -> Result<Source> {
    let source = Source::new(path, options, &FORMATS)?;
    let source_context = source.context();
    if let Some(path) = &source_context.options().palette
        && let Some(file) = source_context.palette_file()
    {
        PaletteRange::from_file(file).at(path)?;
    }
    Ok(source)
}
