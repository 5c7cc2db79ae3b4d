//! Makes containers from their folders in a complete tree, with the edits that those have had.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::record::{CONTAINER_FILE, ContainerContent, ContainerRecord};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::ops::extract_record::record_key;
use crate::ops::import::no_resource;
use crate::ops::walk::find_files;
use crate::parallel;
use crate::store::{self, filesystem};
use crate::text::escaped;
use crate::tree::base::Base;
use crate::tree::blueprint::{ExtractedFiles, Rebuild, Rebuilt};
use crate::tree::format::Format;
use crate::tree::node::PREVIEWS;
use crate::tree::transaction::{Edit, InMemoryTransaction};
use crate::tree::{ContainerView, Source, ViewContext};
use crate::warning::{Note, Warning, WarningKind};

/// A folder that stands for a container.
pub struct ContainerFolder {
    /// The folder's path in the tree.
    pub folder: PathBuf,
    /// The container's path in the game.
    pub path: PathBuf,
}

/// A container before the edits of its folder, with those edits.
pub struct Assembled {
    container: ContainerView,
    edits: Vec<Edit>,
    notes: Vec<(PathBuf, Note)>,
    errors: Vec<Error>,
    /// Its recorded digest, or `None` if it is new.
    sha256: Option<String>,
}

/// A container with the edits of its folder.
pub struct Finished {
    pub file: Blob,
    /// Whether it has its recorded digest, or `None` if it has no record.
    pub matches: Option<bool>,
    pub warnings: Vec<Warning>,
}

impl ContainerFolder {
    /// Returns whether the tree at `root` has a record of this container.
    pub fn has_record(&self, root: &Path) -> Result<bool> {
        let path = root.join(ContainerRecord::folder(&self.path)).join(CONTAINER_FILE);
        Ok(filesystem::metadata(&path).at(&path)?.is_some())
    }

    /// Returns whether the folder's name and files call for a new container.
    pub fn starts_container(&self, source: &Source, root: &Path) -> Result<bool> {
        if self.path.extension().is_none() {
            return Ok(false);
        }
        Ok(self.start_new(source, &mut self.files(root)?).is_some())
    }

    fn start_new(&self, source: &Source, files: &mut ExtractedFiles) -> Option<Blob> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        source.formats().all.iter().find_map(|format| format.rebuilder()?.start_new(&name, files))
    }

    /// Lists the folder's files, and the hidden ones that belong to it.
    pub fn files(&self, root: &Path) -> Result<ExtractedFiles> {
        let visible = files_in(&root.join(&self.folder))?;
        let stored = files_in(&root.join(ContainerRecord::folder(&self.path)))?;
        Ok(ExtractedFiles { visible, stored })
    }

    /// Reads the container's record and files from the tree at `root`, and assembles it.
    pub fn read(&self, source: &Source, root: &Path) -> Result<Assembled> {
        let record = ContainerRecord::read(root, &self.path)?;
        self.assemble(source, record.as_ref(), self.files(root)?).at(&self.path)
    }

    /// Puts the container together from its unedited files, and turns the others into edits. Of
    /// `source`, only the options and the formats are used.
    pub fn assemble(
        &self,
        source: &Source,
        record: Option<&ContainerRecord>,
        mut files: ExtractedFiles,
    ) -> Result<Assembled> {
        let name = self.path.file_name().unwrap_or_default().into();
        let context = ViewContext::new(source.context().clone(), self.folder.clone(), name);
        let open = |file: Blob| -> Result<(&'static dyn Format, Rebuilt)> {
            let format = source.formats().require(&file)?;
            Ok((format, Rebuilt::new(file.clone(), format.open(file, &context)?)))
        };
        let (format, mut rebuilt) = match record.map(|record| &record.origin) {
            None => open(self.start_new(source, &mut files).ok_or_else(Error::not_found)?)?,
            Some(ContainerContent::Stored { stored }) => open(files.stored(stored)?)?,
            Some(ContainerContent::Layout { kind, layout }) => {
                let (format, rebuilder) = format_named(source, kind)?;
                (format, rebuilder.rebuild(layout, &mut files, &context)?)
            }
        };
        if let Some(record) = record {
            rebuilt.deleted.extend(take_unedited(record, &mut files)?);
        }

        let Rebuilt { file, view, deleted, warnings, errors } = rebuilt;
        let mut assembled = Assembled {
            edits: Vec::new(),
            notes: warnings
                .into_iter()
                .map(|(path, note)| (context.path_of(&path), note))
                .collect(),
            errors: errors.into_iter().map(|(path, it)| it.at(&context.path_of(&path))).collect(),
            sha256: record.map(|record| record.sha256.clone()),
            container: ContainerView { context, format, file, view },
        };
        assembled.add_removals(&deleted)?;
        assembled.add_saves(source, files, &deleted)?;
        Ok(assembled)
    }
}

