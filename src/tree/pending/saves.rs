//! Takes a mount's saves, and finds the list that each belongs in.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::group::SaveResult;
use super::list::{Callback, DeferredFile, PendingSave, Request, Wait};
use super::log::{LogHeader, LogOrigin, LoggedSave, Stamp};
use super::logs::Logs;
use super::worker::{CommitObserver, CommitWorker};
use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::store::{OpenFile, Permissions};
use crate::tree::base::BaseVersion;
use crate::tree::node::NodeId;
use crate::tree::options::Options;
use crate::tree::source::Source;
use crate::tree::transaction::Action;

/// How often a waiting thread asks whether it has been interrupted.
pub const INTERRUPT_POLL: Duration = Duration::from_millis(50);

/// Returns true once the program that waits for a save has been told to stop.
pub type Interrupt<'a> = &'a dyn Fn() -> bool;

pub fn interrupted() -> Error {
    Error::system(io::ErrorKind::Interrupted, "the program was stopped while its save waited")
}

/// The waiting saves of one mount. Containers and files go by their paths in the tree.
///
/// Dropping it commits nothing, and leaves the logs as a crash would.
pub struct PendingSaves {
    source: Arc<Source>,
    mount_point: PathBuf,
    options: Options,
    observer: CommitObserver,
    workers: Mutex<HashMap<PathBuf, Arc<CommitWorker>>>,
}

impl PendingSaves {
    pub fn new(
        source: Arc<Source>,
        mount_point: &Path,
        options: Options,
        observer: CommitObserver,
    ) -> Self {
        Self {
            options,
            source,
            mount_point: mount_point.to_owned(),
            observer,
            workers: Mutex::default(),
        }
    }

    fn worker(&self, container: &Path) -> Arc<CommitWorker> {
        let new = || {
            let place = LogOrigin {
                source: self.source.volume().root().to_owned(),
                container: container.to_owned(),
                mount_point: self.mount_point.clone(),
            };
            let header = LogHeader::new(self.options.clone(), place);
            let logs = Logs::new(self.source.context().state_dir().clone(), header);
            Arc::new(CommitWorker::new(
                self.source.clone(),
                container.into(),
                logs,
                self.observer.clone(),
            ))
        };
        self.workers.lock().entry(container.to_owned()).or_insert_with(new).clone()
    }

    /// Returns the worker of the container that a path is in, if that has had any save.
    fn worker_around(&self, path: &Path) -> Option<Arc<CommitWorker>> {
        let workers = self.workers.lock();
        if workers.is_empty() {
            return None;
        }
        path.ancestors().find_map(|container| workers.get(container).cloned())
    }

    /// Returns the workers of the containers that lie under a path, or have it inside them.
    fn workers_near(&self, path: &Path) -> Vec<Arc<CommitWorker>> {
        let mut near = Vec::new();
        for (container, worker) in self.workers.lock().iter() {
            if container.starts_with(path) || path.starts_with(container) {
                near.push(worker.clone());
            }
        }
        near
    }

    /// Commits a request after all that came before it, and waits for that. The blocked saves that
    /// it lets through are waited for too. An interrupt withdraws it, unless its commit has begun.
    pub fn commit(&self, container: &Path, request: Request, interrupt: Interrupt) -> SaveResult {
        let worker = self.worker(container);
        let mut logs = worker.logs.lock();
        logs.rotate();
        let mut state = worker.state.lock();
        drop(logs);
        let number = state.list.push(PendingSave { request, wait: Wait::Awaited });
        worker.wake(&mut state);

        let result = loop {
            if let Some(result) = state.results.remove(&number) {
                break result;
            }
            if !state.list.is_taken(number) && interrupt() {
                state.list.remove(number);
                return Err(interrupted());
            }
            worker.changed.wait_for(&mut state, INTERRUPT_POLL);
        };
        while state.list.has_due(|other, entry| other < number && entry.is_blocked())
            && !interrupt()
        {
            worker.changed.wait_for(&mut state, INTERRUPT_POLL);
        }
        result
    }

