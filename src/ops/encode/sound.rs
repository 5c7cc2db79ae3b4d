//! Gets a new movie's sound from a WAV or from the input, in the form that the movie needs.

use super::input::Input;
use super::request::MovieRequest;
use crate::blob::Blob;
use crate::error::{ErrorContext, Result};
use crate::limits;
use crate::media::wav_read::ParsedWav;
use crate::media::{Warnings, resample};
use crate::smacker::{Header, TRACKS, Track};
use crate::store::state::StateDir;
use crate::store::{self, Spool};
use crate::warning::WarningKind;

/// A sound that has been trimmed, and is not converted yet.
pub struct NewTrack {
    pub number: usize,
    pub track: Track,
    wav: ParsedWav,
    /// Whether it is a Smacker input's own, which keeps its length however long the pictures last.
    is_movies_own: bool,
}

/// Returns the number and the form of a movie's first track. Bink audio gives Smacker's own.
fn first_track(header: &Header) -> Option<(usize, Track)> {
    for number in 0..TRACKS {
        if let Some(track) = header.track(number) {
            return Some((number, track));
        }
        if let Some(format) = header.bink_track(number) {
            return Some((number, Track { format, compressed: true }));
        }
    }
    None
}

/// Returns the new movie's tracks. With `like`, there is at most one, in the form of its first.
pub fn tracks(
    request: &MovieRequest,
    input: &Input,
    like: Option<&Header>,
    state_dir: &StateDir,
    notes: &mut Warnings,
) -> Result<Vec<NewTrack>> {
    let wanted = like.and_then(first_track);
    let mut tracks = Vec::new();
    if let Some(path) = &request.audio {
        let mut wav = store::blob_of(path).and_then(|file| ParsedWav::read(&file)).at(path)?;
        let kept = request.kept(wav.format.rate.into(), 1_000_000);
        let offset = |frame: u64| frame.saturating_mul(wav.format.frame_bytes() as u64);
        wav.samples = wav.samples.slice(offset(kept.start)..offset(kept.end));
        tracks.push(NewTrack::of(wav));
    } else if let Input::Video(video) = input
        && let Some(own_rate) = video.sample_rate
    {
        let rate = wanted.map_or(own_rate, |(_, track)| track.format.rate);
        let wav = video.wav(rate, Spool::on(state_dir));
        tracks.push(NewTrack::of(wav.and_then(|wav| ParsedWav::read(&wav)).at(&request.input)?));
    } else if let Input::Smacker(movie) = input {
        for number in 0..TRACKS {
            if !movie.header().has_track(number) {
                continue;
            }
            let Some(track) = movie.header().track(number) else {
                notes.warn(
                    WarningKind::LeftOut,
                    format!("track {number} was left out, since it is in Bink audio"),
                );
                continue;
            };
            let kept = request.kept(track.format.rate.into(), 1_000_000);
            let samples =
                movie.samples(number, track, kept, Spool::on(state_dir)).at(&request.input)?;
            let wav = ParsedWav { samples, ..ParsedWav::empty(track.format) };
            tracks.push(NewTrack { number, track, wav, is_movies_own: true });
        }
    }
    tracks.retain(|new| new.wav.frames() > 0);

    match (wanted, tracks.first_mut()) {
        (Some((number, track)), Some(first)) => {
            first.number = number;
            first.track = track;
            if tracks.len() > 1 {
                tracks.truncate(1);
                notes.warn(WarningKind::LeftOut, "only the input's first sound track was kept");
            }
        }
        (Some(_), None) => notes.warn(
            WarningKind::MovieForm,
            "the old movie has sound and the new one has none; --audio gives it some",
        ),
        (None, Some(_)) if like.is_some() && request.audio.is_none() => {
            notes.warn(
                WarningKind::LeftOut,
                "the sound was left out, since the old movie has none; --audio adds one all the same",
            );
            tracks.clear();
        }
        (None, _) => {}
    }
    Ok(tracks)
}

impl NewTrack {
    fn of(wav: ParsedWav) -> Self {
        let track = Track { format: wav.nearest_storable_format(), compressed: true };
        Self { number: 0, track, wav, is_movies_own: false }
    }

    pub fn duration_us(&self) -> u64 {
        self.wav.frames() * 1_000_000 / u64::from(self.wav.format.rate)
    }

    /// Returns the samples. They keep their length, unless they would outlast the pictures by over
    /// a second.
    pub fn convert(&self, pictures_us: u64, notes: &mut Warnings) -> Result<Blob> {
        let format = self.track.format;
        let mut wanted = u64::MAX;
        if self.duration_us() > pictures_us + 1_000_000 && !self.is_movies_own {
            let seconds = pictures_us as f64 / 1e6;
            notes.warn(WarningKind::SoundLength, format!(
                "the sound was cut to the movie's {seconds:.2} s; --extend holds the last picture instead"
            ));
            wanted = (seconds * f64::from(format.rate)) as u64 * format.frame_bytes() as u64;
        }
        resample::convert_start(&self.wav, format, wanted, limits::TRACK_BYTES, notes)
    }
}
