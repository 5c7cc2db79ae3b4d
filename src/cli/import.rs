//! Implements `relicfs import`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::arguments::{Encoding, KeepPalette, Palette, SourceArguments};
use super::exit::Exit;
use super::output::{announce, complain, say};
use super::problem::Problem;
use super::warnings::print_warnings;
use crate::error::{Error, Result};
use crate::ops;
use crate::text::{counted, escaped};
use crate::tree::{Options, Source};
use crate::warning::Warning;

/// Save every changed file of an extracted folder or a mod, and list them
///
/// All files are checked first, and one error means that nothing is written. Each archive or movie
/// then gets one commit. A missing file removes nothing.
#[derive(clap::Args)]
pub struct Import {
    /// A folder laid out as `extract` writes it
    dir: PathBuf,

    #[command(flatten)]
    source: SourceArguments,

    /// List what would change, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Do not copy an archive or movie to NAME.orig before its first change
    #[arg(long)]
    no_backup: bool,

    /// Refuse colours outside the palette, and old files that undo later edits, instead of warning
    #[arg(long)]
    strict: bool,

    /// Print JSON, with every warning and error
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    keep_palette: KeepPalette,

    #[command(flatten)]
    palette: Palette,

    #[command(flatten)]
    encoding: Encoding,
}

/// What `--json` prints.
#[derive(Default, Serialize)]
struct Report {
    dry_run: bool,
    changed: Vec<String>,
    /// Where the versions that the import discarded are kept.
    kept: Vec<String>,
    warnings: Vec<Warning>,
    errors: Vec<Problem>,
}

impl Import {
    pub fn run(self) -> Result<Exit> {
        let options = Options {
            backup: !self.no_backup,
            strict: self.strict,
            keep_palette: self.keep_palette.keep_palette,
            palette: self.palette.palette.clone(),
            encoding: self.encoding.encoding,
            ..Options::default()
        };
        let source = self.source.open(options);
        if self.json {
            let report = match source {
                Ok(source) => self.report(&source),
                Err(error) => self.failure(&[error]),
            };
            // The import may have changed files, so failing to print does not make it a failure.
            announce(format_args!("{:#}", json!(report)));
            return Ok(Exit::failed_if(!report.errors.is_empty()));
        }
        let source = source?;
        self.import(&source)
    }

    /// Imports, and gathers what `--json` prints.
    fn report(&self, source: &Source) -> Report {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let mut report = Report { dry_run: self.dry_run, ..Report::default() };
        match ops::Import::from_folder(source, &self.dir) {
            Ok(import) if self.dry_run => {
                report.changed.extend(import.dry_run(&mut report.warnings).into_iter().map(text))
            }
            Ok(import) => {
                let outcome = import.commit(|paths, committed| {
                    report.changed.extend(paths.into_iter().map(text));
                    report.warnings.extend(committed.warnings);
                    report.kept.extend(committed.discarded.map(text));
                });
                if let Err(error) = outcome {
                    report.errors = self.failure(&[error]).errors;
                }
            }
            Err(errors) => report = self.failure(&errors),
        }
        print_warnings(&report.warnings);
        report.warnings.extend(source.shared().journal().events().warnings);
        report
    }

    /// Prints errors for people, and returns a report that lists them.
    fn failure(&self, errors: &[Error]) -> Report {
        errors.iter().for_each(complain);
        let errors = errors.iter().map(Problem::from).collect();
        Report { dry_run: self.dry_run, errors, ..Report::default() }
    }

    fn import(&self, source: &Source) -> Result<Exit> {
        let mut warnings = Vec::new();
        match ops::Import::from_folder(source, &self.dir) {
            Ok(import) if self.dry_run => {
                import.dry_run(&mut warnings).iter().map(escaped).try_for_each(say)?
            }
            Ok(import) => import.commit(|paths, committed| {
                paths.iter().map(escaped).for_each(announce);
                warnings.extend(committed.warnings);
            })?,
            Err(errors) => {
                errors.iter().for_each(complain);
                complain(format_args!(
                    "{}, so nothing was written",
                    counted(errors.len(), "error")
                ));
                return Ok(Exit::Failed);
            }
        }
        print_warnings(&warnings);
        Ok(Exit::Done)
    }
}
