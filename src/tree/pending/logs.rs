//! Keeps the logs of one container's accepted saves, and removes each once it is not needed.

use std::collections::VecDeque;

use super::log::{Log, LogHeader, LoggedSave, Stamp};
use crate::blob::Blob;
use crate::error::Result;
use crate::store::state::StateDir;

pub struct Logs {
    state_dir: StateDir,
    header: LogHeader,
    /// The logs of deferred saves, each with its number, and with the oldest first.
    deferred: VecDeque<(u64, Log)>,
    /// The number of the log that takes the next deferred save.
    current: u64,
    /// The log of the blocked saves. It names no version, so they are never committed after a crash,
    /// only kept and named.
    blocked: Option<Log>,
    /// The version that our latest commit has installed, or is about to.
    latest_version: Option<Stamp>,
}

impl Logs {
    pub fn new(state_dir: StateDir, header: LogHeader) -> Self {
        let deferred = VecDeque::new();
        Self { state_dir, header, deferred, current: 0, blocked: None, latest_version: None }
    }

    /// Logs a save that was checked against `version`. Returns its log's number, and its content
    /// as a range of that log.
    pub fn add_deferred(&mut self, save: &LoggedSave, version: Stamp) -> Result<(u64, Blob)> {
        if self.deferred.back().is_none_or(|(number, _)| *number != self.current) {
            self.deferred.push_back((self.current, Log::create(&self.state_dir, &self.header)?));
        }
        let (number, log) = self.deferred.back_mut().expect("it was just made");
        log.add_version(version)?;
        if let Some(latest) = self.latest_version {
            log.add_version(latest)?;
        }
        Ok((*number, log.add_save(save)?))
    }

    /// Logs a blocked save, and returns its content as a range of the log.
    pub fn add_blocked(&mut self, save: &LoggedSave) -> Result<Blob> {
        let log = match self.blocked.take() {
            Some(log) => log,
            None => Log::create(&self.state_dir, &self.header)?,
        };
        self.blocked.insert(log).add_save(save)
    }

    /// Has later saves go to a new log, so that the present one can go when its own are committed.
    pub fn rotate(&mut self) {
        self.current += 1;
    }

    /// Notes a commit of ours, so that after a crash it does not pass for another program's.
    pub fn note_version(&mut self, stamp: Stamp) {
        self.latest_version = Some(stamp);
        for (_, log) in &mut self.deferred {
            // Without the note, a recovery keeps the saves as files in place of committing them.
            let _ = log.add_version(stamp);
        }
    }

    /// Lets go of a log without removing it, because it has the only copy of a refused save.
    pub fn abandon(&mut self, number: u64) {
        self.deferred.retain(|(other, _)| *other != number);
    }

    /// Removes the logs that are older than `oldest_needed`, or all if that is `None`. They go in
    /// order, since an old log that outlived a newer one would undo it.
    pub fn remove_deferred(&mut self, oldest_needed: Option<u64>) -> Result<()> {
        while let Some((number, log)) = self.deferred.front()
            && oldest_needed.is_none_or(|needed| *number < needed)
        {
            log.remove()?;
            self.deferred.pop_front();
        }
        Ok(())
    }

    pub fn remove_blocked(&mut self) -> Result<()> {
        self.blocked.take().map_or(Ok(()), |log| log.remove())
    }
}
