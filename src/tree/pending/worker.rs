//! Commits one container's waiting saves, on a thread that lives only while there is work.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::group::{SaveResult, commit_group};
use super::list::{Group, PendingSave, SaveList, Wait};
use super::log::Stamp;
use super::logs::Logs;
use crate::error::{Error, Result};
use crate::store::OpenFile;
use crate::tree::edit::Target;
use crate::tree::source::{Location, Source};
use crate::tree::transaction::{Edit, Outcome};

/// How long a container goes without a deferred save before those that it has are committed.
const IDLE_TIME: Duration = Duration::from_secs(2);

/// Is shown the outcome of each commit, before any of its saves is answered.
pub type CommitObserver = Arc<dyn Fn(&Outcome) + Send + Sync>;

/// The waiting saves of one container. It holds only the container's path, and so keeps no file open.
pub struct CommitWorker {
    /// This is taken before `state`, and may be held while the disk syncs.
    pub logs: Mutex<Logs>,
    pub state: Mutex<CommitWorkerState>,
    /// This is signalled when there is new work, and when a commit has ended.
    pub changed: Condvar,
    container: PathBuf,
    observer: CommitObserver,
    source: Arc<Source>,
}

#[derive(Default)]
pub struct CommitWorkerState {
    pub list: SaveList,
    /// The results that their programs have not fetched yet, by their entries' numbers.
    pub results: HashMap<u64, SaveResult>,
    /// When the latest deferred save came, unless its commit has been asked for.
    pub last_deferred: Option<Instant>,
    /// How many deferred saves have failed, with the error of the latest.
    pub deferred_failures: Option<(u64, Error)>,
    /// Whether the mount has gone, so that nothing more is committed.
    pub is_closed: bool,
    has_thread: bool,
}

impl CommitWorker {
    pub fn new(
        source: Arc<Source>,
        container: PathBuf,
        logs: Logs,
        observer: CommitObserver,
    ) -> Self {
        let logs = Mutex::new(logs);
        Self { logs, state: Mutex::default(), changed: Condvar::new(), container, observer, source }
    }

    /// Has the thread look at the list, and starts it if need be.
    pub fn wake(self: &Arc<Self>, state: &mut MutexGuard<CommitWorkerState>) {
        if !state.has_thread {
            let worker = self.clone();
            std::thread::spawn(move || worker.run());
            state.has_thread = true;
        }
        self.changed.notify_all();
    }

    fn run(&self) {
        while self.wait_for_work() {
            // The group is taken only once other writers are done, so that saves which come
            // meanwhile share its commit, and an interrupted one can still be withdrawn.
            let is_free = self.wait_for_other_writers();
            let mut logs = self.logs.lock();
            logs.rotate();
            let group = self.state.lock().list.take_group();
            drop(logs);

            let results = match is_free {
                Ok(()) => self.commit(&group),
                Err(error) => vec![Err(error); group.len()],
            };
            self.conclude(group, results);
        }
    }

    /// Waits until a commit is due. Returns false, and gives up the thread, if none will be.
    fn wait_for_work(&self) -> bool {
        let mut state = self.state.lock();
        while !state.is_closed {
            if state.list.has_due(|_, _| true) {
                return true;
            }
            let Some(last_deferred) = state.last_deferred else { break };
            if last_deferred.elapsed() >= IDLE_TIME {
                state.last_deferred = None;
                state.list.make_deferred_due();
            } else {
                self.changed.wait_until(&mut state, last_deferred + IDLE_TIME);
            }
        }
        state.has_thread = false;
        false
    }

    fn wait_for_other_writers(&self) -> Result<()> {
        match self.source.locate(&self.container)? {
            Location::Inside(container, _) => container.lock().map(drop),
            _ => Err(Error::not_found()),
        }
    }

    fn commit(&self, group: &Group) -> Vec<SaveResult> {
        let requests: Vec<&[Edit]> = group.iter().map(|(_, it)| &it.request.edits[..]).collect();
        let note_version = |file: &OpenFile| {
            if let Ok(stamp) = Stamp::of(file) {
                self.logs.lock().note_version(stamp);
            }
        };
        catch_unwind(AssertUnwindSafe(|| commit_group(&self.source, &requests, &note_version)))
            .unwrap_or_else(|_| vec![Err(Error::internal("it ended in a panic")); group.len()])
    }

