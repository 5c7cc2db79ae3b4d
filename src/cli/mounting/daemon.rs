//! Going into the background, while the caller waits to hear that it worked.

use std::fs::File;
use std::io::{PipeWriter, Read, Write};
use std::os::fd::AsRawFd;

use super::Ending;
use super::output::complain;
use crate::error::{Error, Result};

/// Held by a mount until it is usable.
pub struct Starter(Option<PipeWriter>);

impl Starter {
    pub fn foreground() -> Self {
        Self(None)
    }

    /// Lets go of the terminal and the working folder, and lets the waiting command return.
    pub fn announce(self) -> Result<()> {
        let Some(mut caller) = self.0 else { return Ok(()) };
        let nothing = File::options().read(true).write(true).open("/dev/null")?;
        rustix::stdio::dup2_stdin(&nothing)?;
        rustix::stdio::dup2_stdout(&nothing)?;
        rustix::stdio::dup2_stderr(&nothing)?;
        std::env::set_current_dir("/")?;
        Ok(caller.write_all(b"!")?)
    }
}

/// Runs `daemon` in a new process, and returns once that has announced itself or failed.
#[allow(unsafe_code)]
pub fn spawn(daemon: impl FnOnce(Starter) -> Result<Ending>) -> Result<Ending> {
    let (mut news, caller) = std::io::pipe()?;
    // SAFETY: no other thread is running yet, so the child's memory is consistent.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    if child == 0 {
        drop(news);
        let _ = rustix::process::setsid();
        let own = caller.as_raw_fd() as libc::c_uint;
        for (first, last) in [(3, own - 1), (own + 1, libc::c_uint::MAX)] {
            // SAFETY: nothing of ours owns these. They are inherited, and holding one could keep
            // a pipe open or another filesystem busy.
            unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) };
        }
        let ending = daemon(Starter(Some(caller))).inspect_err(|error| complain(error));
        std::process::exit(i32::from(ending.ok() != Some(Ending::Done)));
    }
    drop(caller);
    if news.read(&mut [0])? == 1 {
        return Ok(Ending::Done);
    }
    let child = rustix::process::Pid::from_raw(child);
    match rustix::process::waitpid(child, rustix::process::WaitOptions::empty())? {
        Some((_, status)) if status.exited() => Ok(Ending::Failed),
        _ => Err(Error::system(libc::EINTR, "the mount was killed while it started")),
    }
}
