//! Checks a whole game for what would stop its engine.

use super::container_view::problems_in;
use super::problem::{Problem, Problems};
use super::source::Source;
use crate::error::{ParseResult, Result};

/// Lists the problems of a source, as it is now or as it was before its first edits. A container
/// that is too damaged to open is passed over.
fn problems_of(source: &Source, as_original: bool) -> Result<Vec<Problem>> {
    let mut game = Vec::new();
    for container in source.containers() {
        let Some(container) = container.ok_unless_system()? else { continue };
        let Some(mut version) = container.version().ok_unless_system()? else { continue };
        if version.view.checked_prefix(&[]).is_none() {
            continue;
        }
        if as_original && let Some(Some(original)) = container.original().ok_unless_system()? {
            version = original;
        }
        game.push(version.in_context(container.context()));
    }
    problems_in(&Vec::from_iter(&game), &[String::new()])
}

/// Lists the problems of a source, by whether the original game has them too.
pub fn problems_since_original(source: &Source) -> Result<Problems> {
    let now = problems_of(source, false)?;
    if now.is_empty() {
        return Ok(Problems::default());
    }
    Ok(Problems::compare(&problems_of(source, true)?, now))
}

/// Takes the warnings out of the source's journal whose problems have all been mended.
#[cfg(feature = "mount")]
pub fn forget_mended_problems(source: &Source) -> Result<()> {
    let journal = source.context().journal();
    // A warning that is added during the check is about a later version, and stays.
    let mut mended = journal.events().warnings;
    mended.retain(|warning| !warning.problems.is_empty());
    if mended.is_empty() {
        return Ok(());
    }
    let present: std::collections::HashSet<u64> =
        problems_of(source, false)?.iter().map(Problem::id).collect();
    mended.retain(|warning| !warning.problems.iter().any(|id| present.contains(id)));
    journal.forget(&mended);
    Ok(())
}
