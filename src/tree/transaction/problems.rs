//! Finds the problems that a transaction brings into a game, and which edit brings each.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::references::EditedContainer;
use crate::error::Result;
use crate::text::escaped;
use crate::tree::container_view::{ContainerView, problems_in};
use crate::tree::problem::{Problem, Problems};
use crate::warning::Note;

/// A warning for the container that has this place among the edited ones.
pub struct PlacedNote {
    pub place: usize,
    pub path: PathBuf,
    pub note: Note,
}

/// Returns how the names of the containers start in which an edited one can bring in a problem.
pub fn checked_prefix(container: &EditedContainer) -> Option<String> {
    if container.before.file.is_same_range(&container.after.file) {
        return None;
    }
    let prefix_for = |version: &ContainerView| version.view.checked_prefix(&container.changed);
    prefix_for(&container.after).or_else(|| prefix_for(&container.before))
}

/// Returns the warnings for the problems that the edits bring in. `others` are the containers that
/// the transaction does not hold.
pub fn new_problems(
    edited: &[EditedContainer],
    others: &[ContainerView],
) -> Result<Vec<PlacedNote>> {
    let prefixes = Vec::from_iter(edited.iter().filter_map(checked_prefix));
    let after = Vec::from_iter(edited.iter().map(|container| &container.after).chain(others));
    let after = problems_in(&after, &prefixes)?;
    if after.is_empty() {
        return Ok(Vec::new());
    }
    let before = Vec::from_iter(edited.iter().map(|container| &container.before).chain(others));
    let problems = Problems::compare(&problems_in(&before, &prefixes)?, after).new;

    let mut changed_paths = HashMap::new();
    let mut changed_nodes: HashMap<_, Vec<_>> = HashMap::new();
    for (place, container) in edited.iter().enumerate() {
        for file in &container.changed {
            let path = container.after.context.path_of(&file.path);
            changed_nodes.entry(file.id).or_default().push((place, path.clone()));
            changed_paths.insert(path, place);
        }
    }

    let mut notes = Vec::new();
    let mut by_cause: BTreeMap<(usize, PathBuf), Vec<&Problem>> = BTreeMap::new();
    for problem in &problems {
        if let Some(&place) = changed_paths.get(&problem.path) {
            notes.push(PlacedNote { place, path: problem.path.clone(), note: problem.note() });
            continue;
        }
        // Every stack has its own `tBMP` 1, so a cause in the problem's own archive comes first.
        let causes = problem.causes.iter().filter_map(|node| changed_nodes.get(node)).flatten();
        let is_nearby = |place: usize| problem.path.starts_with(edited[place].after.context.path());
        let cause = causes.min_by_key(|(place, _)| !is_nearby(*place)).cloned();
        if let Some(cause) = cause.or_else(|| first_edit(edited)) {
            by_cause.entry(cause).or_default().push(problem);
        }
    }
    for ((place, path), mut problems) in by_cause {
        problems.sort_by_key(|problem| problem.kind as u8);
        for of_kind in problems.chunk_by(|a, b| a.kind == b.kind) {
            notes.push(PlacedNote { place, path: path.clone(), note: note_for_cause(of_kind) });
        }
    }
    Ok(notes)
}

/// Returns the first checked container with its first changed file. That stands for the cause of a
/// problem that names no file of the transaction.
fn first_edit(edited: &[EditedContainer]) -> Option<(usize, PathBuf)> {
    let place = edited.iter().position(|container| checked_prefix(container).is_some())?;
    let context = &edited[place].after.context;
    Some(match edited[place].changed.first() {
        Some(file) => (place, context.path_of(&file.path)),
        None => (place, context.label().to_owned()),
    })
}

/// Returns the warning for a file whose edit gives problems to other files.
fn note_for_cause(problems: &[&Problem]) -> Note {
    let first = problems[0];
    let mut sentence = format!("this breaks {}: {}", escaped(&first.path), first.sentence());
    if problems.len() > 1 {
        sentence += &format!(" (and {} more)", problems.len() - 1);
    }
    Problem::note_of_all(sentence, problems)
}
