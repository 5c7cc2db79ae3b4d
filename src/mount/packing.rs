//! Packs the saves of `--batch` into their containers: after a pause, on request, or after a crash.

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::batch::{Log, PendingSave, Recovered, Stamp, latest_of_each};
use super::draft::{Event, REFUSED_FOLDER, State};
use super::names::{Ino, Local};
use super::saving::{SaveTarget, find_target};
use super::workspace::Workspace;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result, ensure};
use crate::store::Permissions;
use crate::text::{counted, escaped};
use crate::tree::edit::Save;
use crate::tree::queue::{SaveQueue, Verdict};
use crate::tree::{Container, Source};

/// How long a container goes without a save before its pending saves are packed.
const IDLE_TIME: Duration = Duration::from_secs(2);

impl Workspace {
    /// Under `--batch`, checks a save and logs it to be packed later. Returns false if it must be
    /// committed now. The container's pending saves have then been packed, to keep their order.
    pub(super) fn put_off(
        &self,
        target: &SaveTarget,
        save: &Save,
        permissions: Permissions,
    ) -> Result<bool> {
        let Some(batch) = &self.batch else { return Ok(false) };
        let container = &target.container;
        if !target.version.view.editor()?.affects_others(save.target.id) {
            container.location().check_writable()?;
            if container.context().options().backup {
                container.location().original()?;
            }
            target.check(save)?;
            match batch.add(container, &target.version, save, permissions) {
                Ok(is_first) => {
                    if is_first {
                        let (workspace, container) = (self.this.clone(), container.clone());
                        std::thread::spawn(move || pack_when_idle(&workspace, &container));
                    }
                    return Ok(true);
                }
                Err(error) => log::warn!("cannot log a save, so it is packed at once: {error}"),
            }
        }
        // What fails here is recorded as a refusal of its own, and is no fault of this save.
        let _ = self.pack(container);
        Ok(false)
    }

    /// Packs the pending saves in a folder, and in the container that the folder is part of.
    pub fn sync_folder(&self, folder: Ino) -> Result<()> {
        self.path_of(folder).map_or(Ok(()), |path| self.pack_near(&path))
    }

    pub(super) fn pack_near(&self, path: &Path) -> Result<()> {
        let mut outcome = Ok(());
        for container in self.batch.iter().flat_map(|batch| batch.containers_near(path)) {
            outcome = outcome.and(self.pack(&container));
        }
        outcome
    }

    /// Packs a container's pending saves. Those that fail are refused, and the first error returned.
    pub(super) fn pack(&self, container: &Arc<Container>) -> Result<()> {
        let Some(batch) = &self.batch else { return Ok(()) };
        let (mut outcome, mut paths) = (Ok(()), Vec::new());
        let removed = batch.take(container.context().path(), |saves| {
            let requests = saves.iter().map(|pending| vec![pending.save.clone()]).collect();
            let mut is_all_safe = true;
            for (pending, verdict) in saves.iter().zip(self.commit(container, requests, &|| false))
            {
                match verdict {
                    Ok(_) => self.keep_showing_draft(pending),
                    Err(error) => {
                        is_all_safe &=
                            self.refuse_logged(&pending.path, &pending.save.content, &error);
                        outcome = outcome.clone().and(Err(error));
                    }
                }
                paths.push(pending.path.clone());
            }
            is_all_safe
        });
        self.invalidate(&paths);
        outcome.and(removed)
    }

    /// Lets JSON go on reading back as it was saved, now that the stored file has its own time.
    fn keep_showing_draft(&self, pending: &PendingSave) {
        let Some(Local::File(draft)) = self.names.lock().local(&pending.path).cloned() else {
            return;
        };
        let info = draft.info();
        if matches!(info.state, State::Saved(time) if time == pending.modified)
            && let Ok(Some(entry)) = self.source.entry(&pending.path)
        {
            draft.conclude(info.revision, Event::Saved(entry.modified));
        }
    }

    /// Refuses a save that is in a log. Returns whether it has been copied out as a file.
    fn refuse_logged(&self, path: &Path, content: &Blob, error: &Error) -> bool {
        let kept = self.state_dir.keep_durably(REFUSED_FOLDER, path, content).ok();
        let is_kept = kept.is_some();
        self.refusals.record(path, error, kept);
        self.refusals.announce(path);
        is_kept
    }

    /// Packs the saves that a killed mount of this source has left. It warns of what it cannot.
    pub fn recover(&self, is_read_only: bool) {
        let logs = Log::list(self.source.shared().state_dir()).unwrap_or_else(|error| {
            log::warn!("cannot look for saves that were never packed: {error}");
            Vec::new()
        });
        for path in logs {
            let outcome = match Log::recover(&path) {
                Ok(None) => Ok(()),
                Ok(Some(_)) if is_read_only => {
                    Err(Error::invalid("a writable mount will pack them"))
                }
                Ok(Some(recovered)) => self.pack_recovered(recovered),
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                log::warn!("{} holds saves that were never packed: {error}", escaped(&path));
            }
        }
    }

    fn pack_recovered(&self, Recovered { log, options, saves }: Recovered) -> Result<()> {
        let saves = latest_of_each(saves, |(path, _)| path.clone());
        let options = options.applied_to(self.source.shared().options().clone());
        let source = Source::new(self.source.volume().root(), options, self.source.formats());
        let verdicts = source.and_then(|source| commit_recovered(&source, &log, &saves));
        let verdicts = verdicts.unwrap_or_else(|error| vec![Err(error); saves.len()]);

        let (mut packed, mut is_all_safe) = (0, true);
        for ((path, content), verdict) in saves.iter().zip(verdicts) {
            match verdict {
                Ok(_) => packed += 1,
                Err(error) => is_all_safe &= self.refuse_logged(path, content, &error),
            }
        }
        if packed > 0 {
            log::warn!("packed {} that an earlier mount had left", counted(packed, "save"));
        }
        ensure!(is_all_safe, invalid, "they could not be copied out of it");
        log.remove()
    }
}

/// Commits the saves of one log, unless their container has changed since they were made.
fn commit_recovered(
    source: &Source,
    log: &Log,
    saves: &[(std::path::PathBuf, Blob)],
) -> Result<Vec<Verdict>> {
    let (mut container, mut requests) = (None, Vec::new());
    for (path, content) in saves {
        let target = match find_target(source, path).at(path)? {
            Some(target) if log.has_version(Stamp::of(&target.version.file)?) => target,
            _ => {
                let cause = "an earlier mount ended before packing it, and its archive or movie has changed since";
                return Err(
                    Error::invalid(cause).advise("if you still want it, copy it here again")
                );
            }
        };
        requests.push(vec![Save {
            target: target.file,
            content: content.clone(),
            base: Default::default(),
        }]);
        container = Some(target.container);
    }
    Ok(container
        .map_or(Vec::new(), |container| SaveQueue::new(container).commit(requests, &|| false)))
}

/// Waits until a container has had no save for a while, and then packs it.
fn pack_when_idle(workspace: &Weak<Workspace>, container: &Arc<Container>) {
    let mut pause = IDLE_TIME;
    loop {
        std::thread::sleep(pause);
        let Some(workspace) = workspace.upgrade() else { return };
        let path = container.context().path();
        let Some(last_save) = workspace.batch.as_ref().and_then(|batch| batch.last_save(path))
        else {
            return;
        };
        pause = IDLE_TIME.saturating_sub(last_save.elapsed());
        if pause.is_zero() {
            // What fails is among the refusals.
            let _ = workspace.pack(container);
            return;
        }
    }
}
