//! Runs relicfs and other programs in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempDir};

use super::data::project;
use super::finished::Finished;

/// A temporary folder that programs run in. Its folder `state` is their `XDG_STATE_HOME`.
///
/// Whatever is still mounted in it is unmounted when the test ends.
pub struct Sandbox {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Sandbox {
    pub fn empty() -> Self {
        Self { folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Returns a sandbox with copies of `game` and `edits` from `tests/data`.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        sandbox.copy_data("game", "game");
        sandbox.copy_data("edits", "edits");
        sandbox
    }

    /// Sets an environment variable for every program that is run from now on.
    pub fn set_variable(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.to_owned()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Prepares a program to run in the sandbox.
    ///
    /// Its `PATH` starts with the sandbox's folder `bin`, and with the relicfs under test.
    pub fn command(&self, program: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_relicfs")).parent().unwrap();
        let inherited = std::env::var("PATH").unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        command.stdin(Stdio::null());
        let first = format!("{}:{}", self.path("bin").display(), binaries.display());
        command.env("PATH", format!("{first}:{inherited}:/usr/games:/usr/sbin"));
        command.env("LC_ALL", "C");
        command.env("XDG_STATE_HOME", self.path("state"));
        command.env("DATA", project("tests/data"));
        command.env("PRELUDE", project("tests/suite/support/prelude.sh"));
        // No test may reach the desktop of whoever runs it.
        command.env_remove("DBUS_SESSION_BUS_ADDRESS");
        command.env_remove("DISPLAY");
        command.env_remove("WAYLAND_DISPLAY");
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs a prepared program to its end, which may be a failure.
    #[track_caller]
    pub fn finish(&self, command: &mut Command) -> Finished {
        let mut words = vec![command.get_program().to_string_lossy()];
        words.extend(command.get_args().map(|word| word.to_string_lossy()));
        let line = words.join(" ");
        Finished::new(&line, command.output().unwrap(), String::new())
    }

    /// Runs relicfs, which may fail. The arguments are split at spaces, and may be quoted.
    #[track_caller]
    pub fn try_relicfs(&self, arguments: &str) -> Finished {
        let words = shlex::split(arguments).unwrap();
        self.finish(self.command("relicfs").args(words))
    }

    /// Runs relicfs, which must succeed.
    #[track_caller]
    pub fn relicfs(&self, arguments: &str) -> Finished {
        self.try_relicfs(arguments).assert_code(0)
    }

    /// Runs relicfs, which must exit with 1.
    #[track_caller]
    pub fn relicfs_fails(&self, arguments: &str) -> Finished {
        self.try_relicfs(arguments).assert_code(1)
    }

    /// Prepares a Bash script, which runs after `prelude.sh`.
    pub fn script(&self, script: &str) -> Command {
        let mut command = self.command("bash");
        // The prelude shares the script's first line, so that a failure has the right line number.
        command.args(["-c", &format!("source \"$PRELUDE\"; {script}")]);
        command
    }

    /// Runs a script that may fail, but may not carry on past a failure and then succeed.
    #[track_caller]
    pub fn try_sh(&self, script: &str) -> Finished {
        // The prelude's notes have a file of their own, so that no test takes them for output.
        let notes = NamedTempFile::new().unwrap().into_temp_path();
        let output = self.script(script).env("FAILURES", &notes).output().unwrap();
        let failures = String::from_utf8_lossy(&std::fs::read(&notes).unwrap()).into_owned();
        let has_failures = !failures.is_empty();
        let finished = Finished::new(script, output, failures);
        if has_failures && finished.succeeded() {
            panic!("the script carried on after a failure\n{finished}");
        }
        finished
    }

    /// Runs an outside program through Bash. It must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Finished {
        self.try_sh(script).assert_code(0)
    }

    /// Runs an outside program through Bash. It must exit with 1.
    #[track_caller]
    pub fn sh_fails(&self, script: &str) -> Finished {
        self.try_sh(script).assert_code(1)
    }
}

/// Waits for a condition, and fails after a minute.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
