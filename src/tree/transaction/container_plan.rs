//! Converts the edits of one container into its next version.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::edit::{Action, ResolvedEdit};
use super::keeping::{self, EditTracker};
use super::outcome::Failure;
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::store::{self, EditHistory, EditedFile, Spool};
use crate::text::escaped;
use crate::tree::container::{Container, Version};
use crate::tree::container_view::ContainerView;
use crate::tree::edit::{Cause, Plan, PlanRequest, Save, disagreement};
use crate::tree::node::NodeRef;
use crate::tree::paths;
use crate::tree::source::Source;
use crate::warning::{Note, Warning};

/// The edits of one container, converted against one version of it.
pub struct ContainerPlan {
    /// The version that the edits start from.
    pub before: ContainerView,
    pub plan: Plan,
    /// The changed files, for the container's history.
    pub edited: Vec<EditedFile>,
    /// The warnings, by their paths in the tree. `--strict` has not been applied to them.
    notes: Vec<(PathBuf, Note)>,
    failures: Vec<Failure>,
    /// The number of the edit that has each path.
    numbers: HashMap<PathBuf, usize>,
}

/// A container on disk, with the source that it is part of.
#[derive(Clone, Copy)]
pub struct OnDisk<'a> {
    pub source: &'a Source,
    pub container: &'a Container,
    pub version: &'a Version,
}

impl ContainerPlan {
    /// Plans the restores, then the removals, and then the saves. Without `on_disk`, the container
    /// has no backup and no history.
    pub fn new(before: ContainerView, edits: &[ResolvedEdit], on_disk: Option<OnDisk>) -> Self {
        let numbers = edits.iter().map(|edit| (before.context.path_of(&edit.path), edit.number));
        let mut planned = Self {
            numbers: numbers.collect(),
            before,
            plan: Plan::default(),
            edited: Vec::new(),
            notes: Vec::new(),
            failures: Vec::new(),
        };
        if !edits.is_empty()
            && let Err(error) = planned.add_edits(edits, on_disk)
        {
            planned.failures.push(Failure::at(planned.before.context.label(), error));
        }
        planned
    }

    fn add_edits(&mut self, edits: &[ResolvedEdit], on_disk: Option<OnDisk>) -> Result<()> {
        let before = self.before.clone();
        let mut original = None;
        let mut history = EditHistory::default();
        if let Some(OnDisk { container, version, .. }) = on_disk {
            let state_folder = &before.context.options().state_folder;
            original = container.original_for_saves()?;
            history = EditHistory::load(state_folder, container.location(), &version.file)?;
        }
        let mut tracker = EditTracker::new(&before, original.as_ref(), history);
        let with_action = |wanted: fn(&Action) -> bool| -> Vec<&ResolvedEdit> {
            edits.iter().filter(|edit| wanted(&edit.action)).collect()
        };

        let restores = with_action(|action| matches!(action, Action::Restore { .. }));
        if !restores.is_empty()
            && let Some(on_disk) = on_disk
        {
            let step = self.plan_restores(&restores, on_disk)?;
            self.add_step(step, &[]);
        }

        let removals = with_action(|action| matches!(action, Action::Remove));
        if !removals.is_empty() {
            let mut step = self.plan_removals(&removals, original.as_ref(), on_disk)?;
            tracker.check_removals(&mut step)?;
            self.add_step(step, &[]);
        }

        let puts = with_action(|action| matches!(action, Action::Put { .. }));
        if !puts.is_empty() {
            let current = self.checked_after()?;
            let saves = self.resolve_saves(&current, &puts, on_disk)?;
            let request = PlanRequest::Save { saves: &saves, original: original.as_ref() };
            let mut step = current.view.editor()?.plan(request)?;
            tracker.check_saves(&mut step, &saves)?;
            self.add_step(step, &saves);
        }
        Ok(())
    }

    fn plan_restores(&mut self, edits: &[&ResolvedEdit], on_disk: OnDisk) -> Result<Plan> {
        let original = on_disk.container.original()?;
        let mut paths = Vec::new();
        let mut with_belongings = false;
        for edit in edits {
            with_belongings |= matches!(edit.action, Action::Restore { with_belongings: true });
            let mut exists = self.before.view.find(&edit.path)?.is_some();
            if let Some(original) = &original {
                exists |= original.view.find(&edit.path)?.is_some();
            }
            if exists {
                paths.push(edit.path.as_str());
            } else {
                self.fail_as_missing(edit, Some(on_disk));
            }
        }
        let Some(original) = original else { return Ok(Plan::default()) };

        let context = &self.before.context;
        let location = on_disk.container.location();
        if let Some(note) = store::backup_warning(&context.options().state_folder, location)? {
            self.notes.push((context.label().to_owned(), note));
        }
        let original = &original.file.blob();
        let request = PlanRequest::Restore { paths: &paths, original, with_belongings };
        let step = self.before.view.editor()?.plan(request)?;
        Ok(Plan { discards_edits: step.content.is_some(), ..step })
    }

    fn plan_removals(
        &mut self,
        edits: &[&ResolvedEdit],
        original: Option<&Blob>,
        on_disk: Option<OnDisk>,
    ) -> Result<Plan> {
        let current = self.checked_after()?;
        let mut nodes = Vec::new();
        for edit in edits {
            match current.view.find(&edit.path)? {
                Some(node) => nodes.push(NodeRef::new(node.id, &edit.path)),
                None => self.fail_as_missing(edit, on_disk),
            }
        }
        let Some(first) = nodes.first() else { return Ok(Plan::default()) };
        match current.view.editor()?.plan(PlanRequest::Remove { nodes: &nodes, original }) {
            Err(error) if !error.is_system() => Ok(Plan::refusing(first.clone(), error)),
            planned => planned,
        }
    }

