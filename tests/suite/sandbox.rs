//! A folder to run shell commands in, with a copy of the test game as `game`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

pub const SPRITE: &str = "mnt/SCENE.MHK/tBMP/1100/0001.png";
/// `SCENE.MHK` once `edits/sprite-indexed.png` is saved as [`SPRITE`].
pub const EDITED_SCENE: &str = "84294490ff4f5bf52ad637e4ba5f68545efa969d3fed794a62038340510367f9";

pub fn project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn rows(name: &str) -> Vec<Value> {
    rows_at(&project("tests/data").join(name))
}

/// Reads a file that has one JSON value on each line.
pub fn rows_at(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.sh("cp -r $DATA/game $DATA/edits .");
        sandbox
    }

    /// With `game` mounted at `mnt`.
    pub fn mounted() -> Self {
        let sandbox = Self::new();
        sandbox.sh("relicfs mount game mnt");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Prepares a script to run after `prelude.sh`, which defines `fails` and `same_output`.
    /// `$F` is [`SPRITE`].
    pub fn command(&self, script: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_relicfs")).parent().unwrap();
        let path = format!(
            "{}:{}:/usr/games:/usr/sbin",
            binaries.display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("bash");
        // The prelude shares the script's first line, so that a failure has the right line number.
        command.args(["-c", &format!("source \"$PRELUDE\"; {script}")]).current_dir(self.0.path());
        command.env("PRELUDE", project("tests/suite/prelude.sh"));
        command.env("PATH", path).env("LC_ALL", "C").env("XDG_STATE_HOME", self.path("state"));
        command.env("DATA", project("tests/data")).env("F", SPRITE);
        command
            .env_remove("DBUS_SESSION_BUS_ADDRESS")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    /// Runs a script, and returns its output and the prelude's notes of the commands that failed.
    /// The notes have a file of their own, so that no test takes them for what a command said.
    #[track_caller]
    fn run_with_notes(&self, script: &str) -> (Output, String) {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("failures");
        std::fs::write(&file, "").unwrap();
        let output = self.command(script).env("FAILURES", &file).output().unwrap();
        let notes = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(
            notes.is_empty() || !output.status.success(),
            "{script}\ncarried on after a failure:\n{notes}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        (output, notes)
    }

    /// Runs a script that may fail, but may not carry on past a failure and then succeed.
    #[track_caller]
    pub fn run(&self, script: &str) -> Output {
        self.run_with_notes(script).0
    }

    #[track_caller]
    pub fn bytes(&self, script: &str) -> Vec<u8> {
        let (output, notes) = self.run_with_notes(script);
        let [printed, said] = [&output.stdout[..output.stdout.len().min(2000)], &output.stderr]
            .map(String::from_utf8_lossy);
        assert!(output.status.success(), "{script}\n{notes}{}: {printed}{said}", output.status);
        output.stdout
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        String::from_utf8_lossy(&self.bytes(script)).trim_end().to_owned()
    }

    /// Runs a script that must exit with `code`, and checks that it said each of `expected`.
    #[track_caller]
    pub fn expect(&self, script: &str, code: i32, expected: &[&str]) {
        let (output, notes) = self.run_with_notes(script);
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{script}\n{notes}{said}");
        for part in expected {
            assert!(said.contains(part), "{script}\ndid not say {part:?}, but:\n{said}{notes}");
        }
    }

    #[track_caller]
    pub fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.sh(script)).unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("relicfs status mnt --json")
    }

    /// Reads in another process: a descriptor of ours would leak into other tests' children.
    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        self.bytes(&format!("cat '{name}'"))
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Writes a file, and makes the folders that it is in.
    pub fn install(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, bytes);
    }

    /// Runs a script that must succeed, and returns what it printed to both of its outputs.
    #[track_caller]
    pub fn said(&self, script: &str) -> String {
        self.sh(&format!("exec 2>&1; {script}"))
    }

    /// Returns the paths that `relicfs diff` lists for `game`.
    #[track_caller]
    pub fn edits(&self) -> Vec<String> {
        self.sh("relicfs diff game").lines().map(String::from).collect()
    }

    #[track_caller]
    pub fn digest(&self, name: &str) -> String {
        sha256(&self.read(name))
    }

    #[track_caller]
    pub fn assert_game_is_untouched(&self) {
        self.sh("diff -r game $DATA/game");
    }

    /// Puts `game` back as it was, and mounts it again.
    #[track_caller]
    pub fn start_afresh(&self) {
        self.sh("relicfs unmount mnt; rm -r game; cp -r $DATA/game .; relicfs mount game mnt");
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let script = "awk -v here=\"$PWD/\" 'index($2, here) == 1 {print $2}' /proc/self/mounts |
            while read -r point; do relicfs unmount $point || fusermount3 -uz $point || true; done";
        self.run(script);
    }
}
