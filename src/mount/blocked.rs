//! Has a file wait that can be saved only once another is. `cp -r` copies a new bank's images in any
//! order, so some must wait for their turn. Meanwhile they are shown as scratch files.

use std::path::Path;
use std::sync::Arc;

use super::draft::Draft;
use super::workspace::Workspace;
use crate::error::Result;
use crate::tree::edit::Save;

impl Workspace {
    /// Has the draft at `path` saved as soon as the node before it is, if its name takes saves.
    pub(super) fn block(&self, path: &Path, draft: &Arc<Draft>, pid: u32) -> Result<()> {
        let Some(target) = self.save_target(path)? else { return Ok(()) };
        let (content, revision) = draft.freeze();
        let base = self.base_of_save(path, pid, None);
        let request = target.request(Save { target: target.file.clone(), content: content?, base });

        let workspace = self.this.clone();
        let own_path = path.to_owned();
        let draft = draft.clone();
        let callback = Box::new(move |verdict: &Result<_>| {
            let Some(workspace) = workspace.upgrade() else { return true };
            match verdict {
                // A draft that has changed since is a later save, with a verdict of its own.
                _ if draft.info().revision != revision => {}
                Ok(_) => workspace.accept_draft(&own_path, &draft, revision, true),
                Err(error) => {
                    let _ = workspace.refuse_draft(&own_path, &draft, revision, error.clone());
                    workspace.refusals.announce(&own_path);
                }
            }
            true
        });
        let needs = target.after.unwrap_or(target.file.id);
        self.pending.block(target.container.context().path(), request, needs, callback);

        // The node may have been saved since the caller resolved the name.
        if self.save_target(path)?.is_none_or(|target| target.after.is_none()) {
            self.flush(path);
        }
        Ok(())
    }
}
