//! Warns of what a saved `tMOV` newly asks of the game's player.

use super::tracks::{QuickTimeTrack, TrackKind, tracks};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::Warnings;
use crate::warning::WarningKind;

/// These are the codecs of the games' time that ScummVM also decodes.
const VIDEO_CODECS: [&[u8; 4]; 6] = [b"cvid", b"rle ", b"rpza", b"smc ", b"SVQ1", b"jpeg"];
const SOUND_CODECS: [&[u8; 4]; 4] = [b"ima4", b"raw ", b"twos", b"QDM2"];

/// Compares a saved movie with the one that it replaces, if there is one.
pub fn warn_of_changes(saved: &Blob, old: Option<&Blob>, warnings: &mut Warnings) -> Result<()> {
    let new = tracks(saved)?;
    let old = match old {
        Some(old) => tracks(old)?,
        None => Vec::new(),
    };
    for track in &new {
        let (kind, playable, flag): (_, &[_], _) = match track.kind {
            TrackKind::Video { .. } => ("video", &VIDEO_CODECS, "-c:v cinepak"),
            TrackKind::Sound { .. } => ("sound", &SOUND_CODECS, "-c:a adpcm_ima_qt"),
        };
        if !playable.contains(&&track.codec) && !old.iter().any(|old| old.codec == track.codec) {
            let message = format!(
                "the game cannot play {kind} in the codec `{}`; encode it with FFmpeg's `{flag}`",
                track.codec.escape_ascii()
            );
            warnings.warn(WarningKind::Compatibility, message);
        }
    }
    let has_long_offsets =
        |tracks: &[QuickTimeTrack]| tracks.iter().any(|track| track.has_long_offsets);
    if has_long_offsets(&new) && !has_long_offsets(&old) {
        warnings.warn(
            WarningKind::Compatibility,
            "the game cannot read 64-bit chunk offsets (co64); write the movie again with \
             `ffmpeg -i IN.mov -c copy OUT.mov`",
        );
    }
    if old.is_empty() {
        return Ok(());
    }
    for ((what, before), (_, after)) in properties(&old).into_iter().zip(properties(&new)) {
        if before != after {
            let message = format!(
                "the movie's {what} was {before} and is now {after}; the game's scripts were made \
                 for the old one, so convert it to match unless you change them too"
            );
            warnings.warn(WarningKind::MovieForm, message);
        }
    }
    Ok(())
}

/// Describes the first video track and the first sound track, a property at a time.
fn properties(tracks: &[QuickTimeTrack]) -> [(&'static str, String); 3] {
    let mut size = String::from("none");
    let mut speed = String::from("none");
    let mut sound = String::from("none");
    for track in tracks.iter().rev() {
        match track.kind {
            TrackKind::Video { width, height, frames_per_second } => {
                size = format!("{width}x{height}");
                speed = format!("{frames_per_second:.1} frames a second");
            }
            TrackKind::Sound { channels, bits, rate } => {
                sound = format!("{channels}-channel {bits}-bit at {rate} Hz");
            }
        }
    }
    [("size", size), ("rate", speed), ("sound", sound)]
}
