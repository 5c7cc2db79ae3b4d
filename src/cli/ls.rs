//! `relicfs ls`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Ending;
use super::arguments::{SourceArguments, tree_paths};
use super::output::{say, say_json};
use crate::error::Result;
use crate::media::shape::Detail;
use crate::text::plain;
use crate::tree::Options;
use crate::tree::batch::Listed;

/// List every file, with its dimensions, duration and palette
#[derive(clap::Args)]
pub struct Ls {
    #[command(flatten)]
    source: SourceArguments,

    /// List only what is at or under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Ls {
    pub fn run(self) -> Result<Ending> {
        let listing = self.source.open(Options::default())?.listing(&tree_paths(&self.paths)?);
        let described = listing.files.iter().map(describe);
        if self.json {
            say_json(&described.map(|(fields, _)| fields).collect::<Vec<_>>())?;
        } else {
            let width = listing
                .files
                .iter()
                .map(|file| file.path.as_os_str().len())
                .max()
                .unwrap_or(0)
                .min(60);
            for (file, (_, text)) in listing.files.iter().zip(described) {
                say(format_args!("{:width$}  {text}", plain(&file.path)))?;
            }
        }
        Ok(Ending::after(&listing.errors))
    }
}

/// As JSON, and as words.
fn describe(file: &Listed) -> (Value, String) {
    let shape = &file.shape;
    let (kind, details, words) = match shape.detail {
        Detail::Picture { outline, shared_palette } => {
            let palettes: Vec<String> = file.palettes().iter().map(plain).collect();
            let palette = match (shared_palette, outline.entries) {
                (true, _) if palettes.is_empty() => "built-in".into(),
                (true, _) => palettes.join(" + "),
                (false, Some(_)) => "own".into(),
                (false, None) => "none".into(),
            };
            let (width, height) = (outline.width, outline.height);
            let words = format!("{width}x{height}, palette {palette}");
            (
                if outline.transparent { "sprite" } else { "picture" },
                json!({"width": width, "height": height, "palette": palette}),
                words,
            )
        }
        Detail::Sound { form, frames } => {
            let seconds = frames as f64 / f64::from(form.rate);
            let details = json!({"seconds": seconds, "rate": form.rate, "bits": form.bits, "channels": form.channels});
            ("sound", details, format!("{seconds:.2} s, {form}"))
        }
        Detail::Movie { frames, seconds } => {
            let duration = seconds.map(|seconds| format!("{seconds:.2} s, ")).unwrap_or_default();
            (
                "movie",
                json!({"seconds": seconds, "frames": frames}),
                format!("{duration}{frames} frames"),
            )
        }
        Detail::Damaged => ("damaged", json!({}), format!("{} bytes", shape.len)),
        Detail::None => (shape.extension, json!({}), format!("{} bytes", shape.len)),
    };
    let mut fields = json!({"path": file.path.to_string_lossy(), "type": kind, "size": shape.len});
    if let (Value::Object(fields), Value::Object(details)) = (&mut fields, details) {
        fields.extend(details);
    }
    (fields, format!("{kind:7}  {words}"))
}
