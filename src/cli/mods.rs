//! Implements `relicfs mod create`, `relicfs mod install` and `relicfs mod remove`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::arguments::{SourceArguments, Strict, warn_if_overlay_is_missing};
use super::exit::Exit;
use super::outcome::{all_warnings, print_findings};
use super::output::{announce, complain, say_json};
use super::warnings::print_warnings;
use crate::error::{Error, Result};
use crate::media::TextEncoding;
use crate::ops::mods::{self, Details, Installation, Manifest, Package, PathStatus};
use crate::text::{counted, escaped};
use crate::tree::transaction::{Outcome, Transaction};
use crate::tree::{Options, Source};
use crate::warning::WarningKind;

/// Make a mod from your edits, or install or remove somebody else's
#[derive(Args)]
pub struct Mod {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Create(Create),
    Install(Install),
    Remove(Remove),
}

/// Write all that `diff` lists as a mod
///
/// Over an existing mod, it drops the edits that you have withdrawn, and leaves other files, such as
/// a README, alone.
#[derive(Args)]
struct Create {
    #[command(flatten)]
    source: SourceArguments,

    /// A name that ends in .zip, or a folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    /// The name that players see [default: as it is]
    #[arg(long)]
    name: Option<String>,

    /// The mod's version, in any form [default: as it is]
    #[arg(long)]
    version: Option<String>,

    /// What the mod does [default: as it is]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The encoding of the game's text [default: as it is, or Mac Roman]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<TextEncoding>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct ModAndGame {
    /// The mod's zip or folder
    #[arg(value_name = "MOD")]
    path: PathBuf,

    #[command(flatten)]
    source: SourceArguments,

    /// Say what would happen and whether the mod is installed, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Put a mod into a game
///
/// Each of its paths must hold the original or the mod's own version. Otherwise the conflicts are
/// listed, and nothing is written.
#[derive(Args)]
struct Install {
    #[command(flatten)]
    arguments: ModAndGame,