    /// Logs a request of one file, which was checked against `version`, and has it committed after a
    /// pause. `callback` is given the content and the time that the file has been shown with.
    pub fn defer(
        &self,
        container: &Path,
        version: &OpenFile,
        mut request: Request,
        permissions: Permissions,
        callback: impl Fn(&DeferredFile, &SaveResult) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        let worker = self.worker(container);
        let mut logs = worker.logs.lock();
        let (log, content) = logs.add_deferred(&to_log(&request), Stamp::of(version)?)?;
        set_content(&mut request, content.clone());

        let file = DeferredFile { content, modified: SystemTime::now(), permissions };
        let shown = file.clone();
        let callback = Box::new(move |result: &SaveResult| callback(&shown, result));
        let mut state = worker.state.lock();
        state.list.push(PendingSave { request, wait: Wait::Deferred { file, log, callback } });
        if state.last_deferred.replace(Instant::now()).is_none() {
            worker.wake(&mut state);
        }
        Ok(())
    }

    /// Logs a request of one file, and has it committed as soon as the node that it `needs` is.
    pub fn block(&self, container: &Path, mut request: Request, needs: NodeId, callback: Callback) {
        let worker = self.worker(container);
        let mut logs = worker.logs.lock();
        match logs.add_blocked(&to_log(&request)) {
            Ok(content) => set_content(&mut request, content),
            Err(error) => log::warn!("cannot log a save, so a crash would not name it: {error}"),
        }
        worker
            .state
            .lock()
            .list
            .push(PendingSave { request, wait: Wait::Blocked { needs, callback } });
    }

    /// Drops the blocked save of a path, because its file has gone. Returns whether there was one.
    pub fn withdraw(&self, path: &Path) -> bool {
        let Some(worker) = self.worker_around(path) else { return false };
        let was_blocked = worker.state.lock().list.remove_blocked(path, u64::MAX);
        if was_blocked {
            worker.remove_needless_logs(&mut worker.logs.lock(), &[]);
        }
        was_blocked
    }

    /// Commits all that can be committed in the containers at, under or around a path. It fails if a
    /// deferred save does, whose callback has been told too.
    pub fn flush(&self, path: &Path) -> Result<()> {
        let mut result = Ok(());
        for worker in self.workers_near(path) {
            worker.unblock_ready();
            let mut state = worker.state.lock();
            let end = state.list.end();
            let earlier_failures = state.deferred_failures.as_ref().map(|(count, _)| *count);
            state.last_deferred = None;
            state.list.make_deferred_due();
            if state.list.has_due(|_, _| true) {
                worker.wake(&mut state);
            }
            while state.list.has_due(|number, _| number < end) {
                worker.changed.wait(&mut state);
            }
            if let Some((count, error)) = &state.deferred_failures
                && Some(*count) != earlier_failures
            {
                result = result.and(Err(error.clone()));
            }
        }
        result
    }

    /// Returns the deferred save at a path.
    pub fn deferred(&self, path: &Path) -> Option<DeferredFile> {
        self.worker_around(path)?.state.lock().list.deferred(path).cloned()
    }

    /// Returns the paths of the deferred saves under a folder, at any depth.
    pub fn deferred_under(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for worker in self.workers_near(folder) {
            paths.extend(worker.state.lock().list.deferred_under(folder).cloned());
        }
        paths
    }

    /// Returns whether the container that a path is in has a deferred save, of the `node` if one is
    /// given.
    pub fn has_deferred(&self, path: &Path, node: Option<NodeId>) -> bool {
        let Some(worker) = self.worker_around(path) else { return false };
        let state = worker.state.lock();
        state.list.entries().any(|(_, entry)| {
            matches!(entry.wait, Wait::Deferred { .. })
                && node.is_none_or(|node| entry.request.nodes.contains(&node))
        })
    }
}

impl Drop for PendingSaves {
    fn drop(&mut self) {
        for worker in self.workers.get_mut().values() {
            worker.state.lock().is_closed = true;
            worker.changed.notify_all();
        }
    }
}

/// Returns what a log records of a request's one file.
fn to_log(request: &Request) -> LoggedSave {
    let edit = &request.edits[0];
    let Action::Put { content, base } = &edit.action else { unreachable!("a mount only saves") };
    let served = if let BaseVersion::Served(time) = base.version { Some(time) } else { None };
    LoggedSave { path: edit.path.clone(), content: content.clone(), served }
}

/// Has a request's one file read from its log, so that its draft can go.
fn set_content(request: &mut Request, logged: Blob) {
    if let Action::Put { content, .. } = &mut request.edits[0].action {
        *content = logged;
    }
}
