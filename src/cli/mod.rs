//! Parses the command line, and runs the command. Each command has a file here.

mod arguments;
mod build;
mod completions;
mod diff;
mod encode_movie;
mod exit;
mod extract;
mod import;
mod ls;
#[cfg(all(test, feature = "mount"))]
mod manual;
mod mods;
mod mounted_paths;
#[cfg(feature = "mount")]
mod mounted_source;
#[cfg_attr(not(feature = "mount"), path = "no_mounting.rs")]
mod mounting;
mod outcome;
mod output;
mod problem;
mod refs;
mod remembered;
mod revert;
mod rm;
mod source;
mod verify;
mod warnings;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Result;
use crate::store;
use exit::Exit;

/// The command that the help tells a new user to try. The demo needs a mount.
const FIRST_COMMAND: &str = if cfg!(feature = "mount") { "demo" } else { "verify GAME" };

/// Mount Mohawk archives and Smacker movies as folders of PNG, WAV, MIDI and JSON, and edit them in place
#[derive(Parser)]
#[command(name = "relicfs", version, max_term_width = 100)]
#[command(after_help = format!("Start with `relicfs {FIRST_COMMAND}`. Exit status: 0 done, 1 failed, 2 bad usage."))]
struct Arguments {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    #[command(flatten)]
    Mounting(mounting::MountingCommand),
    Ls(ls::LsArgs),
    Refs(refs::RefsArgs),
    Extract(extract::ExtractArgs),
    Import(import::ImportArgs),
    Build(build::BuildArgs),
    Mod(mods::ModArgs),
    Verify(verify::VerifyArgs),
    Diff(diff::DiffArgs),
    Revert(revert::RevertArgs),
    Rm(rm::RmArgs),
    EncodeMovie(encode_movie::EncodeMovieArgs),
    Completions(completions::CompletionsArgs),
}

impl CliCommand {
    fn run(self) -> Result<Exit> {
        if !matches!(&self, Self::Mounting(command) if command.handles_signals()) {
            store::on_interruption(store::remove_temporary_files)?;
        }
        match self {
            Self::Mounting(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Ls(command) => command.run(),
            Self::Refs(command) => command.run(),
            Self::Extract(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Mod(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Revert(command) => command.run(),
            Self::Rm(command) => command.run(),
            Self::EncodeMovie(command) => command.run(),
            Self::Completions(command) => command.run(Arguments::command()),
        }
    }
}

fn parse_and_run() -> Result<Exit> {
    #[cfg(feature = "mount")]
    if mounting::HelperArgs::is_meant(&Vec::from_iter(std::env::args_os()), &Arguments::command()) {
        return mounting::HelperArgs::parse().run();
    }
    Arguments::parse().command.run()
}

/// Runs the command line of this process. Call it first in `main`: to go into the background, a
/// mount starts this program again.
pub fn run() -> ExitCode {
    output::start_logging();
    store::tune_process();
    match parse_and_run() {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Failed) => ExitCode::FAILURE,
        Err(error) => {
            output::complain(error);
            ExitCode::FAILURE
        }
    }
}
