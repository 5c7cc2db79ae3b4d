//! `relicfs revert`.

use std::path::PathBuf;

use super::Ending;
use super::arguments::SourceArguments;
use super::output::say;
use crate::error::Result;
use crate::text::plain;
use crate::tree::batch::Reverted;
use crate::tree::tree_path;

/// Put one path, or everything, back as it was before the first edit
///
/// When a whole archive or movie goes back, the discarded version is kept in the state folder.
#[derive(clap::Args)]
pub struct Revert {
    #[command(flatten)]
    source: SourceArguments,

    /// A file or a folder, as `diff` prints it [default: everything]
    path: Option<PathBuf>,
}

impl Revert {
    pub fn run(self) -> Result<Ending> {
        let mut any = false;
        self.source.unexamined()?.revert(
            &tree_path(&self.path.unwrap_or_default())?,
            &mut |Reverted { path, kept }| {
                any = true;
                let kept =
                    kept.map(|kept| format!("; the discarded version is kept as {}", plain(kept)));
                say(format_args!("reverted {}{}", plain(path), kept.unwrap_or_default()))
            },
        )?;
        if !any {
            say("nothing differs from a backup, so there is nothing to revert")?;
        }
        Ok(Ending::Done)
    }
}
