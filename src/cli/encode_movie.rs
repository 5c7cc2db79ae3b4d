//! Implements `relicfs encode-movie`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::exit::Exit;
use super::outcome::print_findings;
use super::output::frame_counter;
use super::source::settle_waiting_saves;
use crate::error::Result;
use crate::ops::{self, Destination, MovieRequest, Rows};

/// Make a Smacker movie from PNGs or from any video, or a QuickTime movie for Riven
///
/// A video needs FFmpeg. Indexed PNGs keep their indices, and a Smacker movie keeps its pixels and
/// its form. Other pictures are reduced to 256 colours for each scene.
///
/// A file that is at OUT already is kept as OUT.orig, or in the state folder if that exists too. If
/// it is a movie, you get the same warnings as for saving its movie.smk.
#[derive(clap::Args)]
pub struct EncodeMovieArgs {
    /// A video, a Smacker movie, one PNG, or a folder of PNGs in the natural order of their names
    input: PathBuf,

    /// The movie to write
    out: PathBuf,

    /// Take the size, rate, rows, looping and form of sound from the movie that is being replaced
    ///
    /// OLD is a Smacker file, or its folder on a mount. The picture keeps its shape, and black bars
    /// fill the rest. If OLD is a QuickTime movie, such as one of Riven's, then OUT is one too.
    #[arg(long, value_name = "OLD")]
    like: Option<PathBuf>,

    /// Take the palette from OLD too, for a game that draws the movie in its own palette
    #[arg(long, requires = "like")]
    keep_palette: bool,

    /// Leave out the pictures and the sound before this time, such as 2.5 or 1:30
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<u64>,

    /// Leave out what comes after this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    end: Option<u64>,

    /// Frames a second, such as 15, 29.97 or 30000/1001 [default: the input's, or 15 for PNGs]
    #[arg(long, value_parser = parse_rate)]
    fps: Option<f64>,

    /// The soundtrack, in place of the input's own; one PNG lasts as long as this
    #[arg(long, value_name = "WAV")]
    audio: Option<PathBuf>,

    /// Hold the last picture until a longer sound ends, instead of cutting the sound
    #[arg(long)]
    extend: bool,

    /// Add the ring frame that leads back to the start, which looping portraits need
    #[arg(long = "loop")]
    is_looping: bool,

    /// Have players double the height, with black or with repeated rows
    #[arg(long, value_parser = PossibleValuesParser::new(["plain", "black", "repeated"]).map(parse_rows))]
    rows: Option<Rows>,
}

impl EncodeMovieArgs {
    pub fn run(self) -> Result<Exit> {
        let request = MovieRequest {
            input: self.input,
            like: self.like,
            keep_palette: self.keep_palette,
            frames_per_second: self.fps,
            rows: self.rows,
            is_looping: self.is_looping,
            audio: self.audio,
            extend: self.extend,
            start_us: self.start.unwrap_or(0),
            end_us: self.end,
        };
        let destination = destination_of(&self.out)?;
        if let Destination::Movie(source, _) = &destination {
            settle_waiting_saves(source, true);
        }
        let bar = frame_counter();
        let outcome = ops::encode_movie(&request, &self.out, &destination, |done, total| {
            bar.set_message(total.map(|total| format!(" of {total}")).unwrap_or_default());
            bar.set_position(done as u64);
        })?;
        drop(bar);
        Ok(print_findings(&outcome))
    }
}

/// Finds out where the movie goes. A movie on a mount is saved in that mount's source, so that
/// its warnings are printed here.
fn destination_of(out: &Path) -> Result<Destination> {
    #[cfg(feature = "mount")]
    if let Some((source, path)) = super::mounted_source::open_around(out)?
        && let Some(destination) = Destination::in_source(source, &path)?
    {
        return Ok(destination);
    }
    Destination::on_disk(out)
}

/// Parses frames a second, which may be given as a fraction.
fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    if let Ok(frames) = frames.parse::<f64>()
        && let Ok(seconds) = seconds.parse::<f64>()
        && (0.01..=1000.0).contains(&(frames / seconds))
    {
        return Ok(frames / seconds);
    }
    Err("expected a number from 0.01 to 1000")
}

/// Parses seconds, which may follow minutes and hours, and returns microseconds.
fn parse_time(text: &str) -> Result<u64, &'static str> {
    let mut seconds = 0.0;
    for part in text.splitn(3, ':') {
        match part.parse::<f64>() {
            Ok(number) if (0.0..1e6).contains(&number) => seconds = seconds * 60.0 + number,
            _ => return Err("expected seconds such as 2.5, or minutes and seconds such as 1:30"),
        }
    }
    Ok((seconds * 1e6).round() as u64)
}

/// Parses a name that clap has checked. The names are those that `Rows` has in JSON.
fn parse_rows(name: String) -> Rows {
    serde_json::from_value(name.into()).unwrap_or_default()
}
