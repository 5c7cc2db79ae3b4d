//! Records the saves and warnings of a source, for the log and for `relicfs status`.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::text::escaped;

/// How many events of each kind are remembered. Older ones are in the log.
const MAX_EVENTS: usize = 200;

/// Reports an operation that succeeded, but not exactly as it was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// The path in the tree that it is about.
    pub path: String,
    /// What happened, in a sentence for people.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(path: &Path, message: impl Display) -> Self {
        Self { path: escaped(path), message: message.to_string() }
    }
}

/// What has happened since the source was opened.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Events {
    /// How many saved files have changed a container.
    pub saves: u64,
    /// The paths of the most recently saved files.
    pub saved: VecDeque<String>,
    pub warnings: VecDeque<Warning>,
}

#[derive(Default)]
pub struct Journal {
    events: Mutex<Events>,
    /// The warnings that [`Journal::summarize`] is holding back from the log.
    held: Mutex<Option<Vec<Warning>>>,
}

impl Journal {
    pub fn record_save(&self, path: &Path) {
        log::info!("{}: saved", escaped(path));
        let mut events = self.events.lock();
        events.saves += 1;
        remember(&mut events.saved, escaped(path));
    }

    pub fn warn(&self, path: &Path, message: impl Display) {
        self.add(Warning::new(path, message));
    }

    /// Logs a warning, unless it is among the remembered ones.
    pub fn add(&self, warning: Warning) {
        let mut events = self.events.lock();
        if !events.warnings.contains(&warning) {
            match &mut *self.held.lock() {
                Some(held) => held.push(warning.clone()),
                None => log::warn!("{}: {}", warning.path, warning.message),
            }
            remember(&mut events.warnings, warning);
        }
    }

    /// Does some work, and then logs its warnings with one line for each kind.
    pub fn summarize<T>(&self, work: impl FnOnce() -> T) -> T {
        *self.held.lock() = Some(Vec::new());
        let outcome = work();
        let held = self.held.lock().take().unwrap_or_default();
        for line in summary(held) {
            log::warn!("{line}");
        }
        outcome
    }

    /// Returns every warning so far of the work that [`Self::summarize`] is doing.
    pub fn held_warnings(&self) -> Vec<Warning> {
        self.held.lock().clone().unwrap_or_default()
    }

    pub fn events(&self) -> Events {
        self.events.lock().clone()
    }
}

/// Returns a line for each kind of warning. Those of one kind differ only in their numbers, and
/// the one whose last number is greatest is shown, since that gives the size of an error.
fn summary(warnings: Vec<Warning>) -> Vec<String> {
    const NAMED: usize = 3;
    let (mut kinds, mut places) = (Vec::<Vec<Warning>>::new(), HashMap::new());
    for warning in warnings {
        // Leaving out "s" makes "1 pixel" and "2 pixels" one kind.
        let kind = warning.message.replace(|c: char| c.is_ascii_digit() || c == 's', "");
        let place = *places.entry(kind).or_insert(kinds.len());
        kinds.resize_with(kinds.len().max(place + 1), Vec::new);
        kinds[place].push(warning);
    }
    let numbers_from_last = |warning: &Warning| -> Vec<u64> {
        warning
            .message
            .rsplit(|c: char| !c.is_ascii_digit())
            .filter_map(|it| it.parse().ok())
            .collect()
    };
    let mut lines = Vec::new();
    for mut alike in kinds {
        alike.sort_by_cached_key(|warning| Reverse(numbers_from_last(warning)));
        let mut line = format!("{}: {}", alike[0].path, alike[0].message);
        if alike.len() > 1 {
            let named: Vec<&str> = alike[1..].iter().take(NAMED).map(|it| &*it.path).collect();
            let more = if alike.len() > NAMED + 1 { ", ..." } else { "" };
            line += &format!(" ({} files in all, also {}{more})", alike.len(), named.join(", "));
        }
        lines.push(line);
    }
    lines
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_EVENTS {
        list.pop_front();
    }
    list.push_back(item);
}
