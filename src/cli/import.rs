//! Implements `relicfs import`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::arguments::{AddColorsArgs, EncodingArgs, KeepPaletteArgs, PaletteArgs, StrictArgs};
use super::exit::Exit;
use super::outcome::{all_warnings, print_findings};
use super::output::{announce, say};
use super::problem::Problem;
use super::source::SourceArgs;
use crate::error::Result;
use crate::ops;
use crate::text::escaped;
use crate::tree::transaction::Outcome;
use crate::tree::{Options, Source};
use crate::warning::Warning;

/// Save every changed file of an extracted folder or a mod, and list them
///
/// All files are checked first, and one error means that nothing is written. Each archive or movie
/// then gets one commit. A missing file removes nothing.
#[derive(clap::Args)]
pub struct ImportArgs {
    /// A folder laid out as `extract` writes it
    dir: PathBuf,

    #[command(flatten)]
    source: SourceArgs,

    /// List what would change, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Do not copy an archive or movie to NAME.orig before its first change
    #[arg(long)]
    no_backup: bool,

    #[command(flatten)]
    strict: StrictArgs,

    /// Print JSON, with every warning and error
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    add_colors: AddColorsArgs,

    #[command(flatten)]
    keep_palette: KeepPaletteArgs,

    #[command(flatten)]
    palette: PaletteArgs,

    #[command(flatten)]
    encoding: EncodingArgs,
}

/// What `--json` prints.
#[derive(Serialize)]
struct ImportReport {
    dry_run: bool,
    changed: Vec<String>,
    /// Where the versions that the import discarded are kept.
    kept: Vec<String>,
    warnings: Vec<Warning>,
    errors: Vec<Problem>,
}

impl ImportArgs {
    pub fn run(self) -> Result<Exit> {
        let options = Options {
            backup: !self.no_backup,
            strict: self.strict.strict,
            add_colors: self.add_colors.add_colors,
            keep_palette: self.keep_palette.keep_palette,
            palette: self.palette.palette.clone(),
            ..Options::default()
        };
        let source = self.source.writing(!self.dry_run).with_encoding(self.encoding.encoding);
        let (outcome, warnings) = match source.open(options) {
            Ok(source) => {
                let outcome = self.import(&source).unwrap_or_else(Outcome::from);
                let warnings = all_warnings(&source, &outcome);
                (outcome, warnings)
            }
            Err(error) if self.json => (error.into(), Vec::new()),
            Err(error) => return Err(error),
        };

        // The import may have changed files, so failing to print does not make it a failure.
        if self.json {
            announce(format_args!("{:#}", json!(self.report(&outcome, warnings))));
        } else if self.dry_run {
            outcome.changed.iter().map(escaped).try_for_each(say)?;
        } else {
            outcome.changed.iter().map(escaped).for_each(announce);
        }
        Ok(print_findings(&outcome))
    }

    fn import(&self, source: &Source) -> Result<Outcome> {
        let transaction = ops::prepare_import(source, &self.dir)?;
        Ok(if self.dry_run { transaction.dry_run() } else { transaction.commit() })
    }

    fn report(&self, outcome: &Outcome, warnings: Vec<Warning>) -> ImportReport {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        ImportReport {
            dry_run: self.dry_run,
            changed: outcome.changed.iter().map(text).collect(),
            kept: outcome.kept.iter().map(text).collect(),
            warnings,
            errors: outcome.errors.iter().map(Problem::from).collect(),
        }
    }
}
