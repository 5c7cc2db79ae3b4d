//! Runs the `ffmpeg` on the PATH.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use crate::blob::Blob;
use crate::error::{Error, Result};
use crate::text::escaped;

/// This much of FFmpeg's log is read.
const LOG_BYTES: usize = 256 << 10;

/// A command line that is being put together.
pub struct Ffmpeg(Command);

/// A running `ffmpeg`. It is stopped when this is dropped.
pub struct Process {
    child: Child,
    pub output: ChildStdout,
    /// Its messages go to a file, since a full pipe would stop it.
    log: Arc<File>,
}

/// Returns FFmpeg's name for a file. The prefix keeps a name such as `-y` or `http:a` from meaning
/// anything else.
fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// Returns the rest of the line of a report that starts with `field`.
pub fn value<'a>(report: &'a str, field: &str) -> Option<&'a str> {
    report.lines().find_map(|line| line.strip_prefix(field)).map(str::trim)
}

impl Ffmpeg {
    /// Starts a command line that logs only errors.
    pub fn new() -> Self {
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-hide_banner", "-nostats", "-v", "error"]);
        Self(command)
    }

    /// Adds options, which are split at spaces.
    pub fn options(mut self, options: &str) -> Self {
        self.0.args(options.split_whitespace());
        self
    }

    /// Adds an input. The options that were added just before it apply to it.
    pub fn input(self, path: &Path) -> Self {
        self.options("-i").argument(&file_url(path))
    }

    fn argument(mut self, argument: &OsStr) -> Self {
        self.0.arg(argument);
        self
    }

    /// Starts it, with its output in a pipe.
    pub fn pipe(self) -> Result<Process> {
        self.options("pipe:1").spawn()
    }

    /// Has it write a new file. `progress` is told how many frames are done.
    pub fn write_file(self, out: &Path, progress: impl Fn(usize)) -> Result<()> {
        let mut process = self.options("-progress pipe:1").argument(&file_url(out)).spawn()?;
        for line in BufReader::new(&mut process.output).lines() {
            if let Some(frames) = value(&line?, "frame=").and_then(|frames| frames.parse().ok()) {
                progress(frames);
            }
        }
        process.finish_with_warning()
    }

    /// Runs it to its end, and returns its output and its log.
    pub fn report(self) -> Result<(String, String)> {
        let mut process = self.pipe()?;
        let output = io::read_to_string(&mut process.output)?;
        Ok((output, process.finish()?))
    }

    fn spawn(mut self) -> Result<Process> {
        let log = Arc::new(tempfile::tempfile()?);
        self.0.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log.try_clone()?);
        let mut child = self.0.spawn().map_err(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                return Error::from(error).within("cannot run ffmpeg");
            }
            Error::invalid("reading a video or an animated picture needs FFmpeg")
                .advise("install the ffmpeg package, or put ffmpeg from ffmpeg.org on the PATH")
        })?;
        let output = child.stdout.take().expect("the output is piped");
        Ok(Process { child, output, log })
    }
}

impl Process {
    /// Waits for its end, and returns its log.
    pub fn finish(&mut self) -> Result<String> {
        let status = self.child.wait()?;
        let log = Blob::lazy(self.log.clone(), self.log.metadata()?.len());
        let log = String::from_utf8_lossy(&log.read(0, LOG_BYTES)?).into_owned();
        if status.success() {
            return Ok(log);
        }
        let cause = log.lines().next().map_or(status.to_string(), escaped);
        Err(Error::invalid(format_args!("FFmpeg cannot read it as a video: {cause}")))
    }

    /// Waits for its end, and warns of the first error that it carried on past.
    pub fn finish_with_warning(&mut self) -> Result<()> {
        if let Some(complaint) = self.finish()?.lines().next() {
            log::warn!("the video may be damaged, since FFmpeg said: {}", escaped(complaint));
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
