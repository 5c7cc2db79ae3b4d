//! Writes a movie's `info.json`, and reads a saved one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::files::MovieFiles;
use super::node::MovieNode;
use crate::blob::Blob;
use crate::error::Result;
use crate::media::Warnings;
use crate::media::json::{self, Int};
use crate::smacker::{DEFAULT_FRAME_DURATION_US, Header, Movie, Rows, SampleFormat, TRACKS};
use crate::text::escaped;
use crate::warning::WarningKind;

/// The fields whose values follow from other fields or other files.
const DERIVED_FIELDS: [&str; 3] = ["display_height", "audio", "undecoded_audio"];
/// A sound that ends up less than this far from its pictures is not noticed.
const UNNOTICED_DRIFT_US: u64 = 40_000;

#[derive(Deserialize)]
struct SavedInfo {
    rows: Rows,
    /// This may be null, but not missing.
    #[serde(deserialize_with = "Option::deserialize")]
    frame_duration_us: Option<Int<10, 21_474_836_470>>,
    /// These are the fields that cannot be edited.
    #[serde(flatten)]
    fixed: Map<String, Value>,
}

#[derive(Serialize)]
struct Info {
    version: u8,
    width: usize,
    height: usize,
    display_height: usize,
    rows: Rows,
    frames: usize,
    frame_duration_us: Option<u64>,
    audio: Vec<TrackInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    undecoded_audio: Vec<UndecodedTrackInfo>,
}

/// A track that has no file, because its codec is not decoded.
#[derive(Serialize)]
struct UndecodedTrackInfo {
    track: usize,
    codec: &'static str,
    rate: u32,
    bits: u16,
    channels: u16,
}

#[derive(Serialize)]
struct TrackInfo {
    track: usize,
    file: String,
    rate: u32,
    bits: u16,
    channels: u16,
}

fn describe(files: &MovieFiles, header: &Header) -> Info {
    let mut audio = Vec::new();
    let mut undecoded_audio = Vec::new();
    for track in 0..TRACKS {
        if let Some(format) = header.track(track).map(|track| track.format) {
            let file = files.name(MovieNode::Track(track));
            let rate = format.rate;
            audio.push(TrackInfo {
                track,
                file,
                rate,
                bits: format.bits,
                channels: format.channels,
            });
        } else if let Some(SampleFormat { rate, bits, channels }) = header.bink_track(track) {
            undecoded_audio.push(UndecodedTrackInfo { track, codec: "bink", rate, bits, channels });
        }
    }
    Info {
        version: header.version,
        width: header.width,
        height: header.height,
        display_height: header.display_height(),
        rows: header.rows(),
        frames: files.movie().frames(),
        frame_duration_us: header.frame_duration_us(),
        audio,
        undecoded_audio,
    }
}

pub fn render(files: &MovieFiles) -> Blob {
    json::render(&describe(files, files.header())).into()
}

/// Sets the editable fields of `header` from a saved file. Returns whether any has changed.
pub fn apply(file: &Blob, header: &mut Header, warnings: &mut Warnings) -> Result<bool> {
    let saved: SavedInfo = json::parse(file)?;
    let before = header.clone();
    let duration = saved.frame_duration_us.map(|us| us.0 as u64);
    header.set_rows(saved.rows);
    header.set_frame_duration_us(duration);
    if let Some(stored) = header.frame_duration_us()
        && Some(stored) != duration
    {
        warnings.warn(
            WarningKind::MovieForm,
            format!("frame_duration_us became {stored}, since the format counts in tens"),
        );
    }
    warn_if_out_of_step(&before, header, warnings);
    Ok(*header != before)
}

/// Warns if a new frame duration moves the pictures away from the sound, which keeps its speed.
fn warn_if_out_of_step(before: &Header, after: &Header, warnings: &mut Warnings) {
    let duration =
        |header: &Header| header.frame_duration_us().unwrap_or(DEFAULT_FRAME_DURATION_US);
    let old = duration(before);
    let new = duration(after);
    let drift = old.abs_diff(new) * after.frames as u64;
    if drift >= UNNOTICED_DRIFT_US && (0..TRACKS).any(|track| before.has_track(track)) {
        let warning = format!(
            "the pictures now end {:.2} s {} but the sound keeps its speed, so they go out of \
             step; set frame_duration_us back to {old}, or make the movie again with \
             `relicfs encode-movie` and a sound of the new length",
            drift as f64 / 1e6,
            if new < old { "sooner" } else { "later" }
        );
        warnings.warn(WarningKind::SoundLength, warning);
    }
}

/// Fails if a field that cannot be edited has been.
///
/// Nobody is expected to keep the derived fields up to date, so each may have the original's
/// value, today's, or that of the `new` header that this commit leaves.
pub fn check_fixed_fields(
    files: &MovieFiles,
    file: &Blob,
    new: &Header,
    original: Option<&Movie>,
) -> Result<()> {
    let saved: SavedInfo = json::parse(file)?;
    let current = json!(describe(files, files.header()));
    let mut others = vec![json!(describe(files, new))];
    others.extend(original.map(|movie| json!(describe(files, &movie.header))));
    for (field, value) in &saved.fixed {
        let has_value = |info: &Value| info.get(field) == Some(value);
        if has_value(&current)
            || (DERIVED_FIELDS.contains(&&**field) && others.iter().any(has_value))
        {
            continue;
        }
        let problem = match current.get(field) {
            Some(now) => format!("it must stay {now}"),
            None => "there is no such field".into(),
        };
        let problem = format_args!("{problem}; only frame_duration_us and rows can be edited");
        return Err(json::field_error(file, &escaped(field), problem));
    }
    Ok(())
}
