//! Applies edits to containers that are not files of a source, such as those that `build` makes.

use std::path::PathBuf;

use super::checks::check_references;
use super::container_plan::ContainerPlan;
use super::edit::{Edit, ResolvedEdit};
use super::outcome::Outcome;
use crate::error::Result;
use crate::tree::container_view::ContainerView;
use crate::warning::Note;

/// Edits that have been converted and checked as a [`Transaction`](super::Transaction) does it.
/// The caller takes the results, and writes them wherever it likes.
pub struct InMemoryTransaction {
    plans: Vec<ContainerPlan>,
}

impl InMemoryTransaction {
    /// Prepares each container's edits. Together, the containers count as the whole game.
    pub fn prepare(containers: Vec<(ContainerView, Vec<Edit>)>) -> Self {
        let mut plans = Vec::new();
        for (container, edits) in containers {
            let mut resolved = Vec::new();
            for (number, Edit { path, action }) in edits.into_iter().enumerate() {
                let inner = path.strip_prefix(container.context.path()).unwrap_or(&path);
                resolved.push(ResolvedEdit {
                    number,
                    path: inner.to_string_lossy().into(),
                    action,
                });
            }
            plans.push(ContainerPlan::new(container, &resolved, None));
        }
        check_references(&mut plans, Vec::new(), None, None);
        Self { plans }
    }

    /// Adds a warning that came up while the edits of the container at `place` were gathered.
    pub fn add_note(&mut self, place: usize, path: PathBuf, note: Note) {
        self.plans[place].add_note(path, note);
    }

    /// Returns what the edits of the container at `place` change, with their warnings and errors.
    pub fn outcome(&self, place: usize) -> Outcome {
        let planned = &self.plans[place];
        let (warnings, failures) = planned.findings();
        let mut outcome =
            Outcome { changed: planned.changed_paths(), warnings, ..Outcome::default() };
        for failure in failures {
            outcome.add_failure(failure);
        }
        outcome
    }

    /// Returns the container at `place` as its edits leave it, once that has passed its check.
    pub fn result(&self, place: usize) -> Result<ContainerView> {
        self.plans[place].checked_after()
    }
}
