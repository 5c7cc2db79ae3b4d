//! Implements `relicfs mod install` and `relicfs mod remove`.

use std::path::PathBuf;

use clap::Args;

use super::report::{ModReport, ModStatus, explain, title};
use crate::cli::arguments::StrictArgs;
use crate::cli::exit::Exit;
use crate::cli::output::{announce, complain};
use crate::cli::source::SourceArgs;
use crate::error::Result;
use crate::ops::mods::{Installation, Manifest, Package, PathStatus};
use crate::text::{counted, escaped};
use crate::tree::transaction::{Outcome, Transaction};
use crate::tree::{Options, Source};

/// The arguments that both commands take.
#[derive(Args)]
struct ModAndGame {
    /// The mod's zip or folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    #[command(flatten)]
    source: SourceArgs,

    /// Say what would happen and whether the mod is installed, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ModAndGame {
    /// Opens the mod, and then the game in the mod's encoding.
    fn open(&self, options: Options) -> Result<(Package, Manifest, Source)> {
        let mut package = Package::open(&self.path)?;
        let manifest = package.manifest()?;
        let source = self.source.writing(!self.dry_run).with_encoding(Some(manifest.encoding));
        Ok((package, manifest, source.open_for_mod(options)?))
    }

    /// Commits a transaction, unless this is a dry run. A mod's dry run reports no path as changed.
    fn carry_out(&self, transaction: Transaction) -> Outcome {
        if self.dry_run {
            Outcome { changed: Vec::new(), ..transaction.dry_run() }
        } else {
            transaction.commit()
        }
    }
}

/// Put a mod into a game
///
/// Each of its paths must hold the original or the mod's own version. Otherwise the conflicts are
/// listed, and nothing is written.
#[derive(Args)]
pub struct InstallArgs {
    #[command(flatten)]
    arguments: ModAndGame,

    /// Go on in spite of conflicts, and keep a copy of what is replaced
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    strict: StrictArgs,
}

/// Take a mod out of a game
///
/// Only the paths that still hold the mod's version go back. The others are named.
#[derive(Args)]
pub struct RemoveArgs {
    #[command(flatten)]
    arguments: ModAndGame,
}

impl InstallArgs {
    pub fn run(self) -> Result<Exit> {
        let options = Options { strict: self.strict.strict, ..Options::default() };
        let (mut package, manifest, source) = self.arguments.open(options)?;
        let installation = Installation::survey(&source, &mut package, &manifest)?;
        let states = installation.states();
        let conflicts = states.iter().filter(|(_, state)| state.is_conflict()).count();
        let is_blocked = conflicts > 0 && !self.force;
        let outcome = if is_blocked {
            Outcome::default()
        } else {
            self.arguments.carry_out(installation.prepare_install())
        };
        let has_failed = is_blocked || !outcome.errors.is_empty();
        let report = ModReport { states, outcome };
        if self.arguments.json {
            report.print_json(&manifest, &source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        for (path, state) in &report.states {
            if state.is_conflict() {
                complain(format_args!("conflict: {}: {}", escaped(path), explain(*state)));
            }
        }
        report.print_outcome();
        let title = title(&manifest);
        if self.arguments.dry_run {
            for (path, state) in &report.states {
                if *state == PathStatus::Original {
                    announce(escaped(path));
                }
            }
            announce(format_args!("{title} is {}", report.status()));
        } else if is_blocked {
            complain(format_args!(
                "{}, so nothing was written; --force installs {title} all the same",
                counted(conflicts, "conflict")
            ));
        } else if has_failed {
            return Ok(Exit::Failed);
        } else if report.status() == ModStatus::Installed {
            announce(format_args!("{title} is installed already"));
        } else if report.outcome.changed.is_empty() {
            complain(format_args!("nothing of {title} could be installed"));
            return Ok(Exit::Failed);
        } else {
            announce(format_args!("installed {title}"));
            for line in manifest.description.unwrap_or_default().lines() {
                announce(format_args!("  {}", escaped(line)));
            }
        }
        Ok(Exit::failed_if(has_failed))
    }
}

impl RemoveArgs {
    pub fn run(self) -> Result<Exit> {
        let (mut package, manifest, source) = self.arguments.open(Options::default())?;
        let installation = Installation::survey(&source, &mut package, &manifest)?;
        let states = installation.states();
        let outcome = match installation.prepare_removal() {
            Ok(transaction) => self.arguments.carry_out(transaction),
            Err(error) => error.into(),
        };
        let has_failed = !outcome.errors.is_empty();
        let report = ModReport { states, outcome };
        if self.arguments.json {
            report.print_json(&manifest, &source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        report.print_outcome();
        let status = report.status();
        for (path, state) in &report.states {
            if *state == PathStatus::Installed {
                if self.arguments.dry_run {
                    announce(escaped(path));
                }
            } else if state.is_conflict() || status != ModStatus::NotInstalled {
                complain(format_args!("left alone: {}: {}", escaped(path), explain(*state)));
            }
        }
        let title = title(&manifest);
        if self.arguments.dry_run || status == ModStatus::NotInstalled {
            announce(format_args!("{title} is {status}"));
        } else if !has_failed {
            announce(format_args!("removed {title}"));
        }
        Ok(Exit::failed_if(has_failed))
    }
}
