//! Warns of what a saved `tMOV` newly asks of the game's player.

use super::cinepak;
use super::tracks::{MovieHeaders, QuickTimeTrack, TrackKind};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::Warnings;
use crate::warning::{Note, WarningKind};

/// These are the codecs of the games' time that ScummVM also decodes.
const VIDEO_CODECS: [&[u8; 4]; 6] = [b"cvid", b"rle ", b"rpza", b"smc ", b"SVQ1", b"jpeg"];
const SOUND_CODECS: [&[u8; 4]; 4] = [b"ima4", b"raw ", b"twos", b"QDM2"];

const REMEDY: &str = "make it with `relicfs encode-movie VIDEO NEW.mov --like OLD.mov`";

/// Compares a saved movie with the one that it replaces, if there is one.
pub fn warn_of_changes(saved: &Blob, old: Option<&Blob>, warnings: &mut Warnings) -> Result<()> {
    let new = MovieHeaders::read(saved)?;
    let old = MovieHeaders::read(&old.cloned().unwrap_or_default())?;
    let old_problems = problems(&old)?;
    for problem in problems(&new)? {
        if !old_problems.contains(&problem) {
            warnings.push(Note::new(WarningKind::StopsGame, problem).with_remedy(REMEDY));
        }
    }
    if old.tracks.is_empty() {
        return Ok(());
    }
    for ((what, before), (_, after)) in properties(&old)?.into_iter().zip(properties(&new)?) {
        if before != after {
            let problem = format!("the movie's {what} was {before} and is now {after}");
            let remedy = format!("unless you change the game's scripts too, {REMEDY}");
            warnings.push(Note::new(WarningKind::MovieForm, problem).with_remedy(remedy));
        }
    }
    Ok(())
}

/// Lists what would crash or freeze the game's player.
fn problems(movie: &MovieHeaders) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for track in &movie.tracks {
        let (kind, playable): (_, &[_]) = match track.kind {
            TrackKind::Video { .. } => ("video", &VIDEO_CODECS),
            TrackKind::Sound { .. } => ("sound", &SOUND_CODECS),
        };
        if !playable.contains(&&track.codec) {
            let codec = track.codec.escape_ascii();
            problems.push(format!("the game cannot play {kind} in the codec `{codec}`"));
        }
        if &track.codec == b"cvid"
            && let Some((first, most)) =
                cinepak::strip_counts(&movie.file, track).ok_unless_system()?
            && most > first
        {
            problems.push(format!(
                "a later frame has {most} Cinepak strips and the first has {first}, which crashes \
                 ScummVM"
            ));
        }
    }
    if movie.tracks.iter().any(|track| track.has_long_offsets) {
        problems.push("the game cannot read 64-bit chunk offsets (co64)".into());
    }
    if let Some(video) = movie.video()
        && overflows_clock(movie, video)
    {
        problems.push(format!(
            "its timescales, {} and {}, are too fine for its length, so its picture would freeze",
            movie.timing.ticks_per_second, video.timing.ticks_per_second
        ));
    }
    Ok(problems)
}

/// Returns whether a duration times a timescale is past 32 bits. The player multiplies those to
/// convert between the movie's clock, the track's clock and milliseconds.
fn overflows_clock(movie: &MovieHeaders, video: &QuickTimeTrack) -> bool {
    let as_track_time = movie.timing.ticks.saturating_mul(video.timing.ticks_per_second.into());
    let as_milliseconds = video.timing.ticks.saturating_mul(1000);
    as_track_time.max(as_milliseconds) > u32::MAX.into()
}

/// Describes the first video track and the first sound track, a property at a time.
fn properties(movie: &MovieHeaders) -> Result<[(&'static str, String); 3]> {
    let mut size = String::from("none");
    if let Some((width, height)) = movie.size_on_screen()? {
        size = format!("{width}x{height}");
    }
    let mut speed = String::from("none");
    if let Some(video) = movie.video()
        && let TrackKind::Video { frame_ticks, .. } = video.kind
    {
        let rate = f64::from(video.timing.ticks_per_second) / f64::from(frame_ticks);
        speed = format!("{rate:.1} frames a second");
    }
    let mut sound = String::from("none");
    if let Some(TrackKind::Sound { channels, bits, rate }) = movie.sound().map(|track| track.kind) {
        sound = format!("{channels}-channel {bits}-bit at {rate} Hz");
    }
    Ok([("size on the screen", size), ("rate", speed), ("sound", sound)])
}
