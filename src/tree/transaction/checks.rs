//! Runs the checks that need all the containers of a transaction together.

use std::collections::HashSet;
use std::path::PathBuf;

use super::container_plan::ContainerPlan;
use super::outcome::Failure;
use super::problems::{self, PlacedNote};
use super::references::{self, EditedContainer, ReferenceCheck};
use crate::tree::source::Source;
use crate::warning::{Warning, WarningKind};

/// Adds the warnings about references and about what would stop the game to the `plans`, and returns
/// those for the containers that are `replaced` whole. With `only`, just the plan at that place is checked.
pub fn check_references(
    plans: &mut [ContainerPlan],
    replaced: Vec<EditedContainer>,
    source: Option<&Source>,
    only: Option<usize>,
) -> Vec<Warning> {
    let needs_check = |planned: &ContainerPlan| {
        let plan = &planned.plan;
        let is_checked =
            plan.content.is_some() && planned.before.view.checked_prefix(&[]).is_some();
        planned.is_converted() && (is_checked || plan.may_add_references || plan.may_remove_files)
    };
    if replaced.is_empty() && !plans.iter().any(needs_check) {
        return Vec::new();
    }

    let mut edited = Vec::new();
    for planned in plans.iter_mut() {
        let before = planned.before.clone();
        let mut after = before.clone();
        // A movie would have to be written to be seen, and nothing refers to its parts.
        if planned.plan.content.as_ref().is_some_and(|content| content.as_blob().is_some()) {
            match planned.after() {
                Ok(view) => after = view,
                Err(error) => planned.add_failure(Failure::at(before.context.label(), error)),
            }
        }
        let changed = planned.plan.changed.clone();
        let may_remove_files = planned.plan.may_remove_files;
        edited.push(EditedContainer { before, after, changed, may_remove_files });
    }
    edited.extend(replaced);

    let check = ReferenceCheck::new(&edited, source);
    let mut notes = Vec::new();
    // A plan that has failed in part would seem to lack the files that it could not convert.
    if plans.iter().all(ContainerPlan::is_converted) {
        notes = problem_notes(&edited, &check);
    }
    let stopping = notes.iter().filter(|placed| placed.note.kind == WarningKind::StopsGame);
    let stopping: HashSet<PathBuf> = stopping.map(|placed| placed.path.clone()).collect();
    for (place, container) in edited.iter().enumerate() {
        if plans.get(place).is_some_and(|planned| !needs_check(planned)) {
            continue;
        }
        let label = container.before.context.label().to_owned();
        let found = check.warnings(container);
        for (path, note) in
            found.unwrap_or_else(|error| vec![(label, references::unchecked(error))])
        {
            // A warning that the game would stop names the users already.
            if note.kind != WarningKind::StillUsed || !stopping.contains(&path) {
                notes.push(PlacedNote { place, path, note });
            }
        }
    }

    let mut warnings = Vec::new();
    for PlacedNote { place, path, note } in notes {
        match plans.get_mut(place) {
            Some(planned) if only.is_none_or(|only| only == place) => planned.add_note(path, note),
            Some(_) => {}
            None => warnings.push(note.at(&path)),
        }
    }
    warnings
}

/// Returns the warnings for what the edits bring in that would stop the game.
fn problem_notes(edited: &[EditedContainer], check: &ReferenceCheck) -> Vec<PlacedNote> {
    let is_checked = |container| problems::checked_prefix(container).is_some();
    let Some(place) = edited.iter().position(is_checked) else { return Vec::new() };
    problems::new_problems(edited, check.others()).unwrap_or_else(|error| {
        let path = edited[place].before.context.label().to_owned();
        vec![PlacedNote { place, path, note: references::unchecked(error) }]
    })
}
