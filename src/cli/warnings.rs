//! Prints a command's warnings, summed up so that a thousand alike do not hide one that differs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::warning::Warning;

/// A line names this many files besides the worst one.
const NAMED_FILES: usize = 3;

pub fn print_warnings(warnings: &[Warning]) {
    for line in summary(warnings) {
        log::warn!("{line}");
    }
}

/// Returns one line for each group of warnings that say the same, or differ only in degree.
fn summary(warnings: &[Warning]) -> Vec<String> {
    let mut groups: Vec<Vec<&Warning>> = Vec::new();
    let mut places = HashMap::new();
    for warning in warnings {
        let text = if warning.kind.is_matter_of_degree() { "" } else { &warning.message };
        let place = *places.entry((warning.kind, text)).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Vec::new());
        }
        groups[place].push(warning);
    }
    groups.into_iter().map(line_for).collect()
}

/// Shows the worst warning of a group, and counts the group's files.
fn line_for(mut group: Vec<&Warning>) -> String {
    group.sort_by_key(|warning| Reverse(warning.amount));
    let mut seen = HashSet::new();
    group.retain(|warning| seen.insert(&warning.path));

    let mut line = format!("{}: {}", group[0].path, group[0].message);
    if group.len() > 1 {
        let named: Vec<&str> = group[1..].iter().take(NAMED_FILES).map(|it| &*it.path).collect();
        let more = if group.len() > NAMED_FILES + 1 { ", ..." } else { "" };
        line += &format!(" ({} files in all, also {}{more})", group.len(), named.join(", "));
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warning::{Note, WarningKind};

    fn warning(path: &str, kind: WarningKind, message: &str, amount: usize) -> Warning {
        Note::new(kind, message).with_amount(amount).at(path.as_ref())
    }

    #[test]
    fn the_largest_amount_stands_for_its_kind_whatever_the_words_say() {
        let lines = summary(&[
            warning("a.png", WarningKind::ApproximatedColors, "900 pixels", 3),
            warning("b.png", WarningKind::ApproximatedColors, "1 pixel", 40),
        ]);
        assert_eq!(lines, ["b.png: 1 pixel (2 files in all, also a.png)"]);
    }

    #[test]
    fn warnings_that_name_different_things_each_get_a_line() {
        let lines = summary(&[
            warning("1.json", WarningKind::MissingReference, "sound 7", 0),
            warning("1.json", WarningKind::MissingReference, "sound 8", 0),
            warning("2.json", WarningKind::MissingReference, "sound 8", 0),
        ]);
        assert_eq!(lines, ["1.json: sound 7", "1.json: sound 8 (2 files in all, also 2.json)"]);
    }
}
