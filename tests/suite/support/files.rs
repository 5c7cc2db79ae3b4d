//! Reads, writes and compares the files of a sandbox, on its mounts too.
//!
//! Every file is opened in a child process. A descriptor of this process would leak into the
//! children that other tests start, and a mount would see those close it.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;
use std::time::SystemTime;

use serde_json::Value;

use super::data::{project, sha256};
use super::finished::Finished;
use super::sandbox::Sandbox;

impl Sandbox {
    /// Runs a program that must succeed.
    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) -> Finished {
        self.finish(self.command(program).args(arguments)).assert_code(0)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        self.run("cat", &["--", name]).bytes()
    }

    #[track_caller]
    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, name: &str) -> Value {
        self.run("cat", &["--", name]).json()
    }

    /// Returns a file's SHA-256.
    #[track_caller]
    pub fn digest(&self, name: &str) -> String {
        sha256(&self.read(name))
    }

    #[track_caller]
    pub fn exists(&self, name: &str) -> bool {
        self.path(name).try_exists().unwrap()
    }

    #[track_caller]
    pub fn size_of(&self, name: &str) -> u64 {
        self.path(name).metadata().unwrap().len()
    }

    /// Makes a folder, and the folders that it is in.
    #[track_caller]
    pub fn make_folder(&self, name: &str) {
        std::fs::create_dir_all(self.path(name)).unwrap();
    }

    #[track_caller]
    fn make_folder_of(&self, name: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
    }

    /// Writes a file, and makes the folders that it is in. Writing or closing it may fail.
    #[track_caller]
    pub fn try_write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Finished {
        self.make_folder_of(name);
        let mut command = self.command("dd");
        command.args([&format!("of={name}"), "bs=1M", "status=none"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // If `dd` stops reading, its own status says why.
        let _ = child.stdin.take().unwrap().write_all(bytes.as_ref());
        let output = child.wait_with_output().unwrap();
        Finished::new(&format!("dd of={name}"), output, String::new())
    }

    /// Writes a file, and makes the folders that it is in.
    #[track_caller]
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.try_write(name, bytes).assert_code(0);
    }

    /// Does the same with no child process, which is quicker. The file must not be on a mount.
    #[track_caller]
    pub fn write_directly(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.make_folder_of(name);
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Reads a JSON file, lets `edit` change it, and writes it back.
    #[track_caller]
    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.read_json(name);
        edit(&mut value);
        self.write(name, value.to_string());
    }

    /// Replaces every `old` in a text file, which must have one.
    #[track_caller]
    pub fn replace_text(&self, name: &str, old: &str, new: &str) {
        let text = self.read_text(name);
        assert!(text.contains(old), "{name} lacks {old:?}");
        self.write(name, text.replace(old, new));
    }

    /// Copies a file or a folder to the name `to`, and makes the folders that this is in.
    #[track_caller]
    pub fn copy(&self, from: &str, to: &str) {
        self.make_folder_of(to);
        self.run("cp", &["-rT", "--", from, to]);
    }

    /// Makes `to` a copy of `from`, and drops whatever it held before.
    #[track_caller]
    pub fn copy_afresh(&self, from: &str, to: &str) {
        self.remove(to);
        self.copy(from, to);
    }

    /// Makes a symbolic link with this name.
    #[track_caller]
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        self.make_folder_of(name);
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// Returns the permission bits of a file.
    #[track_caller]
    pub fn mode_of(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().mode() & 0o777
    }

    #[track_caller]
    pub fn time_of(&self, name: &str) -> SystemTime {
        self.path(name).metadata().unwrap().modified().unwrap()
    }

    /// Returns the files under a folder whose modification times `action` changes.
    #[track_caller]
    pub fn files_touched_by(&self, folder: &str, action: impl FnOnce()) -> Vec<String> {
        let list = || self.run("find", &[folder, "-type", "f", "-printf", "%T@ %P\\n"]).lines();
        let before = list();
        action();
        let mut touched = Vec::new();
        for line in list() {
            if !before.contains(&line) {
                touched.push(line.split_once(' ').unwrap().1.to_owned());
            }
        }
        touched.sort();
        touched
    }

    /// Copies a file or a folder of `tests/data` to the name `to`.
    #[track_caller]
    pub fn copy_data(&self, name: &str, to: &str) {
        self.copy(&data_path(name), to);
    }

    #[track_caller]
    pub fn rename(&self, from: &str, to: &str) {
        self.run("mv", &["-T", "--", from, to]);
    }

    /// Removes a file or a folder, if it is there.
    #[track_caller]
    pub fn remove(&self, name: &str) {
        self.run("rm", &["-rf", "--", name]);
    }

    /// Returns the sorted names in a folder, with the hidden ones.
    #[track_caller]
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        self.run("ls", &["-A", "--", folder]).lines()
    }

    /// Returns the sorted paths of all the files under a folder, relative to it.
    #[track_caller]
    pub fn files_under(&self, folder: &str) -> Vec<String> {
        let mut paths = self.run("find", &[folder, "-type", "f", "-printf", "%P\\n"]).lines();
        paths.sort();
        paths
    }

    /// Checks that two files have the same bytes, or that two folders have the same files.
    #[track_caller]
    pub fn assert_same(&self, first: &str, second: &str) {
        self.run("diff", &["-rq", "--", first, second]);
    }

    /// Checks that two folders have the same files, apart from names that match these patterns.
    #[track_caller]
    pub fn assert_same_except(&self, first: &str, second: &str, patterns: &[&str]) {
        let mut arguments = vec!["-rq"];
        for pattern in patterns {
            arguments.extend(["-x", pattern]);
        }
        arguments.extend(["--", first, second]);
        self.run("diff", &arguments);
    }

    /// Checks that a file or a folder is the same as one of `tests/data`.
    #[track_caller]
    pub fn assert_same_as_data(&self, name: &str, data_name: &str) {
        self.assert_same(name, &data_path(data_name));
    }
}

fn data_path(name: &str) -> String {
    let path = project("tests/data").join(Path::new(name));
    path.into_os_string().into_string().unwrap()
}