    fn fail_as_missing(&mut self, edit: &ResolvedEdit, on_disk: Option<OnDisk>) {
        let path = self.before.context.path_of(&edit.path);
        let cause = match on_disk {
            Some(on_disk) => paths::why_missing(on_disk.source, &path),
            None => Error::not_found(),
        };
        self.failures.push(Failure::of_edit(edit.number, &path, cause));
    }

    /// Finds the node that each file is saved as. Two files for one node must be the same.
    fn resolve_saves(
        &mut self,
        current: &ContainerView,
        edits: &[&ResolvedEdit],
        on_disk: Option<OnDisk>,
    ) -> Result<Vec<Save>> {
        let editor = current.view.editor()?;
        let mut saves: Vec<Save> = Vec::new();
        let mut places = HashMap::new();
        for edit in edits {
            let Action::Put { content, base } = edit.action.clone() else { continue };
            let path = current.context.path_of(&edit.path);
            let Some(target) = editor.target(&edit.path)? else {
                let cause = match on_disk {
                    Some(on_disk) => paths::why_not_saved(on_disk.source, &path),
                    None => match editor.suggestion(&edit.path)? {
                        Some(meant) => {
                            let meant = escaped(current.context.path_of(&meant));
                            format!("no resource can have this name; it should be {meant}")
                        }
                        None => "this game has no place for it".into(),
                    },
                };
                self.failures.push(Failure::of_edit(edit.number, &path, Error::invalid(cause)));
                continue;
            };
            let save = Save { target: NodeRef::new(target.node, &edit.path), content, base };
            match places.entry(target.node) {
                Entry::Vacant(place) => {
                    place.insert(saves.len());
                    saves.push(save);
                }
                Entry::Occupied(place) if saves[*place.get()].content.same_as(&save.content)? => {}
                Entry::Occupied(place) => {
                    let cause = disagreement(&given_name(&saves[*place.get()]), &given_name(&save));
                    self.failures.push(Failure::of_edit(edit.number, &path, cause));
                }
            }
        }
        Ok(saves)
    }

    /// Adds a plan that starts from the result of those before it.
    fn add_step(&mut self, step: Plan, saves: &[Save]) {
        self.edited.extend(keeping::edited_files(&self.before, &step, saves));
        let context = &self.before.context;
        for (file, note) in step.warnings {
            self.notes.push((context.path_of(&file.path), note));
        }
        for (file, cause) in step.errors {
            let path = context.path_of(&file.path);
            self.failures.push(Failure { edit: self.numbers.get(&path).copied(), path, cause });
        }
        let plan = &mut self.plan;
        plan.changed.extend(step.changed);
        plan.content = step.content.or(plan.content.take());
        plan.discards_edits |= step.discards_edits;
        plan.unsaved.extend(step.unsaved);
        plan.after_commit.extend(step.after_commit);
        plan.may_add_references |= step.may_add_references;
        plan.may_remove_files |= step.may_remove_files;
    }

    /// Returns the container as the plan leaves it. Nothing is written, except to a spool.
    pub fn after(&self) -> Result<ContainerView> {
        let Some(content) = &self.plan.content else { return Ok(self.before.clone()) };
        let file = match content.as_blob() {
            Some(file) => file,
            None => Spool::on(self.before.context.source().state_dir())
                .capture(|out| content.write(out))?,
        };
        let cause = Cause::Committed(&self.plan.changed);
        let reopened = self.before.view.editor()?.reopen(file.clone(), cause);
        let (view, _) = reopened.map_err(Error::in_own_output)?;
        Ok(ContainerView { file, view, ..self.before.clone() })
    }

    /// Does the same, and puts the result through the check that a commit would.
    pub fn checked_after(&self) -> Result<ContainerView> {
        let after = self.after()?;
        if let Some(content) = &self.plan.content {
            content.check(&after.file)?;
        }
        Ok(after)
    }

    /// Returns the paths in the tree whose stored data would change.
    pub fn changed_paths(&self) -> Vec<PathBuf> {
        self.plan.changed.iter().map(|file| self.before.context.path_of(&file.path)).collect()
    }

    pub fn add_note(&mut self, path: PathBuf, note: Note) {
        self.notes.push((path, note));
    }

    pub fn add_failure(&mut self, failure: Failure) {
        self.failures.push(failure);
    }

    /// Returns whether every edit was converted, so that [`Self::after`] shows them all.
    pub fn is_converted(&self) -> bool {
        self.failures.is_empty()
    }

    /// Returns the warnings and the errors. This is where `--strict` turns some into the other.
    pub fn findings(&self) -> (Vec<Warning>, Vec<Failure>) {
        let mut warnings = Vec::new();
        let mut failures = self.failures.clone();
        let mut refused = HashSet::new();
        for (path, note) in &self.notes {
            let Some(cause) = self.before.context.options().refusal_of(note) else {
                warnings.push(note.at(path));
                continue;
            };
            // A file is refused once, for its first cause, as it is for any other error.
            if refused.insert(path) {
                let edit = self.numbers.get(path).copied();
                failures.push(Failure { edit, path: path.clone(), cause });
            }
        }
        (warnings, failures)
    }
}

/// Returns what the user calls a saved file. Two files with one path in the tree may come from
/// folders that differ in letter case.
fn given_name(save: &Save) -> String {
    save.base.origin.as_ref().map_or_else(|| escaped(&save.target.path), escaped)
}
