//! Implements `relicfs diff`.

use serde_json::json;

use super::exit::Exit;
use super::output::{Printer, complain};
use super::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::Result;
use crate::text::escaped;
use crate::tree::Options;
use crate::tree::diff::{Difference, diff_each};

/// List the paths whose stored data differs from the original's
#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Print JSON, which also says whether each was changed, added or removed
    #[arg(long)]
    json: bool,
}

impl DiffArgs {
    pub fn run(self) -> Result<Exit> {
        let source = self.source.open(Options::default())?;
        warn_if_overlay_is_missing(&source);
        let mut printer = Printer::new();
        let mut has_failed = false;
        for found in diff_each(&source) {
            let differences = match found {
                Ok(differences) => differences,
                Err(error) => {
                    complain(error);
                    has_failed = true;
                    continue;
                }
            };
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
