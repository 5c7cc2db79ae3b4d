//! Checks what a program printed, and how it ended.

use std::fmt;
use std::process::Output;

use serde_json::Value;

/// A program that has ended. The assertions return it, so that they can be chained.
pub struct Finished {
    command: String,
    output: Output,
    /// The commands of a script that failed, as `prelude.sh` noted them.
    failures: String,
}

impl Finished {
    pub(super) fn new(command: &str, output: Output, failures: String) -> Self {
        Self { command: command.to_owned(), output, failures }
    }

    pub fn succeeded(&self) -> bool {
        self.output.status.success()
    }

    /// Returns its standard output.
    pub fn bytes(self) -> Vec<u8> {
        self.output.stdout
    }

    /// Returns its standard output as text, without the last line end.
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.stdout).trim_end().to_owned()
    }

    /// Returns its standard error as text, without the last line end.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.output.stderr).trim_end().to_owned()
    }

    /// Returns its standard output, followed by its standard error.
    pub fn said(&self) -> String {
        let both = [&self.output.stdout[..], &self.output.stderr[..]].concat();
        String::from_utf8_lossy(&both).trim_end().to_owned()
    }

    /// Returns the lines of its standard output.
    pub fn lines(&self) -> Vec<String> {
        self.stdout().lines().map(String::from).collect()
    }

    /// Parses its standard output.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_slice(&self.output.stdout) {
            Ok(value) => value,
            Err(error) => panic!("the output is not JSON: {error}\n{self}"),
        }
    }

    /// Returns the path that follows the words "kept as" in what it said.
    #[track_caller]
    pub fn kept_path(&self) -> String {
        let said = self.said();
        let Some((_, rest)) = said.split_once("kept as ") else {
            panic!("it named no kept file\n{self}");
        };
        rest.split([' ', ',', '\n']).next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn assert_code(self, code: i32) -> Self {
        assert_eq!(self.output.status.code(), Some(code), "{self}");
        self
    }

    /// Checks that one of its outputs contains `part`.
    #[track_caller]
    pub fn assert_says(self, part: &str) -> Self {
        assert!(self.said().contains(part), "it did not say {part:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn assert_does_not_say(self, part: &str) -> Self {
        assert!(!self.said().contains(part), "it said {part:?}\n{self}");
        self
    }

    /// Checks that it printed nothing to its standard error.
    #[track_caller]
    pub fn assert_no_remarks(self) -> Self {
        assert!(self.stderr().is_empty(), "it should have made no remark\n{self}");
        self
    }

    /// Checks that it printed nothing to either output.
    #[track_caller]
    pub fn assert_silent(self) -> Self {
        assert!(self.said().is_empty(), "it should have said nothing\n{self}");
        self
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start_of_stdout: String = self.stdout().chars().take(2000).collect();
        writeln!(f, "$ {}", self.command)?;
        writeln!(f, "{}{}", self.failures, self.output.status)?;
        write!(f, "{start_of_stdout}\n{}", self.stderr())
    }
}
