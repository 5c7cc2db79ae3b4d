//! Recognises what a new movie is made from.

use super::movie_file::SmackerInput;
use super::pngs::{PngFrames, frames_in};
use super::request::MovieRequest;
use super::video::VideoInput;
use crate::error::{ErrorContext, Result};
use crate::media::{Warnings, png_read, png_write};
use crate::smacker::Header;
use crate::store;

/// What a new movie is made from.
pub enum Input {
    Pngs(PngFrames),
    /// This is one PNG, which lasts as long as its sound.
    Still(PngFrames),
    Smacker(Box<SmackerInput>),
    Video(VideoInput),
}

impl Input {
    /// Opens a folder, or a file, which is known by its first bytes.
    pub fn open(request: &MovieRequest, notes: &mut Warnings) -> Result<Self> {
        let path = &request.input;
        if path.metadata().at(path)?.is_dir() {
            return PngFrames::open(frames_in(path)?).map(Self::Pngs);
        }
        let file = store::blob_of(path).at(path)?;
        let head = file.read(0, 8).at(path)?;
        if *head == *png_write::SIGNATURE && !png_read::is_animated(&file).at(path)? {
            PngFrames::open(vec![path.to_owned()]).map(Self::Still)
        } else if Header::has_signature(&head) {
            Ok(Self::Smacker(Box::new(SmackerInput::open(file.clone()).at(path)?)))
        } else {
            VideoInput::probe(request, notes).map(Self::Video).at(path)
        }
    }

    /// Returns the width and the height at which its pictures are shown.
    pub fn display_size(&self) -> (usize, usize) {
        match self {
            Self::Pngs(frames) | Self::Still(frames) => frames.size,
            Self::Smacker(movie) => (movie.header().width, movie.header().display_height()),
            Self::Video(video) => video.size,
        }
    }
}
