//! Implements `relicfs revert`.

use std::path::PathBuf;

use super::arguments::{SourceArguments, tree_paths, warn_if_overlay_is_missing};
use super::exit::Exit;
use super::output::{announce, complain};
use crate::error::Result;
use crate::ops::{self, Reverted};
use crate::text::escaped;
use crate::tree::Options;

/// Put some paths, or everything, back as they were before the first edit
///
/// The discarded version of each archive or movie is kept in the state folder, and named.
#[derive(clap::Args)]
pub struct Revert {
    #[command(flatten)]
    source: SourceArguments,

    /// Files or folders, as `diff` prints them; a sheet stands for its bank and hot spots [default: everything]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Revert {
    pub fn run(self) -> Result<Exit> {
        let source = self.source.open_unchecked(Options { sheets: true, ..Options::default() })?;
        warn_if_overlay_is_missing(&source);
        let mut paths = tree_paths(&self.paths)?;
        if paths.is_empty() {
            paths.push(PathBuf::new());
        }
        let mut changed = Vec::new();
        ops::revert(&source, &paths, &mut |reverted| {
            print(&reverted);
            if reverted.paths.is_empty() {
                changed.push(reverted.container);
            }
            changed.extend(reverted.paths);
        })?;
        for wanted in &paths {
            // The sprites of `1100.sheet.png` are under `1100`.
            let bank = wanted.with_extension("").with_extension("");
            let is_related = |path: &PathBuf| {
                path.starts_with(wanted) || wanted.starts_with(path) || path.starts_with(&bank)
            };
            if changed.is_empty() || paths.len() > 1 && !changed.iter().any(is_related) {
                let place = if wanted.as_os_str().is_empty() {
                    String::new()
                } else {
                    format!(" at {}", escaped(wanted))
                };
                announce(format_args!(
                    "nothing{place} differs from a backup, so there is nothing to revert"
                ));
            }
        }
        Ok(Exit::Done)
    }
}

fn print(Reverted { container, paths, kept }: &Reverted) {
    let container = escaped(container);
    for path in paths {
        announce(format_args!("reverted {}", escaped(path)));
    }
    match kept.as_ref().map(escaped) {
        Some(kept) if paths.is_empty() => {
            announce(format_args!("reverted {container}; the discarded version is kept as {kept}"));
        }
        Some(kept) => {
            complain(format_args!("the discarded version of {container} is kept as {kept}"))
        }
        None if paths.is_empty() => announce(format_args!("reverted {container}")),
        None => {}
    }
}
