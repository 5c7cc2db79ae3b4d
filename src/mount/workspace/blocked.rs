//! Holds back a file that can be saved only after another. `cp -r` copies a new bank's images in any
//! order, so some must wait for their turn. Meanwhile they are shown as scratch files.

use std::path::Path;
use std::sync::Arc;

use super::Workspace;
use crate::error::Result;
use crate::mount::draft::Draft;

impl Workspace {
    /// Queues the draft at `path`, to be saved once the node before it is. Does nothing if the name
    /// takes no saves.
    pub(super) fn block(&self, path: &Path, draft: &Arc<Draft>, pid: u32) -> Result<()> {
        let Some(target) = self.save_target(path)? else { return Ok(()) };
        let (save, revision) = self.freeze_for_save(path, draft, &target, pid, None);
        let request = target.request(save?);

        let workspace = self.this.clone();
        let own_path = path.to_owned();
        let draft = draft.clone();
        let callback = Box::new(move |result: &Result<_>| {
            let Some(workspace) = workspace.upgrade() else { return true };
            match result {
                // A draft that has changed since is a later save, with a result of its own.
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
