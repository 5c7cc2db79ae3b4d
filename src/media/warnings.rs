//! Collects the warnings of one conversion.

use std::fmt::Display;

use crate::warning::{Note, WarningKind};

/// The warnings that the user should see about one conversion.
#[derive(Debug, Default)]
pub struct Warnings {
    pub notes: Vec<Note>,
}

impl Warnings {
    pub fn push(&mut self, note: Note) {
        self.notes.push(note);
    }

    /// Adds a warning that has no amount.
    pub fn warn(&mut self, kind: WarningKind, message: impl Display) {
        self.push(Note::new(kind, message));
    }
}
