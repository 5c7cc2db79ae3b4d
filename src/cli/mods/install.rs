//! Implements `relicfs mod install`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::GameArgs;
use super::report::{ModReport, ModStatus, explain, open_mod_and_game};
use crate::cli::arguments::StrictArgs;
use crate::cli::exit::Exit;
use crate::cli::output::{announce, complain};
use crate::error::Result;
use crate::ops::mods::{Installation, InstalledMods, Package, PathStatus};
use crate::text::{counted, escaped};
use crate::tree::Options;
use crate::tree::transaction::Outcome;

/// Put a mod into a game, in place of any other version of it
///
/// If another mod or an edit has changed one of its paths, the conflicts are listed, and nothing is
/// written.
#[derive(Args)]
pub struct InstallArgs {
    /// The mod's zip or folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    #[command(flatten)]
    game: GameArgs,

    /// Go on in spite of conflicts, and keep a copy of what is replaced
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    strict: StrictArgs,
}

impl InstallArgs {
    pub fn run(self) -> Result<Exit> {
        let options = Options { strict: self.strict.strict, ..Options::default() };
        let mut package = Package::open(&self.path)?;
        let (manifest, source) = open_mod_and_game(&mut package, &self.game.source(), options)?;
        let installed = InstalledMods::read(&source, !self.game.dry_run)?;
        let installation = Installation::survey(installed, &mut package, &manifest)?;
        let release = installation.release.clone();
        let other_versions = installation.other_versions();
        let states = installation.states()?;
        let conflicts = states.values().filter(|state| state.status.is_conflict()).count();
        let is_blocked = conflicts > 0 && !self.force;
        let outcome = if is_blocked { Outcome::default() } else { installation.carry_out() };
        let has_failed = is_blocked || !outcome.errors.is_empty();
        let report = ModReport { states, outcome };
        if self.game.json {
            report.print_json(&release, manifest.description.as_deref(), &source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        for (path, state) in &report.states {
            if state.status.is_conflict() {
                complain(format_args!("conflict: {}: {}", escaped(path), explain(state)));
            }
        }
        report.print_outcome(&release);
        let is_unchanged = report.outcome.changed.is_empty();
        if self.game.dry_run {
            for (path, state) in &report.states {
                if matches!(state.status, PathStatus::Original | PathStatus::OtherVersion) {
                    announce(escaped(path));
                }
            }
            announce(format_args!("{release} is {}", report.status()));
        } else if is_blocked {
            complain(format_args!(
                "{}, so nothing was written; --force installs {release} all the same",
                counted(conflicts, "conflict")
            ));
        } else if has_failed {
            return Ok(Exit::Failed);
        } else if is_unchanged && manifest.originals.is_empty() && other_versions.is_empty() {
            announce(format_args!("{release} has no changes, so there is nothing to install"));
        } else if is_unchanged && report.status() == ModStatus::Installed {
            announce(format_args!("{release} is installed already"));
        } else if is_unchanged {
            complain(format_args!("nothing of {release} could be installed"));
            return Ok(Exit::Failed);
        } else {
            match other_versions.first() {
                Some(old) => announce(format_args!("installed {release} in place of {old}")),
                None => announce(format_args!("installed {release}")),
            }
            for line in manifest.description.unwrap_or_default().lines() {
                announce(format_args!("  {}", escaped(line)));
            }
        }
        Ok(Exit::failed_if(has_failed))
    }
}
