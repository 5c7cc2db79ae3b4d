//! Puts files back as they were before the first edit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diff::warn_of_doubtful_backup;
use super::paths::{container_of, missing};
use crate::error::{ErrorContext, Result, ensure};
use crate::store::filesystem::with_slashes;
use crate::store::{self, Lock};
use crate::tree::edit::Plan;
use crate::tree::{Container, Source, Version};

/// What was put back in one archive or movie.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reverted {
    /// The archive's or the movie's path in the tree, or its file name if it is the whole source.
    pub container: PathBuf,
    /// The paths inside it that changed. There are none if the whole file was put back.
    pub paths: Vec<PathBuf>,
    /// Where the discarded version is kept.
    pub kept: Option<PathBuf>,
}

/// The paths to put back inside one container.
struct PartialRevert<'a> {
    container: Arc<Container>,
    original: Option<Version>,
    paths: Vec<&'a str>,
}

/// Puts back what lies at or under the paths, with one commit for each container, and tells
/// `reverted` of each commit. A path that leads to nothing fails before anything is changed.
pub fn revert(
    source: &Source,
    paths: &[PathBuf],
    reverted: &mut dyn FnMut(Reverted),
) -> Result<()> {
    let (mut on_disk, mut partial) = (Vec::new(), BTreeMap::new());
    for path in paths {
        if source.volume().examine(path).at(path)?.is_some() {
            on_disk.push(path);
            continue;
        }
        let (container, inner) = container_of(source, path)?;
        let mut revert = match partial.remove(container.context().path()) {
            Some(revert) => revert,
            None => PartialRevert {
                original: container.original().at(path)?,
                container,
                paths: Vec::new(),
            },
        };
        let was_there = match &revert.original {
            Some(original) => original.view.find(inner).at(path)?.is_some(),
            None => false,
        };
        if !was_there && !source.exists(path).at(path)? {
            return Err(missing(source, path));
        }
        revert.paths.push(inner);
        partial.insert(revert.container.context().path().to_owned(), revert);
    }

    for path in on_disk {
        revert_on_disk(source, path, reverted)?;
    }
    for revert in partial.into_values() {
        if let Some(done) = revert.commit(source).at(revert.container.context().label())? {
            reverted(done);
        }
    }
    Ok(())
}

impl PartialRevert<'_> {
    fn commit(&self, source: &Source) -> Result<Option<Reverted>> {
        let (Some(original), context) = (&self.original, self.container.context()) else {
            return Ok(None);
        };
        warn_of_doubtful_backup(source, self.container.location(), context.label())?;
        let committed = self.container.commit(|version| {
            let plan = version.view.editor()?.plan_revert(&original.file.blob(), &self.paths)?;
            Ok(Arc::new(Plan { discards_edits: true, ..plan }))
        })?;
        for warning in committed.warnings {
            source.shared().journal().add(warning);
        }
        if committed.changed.is_empty() {
            return Ok(None);
        }
        let paths = committed.changed.iter().map(|file| context.path_of(&file.path)).collect();
        Ok(Some(Reverted {
            container: context.label().to_owned(),
            paths,
            kept: committed.discarded,
        }))
    }
}

/// Puts back a whole file, or every file under a folder.
fn revert_on_disk(source: &Source, path: &Path, reverted: &mut dyn FnMut(Reverted)) -> Result<()> {
    let Some(found) = source.volume().examine(path).at(path)? else { return Ok(()) };
    if found.is_folder() {
        for name in source.volume().names(path).at(path)? {
            revert_on_disk(source, &path.join(name), reverted)?;
        }
    } else if found.is_file()
        && let Some(done) = revert_file(source, path).at(path)?
    {
        reverted(done);
    }
    Ok(())
}

/// Copies a file's backup over it. That needs no view, so it also rescues a file that no longer
/// opens.
fn revert_file(source: &Source, path: &Path) -> Result<Option<Reverted>> {
    let location = source.volume().location_of(path);
    // A file that is no part of the game may have any kind of `.orig`.
    let is_container = || source.is_container(&location.open()?.blob());
    let original = match location.original() {
        Ok(Some(original)) => original.blob(),
        Err(error) if error.is_system() || is_container()? => return Err(error),
        Ok(None) | Err(_) => return Ok(None),
    };
    if !source.is_container(&original)? {
        ensure!(
            !is_container()?,
            invalid,
            "its backup is no archive or movie; put a copy of the unedited file in its place"
        );
        return Ok(None);
    }

    let label = with_slashes(path.with_file_name(source.volume().file_name(path)));
    warn_of_doubtful_backup(source, &location, &label)?;
    let lock = Lock::acquire(&location, || location.open())?;
    if lock.file().blob().same_as(&original)? {
        return Ok(None);
    }
    let shared = source.shared();
    let report = store::replace(&lock, shared.safeguards(true)?, &original)?;
    for warning in shared.new_warnings(&report) {
        shared.journal().add(warning.at(&label));
    }
    Ok(Some(Reverted { container: label, paths: Vec::new(), kept: report.discarded }))
}
