//! Keeps a file open across the steps of a test.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::data::project;
use super::sandbox::Sandbox;

/// A file that another process holds open. An error is the system's text for it.
pub struct OpenFile {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Sandbox {
    /// Opens a file or a folder. The mode is `read`, `update`, or `replace`, which empties the file.
    #[track_caller]
    pub fn open(&self, name: &str, mode: &str) -> OpenFile {
        let mut command = self.command("/usr/bin/python3");
        command.arg(project("tests/suite/support/open_file.py")).args([name, mode]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut file = OpenFile { process, answers };
        file.next_answer().unwrap();
        file
    }

    /// Takes the lock of an archive, as a program that writes it does. Commits then have to wait.
    #[track_caller]
    pub fn lock(&self, name: &str) -> Lock {
        let file = File::open(self.path(name)).unwrap();
        file.lock().unwrap();
        Lock(file)
    }
}

impl OpenFile {
    fn next_answer(&mut self) -> Result<Vec<u8>, String> {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        match line.strip_prefix("ok ") {
            Some(digits) => Ok(hex::decode(digits.trim_end()).unwrap()),
            None => Err(line.trim_end().to_owned()),
        }
    }

    fn request(&mut self, action: &str, argument: &str) -> Result<Vec<u8>, String> {
        writeln!(self.process.stdin.as_ref().unwrap(), "{action} {argument}").unwrap();
        self.next_answer()
    }

    pub fn read(&mut self, len: usize) -> Result<Vec<u8>, String> {
        self.request("read", &len.to_string())
    }

    pub fn read_rest(&mut self) -> Result<Vec<u8>, String> {
        let mut rest = Vec::new();
        loop {
            let part = self.read(1 << 20)?;
            if part.is_empty() {
                return Ok(rest);
            }
            rest.extend(part);
        }
    }

    /// Returns the whole file, through a shared mapping.
    pub fn read_mapped(&mut self) -> Result<Vec<u8>, String> {
        self.request("read-mapped", "")
    }

    #[track_caller]
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.request("write", &hex::encode(bytes)).unwrap();
    }

    pub fn close(mut self) -> Result<(), String> {
        self.request("close", "")?;
        Ok(())
    }
}

/// Dropping the file kills its process, which so never calls `close`.
impl Drop for OpenFile {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// The lock of a file, until it is dropped.
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file would not do, since a child that is starting has a copy of it.
        self.0.unlock().unwrap();
    }
}
