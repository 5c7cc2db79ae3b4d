//! Implements `relicfs rm`.

use std::path::PathBuf;

use super::exit::Exit;
use super::outcome::print_findings;
use super::source::SourceArgs;
use crate::error::Result;
use crate::tree::Options;
use crate::tree::transaction::{Edit, Transaction};

/// Remove a resource from its archive; on a mount, rm only hides it
///
/// If the resource was edited, that version of its archive is kept in the state folder, and named.
#[derive(clap::Args)]
pub struct RmArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// A resource, a bank, or a bank's last image; leave it out if SOURCE is one of those on a mount
    path: Option<PathBuf>,
}

impl RmArgs {
    pub fn run(self) -> Result<Exit> {
        let (source, path) = self.source.with_one_path(self.path)?;
        let source = source.writing(true).open(Options::default())?;
        let edit = Edit::remove(path);
        Ok(print_findings(&Transaction::prepare(&source, vec![edit]).commit()))
    }
}
