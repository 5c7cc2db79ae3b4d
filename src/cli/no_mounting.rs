//! Stands in for the commands that need FUSE, in a build that has none.

use std::ffi::OsString;

use super::exit::Exit;
use crate::error::{Error, Result};

#[derive(clap::Subcommand)]
pub enum MountingCommand {
    #[command(hide = true, disable_help_flag = true)]
    #[command(aliases = ["unmount", "umount", "status", "open", "demo"])]
    Mount {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

impl MountingCommand {
    pub fn handles_signals(&self) -> bool {
        false
    }

    pub fn run(self) -> Result<Exit> {
        let error =
            Error::unsupported("mounting needs Linux, and a build with the `mount` feature");
        Err(error.advise("use `relicfs extract` and `relicfs import`, which need no mount"))
    }
}
