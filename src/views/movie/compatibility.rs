//! Finds what a game may be unable to play in a movie that replaces another.

use super::files::MovieFiles;
use crate::error::Result;
use crate::media::Warnings;
use crate::smacker::{Header, TRACKS};
use crate::warning::WarningKind;

/// The warning for a movie that gains a second sound track.
pub const SECOND_TRACK: &str = "the movie now has more than one sound track, and some players, \
    such as DevilutionX, fail on that; mix the sounds into one if the game does";

/// Returns a warning for each way in which `new` asks more of a player than `old` did.
pub fn warnings(old: &MovieFiles, new: &MovieFiles) -> Result<Warnings> {
    let (before, after) = (old.header(), new.header());
    let mut warnings = Warnings::default();
    let mut compare =
        |what: &str, before: String, after: String| {
            if before != after {
                warnings.warn(WarningKind::MovieForm, format!(
                "{what} was {before} and is now {after}; if the game relies on that, make the \
                 movie again with `relicfs encode-movie --like`"
            ));
            }
        };
    compare("the size", size(before), size(after));
    compare("the frame rate", rate(before), rate(after));
    for track in 0..TRACKS {
        compare(&format!("sound track {track}"), sound(before, track), sound(after, track));
    }

    if has_ragged_side(after) && (before.width, before.height) != (after.width, after.height) {
        warnings.warn(
            WarningKind::Compatibility,
            format!(
                "a side of {}x{} is no multiple of 4, which crashes some players; make the movie \
             again with `relicfs encode-movie`, which pads it",
                after.width, after.height
            ),
        );
    }
    if track_count(after) > 1 && track_count(before) <= 1 {
        warnings.warn(WarningKind::Compatibility, SECOND_TRACK);
    }
    if after.has_ring_packet() && !before.has_ring_packet() {
        warnings.warn(
            WarningKind::Compatibility,
            "the movie now has a ring frame for looping, which some players, such as Julius, \
             cannot read; make it again without one if the game fails",
        );
    } else if before.has_ring_packet() && !after.has_ring_packet() {
        warnings.warn(
            WarningKind::MovieForm,
            "the old movie had a ring frame for looping and this one has none; if the game no \
             longer loops it properly, make the movie again with `relicfs encode-movie --loop`",
        );
    }
    if has_ragged_chunks(new)? && !has_ragged_chunks(old)? {
        warnings.warn(
            WarningKind::Compatibility,
            "some chunks of its sound are no multiple of 4 bytes long, so the original player \
             may click; make the movie again with `relicfs encode-movie`",
        );
    }
    Ok(warnings)
}

fn size(header: &Header) -> String {
    let Header { width, height, .. } = *header;
    if header.display_height() == height {
        format!("{width}x{height}")
    } else {
        format!("{width}x{height} at double height")
    }
}

fn rate(header: &Header) -> String {
    match header.frame_duration_us() {
        Some(us) => format!("{:.2} a second", 1e6 / us as f64),
        None => "not stated".into(),
    }
}

fn sound(header: &Header, number: usize) -> String {
    if let Some(track) = header.track(number) {
        track.format.to_string()
    } else if let Some(format) = header.bink_track(number) {
        format!("{format} Bink audio")
    } else {
        "absent".into()
    }
}

fn has_ragged_side(header: &Header) -> bool {
    !header.width.is_multiple_of(4) || !header.height.is_multiple_of(4)
}

fn track_count(header: &Header) -> usize {
    (0..TRACKS).filter(|&number| header.has_track(number)).count()
}

fn has_ragged_chunks(files: &MovieFiles) -> Result<bool> {
    for number in files.tracks() {
        if files.soundtrack(number)?.is_some_and(|track| track.has_ragged_chunks()) {
            return Ok(true);
        }
    }
    Ok(false)
}
