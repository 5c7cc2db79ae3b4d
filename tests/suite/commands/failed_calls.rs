//! Makes each system call of a command fail in turn, with strace.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::support::archives::archive;
use crate::support::finished::Finished;
use crate::support::processes::count_containing;
use crate::support::stored::movies::resources_around;
use crate::support::{SPRITE, Sandbox};

const READS: [&str; 2] = ["pread64", "read"];
const STATS: [&str; 1] = ["statx"];
const WRITES: [&str; 7] =
    ["write", "pwrite64", "copy_file_range", "fsync", "rename", "renameat", "renameat2"];

/// The name and the bytes of each file in a folder.
type Files = BTreeMap<String, Vec<u8>>;

fn read_files(folder: PathBuf) -> Files {
    let mut files = Files::new();
    for entry in folder.read_dir().unwrap() {
        let entry = entry.unwrap();
        files.insert(entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap());
    }
    files
}

/// Makes `game`, which has a palette, a movie inside an archive and a Smacker movie, and `edit`,
/// which has changes to each.
fn game_and_edits() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.sh("ffmpeg -v error -f lavfi -i testsrc=s=16x16:d=0.2 -c:v qtrle 1.mov");
    sandbox.write("game/a.mhk", archive(&resources_around(&[&sandbox.read("1.mov")])));
    sandbox.copy_data("game/SCENE.MHK", "game/SCENE.MHK");
    // Each packet is read on its own, so a short movie saves many runs.
    sandbox.copy_data("movies/ring.smk", "long.smk");
    sandbox.relicfs("encode-movie long.smk game/ring.smk --end 0.2 --loop");
    sandbox.make_folder("state");

    sandbox.relicfs("extract game edit a.mhk/tBMP ring.smk/frames/00001.png");
    sandbox.relicfs("extract game/ring.smk old soundtrack.wav");
    sandbox.sh("mogrify -sample 200% edit/a.mhk/tBMP/1.png");
    sandbox.sh("mogrify -flip edit/ring.smk/frames/00001.png");
    sandbox.sh("sox -D old/soundtrack.wav edit/ring.smk/soundtrack.wav reverse");
    sandbox.copy_data("edits/sprite-rgba.png", &format!("edit/{SPRITE}"));
    sandbox
}

/// Runs relicfs under strace, on fresh copies of `start/game` and `start/state`.
fn run_afresh(sandbox: &Sandbox, options: &str, arguments: &str) -> Finished {
    for folder in ["game", "state"] {
        fs::remove_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.start("cp -a start/game start/state .").wait().assert_code(0);
    // On one core there is one thread, so that strace counts every call in one series.
    let core = rustix::thread::sched_getcpu();
    let strace = format!("taskset -c {core} strace -f --seccomp-bpf -o calls {options}");
    sandbox.start(&format!("{strace} relicfs {arguments}")).wait()
}

/// Runs a command once for each of these calls that it makes, and has that call fail. Success must
/// give the right files, and failure must leave each file wholly old or wholly new.
fn assert_every_failure_is_safe(sandbox: &Sandbox, arguments: &str, calls: &[&str]) {
    sandbox.make_folder("start");
    sandbox.sh("cp -a game state start");
    let old = read_files(sandbox.path("game"));
    run_afresh(sandbox, &format!("-e trace={}", calls.join(",")), arguments).assert_code(0);
    let all_calls = sandbox.traced_calls();
    let new = read_files(sandbox.path("game"));
    assert!(new != old);

    let mut failures = 0;
    for call in calls {
        for number in 1..=count_containing(&all_calls, &format!(" {call}(")) {
            let options = format!("-e trace={call} -e inject={call}:error=EIO:when={number}");
            let run = run_afresh(sandbox, &options, arguments)
                .assert_does_not_say("panicked")
                .assert_does_not_say("fault in relicfs");
            let found = read_files(sandbox.path("game"));
            if run.succeeded() {
                assert!(found == new, "the result is wrong\n{run}");
                continue;
            }
            failures += 1;
            for (name, bytes) in &found {
                let is_whole = old.get(name) == Some(bytes) || new.get(name) == Some(bytes);
                assert!(is_whole, "{name} is neither old nor new\n{run}");
            }
            for (name, bytes) in &old {
                let has_backup = found.contains_key(&format!("{name}.orig"));
                assert!(found.get(name) == Some(bytes) || has_backup, "{name} is lost\n{run}");
            }
        }
    }
    assert!(failures > 15, "only {failures} runs failed");
}

fn check_import(calls: &[&str]) {
    assert_every_failure_is_safe(&game_and_edits(), "import edit game", calls);
}

fn check_revert(calls: &[&str]) {
    let sandbox = game_and_edits();
    sandbox.write("edit/a.mhk/LAST/1.bin", "new");
    sandbox.relicfs("import edit game");
    let revert = "revert game SCENE.MHK a.mhk/LAST/1.bin ring.smk/frames/00001.png";
    assert_every_failure_is_safe(&sandbox, revert, calls);
}

#[test]
fn no_failed_read_makes_an_import_go_wrong() {
    check_import(&READS);
}

#[test]
fn no_failed_stat_makes_an_import_go_wrong() {
    check_import(&STATS);
}

#[test]
fn no_failed_write_makes_an_import_go_wrong() {
    check_import(&WRITES);
}

#[test]
fn no_failed_read_makes_a_revert_go_wrong() {
    check_revert(&READS);
}

#[test]
fn no_failed_stat_makes_a_revert_go_wrong() {
    check_revert(&STATS);
}

#[test]
fn no_failed_write_makes_a_revert_go_wrong() {
    check_revert(&WRITES);
}

#[test]
fn a_failed_stat_never_changes_what_build_writes() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("game/MUSIC.MHK", "game/MUSIC.MHK");
    sandbox.relicfs("extract --complete game tree");
    let tree = sandbox.path("tree").display().to_string();
    let mut failures = 0;
    for number in 1..=15 {
        sandbox.remove("out");
        let options =
            format!("-f -P {tree} -e trace=statx -e inject=statx:error=EIO:when={number}");
        let (build, _) = sandbox.trace(&options, &format!("build {tree} out"));
        if build.succeeded() {
            sandbox.assert_same("game", "out");
        } else {
            failures += 1;
        }
    }
    assert!(failures > 0);
}
