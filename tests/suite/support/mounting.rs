//! Mounts a sandbox's `game` at `mnt`, and saves files there.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use super::finished::Finished;
use super::processes::end_with;
use super::sandbox::Sandbox;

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

    /// Returns a sandbox with the demo's game in `game` and `fresh`, and nothing mounted.
    #[track_caller]
    pub fn with_demo() -> Self {
        let sandbox = Self::empty();
        sandbox.relicfs("demo .");
        sandbox.relicfs("unmount mnt");
        sandbox.copy("game", "fresh");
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
        self.count("pid")
    }

    /// Returns a number of the mount's status, such as `saves`.
    #[track_caller]
    pub fn count(&self, field: &str) -> u64 {
        self.status()[field].as_u64().unwrap()
    }

    /// Returns where the mount has kept the first file that it refused.
    #[track_caller]
    pub fn refused_file(&self) -> String {
        self.status()["refusals"][0]["kept"].as_str().unwrap().to_owned()
    }

    /// Ends the mount's daemon as a crash would, which leaves a dead mount.
    #[track_caller]
    pub fn kill_daemon(&self) {
        end_with(Signal::KILL, self.daemon());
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

/// Waits for the second in which the kernel may go by what a mount last told it.
pub fn wait_for_the_kernel_to_forget() {
    std::thread::sleep(Duration::from_millis(1100));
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
