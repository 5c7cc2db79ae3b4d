//! What has happened to a source since it was opened, for the log and for `relicfs status`.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::text::plain;

/// Older events are in the log.
const REMEMBERED: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub path: String,
    pub message: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Events {
    /// How many saves have changed an archive or a movie.
    pub saves: u64,
    /// The latest of them.
    pub saved: VecDeque<String>,
    pub warnings: VecDeque<Warning>,
}

#[derive(Default)]
pub struct Journal(Mutex<Events>);

impl Journal {
    pub fn saved(&self, path: &Path) {
        log::info!("{}: saved", plain(path));
        let mut events = self.0.lock();
        events.saves += 1;
        remember(&mut events.saved, plain(path));
    }

    /// Says a thing once, however often it is noticed.
    pub fn warn(&self, path: &Path, message: impl Display) {
        let warning = Warning { path: plain(path), message: message.to_string() };
        let mut events = self.0.lock();
        if !events.warnings.contains(&warning) {
            log::warn!("{}: {}", warning.path, warning.message);
            remember(&mut events.warnings, warning);
        }
    }

    pub fn events(&self) -> Events {
        self.0.lock().clone()
    }
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == REMEMBERED {
        list.pop_front();
    }
    list.push_back(item);
}
