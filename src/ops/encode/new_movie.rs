//! Encodes the pictures and the sound of a new movie, and writes it.

use std::collections::VecDeque;
use std::path::Path;

use super::destination::{Destination, MOVIE_FILE};
use super::form::MovieForm;
use super::input::Input;
use super::movie_file::SmackerInput;
use super::pictures::{InputPictures, frame_duration_us};
use super::quicktime;
use super::request::MovieRequest;
use super::sound::{self, NewTrack};
use crate::blob::{Blob, Output};
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits::{self, MIB};
use crate::media::Warnings;
use crate::media::color_error::ColorError;
use crate::media::png_read::DecodedPng;
use crate::mohawk::{MovieHeaders, QUICKTIME_EXTENSION};
use crate::smacker::encode::{MovieBuilder, PaletteChooser};
use crate::smacker::{Colors, Frame};
use crate::store::state::{self, StateDir};
use crate::store::{self, NewContent, Spool};
use crate::text::counted;
use crate::tree::transaction::Outcome;
use crate::warning::WarningKind;

/// The pictures that are read ahead, to choose a palette for them, may take this much memory.
const LOOKAHEAD_BYTES: u64 = 40 * MIB;
const MOST_LOOKAHEAD: usize = 120;

/// A movie whose frames are being encoded.
struct NewMovie {
    builder: MovieBuilder,
    spool: Spool,
    chooser: PaletteChooser,
    frames: usize,
    first_and_last: Option<(Frame, Frame)>,
    /// The number of frames whose colours were approximated.
    inexact_frames: usize,
    /// How far off those colours are.
    color_error: ColorError,
    /// A video's colours never fit, so they are not measured or warned of.
    is_from_video: bool,
}

/// Encodes the movie, and writes it to `destination`. Warnings call it `out`.
///
/// `progress` is told how many frames are done, and how many there are if that is known.
pub fn encode_movie(
    request: &MovieRequest,
    out: &Path,
    destination: &Destination,
    progress: impl Fn(usize, Option<usize>),
) -> Result<Outcome> {
    let is_in_order = request.end_us.is_none_or(|end_us| end_us > request.start_us);
    ensure!(is_in_order, invalid, "--end must be later than --start");
    let mut notes = Warnings::default();
    let mut outcome = match quicktime_like(request)? {
        Some(old) => {
            destination.check_writable()?;
            let movie = quicktime::encode(request, &old, &mut notes, |done| progress(done, None))?;
            destination.write(&movie)?
        }
        None => {
            if out.extension().is_some_and(|it| it.eq_ignore_ascii_case(QUICKTIME_EXTENSION)) {
                let warning = "this is a Smacker movie; for a QuickTime one, add --like OLD.mov";
                notes.warn(WarningKind::MovieForm, warning);
            }
            destination.write(&encode_smacker(request, out, destination, &mut notes, progress)?)?
        }
    };
    outcome.warnings.splice(..0, notes.notes.iter().map(|note| note.at(out)));
    Ok(outcome)
}

/// Returns the movie that the new one is to be like, if that is a QuickTime movie.
fn quicktime_like(request: &MovieRequest) -> Result<Option<MovieHeaders>> {
    let Some(path) = &request.like else { return Ok(None) };
    if path.metadata().at(path)?.is_dir() {
        return Ok(None);
    }
    let headers = MovieHeaders::read(&store::blob_of(path).at(path)?).at(path)?;
    Ok(if headers.tracks.is_empty() { None } else { Some(headers) })
}

fn encode_smacker(
    request: &MovieRequest,
    out: &Path,
    destination: &Destination,
    notes: &mut Warnings,
    progress: impl Fn(usize, Option<usize>),
) -> Result<EncodedMovie> {
    let input = Input::open(request, notes)?;
    if let Input::Smacker(movie) = &input
        && let Err(error) = movie.check_whole()
    {
        notes.warn(WarningKind::Damaged, error.at(&request.input).to_string());
    }
    let mut like = None;
    let mut palette = None;
    if let Some(path) = &request.like {
        // A mount and an extract show a movie as a folder, with the file itself inside.
        let is_folder = path.metadata().at(path)?.is_dir();
        let path = &if is_folder { path.join(MOVIE_FILE) } else { path.clone() };
        let movie = store::blob_of(path).and_then(SmackerInput::open).at(path)?;
        if request.keep_palette {
            palette = Some(first_palette(&movie, notes).at(path)?);
        }
        like = Some(movie.header().clone());
    }
    let form = MovieForm::choose(request, &input, like.as_ref(), notes)?;
    destination.check_writable()?;

    let state_dir = StateDir::new(&state::home(), out);
    let is_from_video = matches!(input, Input::Video(_));
    let mut movie = NewMovie {
        builder: MovieBuilder::new(form.header.clone())?,
        spool: Spool::on(&state_dir),
        chooser: PaletteChooser::new(palette, is_from_video),
        frames: 0,
        first_and_last: None,
        inexact_frames: 0,
        color_error: ColorError::default(),
        is_from_video,
    };
    let tracks = sound::tracks(request, &input, like.as_ref(), &state_dir, notes)?;
    let shortest_us = shortest_duration_us(request, &input, &tracks);
    let mut pictures = InputPictures::start(request, input, &form)?;
    movie.add_all(&mut pictures, progress)?;
    let ring = if request.is_trimmed() { None } else { pictures.ring_picture()? };
    movie.end_frames(shortest_us, ring, notes)?;

    let pictures_us = movie.frames as u64 * frame_duration_us(&form.header);
    for new in tracks {
        let samples =
            new.convert(pictures_us, notes).at(request.audio.as_ref().unwrap_or(&request.input))?;
        movie.builder.add_track(new.number, new.track, samples);
    }
    Ok(EncodedMovie(movie.builder))
}

