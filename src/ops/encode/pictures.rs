//! Gives the input's pictures one at a time, trimmed, and at the new movie's rate and size.

use std::ops::Range;

use resize::px::RGBA;
use resize::{Pixel, Type};

use super::form::MovieForm;
use super::input::Input;
use super::movie_file::SmackerInput;
use super::pngs::PngFrames;
use super::request::MovieRequest;
use super::video::VideoFrames;
use crate::error::{Error, Result};
use crate::media::png_read::{DecodedPng, composited};
use crate::smacker::{DEFAULT_FRAME_DURATION_US, Header};

/// The input's pictures that are still to be encoded.
pub struct InputPictures<'a> {
    form: &'a MovieForm,
    reader: PictureReader,
}

enum PictureReader {
    Pngs(PngFrames),
    /// `remaining` counts the new movie's frames, from the start of the untrimmed input.
    Smacker {
        movie: Box<SmackerInput>,
        remaining: Range<u64>,
    },
    Video(VideoFrames),
}

pub fn frame_duration_us(header: &Header) -> u64 {
    header.frame_duration_us().unwrap_or(DEFAULT_FRAME_DURATION_US)
}

impl<'a> InputPictures<'a> {
    pub fn start(request: &MovieRequest, input: Input, form: &'a MovieForm) -> Result<Self> {
        let duration_us = frame_duration_us(&form.header);
        let kept = request.kept(1, duration_us);
        let reader = match input {
            Input::Still(frames) => PictureReader::Pngs(frames),
            Input::Pngs(mut frames) => {
                frames.paths.truncate(kept.end as usize);
                frames.paths.drain(..frames.paths.len().min(kept.start as usize));
                PictureReader::Pngs(frames)
            }
            Input::Smacker(movie) => {
                let own_us = movie.frames() as u64 * frame_duration_us(movie.header());
                let frames = ((own_us + duration_us / 2) / duration_us).max(1);
                PictureReader::Smacker { movie, remaining: kept.start..kept.end.min(frames) }
            }
            Input::Video(video) => {
                PictureReader::Video(video.frames(form.picture_size, duration_us)?)
            }
        };
        Ok(Self { form, reader })
    }

    /// Returns how many pictures are to come, if that is known.
    pub fn count(&self) -> Option<usize> {
        match &self.reader {
            PictureReader::Pngs(frames) => Some(frames.paths.len()),
            PictureReader::Smacker { remaining, .. } => {
                Some(remaining.end.saturating_sub(remaining.start) as usize)
            }
            PictureReader::Video(_) => None,
        }
    }

    pub fn next(&mut self) -> Result<Option<DecodedPng>> {
        let picture = match &mut self.reader {
            PictureReader::Pngs(frames) => frames.next()?.map(over_black),
            PictureReader::Video(frames) => frames.next()?,
            PictureReader::Smacker { movie, remaining } => {
                let Some(number) = remaining.next() else { return Ok(None) };
                // This takes the frame that is on the screen in the middle of the new one's time.
                let middle_us = (2 * number + 1) * frame_duration_us(&self.form.header) / 2;
                let own = (middle_us / frame_duration_us(movie.header())) as usize;
                Some(movie.picture(own.min(movie.frames() - 1))?)
            }
        };
        let Some(picture) = picture else { return Ok(None) };
        self.placed(picture).map(Some)
    }

    /// Returns the picture of a Smacker input's own ring packet, after all the others.
    pub fn ring_picture(&mut self) -> Result<Option<DecodedPng>> {
        let PictureReader::Smacker { movie, .. } = &mut self.reader else { return Ok(None) };
        if !movie.header().has_ring_packet() || movie.check_whole().is_err() {
            return Ok(None);
        }
        let picture = movie.picture(movie.frames())?;
        self.placed(picture).map(Some)
    }

    /// Scales a picture, and fills the rest of the frame.
    fn placed(&self, mut picture: DecodedPng) -> Result<DecodedPng> {
        let MovieForm { header, picture_size, has_bars } = self.form;
        if (picture.width, picture.height) != *picture_size {
            picture = scaled(&picture, *picture_size)?;
        }
        Ok(if *picture_size == (header.width, header.height) {
            picture
        } else if *has_bars {
            with_bars(&picture, header.width, header.height)
        } else {
            picture.padded(header.width, header.height)
        })
    }
}

/// Lays a picture over black, as a player does, since a movie has no transparency. An indexed one
/// keeps its indices.
fn over_black(mut picture: DecodedPng) -> DecodedPng {
    for (position, pixel) in picture.rgba.iter_mut().enumerate() {
        if pixel[3] == u8::MAX {
            continue;
        }
        *pixel = composited(*pixel, [0; 3]);
        if let Some(indexed) = &mut picture.indexed {
            indexed.colors[usize::from(indexed.indices[position])] = [pixel[0], pixel[1], pixel[2]];
        }
    }
    picture
}

fn scaled(picture: &DecodedPng, (width, height): (usize, usize)) -> Result<DecodedPng> {
    let source = Vec::from_iter(picture.rgba.iter().map(|&pixel| RGBA::from(pixel)));
    let mut pixels = vec![RGBA::default(); width * height];
    resize::new(picture.width, picture.height, width, height, Pixel::RGBA8, Type::Catrom)
        .and_then(|mut resizer| resizer.resize(&source, &mut pixels))
        .map_err(|error| Error::invalid(format_args!("cannot scale the picture: {error}")))?;
    Ok(DecodedPng {
        width,
        height,
        rgba: pixels.into_iter().map(Into::into).collect(),
        indexed: None,
    })
}

/// Puts a picture in the middle of a black one of this size.
fn with_bars(picture: &DecodedPng, width: usize, height: usize) -> DecodedPng {
    let left = (width - picture.width) / 2;
    let top = (height - picture.height) / 2;
    let mut rgba = vec![[0, 0, 0, 255]; width * height];
    for (y, row) in picture.rgba.chunks_exact(picture.width).enumerate() {
        rgba[(top + y) * width + left..][..picture.width].copy_from_slice(row);
    }
    DecodedPng { width, height, rgba, indexed: None }
}
