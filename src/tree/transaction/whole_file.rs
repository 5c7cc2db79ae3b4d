//! Puts a whole file back from its backup.
//!
//! That needs no view, so it also rescues a file that no longer opens.

use std::path::{Path, PathBuf};

use super::outcome::Commit;
use crate::blob::Blob;
use crate::error::{ErrorContext, ParseResult, Result, ensure};
use crate::store::filesystem::with_slashes;
use crate::store::{self, EditedFile, Lock};
use crate::tree::container_view::ContainerView;
use crate::tree::source::{Location, Source};
use crate::warning::Warning;

/// A file that is to get the content of its backup.
pub struct WholeFile {
    pub path: PathBuf,
    /// What messages call it.
    pub label: PathBuf,
    pub content: Blob,
}

impl WholeFile {
    /// Plans to copy a file's backup over it. Returns `None` if there is nothing to put back.
    pub fn restoring(
        source: &Source,
        path: &Path,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Self>> {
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
        let file = Self { path: path.to_owned(), label, content: original };
        let state_folder = &source.context().options().state_folder;
        if let Some(note) = store::backup_warning(state_folder, &location)? {
            warnings.push(note.at(&file.label));
        }
        if location.open()?.blob().same_as(&file.content)? { Ok(None) } else { Ok(Some(file)) }
    }

    /// Returns the container as it is and as it will be, if both versions open.
    pub fn views(&self, source: &Source) -> Result<Option<[ContainerView; 2]>> {
        let Some(Location::Inside(container, _)) = source.locate(&self.path).ok_unless_system()?
        else {
            return Ok(None);
        };
        let Some(format) = source.formats().detect(&self.content)? else { return Ok(None) };
        let context = container.context();
        let Some(before) = container.version().ok_unless_system()? else { return Ok(None) };
        let after = ContainerView::open(format, self.content.clone(), context.clone());
        let Some(after) = after.ok_unless_system()? else { return Ok(None) };
        Ok(Some([before.in_context(context), after]))
    }

    pub fn commit(&self, source: &Source, warnings: &mut Vec<Warning>) -> Result<Commit> {
        let source_context = source.context();
        let location = source.volume().location_of(&self.path);
        let lock = Lock::acquire(&location, || location.open())?;
        let edited = [EditedFile { path: String::new(), origin: None }];
        let report =
            store::replace(&lock, source_context.safeguards(true, &edited)?, &self.content)?;
        for note in source_context.new_warnings(&report) {
            warnings.push(note.at(&self.label));
        }
        Ok(Commit {
            label: self.label.clone(),
            changed: Vec::new(),
            stale: vec![self.path.clone()],
            kept: report.discarded,
            new_backup: report.new_backup,
        })
    }
}

/// Adds the paths of the files on disk that lie at or under `path`. Returns false if the disk has
/// no such path.
pub fn list_files(source: &Source, path: &Path, files: &mut Vec<PathBuf>) -> Result<bool> {
    let Some(found) = source.volume().examine(path).at(path)? else { return Ok(false) };
    if found.is_folder() {
        for name in source.volume().names(path).at(path)? {
            list_files(source, &path.join(name), files)?;
        }
    } else if found.is_file() {
        files.push(with_slashes(path));
    }
    Ok(true)
}