    /// Go on in spite of conflicts, and keep a copy of what is replaced
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    strict: Strict,
}

/// Take a mod out of a game
///
/// Only the paths that still hold the mod's version go back. The others are named.
#[derive(Args)]
struct Remove {
    #[command(flatten)]
    arguments: ModAndGame,
}

impl Mod {
    pub fn run(self) -> Result<Exit> {
        match self.action {
            Action::Create(command) => command.run(),
            Action::Install(command) => command.run(),
            Action::Remove(command) => command.run(),
        }
    }
}

impl Create {
    fn run(self) -> Result<Exit> {
        let encoding = match self.encoding {
            Some(encoding) => Some(encoding),
            None => mods::existing_manifest(&self.path)?.map(|it| it.encoding),
        };
        let source = self.source.open_for_mod(Options::default(), encoding)?;
        let Self { name, version, description, .. } = self;
        let created = mods::create(&source, &self.path, Details { name, version, description })?;
        let manifest = &created.manifest;
        if manifest.originals.is_empty() {
            source.context().journal().warn(
                &self.path,
                WarningKind::LeftOut,
                "no file differs from the originals",
            );
            warn_if_overlay_is_missing(&source);
        }
        if self.json {
            let mut report = describe(manifest, &source, &Outcome::default());
            report["files"] = json!(Vec::from_iter(manifest.saved_paths()));
            report["removals"] = json!(manifest.removals);
            report["withdrawn"] = json!(created.withdrawn);
            report["kept"] = json!(Vec::from_iter(created.kept.iter().map(escaped)));
            return say_json(&report).map(|()| Exit::Done);
        }
        for path in &created.withdrawn {
            announce(format_args!("withdrew {}", escaped(path)));
        }
        if let Some(kept) = &created.kept {
            complain(format_args!("the mod's earlier files are kept in {}", escaped(kept)));
        }
        let changes = counted(manifest.originals.len(), "change");
        announce(format_args!("wrote {} to {}: {changes}", title(manifest), escaped(&self.path)));
        Ok(Exit::Done)
    }
}

impl Install {
    fn run(self) -> Result<Exit> {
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
        let report = Report { states, outcome };
        let has_failed = is_blocked || !report.outcome.errors.is_empty();
        if self.arguments.json {
            report.print_json(&manifest, &source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        for (path, state) in report.states.iter().filter(|(_, state)| state.is_conflict()) {
            complain(format_args!("conflict: {}: {}", escaped(path), explain(*state)));
        }
        report.print_outcome();
        let title = title(&manifest);
        if self.arguments.dry_run {
            for (path, _) in
                report.states.iter().filter(|(_, state)| *state == PathStatus::Original)
            {
                announce(escaped(path));
            }
            announce(format_args!("{title} is {}", report.status().replace('_', " ")));
        } else if is_blocked {
            complain(format_args!(
                "{}, so nothing was written; --force installs {title} all the same",
                counted(conflicts, "conflict")
            ));
        } else if has_failed {
            return Ok(Exit::Failed);
        } else if report.status() == "installed" {
            announce(format_args!("{title} is installed already"));
        } else if report.outcome.changed.is_empty() {
            complain(format_args!("nothing of {title} could be installed"));
            return Ok(Exit::Failed);
        } else {
            announce(format_args!("installed {title}"));
            for line in manifest.description.iter().flat_map(|text| text.lines()) {
                announce(format_args!("  {}", escaped(line)));
            }
        }
        Ok(Exit::failed_if(has_failed))
    }
}

impl Remove {
    fn run(self) -> Result<Exit> {
        let (mut package, manifest, source) = self.arguments.open(Options::default())?;
        let installation = Installation::survey(&source, &mut package, &manifest)?;
        let states = installation.states();
        let outcome = match installation.prepare_removal() {
            Ok(transaction) => self.arguments.carry_out(transaction),
            Err(error) => error.into(),
        };
        let report = Report { states, outcome };
        let has_failed = !report.outcome.errors.is_empty();
        if self.arguments.json {
            report.print_json(&manifest, &source)?;
            return Ok(Exit::failed_if(has_failed));
        }

        report.print_outcome();
        let title = title(&manifest);
        let status = report.status();
        for (path, state) in &report.states {
            if *state == PathStatus::Installed {
                if self.arguments.dry_run {
                    announce(escaped(path));
                }
            } else if state.is_conflict() || status != "not_installed" {
                complain(format_args!("left alone: {}: {}", escaped(path), explain(*state)));
            }
        }
        if self.arguments.dry_run || status == "not_installed" {
            announce(format_args!("{title} is {}", status.replace('_', " ")));
        } else if !has_failed {
            announce(format_args!("removed {title}"));
        }
        Ok(Exit::failed_if(has_failed))
    }
}

impl ModAndGame {
    fn open(&self, options: Options) -> Result<(Package, Manifest, Source)> {
        let mut package = Package::open(&self.path)?;
        let manifest = package.manifest()?;
        let source =
            self.source.writing(!self.dry_run).open_for_mod(options, Some(manifest.encoding))?;
        Ok((package, manifest, source))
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

/// What a game held of a mod, and what has been done about it.
struct Report {
    states: Vec<(PathBuf, PathStatus)>,
    outcome: Outcome,
}

impl Report {
    /// Says how much of the mod the game held before the command.
    fn status(&self) -> &'static str {
        match self.states.iter().filter(|(_, state)| *state == PathStatus::Installed).count() {
            all if all == self.states.len() => "installed",
            0 => "not_installed",
            _ => "partly_installed",
        }
    }

    fn print_outcome(&self) {
        self.outcome.changed.iter().map(escaped).for_each(announce);
        print_findings(&self.outcome);
    }

    fn print_json(&self, manifest: &Manifest, source: &Source) -> Result<()> {
        print_warnings(&self.outcome.warnings);
        let changed: HashSet<&Path> = self.outcome.changed.iter().map(PathBuf::as_path).collect();
        let mut paths = Vec::new();
        for (path, state) in &self.states {
            let is_changed = changed.contains(path.as_path());
            paths.push(json!({"path": escaped(path), "held": state, "changed": is_changed}));
        }
        let mut report = describe(manifest, source, &self.outcome);
        report["status"] = json!(self.status());
        report["paths"] = json!(paths);
        report["kept"] = json!(Vec::from_iter(self.outcome.kept.iter().map(escaped)));
        report["errors"] = json!(Vec::from_iter(self.outcome.errors.iter().map(Error::to_string)));
        say_json(&report)
    }
}

/// Returns the JSON fields that the three commands have in common.
fn describe(manifest: &Manifest, source: &Source, outcome: &Outcome) -> Value {
    json!({
        "name": escaped(&manifest.name),
        "version": manifest.version.as_ref().map(escaped),
        "description": manifest.description,
        "warnings": all_warnings(source, outcome),
    })
}

fn title(manifest: &Manifest) -> String {
    match &manifest.version {
        Some(version) => format!("\"{}\" {}", escaped(&manifest.name), escaped(version)),
        None => format!("\"{}\"", escaped(&manifest.name)),
    }
}

fn explain(state: PathStatus) -> &'static str {
    match state {
        PathStatus::Original => "it holds the original",
        PathStatus::Installed => "it holds the mod's version",
        PathStatus::OtherMod => "it looks like another mod, or an edit of your own, has changed it",
        PathStatus::OtherEdition => {
            "it looks like the mod was made for another edition of the game"
        }
        PathStatus::Missing => "this game lacks the file, so it is another game or another edition",
    }
}