    /// Hands out the results of a group, and takes its entries out of the list.
    fn conclude(&self, group: Group, results: Vec<SaveResult>) {
        let mut outcomes: Vec<&Arc<Outcome>> = results.iter().flatten().collect();
        outcomes.dedup_by(|a, b| Arc::ptr_eq(a, b));
        for outcome in outcomes {
            (self.observer)(outcome);
        }

        let mut ended = Vec::new();
        for ((number, entry), result) in group.into_iter().zip(results) {
            if result.is_err() && entry.is_blocked() && self.lacks_its_node(&entry) {
                self.state.lock().list.block_again(number);
                continue;
            }
            self.announce(number, &entry, &result);
            ended.push((number, entry, result));
        }
        self.unblock_ready();

        // The logs go before any program is answered. Otherwise a crash could bring an old save
        // back over one that was accepted after it.
        let mut logs = self.logs.lock();
        let numbers: Vec<u64> = ended.iter().map(|(number, ..)| *number).collect();
        self.remove_needless_logs(&mut logs, &numbers);
        let mut state = self.state.lock();
        for (number, entry, result) in ended {
            state.list.remove(number);
            match (&entry.wait, result) {
                (Wait::Awaited, result) => {
                    state.results.insert(number, result);
                }
                (Wait::Deferred { .. }, Err(error)) => {
                    let count = state.deferred_failures.as_ref().map_or(0, |(count, _)| *count);
                    state.deferred_failures = Some((count + 1, error));
                }
                _ => {}
            }
        }
        self.changed.notify_all();
    }

    /// Tells whoever accepted a save what became of it, and drops the blocked saves that it overrules.
    fn announce(&self, number: u64, entry: &PendingSave, result: &SaveResult) {
        let mut state = self.state.lock();
        state.list.stop_showing(number);
        if result.is_ok() {
            for edit in &entry.request.edits {
                state.list.remove_blocked(&edit.path, number);
            }
        }
        drop(state);

        match &entry.wait {
            Wait::Awaited => {}
            Wait::Deferred { callback, log, .. } => {
                if !callback(result) {
                    self.logs.lock().abandon(*log);
                }
            }
            Wait::Blocked { callback, .. } => {
                callback(result);
            }
        }
    }

    /// Removes the logs that only the entries with the `ended` numbers, which are sorted, still need.
    pub fn remove_needless_logs(&self, logs: &mut Logs, ended: &[u64]) {
        let mut oldest_needed: Option<u64> = None;
        let mut has_blocked = false;
        for (number, entry) in self.state.lock().list.entries() {
            match entry.wait {
                _ if ended.binary_search(&number).is_ok() => {}
                Wait::Deferred { log, .. } => {
                    oldest_needed = Some(oldest_needed.map_or(log, |oldest| oldest.min(log)));
                }
                Wait::Blocked { .. } => has_blocked = true,
                Wait::Awaited => {}
            }
        }
        let mut removed = logs.remove_deferred(oldest_needed);
        if !has_blocked {
            removed = removed.and(logs.remove_blocked());
        }
        if let Err(error) = removed {
            log::warn!("cannot remove the log of saves that are done: {error}");
        }
    }

    /// Makes the blocked entries due whose nodes have come, by whichever way.
    pub fn unblock_ready(&self) {
        let blocked = self.state.lock().list.idle_blocked();
        for (number, entry) in blocked {
            if !self.lacks_its_node(&entry) {
                self.state.lock().list.unblock(number);
            }
        }
    }

    /// Returns whether a blocked entry must go on waiting. After an error it is tried, and so meets
    /// that error.
    fn lacks_its_node(&self, entry: &PendingSave) -> bool {
        let Ok(Location::Inside(container, inner)) = self.source.locate(entry.path()) else {
            return false;
        };
        let target = container.version().and_then(|version| version.view.target(inner));
        matches!(target, Ok(Some(Target { after: Some(_), .. })))
    }
}
