//! Decides which scratch files are someone's work, and keeps those when the mount ends.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use crate::error::Result;
use crate::mount::draft::{Draft, DraftState};
use crate::mount::inodes::LocalEntry;
use crate::mount::snapshot::Snapshot;
use crate::text::escaped;
use crate::tree::paths::{is_known_to_exist, why_not_saved};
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

/// Returns whether a path is in the trash folder that a file manager makes at a mount's root.
pub fn is_in_trash(path: &Path) -> bool {
    path.iter().next().is_some_and(|top| top.as_encoded_bytes().starts_with(b".Trash"))
}

/// These are the extensions of editors' own formats, and of media that relicfs does not take.
#[rustfmt::skip]
const FOREIGN_EXTENSIONS: &[&str] = &[
    "xcf", "kra", "ora", "psd", "ase", "aseprite", "bmp", "gif", "jpeg", "tga", "tif", "tiff", "webp",
    "aif", "aiff", "aup3", "flac", "mp3", "ogg", "opus", "avi", "mkv", "mp4",
];

impl Workspace {
    /// Returns the name that a file was probably meant for, if it is in a format that cannot be saved.
    pub(super) fn name_for_foreign_format(&self, path: &Path) -> Option<PathBuf> {
        let extension = path.extension()?.to_ascii_lowercase();
        if !FOREIGN_EXTENSIONS.iter().any(|foreign| extension == *foreign) || is_in_trash(path) {
            return None;
        }
        // A sheet's name has two dots, so the numbers in it would lead to its bank.
        let as_png = path.with_extension("png");
        if is_known_to_exist(&self.source, &as_png) {
            Some(as_png)
        } else {
            self.source.suggestion(path)
        }
    }

    /// Returns whether a scratch file has an extension that saves have.
    pub(super) fn looks_like_save(&self, path: &Path) -> bool {
        self.source.formats().has_known_extension(path) && !is_in_trash(path)
    }

    /// Lists the files that look like saves under a wrong name or in a wrong format, each with the
    /// reason why it is in no container.
    pub fn misnamed_files(&self) -> Vec<(String, String)> {
        let mut files = Vec::new();
        let mut originals = Originals::new();
        for (path, draft) in self.inodes.drafts_under(Path::new("")) {
            let info = draft.info();
            if !matches!(info.state, DraftState::Scratch) || info.len == 0 {
                continue;
            }
            let reason = match self.name_for_foreign_format(&path) {
                Some(meant) => {
                    format!("the game cannot take this format; export it as {}", escaped(meant))
                }
                None if self.looks_like_save(&path) => why_not_saved(&self.source, &path),
                None => continue,
            };
            if !self.equals_stored_file(&path, &draft, &mut originals).unwrap_or(false) {
                files.push((escaped(path), reason));
            }
        }
        files
    }

    /// Returns the scratch files that are someone's work, each moved to where it will be kept.
    pub(super) fn kept_drafts(&self) -> Vec<KeptDraft> {
        let mut kept = Vec::new();
        let mut originals = Originals::new();
        for (path, draft) in self.inodes.drafts_under(Path::new("")) {
            let info = draft.info();
            let is_scratch = match info.state {
                DraftState::Scratch | DraftState::Broken(_) => true,
                // A file that is on its way into a container is no leftover.
                DraftState::Writing => matches!(self.save_target(&path), Ok(None)),
                DraftState::Saved(_) | DraftState::Refused => false,
            };
            let is_trash_label =
                is_in_trash(&path) && path.extension().is_some_and(|it| it == "trashinfo");
            if !is_scratch || is_trash_label || info.len == 0 {
                continue;
            }
            if self.equals_stored_file(&path, &draft, &mut originals).unwrap_or(false) {
                continue;
            }
            let is_in_folder = self.inodes.scratch_folder_of(&path).is_some();
            let place = if is_in_folder { Some(self.drafts.kept_place(&path)) } else { None };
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
            let original =
                originals.entry(key).or_insert_with(|| container.original().unwrap_or(None));
            if let Some(original) = original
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
        let mut last_folder = None;
        for KeptDraft { path, draft, .. } in kept {
            draft.keep();
            let Some(folder) = self.inodes.scratch_folder_of(path) else { continue };
            if last_folder.replace(folder) == Some(folder) {
                continue;
            }
            // Nothing of value is lost if one of these cannot be made.
            for (path, entry) in self.inodes.local_under(folder) {
                match entry {
                    LocalEntry::Folder(_) => {
                        let _ = self.drafts.keep_folder(&path);
                    }
                    LocalEntry::File(draft) if draft.info().len == 0 => {
                        let _ = draft.locate(&path, Some(&self.drafts.kept_place(&path)));
                        draft.keep();
                    }
                    LocalEntry::File(_) | LocalEntry::Hidden => {}
                }
            }
        }
    }
}
