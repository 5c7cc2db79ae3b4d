//! Moves a mount into the background, while the command waits to hear that it works.
//!
//! The command starts this program again with the same arguments. That process is the daemon.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::cli::exit::Exit;
use crate::error::{Error, ErrorContext, Result};

/// The environment variable that tells a process that it is the daemon.
const IS_DAEMON: &str = "RELICFS_DAEMON";

pub fn is_daemon() -> bool {
    std::env::var_os(IS_DAEMON).is_some()
}

/// Starts the daemon, and returns once its mount is usable or it has failed.
pub fn spawn() -> Result<Exit> {
    let mut arguments = std::env::args_os();
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0(arguments.next().unwrap_or_default()).args(arguments).env(IS_DAEMON, "1");
    let mut daemon = command.stdout(Stdio::piped()).spawn().within("cannot start the daemon")?;
    if daemon.stdout.take().expect("it was piped").read(&mut [0])? == 1 {
        return Ok(Exit::Done);
    }
    if daemon.wait()?.code().is_none() {
        let cause = "the mount was killed while it started";
        return Err(Error::system(io::ErrorKind::Interrupted, cause));
    }
    // The daemon has printed its own error.
    Ok(Exit::Failed)
}

/// Leaves the terminal's session, and closes the descriptors that were inherited. Holding one
/// could keep a pipe open or another filesystem busy.
#[allow(unsafe_code)]
pub fn detach() {
    let _ = rustix::process::setsid();
    // SAFETY: the daemon has opened nothing yet, so nothing of ours owns these descriptors.
    unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0) };
}

/// Lets go of the terminal and the working folder, and lets the waiting command return.
pub fn announce_ready() -> Result<()> {
    let mut command = File::from(rustix::io::fcntl_dupfd_cloexec(io::stdout(), 0)?);
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nothing)?;
    rustix::stdio::dup2_stdout(&nothing)?;
    rustix::stdio::dup2_stderr(&nothing)?;
    std::env::set_current_dir("/")?;
    Ok(command.write_all(b"!")?)
}
