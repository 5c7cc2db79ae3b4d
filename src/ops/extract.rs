//! Writes a tree as real files.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::extract_record::{self, ExtractRecord};
use super::gallery::{self, GalleryFile};
use super::listing::{ListedFile, list};
use super::output_folder::{make_real_folder, write_into};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::media::file_info::MediaInfo;
use crate::parallel;
use crate::store::{self, filesystem};
use crate::text::escaped;
use crate::tree::Source;
use crate::tree::base::Base;
use crate::tree::diff::{Difference, diff_each};
use crate::tree::edit::ChangeKind;
use crate::tree::paths::missing;
use crate::tree::transaction::{Edit, InMemoryTransaction};
use crate::warning::WarningKind;

/// This many files are listed and then written at a time, so that memory does not grow with the tree.
const BATCH_FILES: usize = 4096;

/// Says how an extraction is getting on.
pub enum Progress {
    /// This many more files have been listed.
    Listed(usize),
    /// One file has been written, or has failed.
    Finished,
    Failed(Error),
}

/// The files that are to be written. They are listed as the writing reaches them.
pub struct Extraction<'a> {
    files: Box<dyn Iterator<Item = Result<ListedFile>> + 'a>,
    is_changes_only: bool,
}

impl<'a> Extraction<'a> {
    /// Chooses the files at or under the paths, or all of them if there is no path.
    pub fn of_all(source: &'a Source, paths: &[PathBuf]) -> Self {
        Self { files: Box::new(list(source, paths)), is_changes_only: false }
    }

    /// Chooses those of the same files that differ from the originals.
    pub fn of_changes(source: &'a Source, paths: &'a [PathBuf]) -> Self {
        let mut bad_paths = Vec::new();
        for path in paths {
            match source.exists(path).at(path) {
                Ok(true) => {}
                Ok(false) => bad_paths.push(Err(missing(source, path))),
                Err(error) => bad_paths.push(Err(error)),
            }
        }
        let wanted: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let changed = diff_each(source).flat_map(move |found| match found {
            Ok(differences) => changed_files(source, differences, &wanted),
            Err(error) => vec![Err(error)],
        });
        let files = Box::new(bad_paths.into_iter().chain(changed));
        Self { files, is_changes_only: true }
    }

    /// Writes on all cores, and carries on past failures. Returns whether there was none.
    pub fn write(self, folder: &Path, force: bool, report: impl Fn(Progress) + Sync) -> bool {
        if self.is_changes_only {
            return self.write_files(folder, force, &mut ExtractRecord::new(), &report);
        }
        // A record that cannot be added to stops the extraction before any file is written.
        if let Err(error) = ExtractRecord::read(folder) {
            report(Progress::Failed(error));
            return false;
        }
        let mut record = ExtractRecord::new();
        let is_whole = self.write_files(folder, force, &mut record, &report);
        if !record.is_empty()
            && let Err(error) = make_real_folder(&folder.join(extract_record::FOLDER))
                .and_then(|()| record.merge_into(folder))
        {
            report(Progress::Failed(error));
            return false;
        }
        is_whole
    }

    /// Writes the files, and adds to `record` those that are then in the folder.
    fn write_files(
        self,
        folder: &Path,
        force: bool,
        record: &mut ExtractRecord,
        report: &(impl Fn(Progress) + Sync),
    ) -> bool {
        let mut files = self.files.fuse();
        let mut is_whole = true;
        let mut spellings = None;
        let mut written = Vec::new();
        loop {
            let mut batch = Vec::new();
            while batch.len() < BATCH_FILES {
                match files.next() {
                    Some(Ok(file)) => batch.push(file),
                    Some(Err(error)) => {
                        report(Progress::Failed(error));
                        is_whole = false;
                    }
                    None => break,
                }
            }
            if batch.is_empty() && !is_whole {
                return false;
            }
            if let Err(error) = fs::create_dir_all(folder).at(folder) {
                report(Progress::Failed(error));
                return false;
            }
            if batch.is_empty() {
                break;
            }
            report(Progress::Listed(batch.len()));
            let spellings = spellings.get_or_insert_with(|| Spellings::new(folder));
            let other_spellings: Vec<_> =
                batch.iter().map(|file| spellings.other_spelling_of(&file.path)).collect();
            let outcomes = parallel::map(batch.len(), |n| {
                let outcome = check_told_apart(other_spellings[n].as_deref(), folder)
                    .and_then(|()| write_file(&batch[n], folder, force))
                    .at(&batch[n].path);
                report(Progress::Finished);
                outcome
            });
            for (file, outcome) in batch.iter().zip(outcomes) {
                if let Ok(crc32) = outcome {
                    record.add_file(&file.path, crc32);
                }
                if let Err(error) = outcome.and_then(|_| check_undamaged(file).at(&file.path)) {
                    report(Progress::Failed(error));
                    is_whole = false;
                }
            }
            for files in batch.chunk_by(|a, b| Arc::ptr_eq(&a.container, &b.container)) {
                let container = &files[0].container;
                if matches!(container.original_for_saves(), Ok(Some(_))) {
                    record.add_edited_container(container.context().path());
                }
            }
            if self.is_changes_only {
                written.extend(batch);
            }
        }
        for files in written.chunk_by(|a, b| Arc::ptr_eq(&a.container, &b.container)) {
            let content = |file: &ListedFile| store::unopened_blob_of(&folder.join(&file.path));
            if let Err(error) = warn_of_hidden_changes(files, content) {
                report(Progress::Failed(error));
                return false;
            }
        }
        true
    }
}

