//! Defines the arguments that `mod install` and `mod remove` share.

use clap::Args;

use crate::cli::source::SourceArgs;

/// The game that a mod goes into or comes out of, and how the result is reported.
#[derive(Args)]
pub struct GameArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Say what would happen and whether the mod is installed, and write nothing
    #[arg(short = 'n', long)]
    pub dry_run: bool,

    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl GameArgs {
    /// Returns the source, which is written unless this is a dry run.
    pub fn source(&self) -> SourceArgs {
        self.source.writing(!self.dry_run)
    }
}
