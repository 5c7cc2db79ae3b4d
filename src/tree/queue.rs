//! Queues the saves into one container, so that those that wait together share one rewrite.
//!
//! A thread of the queue's own does the commits, and lives only while there is work. It takes the
//! waiting requests once it has the container's lock, and not before.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::container::{Committed, Container, Version};
use super::edit::{Plan, Save};
use crate::error::{Error, Result};

/// How often a waiting thread asks whether it has been interrupted.
pub const INTERRUPT_POLL: Duration = Duration::from_millis(50);

/// Returns true once the program that waits for a save has been told to stop.
pub type Interrupt<'a> = &'a dyn Fn() -> bool;

/// The result of a request. Requests that were committed together share one `Committed`.
pub type Verdict = Result<Arc<Committed>>;

pub struct SaveQueue {
    container: Arc<Container>,
    state: Mutex<State>,
    answered: Condvar,
}

#[derive(Default)]
struct State {
    /// The requests that no commit has taken yet, by their numbers, which count up.
    waiting: BTreeMap<u64, Request>,
    verdicts: HashMap<u64, Verdict>,
    next_number: u64,
    has_thread: bool,
}

/// Saves that succeed or fail together.
struct Request {
    saves: Vec<Save>,
    /// The most requests, itself included, that it may share a commit with.
    max_group: usize,
}

/// The requests that one commit has taken.
type Group = BTreeMap<u64, Request>;

pub fn interrupted() -> Error {
    Error::system(io::ErrorKind::Interrupted, "the program was stopped while its save waited")
}

impl SaveQueue {
    pub fn new(container: Arc<Container>) -> Arc<Self> {
        Arc::new(Self { container, state: Mutex::default(), answered: Condvar::new() })
    }

    /// Commits requests in their order, and returns a verdict for each. The saves of one request
    /// are all or nothing. An interrupt withdraws the requests whose commit has not begun.
    pub fn commit(
        self: &Arc<Self>,
        requests: Vec<Vec<Save>>,
        interrupt: Interrupt,
    ) -> Vec<Verdict> {
        let mut state = self.state.lock();
        let numbers = state.next_number..state.next_number + requests.len() as u64;
        state.next_number = numbers.end;
        for (number, saves) in numbers.clone().zip(requests) {
            state.waiting.insert(number, Request { saves, max_group: usize::MAX });
        }
        if !state.has_thread && !numbers.is_empty() {
            let queue = self.clone();
            std::thread::spawn(move || queue.run());
            state.has_thread = true;
        }

        let mut verdicts = Vec::new();
        for number in numbers {
            verdicts.push(loop {
                if let Some(verdict) = state.verdicts.remove(&number) {
                    break verdict;
                }
                if interrupt() && state.waiting.remove(&number).is_some() {
                    break Err(interrupted());
                }
                self.answered.wait_for(&mut state, INTERRUPT_POLL);
            });
        }
        verdicts
    }

    /// Commits until no request is waiting.
    fn run(&self) {
        loop {
            let mut group = None;
            let commit = || self.container.save(|version| self.plan(version, &mut group));
            let outcome = catch_unwind(AssertUnwindSafe(commit))
                .unwrap_or_else(|_| Err(Error::internal("it ended in a panic")));
            // An error from before the plan, such as a missing file, is every request's error.
            let group = group.unwrap_or_else(|| std::mem::take(&mut self.state.lock().waiting));
            if !self.answer(group, outcome.map(Arc::new)) {
                return;
            }
        }
    }

    /// Hands out a commit's verdict. Returns whether more requests are waiting.
    fn answer(&self, group: Group, verdict: Verdict) -> bool {
        let mut state = self.state.lock();
        // A fault such as a full archive may be one request's alone. Halving the group finds it.
        let is_split = group.len() > 1 && verdict.as_ref().is_err_and(|error| !error.is_system());
        let max_group = group.len() / 2;
        for (number, request) in group {
            if is_split {
                state.waiting.insert(number, Request { max_group, ..request });
            } else {
                state.verdicts.insert(number, verdict.clone());
            }
        }
        self.answered.notify_all();
        state.has_thread = !state.waiting.is_empty();
        state.has_thread
    }

    /// Plans a group, which it first takes from the queue unless an earlier try has. Requests with
    /// a bad file go back to be tried alone, so that only their own faults can fail them.
    fn plan(&self, version: &Version, group: &mut Option<Group>) -> Result<Arc<Plan>> {
        let editor = version.view.editor()?;
        let group = group.get_or_insert_with(|| {
            take_group(&mut self.state.lock().waiting, |save| editor.affects_others(save.target.id))
        });
        loop {
            let saves: Vec<Save> = group.values().flat_map(|it| it.saves.clone()).collect();
            let plan = self.container.plan_saves(version, &saves)?;
            let Some((file, error)) = plan.errors.first() else { return Ok(Arc::new(plan)) };
            if group.len() == 1 {
                let is_one_of_many = saves.len() > 1 || saves[0].target != *file;
                return Err(if is_one_of_many {
                    error.clone().within(&file.path)
                } else {
                    error.clone()
                });
            }
            let bad: HashSet<_> = plan.errors.iter().map(|(file, _)| file.id).collect();
            let mut state = self.state.lock();
            for (number, request) in std::mem::take(group) {
                if request.saves.iter().any(|save| bad.contains(&save.target.id)) {
                    state.waiting.insert(number, Request { max_group: 1, ..request });
                } else {
                    group.insert(number, request);
                }
            }
        }
    }
}

/// Takes the first requests, as far as they can share a commit. Two saves of one file cannot.
fn take_group(waiting: &mut Group, must_be_alone: impl Fn(&Save) -> bool) -> Group {
    let (mut group, mut files, mut max_group) = (Group::new(), HashSet::new(), usize::MAX);
    while let Some(next) = waiting.first_entry() {
        let request = next.get();
        max_group = max_group.min(request.max_group);
        if request.saves.iter().any(&must_be_alone) {
            max_group = 1;
        }
        let is_repeat = request.saves.iter().any(|save| files.contains(&save.target.id));
        if group.len() >= max_group || is_repeat {
            break;
        }
        files.extend(request.saves.iter().map(|save| save.target.id));
        group.insert(*next.key(), next.remove());
    }
    group
}
