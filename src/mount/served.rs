//! Remembers which versions of its files a mount has handed out, to know what a save was made from.
//!
//! A saved file does not say that. An editor may hold the first version for hours while a file
//! manager reads every later one. So a save counts as made from the first, unless the program that
//! saves is the one that read the latest. A file that was never read is made from no version.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

use crate::tree::cache::digest_of;

/// The versions that have been handed out. To save memory, a version is known by its container's
/// modification time, and a path by its hash.
pub struct ServedVersions {
    /// When the mount began. This stands for every version from before then.
    started: SystemTime,
    reads: Mutex<Reads>,
}

#[derive(Default)]
struct Reads {
    /// The paths that were saved before they had been handed out.
    unread: HashSet<u64>,
    /// The paths that have been handed out in a version from before the mount began.
    early: HashSet<u64>,
    /// The paths that have been handed out in later versions.
    later: HashMap<u64, LaterReads>,
}

/// The first and the last version of one path that were opened, and the process that opened the last.
struct LaterReads {
    first: SystemTime,
    last: SystemTime,
    last_reader: u32,
}

impl ServedVersions {
    pub fn new(started: SystemTime) -> Self {
        Self { started, reads: Mutex::default() }
    }

    /// Notes that the process `pid` has opened a file in the version that has this time.
    pub fn note_open(&self, path: &Path, version: SystemTime, pid: u32) {
        let key = digest_of(&path);
        let mut reads = self.reads.lock();
        if version <= self.started {
            reads.early.insert(key);
        } else {
            let first = reads.later.get(&key).map_or(version, |later| later.first);
            reads.later.insert(key, LaterReads { first, last: version, last_reader: pid });
        }
    }

    /// Returns the time of the version that a save by the process `pid` counts as made from.
    pub fn base_of_save(&self, path: &Path, pid: u32) -> SystemTime {
        let key = digest_of(&path);
        let mut reads = self.reads.lock();
        match reads.later.get(&key) {
            // The kernel gives 0 for every process that it cannot name.
            Some(later) if pid != 0 && later.last_reader == pid => later.last,
            _ if reads.unread.contains(&key) => UNIX_EPOCH,
            _ if reads.early.contains(&key) => self.started,
            Some(later) => later.first,
            None => {
                // The program that saves holds its own version from now on, whatever is read later.
                reads.unread.insert(key);
                UNIX_EPOCH
            }
        }
    }
}
