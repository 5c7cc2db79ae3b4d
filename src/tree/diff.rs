//! Finds what differs from the backups.

use std::path::{Path, PathBuf};

use super::container::Container;
use super::edit::ChangeKind;
use super::source::Source;
use crate::error::{ErrorContext, Result};
use crate::store;

/// A file whose stored data is not as it was before the first edit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Its path in the tree.
    pub path: PathBuf,
    /// How it differs.
    pub change: ChangeKind,
}

/// Compares each container with its backup, as the iterator reaches it.
pub fn diff_each(source: &Source) -> impl Iterator<Item = Result<Vec<Difference>>> {
    diff_some(source, |_| true)
}

/// Does the same for just the containers at whose paths `is_wanted` holds.
pub fn diff_some(
    source: &Source,
    is_wanted: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = Result<Vec<Difference>>> {
    source.containers().map(move |container| {
        let container = container?;
        if !is_wanted(container.context().path()) {
            return Ok(Vec::new());
        }
        diff_container(source, &container).at(container.context().label())
    })
}

fn diff_container(source: &Source, container: &Container) -> Result<Vec<Difference>> {
    let context = container.context();
    let mut differences = Vec::new();
    let Some(original) = container.original()? else { return Ok(differences) };
    let source_context = source.context();
    if let Some(note) =
        store::backup_warning(&source_context.options().state_folder, container.location())?
    {
        source_context.journal().add(note.at(context.label()));
    }
    for (file, change) in container.version()?.view.editor()?.diff(&original.file.blob())? {
        differences.push(Difference { path: context.path_of(&file.path), change });
    }
    Ok(differences)
}
