//! Implements `relicfs diff`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::arguments::is_related;
use super::exit::Exit;
use super::output::{Printer, complain};
use super::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::{ErrorContext, Result};
use crate::text::escaped;
use crate::tree::Options;
use crate::tree::diff::{Difference, diff_some};
use crate::tree::paths::missing;

/// List the paths whose stored data differs from the original's
///
/// In place of SOURCE and PATH, you can give files or folders on a mount.
#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// List only what lies at or under these [default: everything]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Print JSON, which also says whether each was changed, added or removed
    #[arg(long)]
    json: bool,
}

impl DiffArgs {
    pub fn run(self) -> Result<Exit> {
        let (source, mut paths) = self.source.with_paths(&self.paths)?;
        let source = source.open(Options { sheets: true, ..Options::default() })?;
        warn_if_overlay_is_missing(&source);
        if paths.is_empty() {
            paths.push(PathBuf::new());
        }
        let is_wanted = |path: &Path| paths.iter().any(|wanted| is_related(wanted, path));
        let mut unmatched = paths.clone();
        let mut printer = Printer::new();
        let mut has_failed = false;
        for found in diff_some(&source, is_wanted) {
            let differences = match found {
                Ok(differences) => differences,
                Err(error) => {
                    complain(error);
                    has_failed = true;
                    continue;
                }
            };
            for Difference { path, change } in differences {
                if !is_wanted(&path) {
                    continue;
                }
                unmatched.retain(|wanted| !is_related(wanted, &path));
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
        for path in unmatched {
            if !has_failed && !source.exists(&path).at(&path)? {
                return Err(missing(&source, &path));
            }
        }
        Ok(Exit::failed_if(has_failed))
    }
}
