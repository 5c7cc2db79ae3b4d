//! Makes a QuickTime movie that can replace a `tMOV`. FFmpeg does all the encoding.
//!
//! See "Movies in Riven" in docs/riven-and-myst.md.

use std::path::Path;

use super::excerpt::LastFrame;
use super::ffmpeg::Ffmpeg;
use super::request::MovieRequest;
use super::video::VideoInput;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::limits::{self, MIB};
use crate::media::Warnings;
use crate::mohawk::{MovieHeaders, QuickTimeTrack, TrackKind};
use crate::store;
use crate::warning::WarningKind;

/// Real movies count this many ticks a second. FFmpeg's own timescales overflow in the player.
const TIMESCALE: u64 = 600;
/// Every frame has this many strips, since ScummVM sizes its table by the first frame.
const STRIPS: usize = 3;
/// Cinepak codes blocks of this many pixels a side.
const BLOCK_SIDE: usize = 4;

/// The size and the rate of the new movie's frames.
struct VideoForm {
    width: usize,
    height: usize,
    /// A frame lasts `frame_ticks` of a clock that has `timescale` ticks a second.
    timescale: u64,
    frame_ticks: u64,
}

impl VideoForm {
    fn like(old: &MovieHeaders, frames_per_second: Option<f64>) -> Result<Self> {
        let Some(QuickTimeTrack {
            kind: TrackKind::Video { width, height, frame_ticks },
            timing,
            ..
        }) = old.video()
        else {
            return Err(Error::invalid("it has no video track to take the form of"));
        };
        let old_rate = f64::from(timing.ticks_per_second) / f64::from(*frame_ticks);
        let rate = frames_per_second.unwrap_or(old_rate);
        ensure!((0.01..=1000.0).contains(&rate), invalid, "it states no usable frame rate");
        // A rate such as 29.97 needs a finer clock, and gets the coarsest that gives it exactly.
        let is_exact = |timescale: &u64| {
            let ticks = *timescale as f64 / rate;
            ticks >= 1.0 && (ticks - ticks.round()).abs() < 1e-4
        };
        let timescale = (TIMESCALE..5 * TIMESCALE).find(is_exact).unwrap_or(5 * TIMESCALE);
        // Rounding down keeps the movie inside the place of the old one.
        let in_blocks = |side: u16| (usize::from(side) / BLOCK_SIDE).max(1) * BLOCK_SIDE;
        Ok(Self {
            width: in_blocks(*width),
            height: in_blocks(*height),
            timescale,
            frame_ticks: (timescale as f64 / rate).round() as u64,
        })
    }

    /// Returns a command line that fits a video's pictures into the frames, between black bars.
    fn pictures_of(&self, video: &VideoInput) -> Ffmpeg {
        let Self { width, height, timescale, frame_ticks } = *self;
        let size = video.size;
        let scale = (width as f64 / size.0 as f64).min(height as f64 / size.1 as f64);
        let fitted_width = ((size.0 as f64 * scale).round() as usize).max(1);
        let fitted_height = ((size.1 as f64 * scale).round() as usize).max(1);
        let bars = format!("format=rgb24,pad={width}:{height}:(ow-iw)/2:(oh-ih)/2,setsar=1");
        video.pictures(
            (timescale, frame_ticks),
            LastFrame::Kept,
            (fitted_width, fitted_height),
            &bars,
        )
    }

    /// Returns FFmpeg's options for a file of this form.
    fn file_options(&self) -> String {
        format!("-movie_timescale {TIMESCALE} -video_track_timescale {} -f mov", self.timescale)
    }
}

/// Returns FFmpeg's options for sound in the form of the old movie's, if that has any.
fn sound_options(old: &MovieHeaders) -> Option<String> {
    let track = old.sound()?;
    let TrackKind::Sound { channels, bits, rate } = track.kind else { return None };
    let codec = match (&track.codec, bits) {
        (b"raw ", _) => "pcm_u8",
        (b"twos", 8) => "pcm_s8",
        (b"twos", _) => "pcm_s16be",
        // FFmpeg cannot encode QDM2, so this stands in for that too.
        _ => "adpcm_ima_qt",
    };
    Some(format!("-c:a {codec} -ac {channels} -ar {rate}"))
}

/// Encodes the requested video in the form of `old`. `progress` is told how many frames are done.
pub fn encode(
    request: &MovieRequest,
    old: &MovieHeaders,
    notes: &mut Warnings,
    progress: impl Fn(usize),
) -> Result<Blob> {
    ensure!(
        !request.keep_palette && !request.is_looping && request.rows.is_none() && !request.extend,
        invalid,
        "--keep-palette, --loop, --rows and --extend are only for Smacker movies"
    );
    let input = &request.input;
    let is_folder = input.metadata().at(input)?.is_dir();
    ensure!(!is_folder, invalid, "a QuickTime movie is made from a video, and not from a folder");
    let video = VideoInput::probe(request, notes).at(input)?;
    let form = VideoForm::like(old, request.frames_per_second).within("the old movie")?;

    // The pictures are encoded first, so that the sound can be given exactly their length.
    let folder = tempfile::tempdir()?;
    let silent = folder.path().join("silent.mov");
    let strips = STRIPS.min(form.height / BLOCK_SIDE);
    let options = format!(
        "-map_metadata -1 -map_chapters -1 -c:v cinepak -min_strips {strips} -max_strips {strips} {}",
        form.file_options()
    );
    form.pictures_of(&video).options(&options).write_file(&silent, progress).at(input)?;
    let pictures = read(&silent)?;
    let Some(timing) = pictures.video().map(|track| track.timing) else {
        return Err(Error::invalid("the input has no frame between --start and --end"));
    };

    let sound_file = match &request.audio {
        Some(wav) => Some(wav),
        None => video.sample_rate.map(|_| input),
    };
    let Some(sound_form) = sound_options(old) else {
        if sound_file.is_some() {
            notes.warn(WarningKind::LeftOut, "the old movie is silent, so the sound was left out");
        }
        return Ok(pictures.scaled_like(old));
    };
    let length_us = timing.ticks * 1_000_000 / form.timescale;
    let mut ffmpeg = Ffmpeg::new().input(&silent);
    let mut sound = format!("[1:a:0]{},apad", video.excerpt.sound_filters());
    if let Some(wav) = &request.audio {
        ffmpeg = ffmpeg.options(&video.excerpt.seek()).input(wav);
    } else if video.sample_rate.is_some() {
        ffmpeg = video.add_to(ffmpeg, 1);
    } else {
        sound = "anullsrc".to_owned();
    }
    let options = format!(
        "-filter_complex {sound},atrim=duration={length_us}us[sound] -map 0:v -map [sound] \
         -c:v copy {sound_form} {}",
        form.file_options()
    );
    let whole = folder.path().join("whole.mov");
    ffmpeg.options(&options).write_file(&whole, drop).at(sound_file.unwrap_or(input))?;
    Ok(read(&whole)?.scaled_like(old))
}

/// Reads a movie into memory, so that its temporary file can go. A `tMOV` has under 128 MiB.
fn read(path: &Path) -> Result<MovieHeaders> {
    let file = store::blob_of(path)?;
    limits::check_bytes("the new movie", file.len(), 128 * MIB)?;
    MovieHeaders::read(&file.loaded()?)
}
