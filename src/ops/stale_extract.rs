//! Finds the files of an old extract that would undo later edits, although nobody has touched them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::extract_record::ExtractRecord;
use crate::error::{Error, ParseResult, Result};
use crate::tree::edit::{Plan, Save};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::{Container, Version};
use crate::warning::{Note, WarningKind};

const PROBLEM: &str = "this file is as it was extracted, and importing it undoes a later edit";

/// The extract that an import reads.
pub struct ExtractedFolder {
    record: ExtractRecord,
    /// The path from the extract's root to the folder that is imported.
    prefix: PathBuf,
}

impl ExtractedFolder {
    /// Returns `None` for a folder that is in no extract with a record.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        Ok(ExtractRecord::find(folder)?.map(|(record, prefix)| Self { record, prefix }))
    }

    /// Adds a warning to `plan` for each untouched file that undoes an edit, and has the replaced
    /// version kept. With `--strict` it adds errors instead. `files` gives each save's path in the
    /// imported folder.
    pub fn check(
        &self,
        container: &Container,
        version: &Version,
        saves: &[Save],
        files: &[PathBuf],
        plan: &mut Plan,
    ) -> Result<()> {
        let mut changed: HashSet<&str> = plan.changed.iter().map(|file| &*file.path).collect();
        let mut by_saved_file = HashMap::<NodeId, Vec<NodeRef>>::new();
        for (file, through) in &plan.changed_through {
            changed.remove(&*file.path);
            by_saved_file.entry(*through).or_default().push(file.clone());
        }
        let mut untouched = Vec::new();
        for (save, file) in saves.iter().zip(files) {
            let path = self.prefix.join(file);
            let mut changes = by_saved_file.remove(&save.target.id).unwrap_or_default();
            if changed.contains(&*save.target.path) {
                changes.push(save.target.clone());
            }
            if !changes.is_empty() && self.record.is_untouched(&path, &save.content)? {
                untouched.extend(changes.into_iter().map(|file| (file, path.clone())));
            }
        }
        if untouched.is_empty() {
            return Ok(());
        }

        let edits = Edits::of(container, version)?;
        for (file, path) in untouched {
            let undoes_edit = match &edits {
                Some(edits) => edits.includes(&file, version)?,
                // With no backup, this is a fresh copy or one that is edited with `--no-backup`.
                // An extract that holds no edits changes only the second.
                None => !self.record.is_from_edited_container(&path),
            };
            if !undoes_edit {
                continue;
            }
            if container.context().options().strict {
                let error = Error::invalid(format_args!("{PROBLEM}, which --strict refuses"));
                plan.errors.push((file.clone(), error.advise("remove it, or extract it again")));
                plan.content = None;
            } else {
                plan.warnings.push((file.clone(), Note::new(WarningKind::StaleFile, PROBLEM)));
                plan.discards_edits = true;
            }
        }
        Ok(())
    }
}

/// What differs between a container and its backup. Paths have no extension here, since a resource
/// may be extracted as a `.bin`.
struct Edits {
    /// The edited files and the folders above them, since a whole bank may be one `.bin`.
    paths: HashSet<PathBuf>,
    is_replaced_whole: bool,
}

impl Edits {
    /// Returns `None` if there is no backup to compare with.
    fn of(container: &Container, version: &Version) -> Result<Option<Self>> {
        let Some(original) = container.original_for_saves()? else { return Ok(None) };
        let editor = version.view.editor()?;
        let Some(differences) = editor.diff(&original).ok_unless_system()? else { return Ok(None) };
        let mut edits = Self { paths: HashSet::new(), is_replaced_whole: false };
        for (file, _) in differences {
            edits.is_replaced_whole |= editor.is_whole_container(file.id);
            let path = Path::new(&file.path).with_extension("");
            edits.paths.extend(path.ancestors().map(Path::to_owned));
        }
        Ok(Some(edits))
    }

    /// Returns whether saving a file would replace something that has been edited.
    fn includes(&self, file: &NodeRef, version: &Version) -> Result<bool> {
        if self.is_replaced_whole || version.view.editor()?.is_whole_container(file.id) {
            return Ok(!self.paths.is_empty());
        }
        Ok(self.paths.contains(&Path::new(&file.path).with_extension("")))
    }
}