fn first_palette(movie: &SmackerInput, notes: &mut Warnings) -> Result<Colors> {
    let (palette, is_changed_later) = movie.palette()?;
    if is_changed_later {
        notes.warn(
            WarningKind::Palette,
            "the old movie changes its palette as it plays, and the new one keeps only the first",
        );
    }
    Ok(palette)
}

/// Returns the time until which the last picture is held.
fn shortest_duration_us(request: &MovieRequest, input: &Input, tracks: &[NewTrack]) -> u64 {
    let sound_us = tracks.iter().map(NewTrack::duration_us).max();
    match input {
        Input::Still(_) => {
            let trimmed_us = request.end_us.map_or(0, |end_us| end_us - request.start_us);
            sound_us.unwrap_or(trimmed_us)
        }
        _ if request.extend => sound_us.unwrap_or(0),
        _ => 0,
    }
}

impl NewMovie {
    /// Encodes every picture. It reads some ahead, so that a palette can suit those too.
    fn add_all(
        &mut self,
        pictures: &mut InputPictures,
        progress: impl Fn(usize, Option<usize>),
    ) -> Result<()> {
        let header = self.builder.header();
        // A pixel takes four bytes for its colour, and one for its index.
        let affordable = LOOKAHEAD_BYTES as usize / (5 * header.width * header.height);
        let lookahead = affordable.clamp(1, MOST_LOOKAHEAD);
        let total = pictures.count();
        let mut upcoming = VecDeque::new();
        let mut has_more = true;
        loop {
            while has_more && upcoming.len() < lookahead {
                let picture = pictures.next()?;
                has_more = picture.is_some();
                upcoming.extend(picture);
            }
            let Some(picture) = upcoming.pop_front() else { return Ok(()) };
            let frame = self.convert(&picture, &upcoming);
            self.add(frame)?;
            progress(self.frames, total);
        }
    }

    /// Reduces a picture to a frame of 256 colours.
    fn convert(&mut self, picture: &DecodedPng, upcoming: &VecDeque<DecodedPng>) -> Frame {
        let indexed = self.chooser.next(picture, upcoming);
        if !self.is_from_video {
            let error = indexed.error(picture);
            if error.pixels > 0 {
                self.inexact_frames += 1;
            }
            self.color_error.merge(error);
        }
        Frame::from_indices(self.builder.header(), &indexed.indices, indexed.colors)
    }

    fn add(&mut self, frame: Frame) -> Result<()> {
        check_length(self.frames as u64 + 1)?;
        let first = match self.first_and_last.take() {
            Some((first, _)) => first,
            None => frame.clone(),
        };
        self.first_and_last = Some((first, frame.clone()));
        let is_exact = self.builder.push(frame, &mut |bytes| self.spool.push(&bytes))?;
        self.frames += 1;
        if !is_exact && !self.is_from_video {
            self.inexact_frames += 1;
        }
        // A frame may have been counted when it was converted too.
        self.inexact_frames = self.inexact_frames.min(self.frames);
        Ok(())
    }

    /// Holds the last picture until `shortest_us`, and adds the ring packet of a looping movie. That
    /// leads to `ring`, or else to the first frame.
    fn end_frames(
        &mut self,
        shortest_us: u64,
        ring: Option<DecodedPng>,
        notes: &mut Warnings,
    ) -> Result<()> {
        let Some((first, last)) = self.first_and_last.clone() else {
            let cause =
                "the input has no frame between --start and --end, or lasts under half a frame";
            return Err(Error::invalid(cause));
        };
        if self.inexact_frames > 0 {
            let frames = counted(self.inexact_frames, "frame");
            let message = format!("the colours of {frames} did not fit the format");
            notes.push(self.color_error.note(message));
        }
        // A frame's time is rounded down, and the millisecond that this may leave needs no frame.
        let needed =
            shortest_us.saturating_sub(1000).div_ceil(frame_duration_us(self.builder.header()));
        check_length(needed)?;
        while (self.frames as u64) < needed {
            self.add(last.clone())?;
        }
        self.builder.end_frames();
        if self.builder.header().has_ring_packet() {
            let frame = match ring {
                Some(picture) => self.convert(&picture, &VecDeque::new()),
                None => first,
            };
            self.builder.push(frame, &mut |bytes| self.spool.push(&bytes))?;
        }
        Ok(())
    }
}

fn check_length(frames: u64) -> Result<()> {
    let most = limits::MOVIE_FRAMES;
    ensure!(frames <= most as u64, too_large, "a movie can have at most {most} frames");
    Ok(())
}

/// A finished movie, in the form that `store` writes and checks.
struct EncodedMovie(MovieBuilder);

impl NewContent for EncodedMovie {
    fn write(&self, out: &mut dyn Output) -> Result<()> {
        self.0.write(out)
    }

    fn check(&self, written: &Blob) -> Result<()> {
        self.0.check(written)
    }
}
