//! Reports a mount's status, and what is left over when it ends.

use std::path::Path;

use super::Workspace;
use super::kept::{KeptDraft, is_in_trash};
use crate::mount::status::{KeptFile, Leftovers, MountStatus, MountedSource};
use crate::store::exact_path::ExactPath;
use crate::text::escaped;
use crate::tree::game_check;
use crate::tree::paths::why_not_saved;

impl Workspace {
    pub fn status(&self) -> MountStatus {
        let source_context = self.source.context();
        // If the game cannot be read just now, the warnings stay.
        let _ = game_check::forget_mended_problems(&self.source);
        MountStatus {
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
            if self.source.formats().has_known_extension(path) && !is_in_trash(path) {
                let should_be = self.source.suggestion(path).map(escaped);
                let reason = Some(why_not_saved(&self.source, path));
                leftovers.unsaved.push(KeptFile { should_be, reason, ..kept });
            } else {
                leftovers.scratch.push(kept);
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
