//! Runs the checks that need all the containers of a transaction together.

use super::container_plan::ContainerPlan;
use super::outcome::Failure;
use super::references::{self, EditedContainer, ReferenceCheck};
use crate::tree::source::Source;
use crate::warning::Warning;

/// Adds the warnings about references to the `plans`, and returns those for the containers that are
/// `replaced` whole. With `only`, just the plan at that place is checked.
pub fn check_references(
    plans: &mut [ContainerPlan],
    replaced: Vec<EditedContainer>,
    source: Option<&Source>,
    only: Option<usize>,
) -> Vec<Warning> {
    let needs_check = |planned: &ContainerPlan| {
        planned.is_converted() && (planned.plan.may_add_references || planned.plan.may_remove_files)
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
    let notes_of = |container: &EditedContainer| {
        let label = container.before.context.label().to_owned();
        check
            .warnings(container)
            .unwrap_or_else(|error| vec![(label, references::unchecked(error))])
    };
    for (place, planned) in plans.iter_mut().enumerate() {
        if needs_check(planned) && only.is_none_or(|only| only == place) {
            for (path, note) in notes_of(&edited[place]) {
                planned.add_note(path, note);
            }
        }
    }
    let notes = edited[plans.len()..].iter().flat_map(notes_of);
    notes.map(|(path, note)| note.at(&path)).collect()
}
