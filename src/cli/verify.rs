//! `relicfs verify`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Ending;
use super::arguments::SourceArguments;
use super::output::{say, say_json};
use crate::error::Result;
use crate::text::{counted, plain};
use crate::tree::{Options, Outcome, Verdict};

/// Decode everything, encode it again, and count what matches byte for byte
///
/// This proves on your own copy of a game that saving repacks it exactly. Nothing is written.
/// Exits 1 on damage or a mismatch.
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    source: SourceArguments,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    types: BTreeMap<String, Tally>,
    problems: Vec<Problem>,
}

#[derive(Default, Serialize)]
struct Tally {
    total: usize,
    reproduced: usize,
    decoded: usize,
    unconverted: usize,
    mismatched: usize,
    damaged: usize,
}

#[derive(Serialize)]
struct Problem {
    path: Option<String>,
    message: String,
}

impl Report {
    fn add(&mut self, Verdict { kind, path, outcome }: Verdict) {
        let tally = self.types.entry(kind).or_default();
        tally.total += 1;
        let (count, problem) = match outcome {
            Outcome::Reproduced => (&mut tally.reproduced, None),
            Outcome::Decoded => (&mut tally.decoded, None),
            Outcome::Unconverted => (&mut tally.unconverted, None),
            Outcome::Mismatch => (
                &mut tally.mismatched,
                Some("mismatch: encoding it again gives other bytes".into()),
            ),
            Outcome::Damaged(cause) => (&mut tally.damaged, Some(format!("damaged: {cause}"))),
        };
        *count += 1;
        self.problems.extend(problem.map(|message| Problem { path: Some(plain(path)), message }));
    }

    fn print(&self) -> Result<()> {
        for Problem { path, message } in &self.problems {
            say(path.as_ref().map_or(message.clone(), |path| format!("{path}: {message}")))?;
        }
        for (kind, tally) in &self.types {
            let parts = [
                (tally.reproduced, "reproduced"),
                (tally.decoded, "decoded"),
                (tally.unconverted, "not converted"),
                (tally.mismatched, "different"),
                (tally.damaged, "damaged"),
            ];
            let parts = parts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} {what}"));
            say(format_args!(
                "{kind:12} {:6}  {}",
                tally.total,
                parts.collect::<Vec<_>>().join(", ")
            ))?;
        }
        say(match self.problems.len() {
            0 => "all is well".into(),
            problems => counted(problems, "problem"),
        })
    }
}

impl Verify {
    pub fn run(self) -> Result<Ending> {
        // The report names every flaw, so warnings would only say it twice.
        log::set_max_level(log::LevelFilter::Off);
        let source = self.source.open(Options::default())?;
        let mut report = Report::default();
        for verdicts in source.verify() {
            match verdicts {
                Ok(verdicts) => verdicts.into_iter().for_each(|verdict| report.add(verdict)),
                Err(error) => {
                    report.problems.push(Problem { path: None, message: error.to_string() })
                }
            }
        }
        if self.json { say_json(&report) } else { report.print() }?;
        Ok(Ending::failed_if(!report.problems.is_empty()))
    }
}
