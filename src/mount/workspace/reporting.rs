//! Reports a mount's status, and what is left over when it ends.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::Workspace;
use super::kept::{KeptDraft, is_in_trash};
use crate::blob::Blob;
use crate::error::Result;
use crate::mount::inodes::LocalEntry;
use crate::mount::status::{KeptFile, Leftovers, MountStatus, MountedSource, RenamedFile};
use crate::ops::gallery;
use crate::store::exact_path::ExactPath;
use crate::text::escaped;
use crate::tree::game_check;
use crate::tree::paths::{is_known_to_exist, why_not_saved};

impl Workspace {
    pub fn status(&self) -> MountStatus {
        let source_context = self.source.context();
        // If the game cannot be read just now, the warnings stay.
        let _ = game_check::forget_mended_problems(&self.source);
        self.save_warnings.forget_outdated(&self.source);
        let (hidden, renamed) = self.moved_resources();
        MountStatus {
            hidden,
            renamed,
            source: escaped(self.source.volume().root()),
            pid: std::process::id(),
            log: escaped(self.state_dir.log()),
            leftovers: self.leftovers(&self.kept_drafts()),
            pending: self.pending.deferred_under(Path::new("")).len(),
            commits: source_context.counter("commits"),
            slow_saves: self.slow_saves.count(),
            events: source_context.journal().events(),
            frames_decoded: source_context.counter("frames_decoded"),
            resources_decoded: source_context.counter("resources_decoded"),
            cache_bytes: source_context.cache().bytes(),
            cache_size: source_context.options().cache_size,
            options: Some(MountedSource {
                source: ExactPath::new(self.source.volume().root()),
                options: source_context.options().clone(),
            }),
        }
    }

    /// Returns the script that tells the gallery of the warnings and the refusals.
    pub(super) fn gallery_status(&self) -> Result<Blob> {
        let MountStatus { events, leftovers, .. } = self.status();
        let Leftovers { refusals, unsaved, .. } = leftovers;
        gallery::script(
            &json!({"warnings": events.warnings, "refusals": refusals, "unsaved": unsaved}),
        )
    }

    /// Lists the stored files and folders that have been removed or renamed on the mount alone.
    fn moved_resources(&self) -> (Vec<String>, Vec<RenamedFile>) {
        let mut new_names = BTreeMap::new();
        for (path, entry) in self.inodes.local_under(Path::new("")) {
            let is_in_hidden_folder = path.ancestors().any(|folder| new_names.contains_key(folder));
            if matches!(entry, LocalEntry::Hidden)
                && !is_in_hidden_folder
                && is_known_to_exist(&self.source, &path)
            {
                new_names.insert(path, None);
            }
        }
        for (path, draft) in self.inodes.drafts_under(Path::new("")) {
            let Some(origin) = draft.info().origin.filter(|_| !is_in_trash(&path)) else {
                continue;
            };
            for (old, new) in origin.ancestors().zip(path.ancestors()) {
                if let Some(new_name) = new_names.get_mut(old) {
                    *new_name = Some(escaped(new));
                }
            }
        }
        let mut hidden = Vec::new();
        let mut renamed = Vec::new();
        for (path, new_name) in new_names {
            match new_name {
                Some(shown_as) => renamed.push(RenamedFile { path: escaped(path), shown_as }),
                None => hidden.push(escaped(path)),
            }
        }
        (hidden, renamed)
    }

    /// Lists the refusals, and sorts the kept drafts by whether they look like saves.
    fn leftovers(&self, kept: &[KeptDraft]) -> Leftovers {
        let mut leftovers = Leftovers { refusals: self.refusals.list(), ..Leftovers::default() };
        for KeptDraft { path, file, .. } in kept {
            let kept = KeptFile {
                path: escaped(path),
                kept: escaped(file),
                should_be: None,
                reason: None,
            };
            if self.looks_like_save(path) {
                let should_be = self.source.suggestion(path).map(escaped);
                let reason = Some(why_not_saved(&self.source, path));
                leftovers.unsaved.push(KeptFile { should_be, reason, ..kept });
            } else {
                let should_be = self.name_for_foreign_format(path).map(escaped);
                leftovers.scratch.push(KeptFile { should_be, ..kept });
            }
        }
        leftovers
    }

    /// Ends the mount. It flushes the waiting saves, keeps what is someone's work, and drops the rest.
    pub fn finish(&self) -> Leftovers {
        for handle in self.handles.numbers() {
            self.release(handle);
        }
        self.flush(Path::new(""));
        let kept = self.kept_drafts();
        self.keep(&kept);
        for (path, _) in self.inodes.drafts_under(Path::new("")) {
            self.pending.withdraw(&path);
        }
        self.inodes.clear();
        self.leftovers(&kept)
    }
}
