//! Spreads independent jobs over the cores.
//!
//! Each call starts threads of its own. In a shared pool such as rayon's, the jobs of one slow
//! archive would hold up those of every other.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};

thread_local! {
    /// Whether this thread is one of those that already fill the cores.
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs `here` on this thread and `beside` on another core, if there is one.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    if cores() == 1 {
        return (here(), beside());
    }
    thread::scope(|scope| {
        let helper = scope.spawn(beside);
        (here(), wait_for(helper))
    })
}

/// Runs `job(0)` to `job(count - 1)`, starting them in that order, and returns their results in
/// it. A job that calls this itself gets no further threads.
pub fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let threads = cores().min(count);
    if threads <= 1 || IS_WORKER.get() {
        return (0..count).map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let _worker = WorkerGuard::enter();
        let mut done = Vec::new();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= count {
                return done;
            }
            done.push((number, job(number)));
        }
    };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut done = work();
        for helper in helpers {
            done.extend(wait_for(helper));
        }
        done
    });
    done.sort_unstable_by_key(|(number, _)| *number);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Returns a thread's result, or goes on with its panic.
fn wait_for<T>(helper: ScopedJoinHandle<T>) -> T {
    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Marks this thread as a worker until it is dropped, even by a panic.
struct WorkerGuard;

impl WorkerGuard {
    fn enter() -> Self {
        IS_WORKER.set(true);
        Self
    }
}

impl Drop for WorkerGuard {
    fn drop(&mut self) {
        IS_WORKER.set(false);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn jobs_that_wait_on_every_core_hold_up_no_other_call() {
        let all_started = Barrier::new(cores() + 1);
        let may_end = Barrier::new(cores() + 1);
        thread::scope(|scope| {
            scope.spawn(|| map(cores(), |_| (all_started.wait(), may_end.wait())));
            all_started.wait();
            assert_eq!(map(3, |n| n * 2), [0, 2, 4]);
            may_end.wait();
        });
    }

    #[test]
    fn a_nested_call_stays_on_its_thread() {
        let stays = |_| {
            let outer = thread::current().id();
            map(4, |_| thread::current().id()).iter().all(|&inner| inner == outer)
        };
        assert_eq!(map(2, stays), [true, true]);
    }
}
