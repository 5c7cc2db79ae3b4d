//! The `relicfs` command.

mod arguments;
mod completions;
mod daemon;
mod demo;
mod desktop;
mod diff;
mod encode_movie;
mod extract;
mod helper;
mod import;
mod ls;
#[cfg(test)]
mod manual;
mod mount;
mod mount_options;
mod mount_point;
mod open;
mod output;
mod revert;
mod rm;
mod status;
mod unmount;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Error, Result};
use helper::Helper;

/// Mount Mohawk archives and Smacker movies as folders of PNG, WAV, MIDI and JSON, and edit them in place
#[derive(Parser)]
#[command(name = "relicfs", version, max_term_width = 100)]
#[command(after_help = "Start with `relicfs demo`. Exit status: 0 done, 1 failed, 2 bad usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Mount(mount::Mount),
    Unmount(unmount::Unmount),
    Status(status::Status),
    Open(open::Open),
    Demo(demo::Demo),
    Ls(ls::Ls),
    Extract(extract::Extract),
    Import(import::Import),
    Verify(verify::Verify),
    Diff(diff::Diff),
    Revert(revert::Revert),
    Rm(rm::Rm),
    EncodeMovie(encode_movie::EncodeMovie),
    Completions(completions::Completions),
}

/// How a command ended, when it has said all that there is to say.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done,
    Failed,
}

impl Ending {
    /// Reports the errors that a command carried on past.
    fn after(errors: &[Error]) -> Self {
        errors.iter().for_each(output::complain);
        Self::failed_if(!errors.is_empty())
    }

    fn failed_if(failed: bool) -> Self {
        if failed { Ending::Failed } else { Ending::Done }
    }
}

impl Command {
    fn run(self) -> Result<Ending> {
        match self {
            Command::Mount(command) => command.run(),
            Command::Unmount(command) => command.run(),
            Command::Status(command) => command.run(),
            Command::Open(command) => command.run(),
            Command::Demo(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Ls(command) => command.run(),
            Command::Extract(command) => command.run(),
            Command::Import(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Revert(command) => command.run(),
            Command::Rm(command) => command.run(),
            Command::EncodeMovie(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}

/// Runs the command line of this process. It may fork, so call it before starting any thread.
pub fn run() -> ExitCode {
    output::start_logging();
    allow_many_open_files();
    keep_the_heap_compact();
    let outcome = match Helper::is_meant(&Vec::from_iter(std::env::args_os())) {
        true => Helper::parse().run(),
        false => Arguments::parse().command.run(),
    };
    match outcome {
        Ok(Ending::Done) => ExitCode::SUCCESS,
        Ok(Ending::Failed) => ExitCode::FAILURE,
        Err(error) => {
            output::complain(error);
            ExitCode::FAILURE
        }
    }
}

/// Each container stays open, and a game can have more of them than the usual soft limit.
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Left alone, glibc gives each of a mount's threads a heap of its own and keeps what they free.
#[allow(unsafe_code)]
fn keep_the_heap_compact() {
    #[cfg(target_env = "gnu")]
    for (setting, value) in [
        (libc::M_ARENA_MAX, 2),
        (libc::M_MMAP_THRESHOLD, 1 << 20),
        (libc::M_TRIM_THRESHOLD, 8 << 20),
    ] {
        // SAFETY: this only tunes the allocator.
        unsafe { libc::mallopt(setting, value) };
    }
}
