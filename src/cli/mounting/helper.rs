//! Mounts on behalf of mount(8), for `mount -t fuse.relicfs` and for fstab.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::mount::mount;
use super::mount_options::MountOptions;
use crate::cli::exit::Exit;
use crate::error::Result;

const NAME: &str = "mount.fuse.relicfs";

/// Mount Mohawk archives and Smacker movies on behalf of mount(8)
#[derive(Parser)]
#[command(name = NAME, version, args_override_self = true)]
pub struct HelperArgs {
    /// A game's folder, a disc image, an archive or a movie
    source: PathBuf,

    /// An empty folder
    mountpoint: PathBuf,

    /// The options of `relicfs mount`, and the usual ones of fstab
    #[arg(short = 'o', value_name = "OPTIONS", value_delimiter = ',')]
    listed: Vec<String>,

    /// Check the options, and mount nothing
    #[arg(short)]
    fake: bool,

    /// Pass over options that are not understood
    #[arg(short)]
    sloppy: bool,

    /// mount(8) passes these on, and they change nothing here
    #[arg(short = 'n', short_alias = 'v', hide = true)]
    _switches: bool,

    #[arg(short = 't', hide = true)]
    _type: Option<String>,
}

impl HelperArgs {
    /// Returns whether a command line comes from mount(8), which runs us through a link with the
    /// helper's name. Where there is no link, mount.fuse3 runs `relicfs SOURCE DIR -o OPTIONS`.
    pub fn is_meant(arguments: &[OsString], commands: &clap::Command) -> bool {
        match arguments {
            [program, ..] if Path::new(program).ends_with(NAME) => true,
            [_, source, _, flag, _] if flag == "-o" => commands.find_subcommand(source).is_none(),
            _ => false,
        }
    }

    pub fn run(mut self) -> Result<Exit> {
        if self.sloppy {
            self.listed.retain(|it| MountOptions::from_list(std::slice::from_ref(it)).is_ok());
        }
        let options = MountOptions::from_list(&self.listed).unwrap_or_else(|error| error.exit());
        if self.fake { Ok(Exit::Done) } else { mount(&self.source, &self.mountpoint, &options) }
    }
}
