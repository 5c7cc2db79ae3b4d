//! Implements `relicfs verify`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::arguments::EncodingArgs;
use super::exit::Exit;
use super::output::{say, say_json};
use super::problem::Problem;
use super::source::SourceArgs;
use crate::error::{ErrorKind, Result};
use crate::text::{counted, escaped};
use crate::tree::problem::{self, Problems};
use crate::tree::verify::{Condition, Finding, Trial};
use crate::tree::{Options, game_check};
use crate::warning::WarningKind;

/// Test reading and saving on your own copy of a game, without changing it
///
/// Every resource, frame and track is decoded. "Reproduced" means that encoding it again also gave
/// the stored bytes exactly. "Decoded" means only that it was read without error: its original
/// encoder is unknown, so a save would store the same content in other bytes.
///
/// Each archive also has resources grown, shrunk, added and removed, and each movie has a frame
/// edited. That happens in a copy, which must pass the same check as a real save.
///
/// The records of Riven and Myst are also checked for what would stop the game. Those problems that the
/// original has too are listed, and do not count.
///
/// Exits 1 on any problem, and names each by its path.
#[derive(clap::Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    source: SourceArgs,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    encoding: EncodingArgs,
}

/// What has been found so far. `--json` prints it whole.
#[derive(Default, Serialize)]
struct VerifyReport {
    types: BTreeMap<String, Tally>,
    rewrites: Rewrites,
    problems: Vec<Problem>,
    /// These would stop the game, but no edit has brought them in.
    original_problems: Vec<Problem>,
    /// This counts the problems that have been printed, and so have left the list.
    #[serde(skip)]
    printed: usize,
}

/// How the trial changes ended.
#[derive(Default, Serialize)]
struct Rewrites {
    passed: usize,
    /// A real save would be refused with a reason, as in a full archive or a cut movie.
    refused: usize,
    failed: usize,
}

/// Counts the resources of one type, by their condition.
#[derive(Default, Serialize)]
struct Tally {
    total: usize,
    reproduced: usize,
    decoded: usize,
    unconverted: usize,
    mismatched: usize,
    damaged: usize,
}

impl VerifyReport {
    fn add(&mut self, Finding { heading, path, condition }: Finding) {
        let tally = self.types.entry(heading).or_default();
        tally.total += 1;
        let mut add_problem =
            |message: String| self.problems.push(Problem { path: Some(escaped(&path)), message });
        match condition {
            Condition::Reproduced => tally.reproduced += 1,
            Condition::Decoded => tally.decoded += 1,
            Condition::Unconverted => tally.unconverted += 1,
            Condition::Mismatch => {
                tally.mismatched += 1;
                add_problem("mismatch: encoding it again gives other bytes".into());
            }
            Condition::Damaged(cause) => {
                tally.damaged += 1;
                add_problem(format!("damaged: {cause}"));
            }
            Condition::Unreadable(error) => {
                tally.damaged += 1;
                add_problem(format!("cannot be read: {error}"));
            }
        }
    }

    fn add_trial(&mut self, Trial { action, path, result }: Trial) {
        match result {
            Ok(()) => self.rewrites.passed += 1,
            Err(error) if matches!(error.kind(), ErrorKind::Internal | ErrorKind::System(_)) => {
                self.rewrites.failed += 1;
                self.problems.push(Problem {
                    path: Some(escaped(path)),
                    message: format!("{action}: {error}"),
                });
            }
            Err(_) => self.rewrites.refused += 1,
        }
    }

    fn add_game_problems(&mut self, Problems { mut new, mut old }: Problems) {
        let listed = |problem: &problem::Problem| Problem {
            path: Some(escaped(&problem.path)),
            message: problem.note().message(),
        };
        // An archive that is opened without its stack lacks much, and that is no fault.
        old.retain(|problem| problem.kind == WarningKind::StopsGame && !problem.may_be_elsewhere);
        new.retain(|problem| problem.kind == WarningKind::StopsGame);
        self.original_problems.extend(old.iter().map(listed));
        self.problems.extend(new.iter().map(listed));
    }

    /// Prints the problems that have been found so far, and forgets them.
    fn print_problems(&mut self) -> Result<()> {
        for Problem { path, message } in self.original_problems.drain(..) {
            say(format_args!("{}: as in the original, {message}", path.unwrap_or_default()))?;
        }
        for Problem { path, message } in self.problems.drain(..) {
            match path {
                Some(path) => say(format_args!("{path}: {message}"))?,
                None => say(message)?,
            }
            self.printed += 1;
        }
        Ok(())
    }

    fn print_totals(&self) -> Result<()> {
        for (kind, tally) in &self.types {
            let parts = [
                (tally.reproduced, "reproduced"),
                (tally.decoded, "decoded"),
                (tally.unconverted, "not converted"),
                (tally.mismatched, "different"),
                (tally.damaged, "damaged"),
            ];
            print_row(kind, &parts)?;
        }
        let Rewrites { passed, refused, failed } = self.rewrites;
        print_row(
            "trial saves",
            &[(passed, "passed"), (refused, "not possible"), (failed, "failed")],
        )?;
        say(match self.printed {
            0 => "all is well".into(),
            problems => counted(problems, "problem"),
        })
    }
}

/// Prints a total, and then those of its parts that are not zero.
fn print_row(kind: &str, counts: &[(usize, &str)]) -> Result<()> {
    let total: usize = counts.iter().map(|(count, _)| count).sum();
    let present = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<String> = present.map(|(count, what)| format!("{count} {what}")).collect();
    say(format_args!("{kind:12} {total:6}  {}", parts.join(", ")))
}

impl VerifyArgs {
    pub fn run(self) -> Result<Exit> {
        // The report names every flaw, so warnings would only say it twice.
        log::set_max_level(log::LevelFilter::Off);
        let source = self.source.with_encoding(self.encoding.encoding).open(Options::default())?;
        let mut report = VerifyReport::default();
        for verification in crate::ops::verify(&source) {
            match verification {
                Ok(verification) => {
                    for finding in verification.findings {
                        report.add(finding);
                    }
                    for trial in verification.trials {
                        report.add_trial(trial);
                    }
                }
                Err(error) => report.problems.push(Problem::from(&error)),
            }
            if !self.json {
                report.print_problems()?;
            }
        }
        match game_check::problems_since_original(&source) {
            Ok(problems) => report.add_game_problems(problems),
            // A container that cannot be read has been reported already.
            Err(_) if report.printed + report.problems.len() > 0 => {}
            Err(error) => report.problems.push(Problem::from(&error)),
        }
        if self.json {
            say_json(&report)?;
        } else {
            report.print_problems()?;
            report.print_totals()?;
        }
        Ok(Exit::failed_if(report.printed + report.problems.len() > 0))
    }
}
