//! Writes a tree as real files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::listing::{Listed, Listing};
use crate::error::{Context, Error, Result, ensure};
use crate::media::shape::Detail;
use crate::parallel;
use crate::store::{self, Temporary};
use crate::text::plain;
use crate::tree::Source;
use crate::tree::view::{Change, Edit};

pub struct Extraction {
    listing: Listing,
    /// Only what differs from the originals.
    is_mod: bool,
}

impl Extraction {
    pub fn new(source: &Source, paths: &[PathBuf], changed_only: bool) -> Self {
        if !changed_only {
            return Self { listing: source.listing(paths), is_mod: false };
        }
        let (differences, mut errors) = source.differences();
        let unknown =
            paths.iter().filter(|path| source.entry(path).is_ok_and(|entry| entry.is_none()));
        errors.extend(unknown.map(|path| source.missing(path)));
        let mut listing = Listing { files: Vec::new(), errors };
        for difference in differences {
            let path = difference.path;
            if !paths.is_empty() && !paths.iter().any(|wanted| path.starts_with(wanted)) {
                continue;
            }
            if difference.change == Change::Removed {
                source
                    .shared
                    .journal
                    .warn(&path, "it was removed, which a folder of changed files cannot carry");
            } else if source
                .entry(&path)
                .is_ok_and(|entry| entry.is_some_and(|entry| !entry.is_folder()))
            {
                listing.files.extend(source.listing(&[path]).files);
            }
        }
        Self { listing, is_mod: true }
    }

    pub fn len(&self) -> usize {
        self.listing.files.len()
    }

    /// Writes on all cores, and carries on past failures, which it returns.
    pub fn write(
        self,
        source: &Source,
        folder: &Path,
        force: bool,
        progress: impl Fn() + Sync,
    ) -> Vec<Error> {
        let Listing { files, mut errors } = self.listing;
        if files.is_empty() && !errors.is_empty() {
            return errors;
        }
        if let Err(error) = fs::create_dir_all(folder).at(folder) {
            return vec![error];
        }
        let outcomes = parallel::map(files.len(), |n| {
            let outcome = write_file(&files[n], folder, force).at(&files[n].path);
            progress();
            outcome
        });
        errors.extend(outcomes.into_iter().filter_map(Result::err));
        if self.is_mod && errors.is_empty() {
            errors.extend(warn_of_hidden_changes(source, &files, folder).err());
        }
        errors
    }
}

fn write_file(file: &Listed, folder: &Path, force: bool) -> Result<()> {
    let content = file.entry.asset()?.compact()?;
    let mut path = folder.to_owned();
    for name in file.path.parent().into_iter().flatten() {
        path.push(name);
        make_real_folder(&path)?;
    }
    path.extend(file.path.file_name());

    let existing = path.symlink_metadata().ok();
    if !(existing.as_ref().is_some_and(|found| found.is_file())
        && store::blob_of(&path)?.same_as(&content)?)
    {
        ensure!(
            existing.is_none() || force,
            invalid,
            "a different file is there already; --force overwrites it"
        );
        // Renaming replaces a link rather than what it leads to.
        let new = Temporary::beside(&path)?;
        new.write(|out| content.write_to(out))?;
        new.install()?;
    }
    ensure!(
        !matches!(file.shape.detail, Detail::Damaged),
        damaged,
        "damaged, so extracted as its stored bytes"
    );
    Ok(())
}

fn make_real_folder(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Ok(()),
        Ok(_) => {
            Err(Error::invalid(format_args!("{} is a link or a file, not a folder", plain(path))))
        }
        Err(_) => match fs::create_dir(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => make_real_folder(path),
            made => made.at(path),
        },
    }
}

/// Tries the mod on the originals, to find changes that its files do not show, such as one to a
/// cursor's hot spot.
fn warn_of_hidden_changes(source: &Source, files: &[Listed], folder: &Path) -> Result<()> {
    for container in source.containers().flatten() {
        let mut edits = Vec::new();
        for file in files {
            if let Ok(inner) = file.path.strip_prefix(&container.setting.path) {
                let content = store::unopened_blob_of(&folder.join(&file.path))?;
                edits.push(Edit {
                    path: inner.to_string_lossy().into(),
                    file: content,
                    base: None,
                });
            }
        }
        let Some(original) = container.original_view()?.filter(|_| !edits.is_empty()) else {
            continue;
        };
        let carried: std::collections::HashSet<_> =
            original.plan(&edits, None).changed.into_iter().collect();
        for edit in
            edits.iter().filter(|edit| !carried.contains(&edit.path) && !carried.contains(""))
        {
            container
                .setting
                .warn(&edit.path, "it has changed in a way that this file cannot carry");
        }
    }
    Ok(())
}
