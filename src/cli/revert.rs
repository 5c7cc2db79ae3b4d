//! Implements `relicfs revert`.

use std::path::{Path, PathBuf};

use super::arguments::is_related;
use super::exit::Exit;
use super::outcome::print_findings;
use super::output::announce;
use super::source::{SourceArgs, warn_if_overlay_is_missing};
use crate::error::Result;
use crate::text::escaped;
use crate::tree::Options;
use crate::tree::transaction::{Edit, Outcome, Transaction};

/// Put some paths, or everything, back as they were before the first edit
///
/// A picture takes its hot spot back with it, and the colours that only it uses. In place of SOURCE
/// and PATH, you can give files or folders on a mount. The discarded version of each archive or movie is kept in the state folder, and named.
#[derive(clap::Args)]
pub struct RevertArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Files or folders, as `diff` prints them; a sheet stands for its bank and hot spots [default: everything]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl RevertArgs {
    pub fn run(self) -> Result<Exit> {
        let (source, mut paths) = self.source.with_paths(&self.paths)?;
        let source = source.writing(true);
        let source = source.open_unchecked(Options { sheets: true, ..Options::default() })?;
        warn_if_overlay_is_missing(&source);
        if paths.is_empty() {
            paths.push(PathBuf::new());
        }
        let edits = paths.iter().map(Edit::restore).collect();
        let outcome = Transaction::prepare(&source, edits).commit();
        print_reverted(&outcome);
        if outcome.errors.is_empty() {
            for wanted in &paths {
                let is_reverted = outcome.changed.iter().any(|path| is_related(wanted, path));
                if outcome.changed.is_empty() || (paths.len() > 1 && !is_reverted) {
                    print_unchanged(wanted);
                }
            }
        }
        Ok(print_findings(&outcome))
    }
}

fn print_unchanged(path: &Path) {
    let place =
        if path == Path::new("") { String::new() } else { format!(" at {}", escaped(path)) };
    announce(format_args!("nothing{place} differs from a backup, so there is nothing to revert"));
}

fn print_reverted(outcome: &Outcome) {
    for commit in &outcome.commits {
        for path in &commit.changed {
            announce(format_args!("reverted {}", escaped(path)));
        }
        if commit.changed.is_empty() {
            let mut line = format!("reverted {}", escaped(&commit.label));
            if let Some(kept) = &commit.kept {
                line += &format!("; the discarded version is kept as {}", escaped(kept));
            }
            announce(line);
        }
    }
}
