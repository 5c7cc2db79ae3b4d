//! A Smacker movie as a folder of frames and sounds.

mod edit;
#[cfg(test)]
mod edit_test;
mod history;
mod info;
mod looks;
mod player;
mod preview;
mod replace;
mod soundtrack;
mod verify;

use std::sync::{Arc, OnceLock};

use super::verify::Verdict;
use super::view::{
    Change, Edit, Item, Knowledge, PREVIEWS, Plan, Setting, View, comparable, downcast,
    leading_number,
};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::media::shape::{Detail, FileShape};
use crate::media::{Asset, wav_write};
use crate::smacker::{Header, Movie, TRACKS};
use looks::Looks;
use player::Player;
use preview::SHEET;
use soundtrack::Soundtrack;

const FRAMES: &str = "frames";
const INFO: &str = "info.json";
const WHOLE: &str = "movie.smk";

pub struct MovieView {
    movie: Arc<Movie>,
    setting: Setting,
    player: Arc<Player>,
    looks: Looks,
    soundtracks: [OnceLock<Arc<Soundtrack>>; TRACKS],
}

/// One of a movie's files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Frame(usize),
    Track(usize),
    Info,
    Whole,
}

impl MovieView {
    pub fn new(file: Blob, setting: Setting) -> Result<Self> {
        let movie = Arc::new(Movie::read(file)?);
        let looks = Looks::new(&movie.header, setting.shared.options.display_size);
        let player = Arc::new(Player::new(movie.clone(), looks.clone(), setting.clone()));
        Ok(Self { movie, setting, player, looks, soundtracks: Default::default() })
    }

    fn header(&self) -> &Header {
        &self.movie.header
    }

    fn tracks(&self) -> impl Iterator<Item = usize> {
        (0..TRACKS).filter(|&number| self.header().track(number).is_some())
    }

    fn soundtrack(&self, number: usize) -> Option<&Arc<Soundtrack>> {
        let track = self.header().track(number)?;
        let path = self.path(Piece::Track(number));
        Some(
            self.soundtracks[number]
                .get_or_init(|| Soundtrack::new(&self.movie, number, track, &self.setting, path)),
        )
    }

    fn frame_stem(&self, number: usize) -> String {
        let digits = self.movie.frames().saturating_sub(1).max(10_000).ilog10() as usize + 1;
        format!("{number:0digits$}")
    }

    fn frame_name(&self, number: usize) -> String {
        self.frame_stem(number) + ".png"
    }

    fn is_sheet(&self, path: &str) -> bool {
        self.setting.is_preview(path) && path.split_once('/') == Some((PREVIEWS, SHEET))
    }

    fn path(&self, piece: Piece) -> String {
        match piece {
            Piece::Frame(number) => format!("{FRAMES}/{}", self.frame_name(number)),
            Piece::Track(number) if self.tracks().next().unwrap_or(0) == number => {
                "soundtrack.wav".into()
            }
            Piece::Track(number) => format!("soundtrack-{number}.wav"),
            Piece::Info => INFO.into(),
            Piece::Whole => WHOLE.into(),
        }
    }

    /// Every file but the frames.
    fn top_pieces(&self) -> impl Iterator<Item = Piece> {
        [Piece::Info, Piece::Whole].into_iter().chain(self.tracks().map(Piece::Track))
    }

    fn frame_in(&self, path: &str) -> Option<Piece> {
        let number = leading_number(path.strip_prefix(FRAMES)?.strip_prefix('/')?)?;
        (number < self.movie.frames()).then_some(Piece::Frame(number))
    }

    /// Also takes a track that is not there yet, unless it would rename the lowest.
    fn piece_to_save(&self, path: &str) -> Option<Piece> {
        let new = (self.tracks().next().unwrap_or(0)..TRACKS)
            .filter(|&number| !self.header().has_track(number));
        self.piece(path).or_else(|| new.map(Piece::Track).find(|&piece| self.path(piece) == path))
    }

    fn piece(&self, path: &str) -> Option<Piece> {
        self.frame_in(path)
            .into_iter()
            .chain(self.top_pieces())
            .find(|&piece| self.path(piece) == path)
    }
}

