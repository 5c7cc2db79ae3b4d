//! Decides whether a plan discards an edit, so that the old version must be kept.
//!
//! An edit is discarded when it is removed, or replaced by a file that was not based on it. A file
//! is based on an edit if it was handed out after that, or if that was an earlier save of itself.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::store::{EditHistory, EditedFile, LastEdit};
use crate::tree::base::BaseVersion;
use crate::tree::container_view::ContainerView;
use crate::tree::edit::{Plan, Save};
use crate::tree::node::{NodeId, NodeRef};
use crate::tree::view::{ReadPurpose, View};
use crate::warning::{Note, WarningKind};

const STALE_FILE: &str = "this file is as it was extracted, and importing it undoes a later edit";
const REPLACED_EDIT: &str = "this replaces an edit that the saved file was not made from";

/// Knows which files of one version of a container are edits, and where those came from.
pub struct EditTracker<'a> {
    current: &'a ContainerView,
    history: EditHistory,
    /// The container before its first edit, if that has been kept.
    original_file: Option<&'a Blob>,
    /// The view of that, once it has been needed. The inner value is `None` if it does not open.
    original: Option<Option<Arc<dyn View>>>,
}

impl<'a> EditTracker<'a> {
    pub fn new(
        current: &'a ContainerView,
        original: Option<&'a Blob>,
        history: EditHistory,
    ) -> Self {
        Self { current, history, original_file: original, original: None }
    }

    /// Has the old version kept if a plan of removals takes away an edit.
    pub fn check_removals(&mut self, plan: &mut Plan) -> Result<()> {
        for file in &plan.changed {
            // With no backup to compare with, the commit finds out whether the file is an original.
            if self.differs_from_original(file.id)? != Some(false) {
                plan.discards_edits = true;
            }
        }
        Ok(())
    }

    /// Warns of each edit that the saves replace without being based on it, and has the old version
    /// kept if there is one.
    pub fn check_saves(&mut self, plan: &mut Plan, saves: &[Save]) -> Result<()> {
        let saves = by_node(saves);
        for file in &plan.changed {
            let indirect = plan.indirect.get(&file.id);
            let Some(save) = saves.get(&indirect.map_or(file.id, |change| change.save)) else {
                continue;
            };
            let note = match indirect {
                Some(change) if change.is_based_on_current => None,
                Some(change) if change.was_served && self.was_served_since(file, save) => None,
                Some(_) => self.check_unbased_change(file, save)?,
                None => self.check_save(save)?,
            };
            if let Some(note) = note {
                plan.warnings.push((file.clone(), note));
                plan.discards_edits = true;
            }
        }
        Ok(())
    }

    /// Returns the warning for a file that is saved as itself, if it discards an edit.
    fn check_save(&mut self, save: &Save) -> Result<Option<Note>> {
        let file = &save.target;
        if save.base.is_untouched(&save.content)? {
            // With no backup, this is a fresh copy or one that is edited with `--no-backup`. An
            // extract that holds no edits changes only the second.
            let is_edit = self.differs_from_original(file.id)?;
            let undoes_edit = is_edit.unwrap_or(save.base.is_from_unedited_container());
            if undoes_edit {
                return Ok(Some(Note::new(WarningKind::StaleFile, STALE_FILE)));
            }
            return Ok(None);
        }
        let is_based_on_current = match (&save.base.version, self.last_edit(file, save)) {
            (BaseVersion::Unknown, _) | (_, LastEdit::Own) => true,
            (BaseVersion::Served(_), LastEdit::Other(_)) => self.was_served_since(file, save),
            // A version that another program wrote is kept by the commit in any case.
            (BaseVersion::Served(_), LastEdit::Unknown) => true,
            (BaseVersion::Digest(digest), _) => self.current.view.digest_at(&file.path)? == *digest,
            (BaseVersion::Extracted { crc32, .. }, _) => {
                !self.holds_edit(file, save)? || self.extracts_as(file, *crc32)?
            }
        };
        if is_based_on_current { Ok(None) } else { self.check_unbased_change(file, save) }
    }

