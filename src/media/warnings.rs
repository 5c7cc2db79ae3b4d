//! Collects the warnings of one conversion.

use crate::error::{Result, ensure};

/// The warnings that the user should see about one conversion.
#[derive(Debug, Default)]
pub struct Warnings {
    /// Whether an inexact result is an error, as it is with `--strict`.
    pub strict: bool,
    /// Whether a picture's new size is expected, so that it needs no warning.
    pub allows_new_size: bool,
    pub messages: Vec<String>,
}

impl Warnings {
    pub fn new(strict: bool) -> Self {
        Self { strict, ..Self::default() }
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.messages.push(warning.into());
    }

    /// Warns that `problem` prevents an exact result, and that `remedy` was used. In strict mode it
    /// fails instead.
    pub fn approximate(&mut self, problem: &str, remedy: &str) -> Result<()> {
        ensure!(!self.strict, invalid, "{problem}, which --strict refuses");
        self.warn(format!("{problem}; {remedy}"));
        Ok(())
    }
}
