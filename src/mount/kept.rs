//! Decides which scratch files are someone's work, and keeps those when the mount ends.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use super::draft::{Draft, SCRATCH_FOLDER, State};
use super::names::{Local, Names};
use super::snapshot::Snapshot;
use super::workspace::Workspace;
use crate::error::Result;
use crate::store::state::printable;
use crate::tree::{Location, Version};
use crate::warning::WarningKind;

/// A scratch file that is not to be found in any container.
pub struct KeptDraft {
    pub path: PathBuf,
    pub draft: Arc<Draft>,
    /// Where its file is in the state folder.
    pub file: PathBuf,
}

/// The originals that have been opened, by the paths of their containers.
type Originals = HashMap<PathBuf, Option<Version>>;

pub fn is_in_trash(path: &Path) -> bool {
    path.iter().next().is_some_and(|top| top.as_encoded_bytes().starts_with(b".Trash"))
}

/// Returns the outermost folder around a path that was made on this mount.
fn scratch_folder_of<'a>(names: &Names, path: &'a Path) -> Option<&'a Path> {
    path.ancestors().filter(|it| matches!(names.local(it), Some(Local::Folder(_)))).last()
}

impl Workspace {
    /// Points each lazy copy at the latest version of its container, or gives it a file of its own
    /// if its resource has changed. Otherwise the copies would keep every old version on disk.
    pub(super) fn update_lazy_copies(&self) {
        let copies = std::mem::take(&mut *self.lazy_copies.lock());
        let mut still_lazy = Vec::new();
        for copy in copies {
            let Some(draft) = copy.upgrade() else { continue };
            let (Some(origin), None) = (draft.info().origin, draft.path()) else { continue };
            let is_unchanged =
                matches!(self.stored(&origin), Ok(Some(current)) if draft.follow(current.clone()));
            if is_unchanged || draft.make_file(&origin).is_err() {
                still_lazy.push(copy);
            }
        }
        self.lazy_copies.lock().extend(still_lazy);
    }

    /// Returns where a file of a scratch folder is kept, so that the folder keeps its shape.
    fn kept_place(&self, path: &Path) -> PathBuf {
        let started = self.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let mut place = Path::new(SCRATCH_FOLDER).join(started.to_string());
        place.extend(path.iter().map(printable));
        place
    }

    /// Returns the scratch files that are someone's work, each moved to where it will be kept.
    pub(super) fn kept_drafts(&self) -> Vec<KeptDraft> {
        let mut kept = Vec::new();
        let mut originals = Originals::new();
        let drafts = self.names.lock().drafts_under(Path::new(""));
        for (path, draft) in drafts {
            let info = draft.info();
            let is_scratch = match info.state {
                State::Scratch | State::Broken(_) => true,
                // A file that is on its way into a container is no leftover.
                State::Writing => matches!(self.save_target(&path), Ok(None)),
                State::Saved(_) | State::Refused => false,
            };
            let is_trash_label =
                is_in_trash(&path) && path.extension().is_some_and(|it| it == "trashinfo");
            if !is_scratch || is_trash_label || info.len == 0 {
                continue;
            }
            if self.equals_stored_file(&path, &draft, &mut originals).unwrap_or(false) {
                continue;
            }
            let is_in_folder = scratch_folder_of(&self.names.lock(), &path).is_some();
            let place = if is_in_folder { Some(self.kept_place(&path)) } else { None };
            match draft.locate(&path, place.as_deref()) {
                Ok(file) => kept.push(KeptDraft { path, draft, file }),
                Err(error) => self.source.context().journal().warn(
                    &path,
                    WarningKind::Filesystem,
                    format_args!("cannot be kept: {error}"),
                ),
            }
        }
        kept
    }

    /// Returns whether a scratch file holds just what a stored file does, today or in its backup.
    /// It is compared with the file that it was renamed from, and `F~` or `F.bak` with `F`.
    fn equals_stored_file(
        &self,
        path: &Path,
        draft: &Draft,
        originals: &mut Originals,
    ) -> Result<bool> {
        let info = draft.info();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut candidates = Vec::from_iter(info.origin);
        for (end, _) in name.match_indices(|c: char| !c.is_ascii_alphanumeric()) {
            candidates.push(path.with_file_name(&name[..end]));
        }
        let is_same = |stored: &Snapshot| -> Result<bool> {
            Ok(!stored.is_folder()
                && stored.len() == info.len
                && stored.bytes()?.same_as(&draft.bytes()?)?)
        };
        for candidate in candidates {
            let Some(stored) = self.stored(&candidate)? else { continue };
            if draft.follow(stored.clone()) || is_same(&stored)? {
                return Ok(true);
            }
            let Location::Inside(container, inner) = self.source.locate(&candidate)? else {
                continue;
            };
            let key = container.context().path().to_owned();
            if let Some(original) =
                originals.entry(key).or_insert_with(|| container.original().unwrap_or(None))
                && let Some(entry) = original.file_at(inner)?
                && is_same(&entry.into())?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lets the kept files outlast the mount. A scratch folder that has any also gets its empty
    /// files and folders, without which a git repository is none.
    pub(super) fn keep(&self, kept: &[KeptDraft]) {
        let names = self.names.lock();
        let mut last_folder = None;
        for KeptDraft { path, draft, .. } in kept {
            draft.keep();
            let Some(folder) = scratch_folder_of(&names, path) else { continue };
            if last_folder.replace(folder) == Some(folder) {
                continue;
            }
            // Nothing of value is lost if one of these cannot be made.
            for (path, local) in names.local_under(folder) {
                let place = self.kept_place(path);
                match local {
                    Local::Folder(_) => drop(self.state_dir.prepare(place.join("any"))),
                    Local::File(draft) if draft.info().len == 0 => {
                        let _ = draft.locate(path, Some(&place));
                        draft.keep();
                    }
                    Local::File(_) | Local::Hidden => {}
                }
            }
        }
    }
}
