//! Makes one container from its folder in a complete tree, with the edits that the folder has had.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::record::{CONTAINER_FILE, ContainerRecord, Origin};
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::ops::extract_record::key;
use crate::ops::import::find_files;
use crate::parallel;
use crate::store::{self, Spool, filesystem};
use crate::text::escaped;
use crate::tree::edit::{Plan, Save};
use crate::tree::node::{NodeRef, PREVIEWS};
use crate::tree::rebuild::ExtractedFiles;
use crate::tree::view::View;
use crate::tree::{Source, ViewContext};
use crate::warning::WarningKind;

/// A folder that stands for a container.
pub struct ContainerFolder {
    /// The folder's path in the tree.
    pub folder: PathBuf,
    /// The container's path in the game.
    pub path: PathBuf,
}

pub struct Rebuilt {
    pub file: Blob,
    /// Whether it has its recorded digest, or `None` if it has no record.
    pub matches: Option<bool>,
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
        source.formats().all.iter().find_map(|format| format.start_new(&name, files))
    }

    /// Lists the folder's files, and the hidden ones that belong to it.
    pub fn files(&self, root: &Path) -> Result<ExtractedFiles> {
        let mut files = ExtractedFiles::default();
        let hidden = ContainerRecord::folder(&self.path);
        for (folder, list) in [(&self.folder, &mut files.visible), (&hidden, &mut files.stored)] {
            let (folder, mut paths) = (root.join(folder), Vec::new());
            if filesystem::metadata(&folder).at(&folder)?.is_some() {
                find_files(&folder, Path::new(""), &mut paths)?;
            }
            for path in paths.iter().filter(|path| !path.starts_with(PREVIEWS)) {
                list.insert(key(path), store::unopened_blob_of(&folder.join(path))?);
            }
        }
        Ok(files)
    }

    /// Makes the container from the tree at `root`, and fails with all that is wrong. Of `source`,
    /// only the options and the formats are used.
    pub fn rebuild(&self, source: &Source, root: &Path) -> Result<Rebuilt, Vec<Error>> {
        let record = ContainerRecord::read(root, &self.path).map_err(|error| vec![error])?;
        let files = self.files(root).map_err(|error| vec![error])?;
        self.rebuild_from(source, record.as_ref(), files)
    }

    /// Does the same with a record and files that are at hand.
    pub fn rebuild_from(
        &self,
        source: &Source,
        record: Option<&ContainerRecord>,
        files: ExtractedFiles,
    ) -> Result<Rebuilt, Vec<Error>> {
        let name = self.path.file_name().unwrap_or_default().into();
        let context = ViewContext::new(source.shared().clone(), self.folder.clone(), name);
        let mut rebuilder = Rebuilder { source, context, files, errors: Vec::new() };
        let outcome = rebuilder.run(self, record).and_then(|file| {
            let Some(record) = record else { return Ok(Rebuilt { file, matches: None }) };
            Ok(Rebuilt { matches: Some(file.sha256()? == record.sha256), file })
        });
        match outcome {
            _ if !rebuilder.errors.is_empty() => Err(rebuilder.errors),
            outcome => outcome.map_err(|error| vec![error.at(&self.path)]),
        }
    }
}

struct Rebuilder<'a> {
    source: &'a Source,
    context: ViewContext,
    files: ExtractedFiles,
    /// What is wrong with single files. If there is any, the result does not count.
    errors: Vec<Error>,
}