    /// Returns the warning for a change that was made from another version than the current one, if
    /// it discards an edit.
    fn check_unbased_change(&mut self, file: &NodeRef, save: &Save) -> Result<Option<Note>> {
        if self.last_edit(file, save) != LastEdit::Own && self.holds_edit(file, save)? {
            return Ok(Some(Note::new(WarningKind::ReplacedEdit, REPLACED_EDIT)));
        }
        Ok(None)
    }

    /// Returns whether a mount handed the saved file out after the last edit of `file`.
    fn was_served_since(&self, file: &NodeRef, save: &Save) -> bool {
        match (&save.base.version, self.last_edit(file, save)) {
            (BaseVersion::Served(served), LastEdit::Other(edited)) => *served >= edited,
            _ => false,
        }
    }

    fn last_edit(&self, file: &NodeRef, save: &Save) -> LastEdit {
        let path = history_path(self.current, file);
        self.history.last_edit(&path, save.base.origin.as_deref())
    }

    /// Returns whether a file exists, and is not the original's.
    fn holds_edit(&mut self, file: &NodeRef, save: &Save) -> Result<bool> {
        let is_edited = match self.differs_from_original(file.id)? {
            Some(differs) => differs,
            None => self.last_edit(file, save) != LastEdit::Unknown,
        };
        Ok(is_edited && stored_bytes(&self.current.view, file.id)?.is_some())
    }

    /// Compares a file with the original's. Returns `None` if there is no original to compare with.
    fn differs_from_original(&mut self, file: NodeId) -> Result<Option<bool>> {
        let Some(original_file) = self.original_file else { return Ok(None) };
        if self.original.is_none() {
            let opened = self.current.format.open(original_file.clone(), &self.current.context);
            self.original = Some(opened.ok_unless_system()?);
        }
        let Some(Some(original)) = &self.original else { return Ok(None) };
        Ok(Some(match (stored_bytes(&self.current.view, file)?, stored_bytes(original, file)?) {
            (Some(ours), Some(theirs)) => ours.same_as(&theirs).ok_unless_system()? != Some(true),
            (ours, theirs) => ours.is_some() || theirs.is_some(),
        }))
    }

    /// Returns whether `extract` would now write a file with this CRC-32.
    fn extracts_as(&self, file: &NodeRef, crc32: u32) -> Result<bool> {
        let view = &self.current.view;
        let content = match view.find(&file.path)? {
            Some(node) => view
                .read(node.id, ReadPurpose::Extract)
                .and_then(|it| it.compact())
                .ok_unless_system()?,
            // This is a `.bin` of a resource that is shown converted.
            None => stored_bytes(view, file.id)?,
        };
        match content {
            Some(content) => Ok(content.crc32().ok_unless_system()? == Some(crc32)),
            None => Ok(false),
        }
    }
}

/// Lists the files that a plan changes, each with the origin of its save, for the history.
pub fn edited_files(container: &ContainerView, plan: &Plan, saves: &[Save]) -> Vec<EditedFile> {
    let saves = by_node(saves);
    let mut edited = Vec::new();
    for file in &plan.changed {
        let saved_as = plan.indirect.get(&file.id).map_or(file.id, |change| change.save);
        let origin = saves.get(&saved_as).and_then(|save| save.base.origin.clone());
        edited.push(EditedFile { path: history_path(container, file), origin });
    }
    edited
}

fn by_node(saves: &[Save]) -> HashMap<NodeId, &Save> {
    saves.iter().map(|save| (save.target.id, save)).collect()
}

/// Returns what the history calls a file. It has no extension, since a resource may be saved as a
/// `.bin` too.
fn history_path(container: &ContainerView, file: &NodeRef) -> String {
    if container.format.info().is_whole_file(&file.path) {
        return String::new();
    }
    Path::new(&file.path).with_extension("").to_string_lossy().into_owned()
}

/// Returns the bytes that identify a file, or `None` if it is missing or too damaged to have any.
fn stored_bytes(view: &Arc<dyn View>, file: NodeId) -> Result<Option<Blob>> {
    match view.editor()?.identifying_bytes(file) {
        Err(error) if error.is_not_found() => Ok(None),
        found => found.ok_unless_system(),
    }
}