/// Writes the gallery of a whole tree.
pub fn extract_gallery(source: &Source, folder: &Path, force: bool) -> Result<()> {
    let game = OnceCell::new();
    for path in gallery::paths(source)? {
        let content = match gallery::find(source, &game, &path).at(&path)? {
            Some(GalleryFile::Text(text)) => text,
            Some(GalleryFile::Original(entry)) => entry.asset()?.compact().at(&path)?,
            Some(GalleryFile::Folder) | None => continue,
        };
        // The folder's files describe the tree as it is now, and hold nobody's work.
        write_into(folder, &path, &content, force || path.starts_with(gallery::FOLDER))
            .at(&path)?;
    }
    Ok(())
}

/// Returns the files of one container's differences that lie at or under a wanted path. With no
/// such path, all are wanted.
fn changed_files(
    source: &Source,
    differences: Vec<Difference>,
    wanted: &HashSet<&Path>,
) -> Vec<Result<ListedFile>> {
    let mut files = Vec::new();
    for Difference { path, change } in differences {
        if !wanted.is_empty() && !path.ancestors().any(|folder| wanted.contains(folder)) {
            continue;
        }
        if change == ChangeKind::Removed {
            let warning = "it was removed, which a folder of changed files cannot carry";
            source.context().journal().warn(&path, WarningKind::LeftOut, warning);
            continue;
        }
        match source.entry(&path).at(&path) {
            Ok(Some(entry)) if !entry.is_folder() => files.extend(list(source, &[path])),
            Ok(_) => {}
            Err(error) => files.push(Err(error)),
        }
    }
    files
}

/// Holds the first spelling of each path, by its lower case. It is `None` for a folder that is
/// known to mind letter case, where no path can overwrite another.
struct Spellings(Option<HashMap<OsString, PathBuf>>);

impl Spellings {
    fn new(folder: &Path) -> Self {
        match filesystem::ignores_case(folder) {
            Ok(false) => Self(None),
            _ => Self(Some(HashMap::new())),
        }
    }

    /// Notes a path, and returns an earlier one that differs from it only in letter case.
    fn other_spelling_of(&mut self, path: &Path) -> Option<PathBuf> {
        let lower_case = path.as_os_str().to_ascii_lowercase();
        let first = self.0.as_mut()?.entry(lower_case).or_insert_with(|| path.to_owned());
        if first == path { None } else { Some(first.clone()) }
    }
}

/// Fails if `folder` ignores letter case, so that writing a file would overwrite its `other_spelling`.
fn check_told_apart(other_spelling: Option<&Path>, folder: &Path) -> Result<()> {
    let Some(other_spelling) = other_spelling else { return Ok(()) };
    ensure!(
        !filesystem::ignores_case(folder)?,
        invalid,
        "this disk cannot tell it from {}; extract to one that minds letter case",
        escaped(other_spelling)
    );
    Ok(())
}

fn write_file(file: &ListedFile, folder: &Path, force: bool) -> Result<u32> {
    write_into(folder, &file.path, &file.entry.asset()?.compact()?, force)
}

fn check_undamaged(file: &ListedFile) -> Result<()> {
    ensure!(
        !matches!(file.info.detail, MediaInfo::Damaged),
        damaged,
        "damaged, so extracted as its stored bytes"
    );
    Ok(())
}

/// Tries the `written` files of one container on its original, to find changes that they do not
/// show, such as one to a cursor's hot spot.
fn warn_of_hidden_changes(
    written: &[ListedFile],
    content: impl Fn(&ListedFile) -> Result<Blob>,
) -> Result<()> {
    let container = &written[0].container;
    let context = container.context();
    let Some(original) = container.original()? else { return Ok(()) };
    let mut edits = Vec::new();
    for file in written {
        edits.push(Edit::put_from(&file.path, content(file)?, Base::default()));
    }
    let trial =
        InMemoryTransaction::prepare(vec![(original.in_context(context), edits)]).outcome(0);
    trial.check_readable()?;
    let carried: HashSet<PathBuf> = trial.changed.into_iter().collect();
    for file in written.iter().filter(|file| !carried.contains(&file.path)) {
        let warning = "it has changed in a way that this file cannot carry";
        context.source().journal().warn(&file.path, WarningKind::LeftOut, warning);
    }
    Ok(())
}
