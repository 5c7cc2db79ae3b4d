//! Holds the commands that need FUSE.

mod daemon;
mod demo;
mod desktop;
mod helper;
mod mount;
mod mount_options;
mod mount_point;
mod open;
mod status;
mod unmount;

pub use helper::Helper;

use super::exit::Exit;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Mount(mount::Mount),
    Unmount(unmount::Unmount),
    Status(status::Status),
    Open(open::Open),
    Demo(demo::Demo),
}

impl Command {
    /// Returns whether the command decides for itself what a signal does.
    pub fn handles_signals(&self) -> bool {
        matches!(self, Self::Mount(_))
    }

    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Mount(command) => command.run(),
            Self::Unmount(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Open(command) => command.run(),
            Self::Demo(command) => command.run(),
        }
    }
}
