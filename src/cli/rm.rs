//! Implements `relicfs rm`.

use std::path::PathBuf;

use super::arguments::SourceArguments;
use super::exit::Exit;
use crate::error::Result;
use crate::ops;
use crate::tree::{Options, tree_path};

/// Remove a resource from its archive; on a mount, rm only hides it
#[derive(clap::Args)]
pub struct Rm {
    #[command(flatten)]
    source: SourceArguments,

    /// A resource, a bank, or a bank's last image
    path: PathBuf,
}

impl Rm {
    pub fn run(self) -> Result<Exit> {
        ops::remove(&self.source.open(Options::default())?, &tree_path(&self.path)?)?;
        Ok(Exit::Done)
    }
}
