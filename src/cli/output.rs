//! The terminal and the log.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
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

pub fn say_json(value: &impl serde::Serialize) -> Result<()> {
    say(serde_json::to_string_pretty(value).expect("reports have only string keys"))
}

pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "relicfs: {message}");
}

/// Warnings go to the terminal, until a mount has a log.
pub fn start_logging() {
    env_logger::Builder::new()
        .filter_module("relicfs", LevelFilter::Info)
        .parse_env("RELICFS_LOG")
        .format(|terminal, record| {
            let (level, message) = (record.level(), record.args());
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

pub fn log_to(file: File) {
    LOG_FILE.get_or_init(|| file);
    std::panic::set_hook(Box::new(|panic| log::error!("this is a bug in relicfs: {panic}")));
}

/// A bar that shows only on a terminal, and goes when it is dropped.
pub fn progress(total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .expect("a valid template");
    ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}
