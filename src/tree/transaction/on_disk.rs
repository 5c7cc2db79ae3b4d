//! Prepares edits to the files of a source, and commits them in place.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checks::check_references;
use super::container_plan::{ContainerPlan, OnDisk};
use super::edit::{Action, Edit, ResolvedEdit};
use super::outcome::{Commit, Failure, Outcome};
use super::references::EditedContainer;
use super::whole_file::{self, WholeFile};
use crate::error::{Error, Result};
use crate::store::OpenFile;
use crate::store::state::REFUSED_FOLDER;
use crate::text::escaped;
use crate::tree::base::BaseVersion;
use crate::tree::container::{Container, Version};
use crate::tree::paths;
use crate::tree::source::{Location, Source};
use crate::warning::{Note, Warning, WarningKind};

/// How often a commit starts again because a program that takes no lock got in first.
const ATTEMPTS: usize = 20;

/// Edits that have been converted and checked, and not yet written.
pub struct Transaction<'a> {
    source: &'a Source,
    /// The containers that have edits inside them, in the order of their paths.
    containers: Vec<ContainerEdits>,
    /// The plan for each of those.
    plans: Vec<ContainerPlan>,
    whole_files: Vec<WholeFile>,
    /// The warnings and the errors that belong to no plan.
    warnings: Vec<Warning>,
    failures: Vec<Failure>,
}

struct ContainerEdits {
    container: Arc<Container>,
    edits: Vec<ResolvedEdit>,
}

impl ContainerEdits {
    fn plan(&self, source: &Source, version: &Version) -> ContainerPlan {
        let on_disk = OnDisk { source, container: &self.container, version };
        ContainerPlan::new(version.in_context(self.container.context()), &self.edits, Some(on_disk))
    }

    /// Returns the warning that says where a discarded version is. Whoever restores, or only removes,
    /// has asked for that, and needs no warning.
    fn warning_of_copy(&self, commit: &Commit) -> Option<Warning> {
        let saves = self.edits.iter().any(|edit| matches!(edit.action, Action::Put { .. }));
        let restores = self.edits.iter().any(|edit| matches!(edit.action, Action::Restore { .. }));
        if restores || !saves {
            return None;
        }
        let kept = escaped(commit.kept.as_ref()?);
        let message = format!("this replaced earlier edits; that version is kept as {kept}");
        Some(Note::new(WarningKind::KeptVersion, message).at(commit.changed.first()?))
    }
}

impl<'a> Transaction<'a> {
    /// Resolves, converts and checks the edits. It writes nothing, and finds every error.
    pub fn prepare(source: &'a Source, edits: Vec<Edit>) -> Self {
        let mut transaction = Self {
            source,
            containers: Vec::new(),
            plans: Vec::new(),
            whole_files: Vec::new(),
            warnings: Vec::new(),
            failures: Vec::new(),
        };
        for edits in transaction.resolve(edits).into_values() {
            match edits.container.version() {
                Ok(version) => {
                    transaction.plans.push(edits.plan(source, &version));
                    transaction.containers.push(edits);
                }
                Err(error) => {
                    let label = edits.container.context().label();
                    transaction.failures.push(Failure::at(label, error));
                }
            }
        }
        let replaced = transaction.replaced_containers();
        let warnings = check_references(&mut transaction.plans, replaced, Some(source), None);
        transaction.warnings.extend(warnings);
        transaction
    }

    /// Sorts the edits by their containers, and notes the files that are replaced whole.
    fn resolve(&mut self, edits: Vec<Edit>) -> BTreeMap<PathBuf, ContainerEdits> {
        let mut containers = BTreeMap::new();
        let mut restored_files = BTreeMap::new();
        for (number, edit) in edits.into_iter().enumerate() {
            let path = edit.path.clone();
            match self.files_restored_by(&edit) {
                Ok(Some(files)) => restored_files.extend(files.into_iter().map(|it| (it, number))),
                Ok(None) => {
                    if let Err(error) = self.add_edit(number, edit, &mut containers) {
                        self.failures.push(Failure::of_edit(number, &path, error));
                    }
                }
                Err(error) => self.failures.push(Failure::of_edit(number, Path::new(""), error)),
            }
        }
        for (path, number) in restored_files {
            if let Some(container) = containers.get_mut(&path) {
                let action = Action::Restore { with_belongings: true };
                container.edits.push(ResolvedEdit { number, path: String::new(), action });
                continue;
            }
            match WholeFile::restoring(self.source, &path, &mut self.warnings) {
                Ok(file) => self.whole_files.extend(file),
                Err(error) => self.failures.push(Failure::of_edit(number, &path, error)),
            }
        }
        containers
    }