impl Rebuilder<'_> {
    fn run(&mut self, folder: &ContainerFolder, record: Option<&ContainerRecord>) -> Result<Blob> {
        let Some(record) = record else {
            let empty =
                folder.start_new(self.source, &mut self.files).ok_or_else(Error::not_found)?;
            return self.save_files(empty);
        };
        let file = self.put_together(&record.origin)?;
        if !self.errors.is_empty() {
            return Ok(file);
        }

        let recorded = Vec::from_iter(&record.files);
        let digests = parallel::map(recorded.len(), |n| {
            self.files.visible.get(recorded[n].0).map(Blob::short_digest).transpose()
        });
        let mut deleted = Vec::new();
        for ((path, recorded), digest) in recorded.into_iter().zip(digests) {
            match digest.within(escaped(path))? {
                None => deleted.push(path.as_str()),
                Some(digest) if digest == *recorded => drop(self.files.visible.remove(path)),
                Some(_) => {}
            }
        }
        let file = self.remove_files(file, &deleted)?;
        self.save_files(file)
    }

    fn put_together(&mut self, origin: &Origin) -> Result<Blob> {
        let (kind, layout) = match origin {
            Origin::Stored { stored } => return self.files.stored(stored),
            Origin::Layout { kind, layout } => (kind, layout),
        };
        let Some(format) = self.source.formats().all.iter().find(|it| it.name() == kind) else {
            let error = Error::invalid(format_args!("its record is that of a {}", escaped(kind)));
            return Err(error.advise("get a newer relicfs"));
        };
        let rebuilt = format.rebuild(layout, &mut self.files, &self.context)?;
        for (path, error) in rebuilt.errors {
            self.errors.push(error.at(&self.context.path_of(&path)));
        }
        Ok(rebuilt.file)
    }

    fn open(&self, file: &Blob) -> Result<Arc<dyn View>> {
        self.source.formats().require(file)?.open(file.clone(), &self.context)
    }

    fn remove_files(&mut self, file: Blob, paths: &[&str]) -> Result<Blob> {
        if paths.is_empty() {
            return Ok(file);
        }
        let (view, mut nodes) = (self.open(&file)?, Vec::new());
        if !view.editor()?.allows_removal() {
            let warning = "some of its files are missing, which changes nothing in it";
            self.context.warn_about_container(WarningKind::LeftOut, warning);
            return Ok(file);
        }
        for &path in paths {
            nodes.extend(view.find(path)?.map(|node| NodeRef::new(node.id, path)));
        }
        self.carry_out(file, view.editor()?.plan_removal(&nodes)?)
    }

    /// Saves the files that are left, which are the new ones and the edited ones.
    fn save_files(&mut self, file: Blob) -> Result<Blob> {
        let view = self.open(&file)?;
        if self.files.visible.is_empty() {
            return Ok(file);
        }
        let (editor, mut saves) = (view.editor()?, Vec::new());
        for (path, content) in std::mem::take(&mut self.files.visible) {
            if let Some(id) = editor.target(&path)?.for_import() {
                saves.push(Save {
                    target: NodeRef::new(id, path),
                    content,
                    base: Default::default(),
                });
            } else if let Some(meant) = editor.suggestion(&path)?
                && self.source.formats().has_known_extension(Path::new(&path))
            {
                let error = Error::invalid(format_args!("no resource can have this name"));
                let advice = format!("it should be {}", escaped(self.context.path_of(&meant)));
                self.errors.push(error.advise(advice).at(&self.context.path_of(&path)));
            } else {
                self.context.warn(
                    &path,
                    WarningKind::LeftOut,
                    "passed over, since it is no resource",
                );
            }
        }
        self.carry_out(file, editor.plan_saves(&saves, None)?)
    }

    /// Returns the container as a plan leaves it, once that has passed its check.
    fn carry_out(&mut self, file: Blob, plan: Plan) -> Result<Blob> {
        for (node, warning) in &plan.warnings {
            self.context.warn(&node.path, warning.kind, warning.message());
        }
        for (node, error) in plan.errors {
            self.errors.push(error.at(&self.context.path_of(&node.path)));
        }
        let Some(content) = plan.content else { return Ok(file) };
        let written =
            Spool::on(self.source.shared().state_dir()).capture(|out| content.write(out))?;
        content.check(&written)?;
        Ok(written)
    }
}
