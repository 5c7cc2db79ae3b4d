//! Sets up the command's process on Linux and macOS.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Starts a thread that runs `clean_up` on Ctrl-C and the like, and then lets the signal end us.
pub fn on_interruption(clean_up: fn()) -> io::Result<()> {
    // `nohup` and a shell's background jobs ask us to ignore some of them.
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP].iter().filter(|&&it| !is_ignored(it)))?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Fits the limits and the allocator of this process to a large game.
pub fn tune_process() {
    allow_many_open_files();
    keep_the_heap_compact();
}

/// Raises the limit on open files. Each container stays open, and a game can have thousands.
fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Tunes glibc's allocator to give memory back. Left alone, it gives each of a mount's threads a
/// heap of its own, and keeps what they free.
#[allow(unsafe_code)]
fn keep_the_heap_compact() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (parameter, value) in [
        (libc::M_ARENA_MAX, 2),
        (libc::M_MMAP_THRESHOLD, 1 << 20),
        (libc::M_TRIM_THRESHOLD, 8 << 20),
    ] {
        // SAFETY: this only tunes the allocator.
        unsafe { libc::mallopt(parameter, value) };
    }
}