/// Returns the files under a folder, which may be missing, by their paths. Previews are left out.
fn files_in(folder: &Path) -> Result<BTreeMap<String, Blob>> {
    let mut files = BTreeMap::new();
    if filesystem::metadata(folder).at(folder)?.is_none() {
        return Ok(files);
    }
    for path in find_files(folder)? {
        if !path.starts_with(PREVIEWS) {
            files.insert(record_key(&path), store::unopened_blob_of(&folder.join(path))?);
        }
    }
    Ok(files)
}

/// Returns the format that a record names, with the side of it that reads the record.
fn format_named(
    source: &Source,
    name: &str,
) -> Result<(&'static dyn Format, &'static dyn Rebuild)> {
    for &format in source.formats().all {
        if format.info().name == name
            && let Some(rebuilder) = format.rebuilder()
        {
            return Ok((format, rebuilder));
        }
    }
    let error = Error::invalid(format_args!("its record is that of a {}", escaped(name)));
    Err(error.advise("get a newer relicfs"))
}

/// Takes out the files that still have their recorded digests. Returns the paths of those that have
/// been deleted.
fn take_unedited(record: &ContainerRecord, files: &mut ExtractedFiles) -> Result<Vec<String>> {
    let recorded = Vec::from_iter(&record.files);
    let digests = parallel::map(recorded.len(), |n| {
        files.visible.get(recorded[n].0).map(Blob::short_digest).transpose()
    });
    let mut deleted = Vec::new();
    for ((path, recorded), digest) in recorded.into_iter().zip(digests) {
        match digest.within(escaped(path))? {
            None => deleted.push(path.clone()),
            Some(digest) if digest == *recorded => {
                files.visible.remove(path);
            }
            Some(_) => {}
        }
    }
    Ok(deleted)
}

impl Assembled {
    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    fn add_removals(&mut self, paths: &[String]) -> Result<()> {
        let ContainerView { context, format, view, .. } = &self.container;
        if !paths.is_empty() && !format.info().has_removable_files {
            let warning = "some of its files are missing, which changes nothing in it";
            self.notes.push((context.label().to_owned(), Note::new(WarningKind::LeftOut, warning)));
            return Ok(());
        }
        for path in paths {
            if view.find(path)?.is_some() {
                self.edits.push(Edit::remove(context.path_of(path)));
            }
        }
        Ok(())
    }

    /// Saves the files that are left, which are the new ones and the edited ones. One that only looks
    /// like a resource becomes an edit too, so that it is refused and not passed over.
    fn add_saves(
        &mut self,
        source: &Source,
        files: ExtractedFiles,
        deleted: &[String],
    ) -> Result<()> {
        let ContainerView { context, view, .. } = &self.container;
        let deleted: HashSet<PathBuf> =
            deleted.iter().map(|it| Path::new(it).with_extension("")).collect();
        for (path, content) in files.visible {
            let editor = view.editor()?;
            let mut is_meant_as_save = editor.target(&path)?.is_some();
            if !is_meant_as_save && source.formats().has_known_extension(Path::new(&path)) {
                let takes_freed_number =
                    Path::new(&path).ancestors().any(|it| deleted.contains(it));
                is_meant_as_save = takes_freed_number || editor.suggestion(&path)?.is_some();
            }
            if is_meant_as_save {
                self.edits.push(Edit::put_from(context.path_of(&path), content, Base::default()));
            } else {
                self.notes.push((context.path_of(&path), no_resource()));
            }
        }
        Ok(())
    }

    /// Makes the edits of this container alone.
    pub fn finish_alone(self) -> Result<Finished, Vec<Error>> {
        let mut all = finish(vec![self], Vec::new());
        all.next().expect("one container gives one result")
    }
}

/// Makes the edits of all the containers as one transaction. `others` are the game's remaining
/// containers. Each result is written out only when the iterator reaches it.
pub fn finish(
    mut assembled: Vec<Assembled>,
    others: Vec<ContainerView>,
) -> impl Iterator<Item = Result<Finished, Vec<Error>>> {
    let mut containers = Vec::new();
    for Assembled { container, edits, .. } in &mut assembled {
        containers.push((container.clone(), std::mem::take(edits)));
    }
    containers.extend(others.into_iter().map(|other| (other, Vec::new())));
    let mut transaction = InMemoryTransaction::prepare(containers);

    assembled.into_iter().enumerate().map(move |(place, assembled)| {
        let Assembled { container, notes, mut errors, sha256, .. } = assembled;
        for (path, note) in notes {
            transaction.add_note(place, path, note);
        }
        let outcome = transaction.outcome(place);
        errors.extend(outcome.errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        let finished = transaction.result(place).and_then(|ContainerView { file, .. }| {
            let matches = match sha256 {
                Some(recorded) => Some(file.sha256()? == recorded),
                None => None,
            };
            Ok(Finished { file, matches, warnings: outcome.warnings })
        });
        finished.map_err(|error| vec![error.at(container.context.label())])
    })
}
