//! Finds what a game may be unable to play in a movie that replaces another.

use serde::{Deserialize, Serialize};

use super::files::MovieFiles;
use crate::error::Result;
use crate::media::Warnings;
use crate::smacker::{Header, TRACKS};
use crate::text::escaped;
use crate::warning::WarningKind;

/// The warning for a movie that gains a second sound track.
pub const SECOND_TRACK: &str = "the movie now has more than one sound track, and some players, \
    such as DevilutionX, fail on that; mix the sounds into one if the game does";

/// Holds all that a game may rely on in a movie. A complete tree records it.
#[derive(Serialize, Deserialize)]
pub struct MovieForm {
    sides: [usize; 2],
    /// The size, the rate and each sound track, as messages word them.
    size: String,
    rate: String,
    sounds: [String; TRACKS],
    track_count: usize,
    has_ring_packet: bool,
    has_ragged_chunks: bool,
}

impl MovieForm {
    pub fn of(files: &MovieFiles) -> Result<Self> {
        let header = files.header();
        Ok(Self {
            sides: [header.width, header.height],
            size: size(header),
            rate: rate(header),
            sounds: std::array::from_fn(|track| sound(header, track)),
            track_count: (0..TRACKS).filter(|&number| header.has_track(number)).count(),
            has_ring_packet: header.has_ring_packet(),
            has_ragged_chunks: has_ragged_chunks(files)?,
        })
    }
}

/// Returns a warning for each way in which a movie asks more of a player than it did before.
pub fn warnings(before: &MovieForm, after: &MovieForm) -> Warnings {
    let mut warnings = Warnings::default();
    let mut compare = |what: &str, before: &str, after: &str| {
        if before != after {
            let warning = format!(
                "{what} was {} and is now {after}; if the game relies on that, make the \
                 movie again with `relicfs encode-movie --like`",
                escaped(before)
            );
            warnings.warn(WarningKind::MovieForm, warning);
        }
    };
    compare("the size", &before.size, &after.size);
    compare("the frame rate", &before.rate, &after.rate);
    for track in 0..TRACKS {
        compare(&format!("sound track {track}"), &before.sounds[track], &after.sounds[track]);
    }

    if after.sides.iter().any(|side| !side.is_multiple_of(4)) && before.sides != after.sides {
        let warning = format!(
            "a side of {}x{} is no multiple of 4, which crashes some players; make the movie \
             again with `relicfs encode-movie`, which pads it",
            after.sides[0], after.sides[1]
        );
        warnings.warn(WarningKind::Compatibility, warning);
    }
    if after.track_count > 1 && before.track_count <= 1 {
        warnings.warn(WarningKind::Compatibility, SECOND_TRACK);
    }
    if after.has_ring_packet && !before.has_ring_packet {
        warnings.warn(
            WarningKind::Compatibility,
            "the movie now has a ring frame for looping, which some players, such as Julius, \
             cannot read; make it again without one if the game fails",
        );
    } else if before.has_ring_packet && !after.has_ring_packet {
        warnings.warn(
            WarningKind::MovieForm,
            "the old movie had a ring frame for looping and this one has none; if the game no \
             longer loops it properly, make the movie again with `relicfs encode-movie --loop`",
        );
    }
    if after.has_ragged_chunks && !before.has_ragged_chunks {
        warnings.warn(
            WarningKind::Compatibility,
            "some chunks of its sound are no multiple of 4 bytes long, so the original player \
             may click; make the movie again with `relicfs encode-movie`",
        );
    }
    warnings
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

fn has_ragged_chunks(files: &MovieFiles) -> Result<bool> {
    for number in files.tracks() {
        if files.soundtrack(number)?.is_some_and(|track| track.has_ragged_chunks()) {
            return Ok(true);
        }
    }
    Ok(false)
}
