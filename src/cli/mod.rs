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
#[cfg(feature = "mount")]
mod mounted_source;
#[cfg_attr(not(feature = "mount"), path = "no_mounting.rs")]
mod mounting;
mod outcome;
mod output;
mod problem;
mod refs;
mod revert;
mod rm;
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
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Mounting(mounting::Command),
    Ls(ls::Ls),
    Refs(refs::Refs),
    Extract(extract::Extract),
    Import(import::Import),
    Build(build::Build),
    Mod(mods::Mod),
    Verify(verify::Verify),
    Diff(diff::Diff),
    Revert(revert::Revert),
    Rm(rm::Rm),
    EncodeMovie(encode_movie::EncodeMovie),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> Result<Exit> {
        if !matches!(&self, Command::Mounting(command) if command.handles_signals()) {
            store::on_interruption(store::remove_temporary_files)?;
        }
        match self {
            Command::Mounting(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Ls(command) => command.run(),
            Command::Refs(command) => command.run(),
            Command::Extract(command) => command.run(),
            Command::Import(command) => command.run(),
            Command::Build(command) => command.run(),
            Command::Mod(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Revert(command) => command.run(),
            Command::Rm(command) => command.run(),
            Command::EncodeMovie(command) => command.run(),
            Command::Completions(command) => command.run(Arguments::command()),
        }
    }
}

fn parse_and_run() -> Result<Exit> {
    #[cfg(feature = "mount")]
    if mounting::Helper::is_meant(&Vec::from_iter(std::env::args_os()), &Arguments::command()) {
        return mounting::Helper::parse().run();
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
