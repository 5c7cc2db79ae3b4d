//! Mounts a sandbox's `game` at `mnt`, and saves files there.

use serde_json::Value;

use super::finished::Finished;
use super::sandbox::{Sandbox, wait_until};

impl Sandbox {
    /// Returns a new sandbox with `game` mounted at `mnt`.
    #[track_caller]
    pub fn mounted() -> Self {
        Self::mounted_with("")
    }

    /// Returns a new sandbox with `game` mounted at `mnt`, with these flags.
    #[track_caller]
    pub fn mounted_with(flags: &str) -> Self {
        let sandbox = Self::new();
        sandbox.relicfs(&format!("mount game mnt {flags}"));
        sandbox
    }

    /// Has `cp` save one of the sandbox's files at a path of the mount.
    #[track_caller]
    pub fn save(&self, path: &str, file: &str) {
        self.try_save(path, file).assert_code(0);
    }

    /// Has `cp` try to save a file at a path of the mount, which must refuse it.
    #[track_caller]
    pub fn save_is_refused(&self, path: &str, file: &str) -> Finished {
        self.try_save(path, file).assert_code(1)
    }

    #[track_caller]
    pub fn try_save(&self, path: &str, file: &str) -> Finished {
        self.finish(self.command("cp").args([file, &format!("mnt/{path}")]))
    }

    /// Returns what `relicfs status --json` says of the mount.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.relicfs("status mnt --json").json()
    }

    /// Returns the process id of the mount's daemon.
    #[track_caller]
    pub fn daemon(&self) -> u64 {
        self.status()["pid"].as_u64().unwrap()
    }

    /// Ends the mount's daemon as a crash would, and takes the dead mount away.
    #[track_caller]
    pub fn kill_daemon(&self) {
        let daemon = self.daemon();
        self.sh(&format!("kill -KILL {daemon}"));
        wait_until("the daemon has ended", || has_ended(daemon));
        self.sh("fusermount3 -uz mnt");
    }

    /// Puts `game` back as it was, and mounts it again.
    #[track_caller]
    pub fn start_afresh(&self) {
        self.relicfs("unmount mnt");
        self.remove("game");
        self.copy_data("game", "game");
        self.relicfs("mount game mnt");
    }

    /// Returns the mount points inside the sandbox.
    pub fn mount_points(&self) -> Vec<String> {
        let table = std::fs::read_to_string("/proc/self/mounts").unwrap();
        let mut points = Vec::new();
        for line in table.lines() {
            let point = line.split(' ').nth(1).unwrap().replace("\\040", " ");
            if point.starts_with(self.path("").to_str().unwrap()) {
                points.push(point);
            }
        }
        points
    }
}

/// Returns whether all the threads of a process are gone, so that it holds no files.
fn has_ended(process: u64) -> bool {
    match std::fs::read_to_string(format!("/proc/{process}/status")) {
        // In a container, nobody may be there to reap it.
        Ok(status) => status.contains("State:\tZ") && status.contains("Threads:\t1\n"),
        Err(_) => true,
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for point in self.mount_points() {
            let unmounted = self.finish(self.command("relicfs").args(["unmount", &point]));
            if !unmounted.succeeded() {
                self.finish(self.command("fusermount3").args(["-uz", &point]));
            }
        }
    }
}
