//! Runs the requests that may wait for a commit, each on a thread of its own. However many wait,
//! FUSE's threads stay free for the rest.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use fuser::Errno;
use parking_lot::RwLock;

use super::process;
use super::replies::errno;
use crate::error::Result;
use crate::mount::workspace::Workspace;
use crate::tree::pending::{INTERRUPT_POLL, Interrupt};

/// Makes a call for the kernel. A panic costs one request, and not its thread.
pub fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T, Errno> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(outcome) => outcome.map_err(|error| errno(&error)),
        Err(_) => Err(Errno::EIO),
    }
}

/// The requests that run on threads of their own.
pub struct WaitingRequests {
    workspace: Arc<Workspace>,
    /// Each request holds this for reading, so that taking it for writing waits for them all.
    running: RwLock<()>,
    is_ending: AtomicBool,
}

impl WaitingRequests {
    pub fn new(workspace: Arc<Workspace>) -> Arc<Self> {
        Arc::new(Self { workspace, running: RwLock::new(()), is_ending: AtomicBool::new(false) })
    }

    /// Makes a call on behalf of the process `pid`, and then answers with its outcome.
    pub fn spawn<T>(
        self: &Arc<Self>,
        pid: u32,
        call: impl FnOnce(&Workspace, Interrupt) -> Result<T> + Send + 'static,
        answer: impl FnOnce(Result<T, Errno>) + Send + 'static,
    ) {
        let this = self.clone();
        let started = Instant::now();
        // If no thread can be made, dropping the reply answers with EIO.
        let _ = std::thread::Builder::new().spawn(move || {
            let _running = this.running.read();
            // A save that has hardly waited goes through, whatever signal has come.
            let interrupt = || {
                started.elapsed() >= INTERRUPT_POLL
                    && (this.is_ending.load(Ordering::Relaxed) || process::is_asked_to_stop(pid))
            };
            answer(guarded(|| call(&this.workspace, &interrupt)));
        });
    }

    /// Interrupts the requests that wait, and returns once those that are committing have ended.
    pub fn end(&self) {
        self.is_ending.store(true, Ordering::Relaxed);
        drop(self.running.write());
    }
}
