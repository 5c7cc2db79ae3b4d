//! Implements `relicfs diff`.

use serde_json::json;

use super::arguments::{SourceArguments, warn_if_overlay_is_missing};
use super::exit::Exit;
use super::output::{Printer, complain};
use crate::error::Result;
use crate::text::escaped;
use crate::tree::Options;
use crate::tree::diff::{Difference, diff_each};

/// List the paths whose stored data differs from the original's
#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    source: SourceArguments,

    /// Print JSON, which also says whether each was changed, added or removed
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        let source = self.source.open(Options::default())?;
        warn_if_overlay_is_missing(&source);
        let mut printer = Printer::new();
        let mut has_failed = false;
        for found in diff_each(&source) {
            let differences = found.unwrap_or_else(|error| {
                complain(error);
                has_failed = true;
                Vec::new()
            });
            for Difference { path, change } in differences {
                if self.json {
                    printer.element(&json!({"path": path.to_string_lossy(), "change": change}))?;
                } else {
                    printer.line(escaped(&path))?;
                }
            }
        }
        if self.json {
            printer.end_array()?;
        }
        printer.finish()?;
        Ok(Exit::failed_if(has_failed))
    }
}
