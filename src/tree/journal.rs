//! Records the saves and warnings of a source, for the log and for `relicfs status`.

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

#[cfg(feature = "mount")]
use crate::text::escaped;
use crate::warning::{Note, Warning, WarningKind};

/// How many saved paths are remembered. Older ones are in the log.
#[cfg(feature = "mount")]
const REMEMBERED_SAVES: usize = 200;

/// What has happened since the source was opened.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Events {
    /// How many saved files have changed a container.
    pub saves: u64,
    /// The paths of the most recently saved files.
    pub saved: VecDeque<String>,
    /// Every warning, once.
    pub warnings: Vec<Warning>,
}

#[derive(Default)]
pub struct Journal {
    events: Mutex<Events>,
    known_warnings: Mutex<HashSet<Warning>>,
}

impl Journal {
    #[cfg(feature = "mount")]
    pub fn record_save(&self, path: &Path) {
        log::info!("{}: saved", escaped(path));
        let mut events = self.events.lock();
        events.saves += 1;
        if events.saved.len() == REMEMBERED_SAVES {
            events.saved.pop_front();
        }
        events.saved.push_back(escaped(path));
    }

    pub fn warn(&self, path: &Path, kind: WarningKind, message: impl Display) {
        self.add(Note::new(kind, message).at(path));
    }

    /// Logs a warning and remembers it, unless it has been given before.
    pub fn add(&self, warning: Warning) {
        let is_new = self.known_warnings.lock().insert(warning.clone());
        if is_new {
            log::warn!("{}: {}", warning.path, warning.message);
            self.events.lock().warnings.push(warning);
        }
    }

    /// Withdraws warnings that no longer hold. The log keeps them.
    #[cfg(feature = "mount")]
    pub fn forget(&self, warnings: &[Warning]) {
        let forgotten: HashSet<&Warning> = warnings.iter().collect();
        self.known_warnings.lock().retain(|warning| !forgotten.contains(warning));
        self.events.lock().warnings.retain(|warning| !forgotten.contains(warning));
    }

    #[cfg(feature = "cli")]
    pub fn events(&self) -> Events {
        self.events.lock().clone()
    }
}
