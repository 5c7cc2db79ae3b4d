//! Reads a cue sheet, which says where a disc's tracks are in one or more files.

use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use crate::store::filesystem::{self, folder_of};
use crate::text::escaped;

/// A longer file is no cue sheet. One with 99 tracks and all their titles is far shorter.
const LONGEST_SHEET: u64 = 256 << 10;

/// Says where a track that holds data starts. It is read to the end of its file, since sheets often
/// have the next track's index wrong, and a file on the disc may run on into the next track.
#[derive(Debug, PartialEq)]
pub struct DataTrack {
    /// The name of its file, as the sheet spells it.
    pub file: String,
    /// Its offset in that file.
    pub start: u64,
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
        if is_data && number.parse::<u8>().ok()? == 1 {
            self.tracks.push(DataTrack { file: self.file.clone()?, start: offset });
        }
        Some(())
    }
}

/// Finds the file that a sheet names. Sheets often have the path on the computer that made them,
/// another letter case, another spelling of an accent, or the name from before both files were
/// renamed.
pub fn find_file(sheet: &Path, name: &str) -> Result<PathBuf> {
    let folder = folder_of(sheet);
    let named = PathBuf::from(name.replace('\\', "/"));
    let stays_inside = named.components().all(|part| matches!(part, Component::Normal(_)));
    if stays_inside && filesystem::metadata(&folder.join(&named))?.is_some() {
        return Ok(folder.join(named));
    }

    let mut listed = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path != sheet {
            listed.push(path);
        }
    }
    listed.sort();
    let like_sheet = sheet.with_extension(named.extension().unwrap_or_default());
    let missing = Error::invalid(format_args!("it names {}, which is missing", escaped(name)));
    let mut error = missing.advise("put that file beside it");
    for wanted in [&named, &like_sheet] {
        let mut spellings: Vec<fn(&Path) -> String> = vec![composed_name, lower_case_name];
        if is_mostly_ascii(wanted) {
            spellings.push(ascii_name);
        }
        for spelling in spellings {
            let wanted = spelling(wanted);
            let matches: Vec<_> = listed.iter().filter(|path| spelling(path) == wanted).collect();
            match matches[..] {
                [] => {}
                [path] => return Ok(path.clone()),
                [first, second, ..] => error = ambiguous(name, first, second),
            }
        }
    }
    Err(error)
}

/// Returns the error for a name in a sheet that fits two files equally well.
fn ambiguous(name: &str, first: &Path, second: &Path) -> Error {
    let cause = format!(
        "it names {}, which could be {} or {}",
        escaped(name),
        escaped(composed_name(first)),
        escaped(composed_name(second))
    );
    Error::invalid(cause).advise("give the right one of those in place of the cue sheet")
}

/// Returns whether a file's ASCII letters are enough to tell it from another disc's. They are for
/// a name with an accent, and are not for one in another alphabet.
fn is_mostly_ascii(path: &Path) -> bool {
    let stem = composed_name(&path.with_extension(""));
    let letters = stem.chars().filter(char::is_ascii_alphabetic).count();
    let others = stem.chars().filter(|character| !character.is_ascii()).count();
    letters > others
}

/// Returns a file's name with each accent joined to its letter. A Macintosh stores them apart.
fn composed_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().nfc().collect()
}

fn lower_case_name(path: &Path) -> String {
    composed_name(path).to_lowercase()
}

/// Returns a file's name without the characters whose bytes depend on the encoding of the sheet.
fn ascii_name(path: &Path) -> String {
    composed_name(path).chars().filter(char::is_ascii).collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tracks(text: &str) -> Result<Option<Vec<DataTrack>>> {
        data_tracks(&text.as_bytes().to_vec().into())
    }

    #[test]
    fn a_data_track_starts_at_its_index_1() {
        let sheet = "\u{feff}REM x\r\nfile my disc.bin binary\r\n TRACK 01 AUDIO\r\n INDEX 01 00:00:00\r\n\
             TRACK 02 MODE1/2048\r\n INDEX 00 00:01:00\r\n INDEX 01 00:01:10\r\n INDEX 02 00:01:20\r\n\
             TRACK 03 AUDIO\r\n INDEX 00 00:02:00\r\n INDEX 01 00:04:00\r\n\
             FILE \"C:\\b.bin\" BINARY\r\n TRACK 04 MODE2/2352\r\n INDEX 01 00:00:00";
        let expected = [
            DataTrack { file: "my disc.bin".into(), start: 75 * 2352 + 10 * 2048 },
            DataTrack { file: "C:\\b.bin".into(), start: 0 },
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
