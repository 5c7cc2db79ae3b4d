//! `relicfs encode-movie`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Ending;
use super::output::progress;
use crate::error::Result;
use crate::tree::batch::{NewMovie, Rows, frames_in};

/// Make a Smacker 2 movie from PNGs
///
/// Frames of at most 256 colours of 6 bits come out exactly, and others are quantised.
/// A file that is at OUT already is kept as OUT.orig.
#[derive(clap::Args)]
pub struct EncodeMovie {
    /// PNGs of one size, taken in natural order of their names
    frames_dir: PathBuf,

    out: PathBuf,

    /// Frames a second, such as 15, 29.97 or 30000/1001 [default: 15]
    #[arg(long, value_parser = parse_rate)]
    fps: Option<f64>,

    /// The soundtrack
    #[arg(long, value_name = "WAV")]
    audio: Option<PathBuf>,

    /// Have players double the height, with black or with repeated rows
    #[arg(long, value_parser = PossibleValuesParser::new(["plain", "black", "repeated"]).map(parse_rows))]
    rows: Option<Rows>,
}

impl EncodeMovie {
    pub fn run(self) -> Result<Ending> {
        let movie = NewMovie {
            frames: frames_in(&self.frames_dir)?,
            frames_per_second: self.fps.unwrap_or(15.0),
            audio: self.audio,
            rows: self.rows.unwrap_or_default(),
        };
        let bar = progress(movie.frames.len());
        let warnings = movie.encode(&self.out, || bar.inc(1))?;
        drop(bar);
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        Ok(Ending::Done)
    }
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    let rate = frames
        .parse::<f64>()
        .ok()
        .zip(seconds.parse::<f64>().ok())
        .map(|(frames, seconds)| frames / seconds);
    rate.filter(|rate| (0.01..=1000.0).contains(rate)).ok_or("expected a number from 0.01 to 1000")
}

fn parse_rows(name: String) -> Rows {
    serde_json::from_value(name.into()).unwrap_or_default()
}