impl View for MovieView {
    fn item(&self, path: &str) -> Option<Item> {
        if path.is_empty() || path == FRAMES || path == PREVIEWS && self.setting.is_preview(path) {
            return Some(Item::Folder);
        }
        if self.is_sheet(path) {
            return Some(Item::File(FileShape::picture(self.sheet().outline(), false).read_only()));
        }
        let shape = match self.piece(path)? {
            Piece::Frame(_) => FileShape {
                writable: !self.looks.repeats_rows,
                ..FileShape::picture(self.looks.outline(), false)
            },
            Piece::Track(number) => FileShape::sound(&self.soundtrack(number)?.sound()),
            Piece::Info => FileShape::new("json", self.info_file().len()),
            Piece::Whole => {
                let frames = self.movie.frames();
                let seconds =
                    self.header().frame_duration_us().map(|us| us as f64 * frames as f64 / 1e6);
                FileShape {
                    detail: Detail::Movie { frames, seconds },
                    ..FileShape::new("smk", self.movie.file.len())
                }
            }
        };
        Some(Item::File(shape))
    }

    fn names(&self, folder: &str) -> Vec<String> {
        if let Err(error) = self.movie.check_whole() {
            self.setting.warn("", error);
        }
        for number in
            (0..TRACKS).filter(|&n| self.header().has_track(n) && self.header().track(n).is_none())
        {
            self.setting.warn(
                "",
                format_args!("track {number} is left out: it is not in Smacker's own audio codec"),
            );
        }
        match folder {
            "" => std::iter::once(FRAMES.into())
                .chain(self.top_pieces().map(|piece| self.path(piece)))
                .chain(self.setting.is_preview(PREVIEWS).then(|| PREVIEWS.into()))
                .collect(),
            PREVIEWS if self.setting.is_preview(folder) => vec![SHEET.into()],
            FRAMES => (0..self.movie.frames()).map(|number| self.frame_name(number)).collect(),
            _ => Vec::new(),
        }
    }

    fn asset(self: Arc<Self>, path: &str) -> Result<Asset> {
        if self.is_sheet(path) {
            return Ok(Asset::Picture(self.draw_sheet()?.into()));
        }
        let missing = || Error::os(libc::ENOENT);
        Ok(match self.piece(path).ok_or_else(missing)? {
            Piece::Frame(number) => {
                Asset::Picture(Arc::new(self.looks.picture(&*self.player.frame(number)?)?))
            }
            Piece::Track(number) => Asset::File(wav_write::wav(
                &self.soundtrack(number).ok_or_else(missing)?.whole_sound()?,
            )),
            Piece::Info => Asset::File(self.info_file()),
            Piece::Whole => Asset::File(self.movie.file.clone()),
        })
    }

    fn served(self: Arc<Self>, path: &str) -> Result<Blob> {
        match self.piece(path) {
            Some(Piece::Frame(number)) => self.player.png(number),
            _ => Ok(self.asset(path)?.served()),
        }
    }

    fn accepts(&self, path: &str) -> bool {
        match self.piece_to_save(path) {
            Some(Piece::Track(number)) => number == 0 || self.tracks().next().is_some(),
            piece => piece.is_some(),
        }
    }

    fn imports(&self, path: &str) -> bool {
        self.piece_to_save(path).is_some()
    }

    fn suggestion(&self, path: &str) -> Option<String> {
        let by_extension = match path
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase())
            .as_deref()
        {
            Some("wav") => Some(Piece::Track(self.tracks().next().unwrap_or(0))),
            Some("json") => Some(Piece::Info),
            Some("smk") => Some(Piece::Whole),
            _ => None,
        };
        self.frame_in(path).or(by_extension).map(|piece| self.path(piece))
    }

    fn plan(&self, edits: &[Edit], original: Option<&Blob>) -> Plan {
        self.plan_edits(edits, original)
    }

    fn differences(self: Arc<Self>, original: Arc<dyn View>) -> Result<Vec<(String, Change)>> {
        self.differences_from(&*comparable(original)?)
    }

    fn plan_revert(self: Arc<Self>, original: Arc<dyn View>, path: &str) -> Result<Plan> {
        self.revert(&*comparable(original)?, path)
    }

    fn plan_removal(&self, _path: &str) -> Result<Plan> {
        Err(Error::invalid("only an archive's resources can be removed, not parts of a movie"))
    }

    fn successor(&self, file: Blob, knowledge: Knowledge) -> Result<(Arc<dyn View>, Vec<String>)> {
        let next = super::container::view_of(file, &self.setting)?;
        let changed = match (knowledge, downcast(&*next)) {
            (Knowledge::Committed(saved), Some(next)) => self.changed_by(saved, next),
            // Finding which frames another program changed would mean decoding them all.
            _ => vec![String::new()],
        };
        Ok((next, changed))
    }

    fn verify(&self) -> Vec<Verdict> {
        self.verify_pieces()
    }
}
