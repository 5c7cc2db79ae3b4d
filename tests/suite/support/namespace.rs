//! Runs the tests that need root, another user, or mounts of their own.

use super::finished::Finished;
use super::sandbox::Sandbox;

impl Sandbox {
    /// Runs a script as root, in a mount namespace of its own. It must succeed.
    ///
    /// The namespace lasts only as long as the script, so all of a test's steps are in it.
    /// `namespace.sh` sets it up, and defines `user`, which runs a command as nobody.
    #[track_caller]
    pub fn sh_as_root(&self, script: &str) -> Finished {
        let setup = include_str!("namespace.sh");
        self.write("script", format!("{setup}\n{script}"));
        let become_root = if rustix::process::getuid().is_root() { "" } else { "sudo -E" };
        let unshare = "unshare --mount --propagation private";
        self.sh(&format!("{become_root} env PATH=\"$PATH\" {unshare} bash script 2>&1"))
    }
}