    /// Returns the files that an edit puts back whole, if it restores a file or a folder on disk.
    fn files_restored_by(&self, edit: &Edit) -> Result<Option<Vec<PathBuf>>> {
        if !matches!(edit.action, Action::Restore { .. }) {
            return Ok(None);
        }
        let mut files = Vec::new();
        let is_on_disk = whole_file::list_files(self.source, &edit.path, &mut files)?;
        Ok(is_on_disk.then_some(files))
    }

    fn add_edit(
        &mut self,
        number: usize,
        Edit { path, action }: Edit,
        containers: &mut BTreeMap<PathBuf, ContainerEdits>,
    ) -> Result<()> {
        let Location::Inside(container, inner) = self.source.locate(&path)? else {
            return Err(match action {
                Action::Put { .. } => Error::invalid(paths::why_not_saved(self.source, &path)),
                _ => paths::why_missing(self.source, &path),
            });
        };
        let key = container.context().path().to_owned();
        let found =
            containers.entry(key).or_insert(ContainerEdits { container, edits: Vec::new() });
        found.edits.push(ResolvedEdit { number, path: inner.to_owned(), action });
        Ok(())
    }

    /// Returns the containers that are replaced whole, as they are and as they will be.
    fn replaced_containers(&mut self) -> Vec<EditedContainer> {
        let mut replaced = Vec::new();
        for file in &self.whole_files {
            match file.views(self.source) {
                Ok(Some([before, after])) => {
                    let changed = Vec::new();
                    replaced.push(EditedContainer {
                        before,
                        after,
                        changed,
                        may_remove_files: true,
                    });
                }
                Ok(None) => {}
                Err(error) => self.failures.push(Failure::at(&file.label, error)),
            }
        }
        replaced
    }

    /// Adds a warning that came up while the edits were gathered.
    pub fn add_warning(&mut self, warning: Warning) {
        self.warnings.push(warning);
    }

    /// Adds an error that came up while the edits were gathered. Nothing is written then.
    #[cfg(feature = "cli")]
    pub fn add_error(&mut self, error: Error) {
        self.failures.push(Failure::at(Path::new(""), error));
    }

