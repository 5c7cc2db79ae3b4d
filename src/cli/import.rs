//! `relicfs import`.

use std::path::PathBuf;

use super::Ending;
use super::arguments::{Palette, SourceArguments};
use super::output::{complain, say};
use crate::error::Result;
use crate::text::{counted, plain};
use crate::tree::Options;

/// Save every changed file of an extracted folder or a mod, and list them
///
/// All files are checked first, and one error means that nothing is written. Each archive or movie
/// then gets one commit. A missing file removes nothing.
#[derive(clap::Args)]
pub struct Import {
    /// A folder laid out as `extract` writes it
    dir: PathBuf,

    #[command(flatten)]
    source: SourceArguments,

    /// List what would change, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Do not copy an archive or movie to NAME.orig before its first change
    #[arg(long)]
    no_backup: bool,

    /// Refuse colours outside the palette, instead of warning
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    palette: Palette,
}

impl Import {
    pub fn run(self) -> Result<Ending> {
        let options = Options {
            backup: !self.no_backup,
            strict: self.strict,
            palette: self.palette.palette,
            ..Options::default()
        };
        match self.source.open(options)?.check_import(&self.dir) {
            Ok(import) if self.dry_run => import.rehearse().iter().map(plain).try_for_each(say)?,
            Ok(import) => import.commit(|path| say(plain(path)))?,
            Err(errors) => {
                errors.iter().for_each(complain);
                complain(format_args!(
                    "{}, so nothing was written",
                    counted(errors.len(), "error")
                ));
                return Ok(Ending::Failed);
            }
        }
        Ok(Ending::Done)
    }
}
