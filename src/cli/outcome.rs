//! Prints the outcome of a command's edits.

use super::exit::Exit;
use super::output::complain;
use super::warnings::print_warnings;
use crate::text::{counted, escaped};
use crate::tree::Source;
use crate::tree::transaction::Outcome;
use crate::warning::{Warning, WarningKind};

/// Prints the warnings, the kept versions and the errors to standard error.
pub fn print_findings(outcome: &Outcome) -> Exit {
    print_warnings(&outcome.warnings);
    let is_kept_version = |warning: &Warning| warning.kind == WarningKind::KeptVersion;
    // A warning names the copy that a save has caused, and a list of whole files names theirs.
    if !outcome.warnings.iter().any(is_kept_version) {
        for commit in &outcome.commits {
            if !commit.changed.is_empty()
                && let Some(kept) = &commit.kept
            {
                let label = escaped(&commit.label);
                complain(format_args!(
                    "the discarded version of {label} is kept as {}",
                    escaped(kept)
                ));
            }
        }
    }

    outcome.errors.iter().for_each(complain);
    if !outcome.errors.is_empty() {
        let errors = counted(outcome.errors.len(), "error");
        if outcome.changed.is_empty() {
            complain(format_args!("{errors}, so nothing was written"));
        } else {
            complain(format_args!("{errors}, so only the files that are listed were written"));
        }
    }
    Exit::failed_if(!outcome.errors.is_empty())
}

/// Returns the warnings for `--json`: those that came up in reading the source, and the outcome's.
pub fn all_warnings(source: &Source, outcome: &Outcome) -> Vec<Warning> {
    let mut warnings = source.context().journal().events().warnings;
    warnings.extend(outcome.warnings.iter().cloned());
    warnings
}
