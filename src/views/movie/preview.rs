//! Makes a movie's previews: a contact sheet of evenly spaced frames, and the movie as Matroska.

use std::sync::Arc;

use super::files::MovieFiles;
use super::renderer::FrameRenderer;
use crate::blob::Blob;
use crate::error::Result;
use crate::media::contact_sheet::ContactSheet;
use crate::media::matroska::{self, VideoStream};
use crate::media::picture::Picture;
use crate::media::png_write;
use crate::smacker::{DEFAULT_FRAME_DURATION_US, Frame, Rows};
use crate::tree::view::ReadPurpose;

const MOST_FRAMES_SHOWN: usize = 20;

/// Goes through the numbers of the frames that the sheet shows.
pub fn sampled_frames(files: &MovieFiles) -> impl Iterator<Item = usize> {
    let frames = files.movie().frames();
    let count = frames.min(MOST_FRAMES_SHOWN);
    (0..count).map(move |n| n * (frames - 1) / (count - 1).max(1))
}

/// Lays the sheet out, without decoding anything.
pub fn sheet(files: &MovieFiles) -> ContactSheet {
    let labels = sampled_frames(files).map(|number| files.frame_stem(number));
    ContactSheet::new(labels.collect(), files.header().width, files.header().display_height())
}

pub fn draw(files: &MovieFiles) -> Result<Picture> {
    let sampled = Vec::from_iter(sampled_frames(files));
    sheet(files).draw(|n| {
        let picture = files.renderer().picture(&*files.player().frame(sampled[n])?)?;
        Ok(Arc::new(if picture.tall_pixels { picture.with_rows_repeated() } else { picture }))
    })
}

/// Returns `movie.mkv`. Like other players, it shows a damaged frame as far as that decodes.
///
/// For an extract its frames are compressed. Each is then made twice, first to learn its length, so
/// that memory does not grow with the movie.
pub fn matroska(files: &MovieFiles, purpose: ReadPurpose) -> Result<Blob> {
    let header = files.header();
    let player = files.player().clone();
    // The file states the display shape itself. FFmpeg would read a PNG's own the wrong way up.
    let mut square = header.clone();
    square.set_rows(Rows::Plain);
    let renderer = FrameRenderer::new(&square, false);
    let mut png_lens =
        vec![png_write::stored_len(&renderer.picture_info()); files.movie().frames()];
    let png = move |number: usize| {
        let frame = Frame { damage: None, ..Frame::clone(&*player.frame(number)?) };
        match purpose {
            ReadPurpose::Serve => renderer.png(&frame),
            ReadPurpose::Extract => Ok(png_write::compact(&renderer.picture(&frame)?).into()),
        }
    };
    if purpose == ReadPurpose::Extract {
        for (number, len) in png_lens.iter_mut().enumerate() {
            *len = png(number)?.len();
        }
    }
    let video = VideoStream {
        width: header.width,
        height: header.height,
        display_height: header.display_height(),
        frames: files.movie().frames(),
        frame_duration_us: header.frame_duration_us().unwrap_or(DEFAULT_FRAME_DURATION_US),
        png_lens,
        png: Box::new(png),
    };
    let mut sounds = Vec::new();
    for number in files.tracks() {
        sounds.extend(files.soundtrack(number)?.map(|track| track.sound()));
    }
    Ok(matroska::file(video, sounds))
}
