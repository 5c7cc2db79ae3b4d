//! `relicfs revert`.

use std::path::{Path, PathBuf};

use super::Ending;
use super::arguments::{SourceArguments, tree_paths};
use super::output::say;
use crate::error::Result;
use crate::text::plain;
use crate::tree::Source;
use crate::tree::batch::Reverted;

/// Put some paths, or everything, back as they were before the first edit
///
/// When a whole archive or movie goes back, the discarded version is kept in the state folder.
#[derive(clap::Args)]
pub struct Revert {
    #[command(flatten)]
    source: SourceArguments,

    /// Files or folders, as `diff` prints them [default: everything]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Revert {
    pub fn run(self) -> Result<Ending> {
        let (source, paths) = (self.source.unexamined()?, tree_paths(&self.paths)?);
        match paths.is_empty() {
            true => revert(&source, Path::new(""))?,
            false => paths.iter().try_for_each(|path| revert(&source, path))?,
        }
        Ok(Ending::Done)
    }
}

fn revert(source: &Source, wanted: &Path) -> Result<()> {
    let mut any = false;
    source.revert(wanted, &mut |Reverted { path, kept }| {
        any = true;
        let kept = kept.map(|kept| format!("; the discarded version is kept as {}", plain(kept)));
        say(format_args!("reverted {}{}", plain(path), kept.unwrap_or_default()))
    })?;
    if any {
        return Ok(());
    }
    let place = if wanted == "" { String::new() } else { format!(" at {}", plain(wanted)) };
    say(format_args!("nothing{place} differs from a backup, so there is nothing to revert"))
}