    /// Returns the paths that the edits change, even if other edits have failed.
    #[cfg(feature = "cli")]
    pub fn changed_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.whole_files.iter().map(|it| it.label.clone()).collect();
        paths.extend(self.plans.iter().flat_map(ContainerPlan::changed_paths));
        paths
    }

    /// Returns the warnings and the errors so far, with no changes.
    pub fn findings(&self) -> Outcome {
        let mut outcome = Outcome { warnings: self.warnings.clone(), ..Outcome::default() };
        let mut failures = self.failures.clone();
        for planned in &self.plans {
            let (warnings, of_plan) = planned.findings();
            outcome.warnings.extend(warnings);
            failures.extend(of_plan);
        }
        for failure in failures {
            outcome.add_failure(failure);
        }
        outcome
    }

    /// Returns what a commit would do. A file that cannot be written is only a warning here, so
    /// that edits can be tried on a disc.
    #[cfg(feature = "cli")]
    pub fn dry_run(&self) -> Outcome {
        let mut outcome = self.findings();
        if outcome.errors.is_empty() {
            outcome.changed = self.changed_paths();
            for Failure { path, cause, .. } in self.unwritable_files() {
                outcome.warnings.push(Note::new(WarningKind::Unwritable, cause).at(&path));
            }
        }
        outcome
    }

    /// Returns whether nothing is known that would make a commit fail.
    #[cfg(feature = "cli")]
    pub fn can_commit(&self) -> bool {
        self.findings().errors.is_empty() && self.unwritable_files().is_empty()
    }

    /// Returns an error for each file that would change, and is sure to fail in that.
    fn unwritable_files(&self) -> Vec<Failure> {
        let mut files = Vec::new();
        for file in &self.whole_files {
            files.push((file.path.as_path(), file.label.as_path()));
        }
        for planned in &self.plans {
            if planned.plan.content.is_some() {
                files.push((planned.before.context.path(), planned.before.context.label()));
            }
        }
        let mut failures = Vec::new();
        for (path, label) in files {
            if let Err(error) = self.source.check_can_commit(path) {
                failures.push(Failure::at(label, error));
            }
        }
        failures
    }

    /// Writes every container that changes, durably. With any error so far, it writes none.
    pub fn commit(self) -> Outcome {
        self.commit_observed(&|_| {})
    }

    /// Does the same, and shows each new file to `before_install` just before its rename.
    pub fn commit_observed(mut self, before_install: &dyn Fn(&OpenFile)) -> Outcome {
        let mut outcome = self.findings();
        if outcome.errors.is_empty() {
            for failure in self.unwritable_files() {
                outcome.add_failure(failure);
            }
        }
        if !outcome.errors.is_empty() {
            return outcome;
        }

        // A plan may be made again, so its warnings are added once it has been committed.
        outcome.warnings = std::mem::take(&mut self.warnings);
        for file in &self.whole_files {
            match file.commit(self.source, &mut outcome.warnings) {
                Ok(commit) => outcome.add_commit(commit),
                Err(error) => {
                    outcome.add_failure(Failure::at(&file.label, error));
                    return outcome;
                }
            }
        }
        for place in 0..self.plans.len() {
            if let Err(error) = self.commit_container(place, before_install, &mut outcome) {
                outcome.add_failure(Failure::at(self.plans[place].before.context.label(), error));
            }
            if !outcome.errors.is_empty() {
                break;
            }
        }
        outcome
    }

    /// Keeps the files whose work a plan leaves out, and returns warnings that say where. Only a file
    /// that was saved on a mount needs this, since it is nowhere else.
    fn keep_unsaved(&self, planned: &ContainerPlan) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for save in &planned.plan.unsaved {
            if let BaseVersion::Served(_) = save.base.version {
                let path = planned.before.context.path_of(&save.target.path);
                let state_dir = self.source.context().state_dir();
                let kept = state_dir.keep_durably(REFUSED_FOLDER, &path, &save.content)?;
                let message = format!("your file is kept as {}", escaped(kept));
                warnings.push(Note::new(WarningKind::KeptVersion, message).at(&path));
            }
        }
        Ok(warnings)
    }

    /// Commits one plan. If its container has changed meanwhile, the edits are planned again.
    fn commit_container(
        &mut self,
        place: usize,
        before_install: &dyn Fn(&OpenFile),
        outcome: &mut Outcome,
    ) -> Result<()> {
        outcome.warnings.extend(self.keep_unsaved(&self.plans[place])?);
        if self.plans[place].plan.content.is_none() {
            outcome.warnings.extend(self.plans[place].findings().0);
            return Ok(());
        }
        let container = self.containers[place].container.clone();
        let label = container.context().label();
        let source_context = self.source.context();
        for _ in 0..ATTEMPTS {
            let locked = container.lock()?;
            if !Arc::ptr_eq(&locked.version.view, &self.plans[place].before.view) {
                self.plans[place] = self.containers[place].plan(self.source, &locked.version);
                check_references(&mut self.plans, Vec::new(), Some(self.source), Some(place));
            }
            let planned = &self.plans[place];
            let (warnings, failures) = planned.findings();
            let plan = &planned.plan;
            let content = match &plan.content {
                Some(content) if failures.is_empty() => content,
                _ => {
                    outcome.warnings.extend(warnings);
                    for failure in failures {
                        outcome.add_failure(failure);
                    }
                    return Ok(());
                }
            };
            let safeguards = source_context.safeguards(plan.discards_edits, &planned.edited)?;
            let replaced = locked.replace(&**content, &plan.changed, safeguards, before_install)?;
            let Some(replaced) = replaced else { continue };

            for remember in &plan.after_commit {
                remember();
            }
            outcome.warnings.extend(warnings);
            for note in source_context.new_warnings(&replaced.report) {
                outcome.warnings.push(note.at(label));
            }
            let commit = Commit {
                label: label.to_owned(),
                changed: planned.changed_paths(),
                stale: replaced.stale,
                kept: replaced.report.discarded,
                new_backup: replaced.report.new_backup,
            };
            outcome.warnings.extend(self.containers[place].warning_of_copy(&commit));
            outcome.add_commit(commit);
            return Ok(());
        }
        Err(Error::system(io::ErrorKind::ResourceBusy, "another program keeps changing it"))
    }
}
