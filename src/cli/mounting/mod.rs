//! Holds the commands that need FUSE.

mod daemon;
mod demo;
mod desktop;
mod helper;
mod mount;
mod mount_options;
mod mount_point;
mod notifications;
mod open;
mod status;
mod unmount;

pub use helper::HelperArgs;

use super::exit::Exit;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum MountingCommand {
    Mount(mount::MountArgs),
    Unmount(unmount::UnmountArgs),
    Status(status::StatusArgs),
    Open(open::OpenArgs),
    Demo(demo::DemoArgs),
}

impl MountingCommand {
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
