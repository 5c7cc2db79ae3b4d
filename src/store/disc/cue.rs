//! Reads a cue sheet, which says where a disc's tracks are in one or more files.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::store::filesystem::{self, folder_of};
use crate::text::escaped;

/// A longer file is no cue sheet. One with 99 tracks and all their titles is far shorter.
const LONGEST_SHEET: u64 = 256 << 10;

/// Says where a track that holds data is.
#[derive(Debug, PartialEq)]
pub struct DataTrack {
    /// The name of its file, as the sheet spells it.
    pub file: String,
    pub bytes: Range<u64>,
}

/// Returns a sheet's data tracks, or `None` if the file is no cue sheet.
pub fn data_tracks(sheet: &Blob) -> Result<Option<Vec<DataTrack>>> {
    if sheet.len() > LONGEST_SHEET {
        return Ok(None);
    }
    let bytes = sheet.bytes()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut commands = Vec::new();
    for line in text.split(['\r', '\n']) {
        if let Some((keyword, rest)) = line.trim().split_once(char::is_whitespace) {
            commands.push((keyword.to_ascii_uppercase(), rest.trim()));
        }
    }
    let has = |wanted: &str| commands.iter().any(|(keyword, _)| keyword == wanted);
    if !has("FILE") || !has("TRACK") {
        return Ok(None);
    }

    let mut parser = Parser::default();
    for (keyword, rest) in &commands {
        let outcome = match keyword.as_str() {
            "FILE" => parser.start_file(rest),
            "TRACK" => parser.start_track(rest),
            "INDEX" => parser.add_index(rest),
            _ => Some(()),
        };
        ensure!(
            outcome.is_some(),
            damaged,
            "the cue sheet's line \"{keyword} {}\" makes no sense; mend it, or give the .bin",
            escaped(rest)
        );
    }
    Ok(Some(parser.tracks))
}

/// Follows a sheet's commands. Each method returns `None` for a command that is malformed.
#[derive(Default)]
struct Parser {
    tracks: Vec<DataTrack>,
    file: Option<String>,
    /// The size of the current track's sectors, and whether they hold data.
    track: Option<(u64, bool)>,
    /// The latest index in this file: its sector, its offset, and the size of the sectors after it.
    latest: Option<(u64, u64, u64)>,
    /// Whether the last of `tracks` goes on until the next track's first index.
    is_track_open: bool,
    has_index: bool,
}

impl Parser {
    /// Takes `"NAME" TYPE`, where the quotes may be missing.
    fn start_file(&mut self, arguments: &str) -> Option<()> {
        let name = match arguments.strip_prefix('"') {
            Some(quoted) => quoted.rsplit_once('"')?.0,
            None => arguments.rsplit_once(char::is_whitespace).map_or(arguments, |it| it.0.trim()),
        };
        self.file = Some(name.to_owned());
        self.latest = None;
        self.is_track_open = false;
        Some(())
    }

    /// Takes `NUMBER AUDIO`, or `NUMBER MODE1/2352` and its like.
    fn start_track(&mut self, arguments: &str) -> Option<()> {
        let mode = arguments.split_whitespace().nth(1)?;
        self.track = Some(match mode.split_once('/') {
            Some((_, size)) => (size.parse::<u16>().ok()?.into(), true),
            None if mode.eq_ignore_ascii_case("CDG") => (2448, false),
            None => (2352, false),
        });
        self.has_index = false;
        Some(())
    }

    /// Takes `NUMBER MM:SS:FF`. Index 1 starts the track, and index 0 the gap before it.
    fn add_index(&mut self, arguments: &str) -> Option<()> {
        let (number, time) = arguments.split_once(char::is_whitespace)?;
        let mut parts = time.trim().split(':').map(|part| part.parse::<u16>().ok().map(u64::from));
        let sector = (parts.next()?? * 60 + parts.next()??) * 75 + parts.next()??;
        let (size, is_data) = self.track?;
        let (last_sector, last_offset, last_size) = self.latest.unwrap_or((0, 0, size));
        let offset = last_offset + sector.checked_sub(last_sector)? * last_size;
        self.latest = Some((sector, offset, size));

        if self.is_track_open && !self.has_index {
            self.tracks.last_mut()?.bytes.end = offset;
            self.is_track_open = false;
        }
        self.has_index = true;
        if is_data && number.parse::<u8>().ok()? == 1 {
            self.tracks.push(DataTrack { file: self.file.clone()?, bytes: offset..u64::MAX });
            self.is_track_open = true;
        }
        Some(())
    }
}

/// Finds the file that a sheet names. Sheets often have the path on the computer that made them,
/// another letter case, or the name from before both files were renamed.
pub fn find_file(sheet: &Path, name: &str) -> Result<PathBuf> {
    let folder = folder_of(sheet);
    let named = PathBuf::from(name.replace('\\', "/"));
    let stays_inside = named.components().all(|part| matches!(part, Component::Normal(_)));
    if stays_inside && filesystem::metadata(&folder.join(&named))?.is_some() {
        return Ok(folder.join(named));
    }

    let mut listed = Vec::new();
    for entry in folder.read_dir()? {
        listed.push(entry?.path());
    }
    listed.sort();
    let lower_case = |path: &Path| Some(path.file_name()?.to_string_lossy().to_lowercase());
    let like_sheet = sheet.with_extension(named.extension().unwrap_or_default());
    for wanted in [&named, &like_sheet] {
        let mut candidates = listed.iter().filter(|path| *path != sheet);
        let exact = candidates.clone().find(|path| path.file_name() == wanted.file_name());
        if let Some(path) = exact.or(candidates.find(|path| lower_case(path) == lower_case(wanted)))
        {
            return Ok(path.clone());
        }
    }
    let error =
        Error::invalid(format_args!("the cue sheet names {}, which is missing", escaped(name)));
    Err(error.advise("put that file beside it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracks(text: &str) -> Result<Option<Vec<DataTrack>>> {
        data_tracks(&text.as_bytes().to_vec().into())
    }

    #[test]
    fn a_data_track_lies_between_its_index_and_the_next_track() {
        let sheet = "\u{feff}REM x\r\nfile my disc.bin binary\r\n TRACK 01 AUDIO\r\n INDEX 01 00:00:00\r\n\
             TRACK 02 MODE1/2048\r\n INDEX 00 00:01:00\r\n INDEX 01 00:01:10\r\n INDEX 02 00:01:20\r\n\
             TRACK 03 AUDIO\r\n INDEX 00 00:02:00\r\n INDEX 01 00:04:00\r\n\
             FILE \"C:\\b.bin\" BINARY\r\n TRACK 04 MODE2/2352\r\n INDEX 01 00:00:00";
        let start = 75 * 2352;
        let expected = [
            DataTrack { file: "my disc.bin".into(), bytes: start + 10 * 2048..start + 75 * 2048 },
            DataTrack { file: "C:\\b.bin".into(), bytes: 0..u64::MAX },
        ];
        assert_eq!(tracks(sheet).unwrap().unwrap(), expected);
    }

    #[test]
    fn other_text_is_no_sheet_and_a_bad_line_is_named() {
        assert_eq!(tracks("FILE a\nis all").unwrap(), None);
        let error = tracks("FILE a BINARY\nTRACK 1 MODE1/2352\nINDEX 01 soon").unwrap_err();
        assert!(error.to_string().contains("\"INDEX 01 soon\""), "{error}");
    }
}
