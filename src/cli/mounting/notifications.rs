//! Decides which events on a mount are worth a desktop notification, and words them.
//!
//! GIMP ignores a failed `close`, and shows no warning of ours. Its user would otherwise think that
//! every save had worked. See "Notifications" in docs/saving.md.

use std::collections::{BTreeMap, HashSet};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::desktop;
use crate::mount::{KeptFile, Leftovers, Notice, Refusal, Workspace};
use crate::text::counted;
use crate::warning::{Warning, WarningKind};

/// Events of one topic that follow each other within this time are one burst.
const BURST_GAP: Duration = Duration::from_secs(2);
/// A burst's notification waits this long, so that it can count the events that come at once.
const DELAY: Duration = Duration::from_millis(400);
/// An editor may rename its temporary file this long after it has last written anything.
const RENAME_TIME: Duration = Duration::from_millis(1500);
/// A colour is visibly wrong if its red, green or blue is off by this much.
const VISIBLE_ERROR: u64 = 32;
/// The notification at the end of a mount names this many files.
const NAMED_FILES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Refused,
    Misnamed,
    StopsGame,
    Altered,
}

impl Topic {
    /// Returns the topic of a warning that is worth an interruption.
    fn of(warning: &Warning) -> Option<Self> {
        use WarningKind::*;
        match warning.kind {
            StopsGame | TallerThanScreen => Some(Self::StopsGame),
            ApproximatedColors if warning.amount >= VISIBLE_ERROR => Some(Self::Altered),
            SoundLength if warning.amount > 0 => Some(Self::Altered),
            ColormapNotSaved | SolidSprite | LostTransparency | OutdatedColors
            | UndefinedEntries | StrayPaint | OutdatedSheet => Some(Self::Altered),
            _ => None,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Refused => "Not saved",
            Self::Misnamed => "Not in the game",
            Self::StopsGame => "This would stop the game",
            Self::Altered => "Not saved as it was made",
        }
    }
}

/// A run of events of one topic, for which the first one stands.
struct Burst {
    path: String,
    text: String,
    /// The paths of all its events.
    paths: HashSet<String>,
    /// When to show it. This is `None` once it has been shown.
    due: Option<Instant>,
    latest: Instant,
}

struct Notifier {
    workspace: Weak<Workspace>,
    bursts: BTreeMap<Topic, Burst>,
    /// When to look for files that were saved under a wrong name.
    search_due: Option<Instant>,
    /// Those that the last search found. Each is notified once, however often it is saved.
    misnamed: HashSet<String>,
}

/// Starts a thread that notifies the user of what happens on a mount, if a desktop is running.
pub fn start(workspace: &Arc<Workspace>) {
    if !desktop::is_running() {
        return;
    }
    let notices = workspace.subscribe();
    let mut notifier = Notifier {
        workspace: Arc::downgrade(workspace),
        bursts: BTreeMap::new(),
        search_due: None,
        misnamed: HashSet::new(),
    };
    std::thread::spawn(move || notifier.run(&notices));
}

impl Notifier {
    fn run(&mut self, notices: &Receiver<Notice>) {
        loop {
            let next = self.bursts.values().filter_map(|burst| burst.due).chain(self.search_due);
            let wait = next.min().map_or(Duration::MAX, |due| due - Instant::now());
            match notices.recv_timeout(wait) {
                Ok(Notice::Refused(Refusal { path, cause, kept })) => {
                    let kept = kept.map(|kept| format!("\nYour file is kept as {kept}"));
                    self.add(Topic::Refused, path, cause + &kept.unwrap_or_default());
                }
                Ok(Notice::Warned(warnings)) => self.add_warnings(warnings),
                Ok(Notice::Written) => self.search_due = Some(Instant::now() + RENAME_TIME),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if self.search_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.add_misnamed_files();
            }
            self.show_due_bursts();
        }
    }

    fn add(&mut self, topic: Topic, path: String, text: String) {
        let now = Instant::now();
        self.bursts.retain(|_, burst| burst.due.is_some() || now - burst.latest < BURST_GAP);
        let burst = self.bursts.entry(topic).or_insert(Burst {
            path: path.clone(),
            text,
            paths: HashSet::new(),
            due: Some(now + DELAY),
            latest: now,
        });
        burst.paths.insert(path);
        burst.latest = now;
    }

    /// Adds the warnings of one commit, with the worst first.
    fn add_warnings(&mut self, mut warnings: Vec<Warning>) {
        warnings.sort_by_key(|warning| std::cmp::Reverse(warning.amount));
        let kept = warnings.iter().find(|warning| warning.kind == WarningKind::KeptVersion);
        let kept = kept.map(|kept| format!("\n{}", kept.message)).unwrap_or_default();
        for warning in warnings {
            if let Some(topic) = Topic::of(&warning) {
                self.add(topic, warning.path, warning.message + &kept);
            }
        }
    }

    fn add_misnamed_files(&mut self) {
        let Some(workspace) = self.workspace.upgrade() else { return };
        let known = std::mem::take(&mut self.misnamed);
        for (path, reason) in workspace.misnamed_files() {
            self.misnamed.insert(path.clone());
            if !known.contains(&path) {
                self.add(Topic::Misnamed, path, reason);
            }
        }
    }

    fn show_due_bursts(&mut self) {
        for (topic, burst) in &mut self.bursts {
            if burst.due.take_if(|due| *due <= Instant::now()).is_none() {
                continue;
            }
            let mut text = burst.text.clone();
            if burst.paths.len() > 1 {
                text += "\nThere are more files like this, which `relicfs status` lists";
            }
            desktop::notify(&format!("{}: {}", topic.title(), burst.path), &text);
        }
    }
}

/// Notifies the user of the work that an ended mount has left in no archive.
pub fn report_end(leftovers: &Leftovers) {
    let mut lines = Vec::new();
    for Refusal { path, kept, .. } in &leftovers.refusals {
        lines.push(match kept {
            Some(kept) => format!("{path} is kept as {kept}"),
            None => format!("{path} was refused"),
        });
    }
    let misnamed = leftovers.scratch.iter().filter(|file| file.should_be.is_some());
    for KeptFile { path, kept, .. } in leftovers.unsaved.iter().chain(misnamed) {
        lines.push(format!("{path} is kept as {kept}"));
    }
    if !lines.is_empty() {
        let title = format!("Unmounted, with {} not in the game", counted(lines.len(), "file"));
        lines.truncate(NAMED_FILES);
        desktop::notify(&title, &lines.join("\n"));
    }
}
