//! Implements `relicfs refs`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;

use super::exit::Exit;
use super::output::{complain, say, say_json};
use super::source::SourceArgs;
use crate::error::Result;
use crate::ops;
use crate::text::escaped;
use crate::tree::Options;

/// List what uses a sprite, a sound or a palette, and what a script uses
///
/// It knows only what the game's data says. The game's program may use any resource.
#[derive(clap::Args)]
pub struct RefsArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// A file, or a folder such as a bank; leave it out if SOURCE is one of those on a mount
    path: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl RefsArgs {
    pub fn run(self) -> Result<Exit> {
        let (source, path) = self.source.with_one_path(self.path)?;
        let usage = ops::usage_of(&source.open(Options::default())?, &path)?;
        if self.json {
            let texts = |paths: &BTreeSet<PathBuf>| {
                Vec::from_iter(paths.iter().map(|path| path.to_string_lossy().into_owned()))
            };
            say_json(&json!({
                "path": path.to_string_lossy(),
                "used_by": texts(&usage.used_by),
                "uses": texts(&usage.uses),
                "missing": usage.missing,
            }))?;
            return Ok(Exit::Done);
        }
        let mut lines = Vec::new();
        lines.extend(usage.used_by.iter().map(|path| format!("used by {}", escaped(path))));
        lines.extend(usage.uses.iter().map(|path| format!("uses {}", escaped(path))));
        lines.extend(usage.missing.iter().map(|name| format!("uses {name}, which is missing")));
        if lines.is_empty() {
            complain("nothing in the game's data uses it, but the game's program may");
        }
        lines.into_iter().try_for_each(say)?;
        Ok(Exit::Done)
    }
}
