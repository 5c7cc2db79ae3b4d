//! Starts, watches and ends the processes of a test.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::finished::Finished;
use super::sandbox::{Sandbox, wait_until};

/// A program that runs beside the test.
pub struct Running {
    command: String,
    child: Child,
}

impl Running {
    pub fn id(&self) -> u64 {
        self.child.id().into()
    }

    pub fn wait(self) -> Finished {
        Finished::new(&self.command, self.child.wait_with_output().unwrap(), String::new())
    }
}

impl Sandbox {
    /// Starts a program, and does not wait for it. The line is split at spaces.
    #[track_caller]
    pub fn start(&self, line: &str) -> Running {
        let words = shlex::split(line).unwrap();
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running { command: line.to_owned(), child: command.spawn().unwrap() }
    }

    /// Runs relicfs under strace with these options, and returns the calls that it made.
    #[track_caller]
    pub fn trace(&self, options: &str, arguments: &str) -> (Finished, Vec<String>) {
        let finished = self.start(&format!("strace -o calls {options} relicfs {arguments}")).wait();
        (finished, self.traced_calls())
    }

    /// Returns the lines that strace has written to the file `calls`.
    #[track_caller]
    pub fn traced_calls(&self) -> Vec<String> {
        self.read_text("calls").lines().map(String::from).collect()
    }

    /// Has relicfs see the filesystem that `filesystems.c` imitates under this name.
    #[track_caller]
    pub fn imitate_filesystem(&self, name: &str) {
        self.sh("cc -shared -fPIC -o imitation.so $DATA/../suite/support/filesystems.c -ldl");
        let folder = self.path("").display().to_string();
        let variables =
            format!("FILESYSTEM={name} SCRATCH={folder}/scratch LD_PRELOAD={folder}/imitation.so");
        let program = env!("CARGO_BIN_EXE_relicfs");
        self.add_program("relicfs", &format!("exec env {variables} {program} \"$@\""));
    }

    /// Puts a shell script first on the `PATH` of every later program.
    #[track_caller]
    pub fn add_program(&self, name: &str, script: &str) {
        self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        self.sh(&format!("chmod +x bin/{name}"));
    }
}

/// Returns how many of the lines contain `part`.
pub fn count_containing(lines: &[String], part: &str) -> usize {
    lines.iter().filter(|line| line.contains(part)).count()
}

#[track_caller]
pub fn send(signal: Signal, process: u64) {
    kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

/// Returns whether all the threads of a process are gone, so that it holds no files.
pub fn has_ended(process: u64) -> bool {
    match std::fs::read_to_string(format!("/proc/{process}/status")) {
        // In a container, nobody may be there to reap it.
        Ok(status) => status.contains("State:\tZ") && status.contains("Threads:\t1\n"),
        Err(_) => true,
    }
}

/// Sends a signal, and waits until the process has ended.
#[track_caller]
pub fn end_with(signal: Signal, process: u64) {
    send(signal, process);
    wait_until("the process has ended", || has_ended(process));
}

/// Returns a figure of a process's memory in KiB, such as `VmRSS`, or `VmHWM` for its peak.
#[track_caller]
pub fn memory_kib(process: u64, figure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(figure)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// Returns what each descriptor of a process refers to.
#[track_caller]
pub fn open_files_of(process: u64) -> Vec<String> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(format!("/proc/{process}/fd")).unwrap() {
        if let Ok(target) = entry.unwrap().path().read_link() {
            files.push(target.display().to_string());
        }
    }
    files
}
