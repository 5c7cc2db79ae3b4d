//! Counts slow saves that come in a row, so that `relicfs status` can suggest `--batch`.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A save that takes this long is slow.
const SLOW_SAVE: Duration = Duration::from_millis(100);
/// Saves that are further apart than this come from a person, and not from a script.
const RUN_GAP: Duration = Duration::from_secs(10);

/// The latest run of slow saves.
#[derive(Default)]
pub struct SlowSaves {
    run: Mutex<Option<SlowRun>>,
}

struct SlowRun {
    count: u32,
    ended: Instant,
}

impl SlowSaves {
    /// Notes a save that began at `started`, and has just ended.
    pub fn note_save(&self, started: Instant) {
        if started.elapsed() < SLOW_SAVE {
            return;
        }
        let mut run = self.run.lock();
        let count = match &*run {
            Some(run) if started.saturating_duration_since(run.ended) < RUN_GAP => run.count + 1,
            _ => 1,
        };
        *run = Some(SlowRun { count, ended: Instant::now() });
    }

    pub fn count(&self) -> u32 {
        self.run.lock().as_ref().map_or(0, |run| run.count)
    }
}
