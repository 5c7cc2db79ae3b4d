//! Implements `relicfs mod remove`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::GameArgs;
use super::report::{ModReport, explain, open_mod_and_game};
use crate::cli::exit::Exit;
use crate::cli::output::{announce, complain};
use crate::error::Result;
use crate::media::TextEncoding;
use crate::ops::mods::{Installation, InstalledMods, Package, PathStatus, Removal};
use crate::text::{counted, escaped};
use crate::tree::{Options, Source};

/// Take a mod out of a game
///
/// The paths that still hold the mod's version go back, unless another mod has them too. The others
/// are named.
#[derive(Args)]
pub struct RemoveArgs {
    /// The mod's name, or its zip or folder
    #[arg(value_name = "MOD")]
    name_or_path: PathBuf,

    #[command(flatten)]
    game: GameArgs,
}

impl RemoveArgs {
    pub fn run(self) -> Result<Exit> {
        let arguments = self.game.source();
        if self.name_or_path.exists() {
            let mut package = Package::open(&self.name_or_path)?;
            // A folder that is no mod may have a mod's name by chance.
            if package.has_manifest() {
                let (manifest, source) =
                    open_mod_and_game(&mut package, &arguments, Options::default())?;
                let installed = InstalledMods::read(&source, !self.game.dry_run)?;
                let removal =
                    Removal::by_files(Installation::survey(installed, &mut package, &manifest)?)?;
                return self.remove(removal, manifest.description.as_deref(), &source);
            }
        }
        let arguments = arguments.with_encoding(Some(TextEncoding::default()));
        let source = arguments.open_for_mod(Options::default()).map_err(|error| {
            let may_be_swapped = error.is_not_found() && self.name_or_path.exists();
            if may_be_swapped { error.advise("give the mod before the game") } else { error }
        })?;
        let installed = InstalledMods::read(&source, !self.game.dry_run)?;
        self.remove(
            Removal::by_name(installed, &self.name_or_path.to_string_lossy())?,
            None,
            &source,
        )
    }

    fn remove(&self, removal: Removal, description: Option<&str>, source: &Source) -> Result<Exit> {
        let release = removal.release.clone();
        let Removal { is_recorded, reaches_further, .. } = removal;
        let report = ModReport { states: removal.states()?, outcome: removal.carry_out() };
        let has_failed = !report.outcome.errors.is_empty();
        if self.game.json {
            report.print_json(&release, description, source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        report.print_outcome(&release);
        let mut left_alone = 0;
        for (path, state) in &report.states {
            if state.status.is_conflict() || state.other_mod.is_some() {
                complain(format_args!("left alone: {}: {}", escaped(path), explain(state)));
                left_alone += 1;
            } else if state.status == PathStatus::Installed && self.game.dry_run {
                announce(escaped(path));
            }
        }
        if self.game.dry_run {
            announce(format_args!("{release} is {}", report.status()));
        } else if has_failed {
            return Ok(Exit::Failed);
        } else if !is_recorded && report.outcome.changed.is_empty() {
            announce(format_args!("{release} is not installed"));
        } else if reaches_further {
            announce(format_args!(
                "took {release} out of these archives, but it changes others too"
            ));
        } else if left_alone > 0 {
            announce(format_args!(
                "took {release} out, except for {}",
                counted(left_alone, "path")
            ));
        } else {
            announce(format_args!("removed {release}"));
        }
        Ok(Exit::failed_if(has_failed))
    }
}
