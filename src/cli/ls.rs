//! Implements `relicfs ls`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::arguments::{EncodingArgs, tree_paths};
use super::exit::Exit;
use super::output::{Printer, complain};
use super::source::SourceArgs;
use crate::error::Result;
use crate::media::file_info::MediaInfo;
use crate::ops::{self, ListedFile};
use crate::text::escaped;
use crate::tree::Options;

/// This many rows are read ahead to choose the width of the column of paths. A longer path that
/// comes later widens the column from there on.
const ROWS_MEASURED: usize = 10_000;
const WIDEST_COLUMN: usize = 60;

/// List every file, with its dimensions, duration and palette
#[derive(clap::Args)]
pub struct LsArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// List only what is at or under these paths
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    encoding: EncodingArgs,
}

impl LsArgs {
    pub fn run(self) -> Result<Exit> {
        let source = self.source.with_encoding(self.encoding.encoding).open(Options::default())?;
        let mut has_failed = false;
        let files = ops::list(&source, &tree_paths(&self.paths)?);
        let rows = files.filter_map(|file| match file.and_then(describe) {
            Ok(row) => Some(row),
            Err(error) => {
                complain(error);
                has_failed = true;
                None
            }
        });
        let mut printer = Printer::new();
        if self.json {
            print_json(rows, &mut printer)?;
        } else {
            print_table(rows, &mut printer)?;
        }
        printer.finish()?;
        Ok(Exit::failed_if(has_failed))
    }
}

/// Holds what is printed about one file.
struct ListingRow {
    path: PathBuf,
    /// What `--json` prints.
    fields: Value,
    /// What the table has after the path.
    words: String,
}

fn print_json(rows: impl Iterator<Item = ListingRow>, printer: &mut Printer) -> Result<()> {
    for row in rows {
        printer.element(&row.fields)?;
        if !printer.has_reader() {
            break;
        }
    }
    printer.end_array()
}

fn print_table(rows: impl Iterator<Item = ListingRow>, printer: &mut Printer) -> Result<()> {
    let width_of = |path: &PathBuf| path.as_os_str().len().min(WIDEST_COLUMN);
    let mut rows = rows.map(|row| (row.path, row.words)).fuse();
    let first: Vec<_> = rows.by_ref().take(ROWS_MEASURED).collect();
    let mut width = first.iter().map(|(path, _)| width_of(path)).max().unwrap_or(0);
    for (path, words) in first.into_iter().chain(rows) {
        width = width.max(width_of(&path));
        printer.line(format_args!("{:width$}  {words}", escaped(path)))?;
        if !printer.has_reader() {
            break;
        }
    }
    Ok(())
}

/// Describes a file as JSON, and in words.
fn describe(file: ListedFile) -> Result<ListingRow> {
    let info = &file.info;
    let (kind, details, words) = match info.detail {
        MediaInfo::Picture { picture_info, shared_palette } => {
            let (palettes, hot_spot) = file.details()?;
            let palettes: Vec<String> = palettes.iter().map(escaped).collect();
            let palette = match (shared_palette, picture_info.entries) {
                (true, _) if palettes.is_empty() => "built-in".into(),
                (true, _) => palettes.join(" + "),
                (false, Some(_)) => "own".into(),
                (false, None) => "none".into(),
            };
            let width = picture_info.width;
            let height = picture_info.height;
            let words = format!("{width}x{height}, palette {palette}");
            let mut details = json!({"width": width, "height": height, "palette": palette});
            if let Some([x, y]) = hot_spot {
                details["hot_spot"] = json!({"x": x, "y": y});
            }
            (if picture_info.transparent { "sprite" } else { "picture" }, details, words)
        }
        MediaInfo::Sound { format, frames } => {
            let seconds = frames as f64 / f64::from(format.rate);
            let details = json!({
                "seconds": seconds,
                "rate": format.rate,
                "bits": format.bits,
                "channels": format.channels,
            });
            ("sound", details, format!("{seconds:.2} s, {format}"))
        }
        MediaInfo::Movie { frames, seconds } => {
            let duration = seconds.map(|seconds| format!("{seconds:.2} s, ")).unwrap_or_default();
            let details = json!({"seconds": seconds, "frames": frames});
            ("movie", details, format!("{duration}{frames} frames"))
        }
        MediaInfo::Damaged => ("damaged", json!({}), format!("{} bytes", info.len)),
        MediaInfo::None => (info.extension, json!({}), format!("{} bytes", info.len)),
    };
    let mut fields = json!({"path": file.path.to_string_lossy(), "type": kind, "size": info.len});
    if let Value::Object(fields) = &mut fields
        && let Value::Object(details) = details
    {
        fields.extend(details);
    }
    Ok(ListingRow { words: format!("{kind:7}  {words}"), fields, path: file.path })
}
