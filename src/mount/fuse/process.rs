//! Asks `/proc` what has become of the program that sent a request.

/// The kernel's flag for a process that a signal has killed.
const PF_SIGNALED: u64 = 0x400;
/// The signals that ask a program to stop. Others, such as a timer's, must not cost it a save.
const STOP_SIGNALS: [libc::c_int; 5] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGKILL, libc::SIGTERM];

/// Reads one of a process's files in `/proc`. It is empty if the process has gone.
fn read(pid: u32, name: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default())
        .into_owned()
}

/// Returns whether a process is dying of a signal. The kernel then closes its files for it.
pub fn was_killed(pid: u32) -> bool {
    let stat = read(pid, "stat");
    // The flags are the seventh field after the command's name, which may itself hold anything.
    let flags = stat.rsplit(')').next().and_then(|fields| fields.split_whitespace().nth(6));
    let flags: u64 = flags.unwrap_or_default().parse().unwrap_or(0);
    flags & PF_SIGNALED != 0
}

/// Returns whether a signal that asks a process to stop is waiting for its request to end.
pub fn is_asked_to_stop(pid: u32) -> bool {
    let status = read(pid, "status");
    let mask = |name: &str| {
        let digits = status.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        u64::from_str_radix(digits.trim(), 16).unwrap_or(0)
    };
    let pending = (mask("SigPnd:") | mask("ShdPnd:")) & !mask("SigBlk:");
    STOP_SIGNALS.iter().any(|signal| pending & (1 << (signal - 1)) != 0)
}
