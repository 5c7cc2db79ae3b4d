//! Implements `relicfs mod`.

mod arguments;
mod create;
mod install;
mod list;
mod remove;
mod report;

use clap::{Args, Subcommand};

use super::exit::Exit;
use crate::error::Result;

/// Make a mod from your edits, or install, list and remove somebody else's
#[derive(Args)]
pub struct ModArgs {
    #[command(subcommand)]
    command: ModCommand,
}

#[derive(Subcommand)]
enum ModCommand {
    Create(create::CreateArgs),
    Install(install::InstallArgs),
    List(list::ListArgs),
    Remove(remove::RemoveArgs),
}

impl ModArgs {
    pub fn run(self) -> Result<Exit> {
        match self.command {
            ModCommand::Create(command) => command.run(),
            ModCommand::Install(command) => command.run(),
            ModCommand::List(command) => command.run(),
            ModCommand::Remove(command) => command.run(),
        }
    }
}
