//! Lists the formats, and opens a source with them.

use std::path::Path;

use super::archive::ArchiveFormat;
use super::loose::LooseFormat;
use super::movie::MovieFormat;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::mohawk::{PaletteRange, older_container};
use crate::store::other_formats;
use crate::tree::format::Formats;
use crate::tree::{Options, Source};

pub static FORMATS: Formats =
    Formats { all: &[&ArchiveFormat, &MovieFormat, &LooseFormat], explain_unknown };

fn explain_unknown(file: &Blob) -> Result<Error> {
    if let Some(format) = other_formats::identify(file)? {
        return Ok(format.error());
    }
    if let Some(kind) = older_container(&file.read(0, 6)?, file.len()) {
        let error = Error::unsupported(format_args!(
            "this looks like {kind}, an older relative of Mohawk that relicfs does not open"
        ));
        return Ok(error.advise("ScummVM's tools may read it"));
    }
    let error =
        Error::invalid("neither a Mohawk archive nor a Smacker movie, going by its first bytes");
    Ok(error.advise("give one of those, the game's folder, or its disc as .iso, .cue or .bin"))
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
