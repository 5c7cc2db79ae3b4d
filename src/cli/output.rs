//! Writes to the terminal and to the log.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use log::{Level, LevelFilter};

use crate::error::Result;

static LOG_FILE: OnceLock<File> = OnceLock::new();

/// Prints a line. A reader that has seen enough and gone is no error.
pub fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{}", line.to_string().trim_end_matches('\n')) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints a line about a change that has been made. Failing to print does not make that a failure.
pub fn announce(line: impl Display) {
    if let Err(error) = say(&line) {
        complain(format_args!("warning: cannot print \"{line}\": {error}"));
    }
}

pub fn say_json(value: &impl serde::Serialize) -> Result<()> {
    say(serde_json::to_string_pretty(value).expect("reports have only string keys"))
}

/// Prints a long listing as it is made, in large writes. [`Self::finish`] must follow.
pub struct Printer {
    out: BufWriter<Stdout>,
    has_reader: bool,
    /// This counts the elements of the JSON array that have been printed.
    elements: usize,
}

impl Printer {
    pub fn new() -> Self {
        Self { out: BufWriter::new(io::stdout()), has_reader: true, elements: 0 }
    }

    /// Returns false once the reader has seen enough and gone, which is no error.
    pub fn has_reader(&self) -> bool {
        self.has_reader
    }

    pub fn line(&mut self, line: impl Display) -> Result<()> {
        let outcome = writeln!(self.out, "{line}");
        self.check(outcome)
    }

    /// Prints the next element of a JSON array, laid out as [`say_json`] would have it.
    pub fn element(&mut self, value: &serde_json::Value) -> Result<()> {
        let before = if self.elements == 0 { '[' } else { ',' };
        self.elements += 1;
        let indented = format!("{value:#}").replace('\n', "\n  ");
        let outcome = write!(self.out, "{before}\n  {indented}");
        self.check(outcome)
    }

    pub fn end_array(&mut self) -> Result<()> {
        self.line(if self.elements == 0 { "[]" } else { "\n]" })
    }

    pub fn finish(mut self) -> Result<()> {
        let outcome = self.out.flush();
        self.check(outcome)
    }

    /// Passes on the error of a write, unless it only means that the reader has gone.
    fn check(&mut self, outcome: io::Result<()>) -> Result<()> {
        match outcome {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.has_reader = false,
            outcome => outcome?,
        }
        Ok(())
    }
}

/// Prints a message to standard error, after the program's name.
pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "relicfs: {message}");
}

/// Sends warnings to the terminal. Once a mount has a log file, every message goes there too.
pub fn start_logging() {
    env_logger::Builder::new()
        .filter_module("relicfs", LevelFilter::Info)
        .parse_env("RELICFS_LOG")
        .format(|terminal, record| {
            let level = record.level();
            let message = record.args();
            if let Some(mut file) = LOG_FILE.get() {
                let line = format!("{} {level:5} {message}\n", terminal.timestamp_seconds());
                let _ = file.write_all(line.as_bytes());
                return terminal.write_all(line.as_bytes());
            }
            match level {
                Level::Error | Level::Warn => writeln!(terminal, "relicfs: warning: {message}"),
                _ => Ok(()),
            }
        })
        .init();
}

/// Sends every message to a mount's log from now on, and panics too.
#[cfg(feature = "mount")]
pub fn log_to(file: File) {
    LOG_FILE.get_or_init(|| file);
    std::panic::set_hook(Box::new(|panic| log::error!("this is a bug in relicfs: {panic}")));
}

/// Returns a progress bar. It shows only on a terminal, and goes when it is dropped.
pub fn progress(total: usize) -> ProgressBar {
    progress_bar("{wide_bar} {pos}/{len}, {eta} left", total as u64)
}

/// Returns a progress bar for work whose unit would mean nothing to people.
pub fn percent_progress(total: u64) -> ProgressBar {
    progress_bar("{wide_bar} {percent}%, {eta} left", total)
}

/// Returns a count of finished frames. Its message says how many there are, if that is known.
pub fn frame_counter() -> ProgressBar {
    progress_bar("frame {pos}{msg}, {elapsed} so far", 0)
}

fn progress_bar(template: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Quotes a path so that it can be pasted into a shell.
pub fn quoted(path: &std::path::Path) -> String {
    let text = crate::text::escaped(path);
    let is_safe = text.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if is_safe { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
