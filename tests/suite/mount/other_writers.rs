//! Checks a mount while other programs and other mounts read and change its game.
//!
//! `RELICFS_SOAK_SECONDS` makes the test under load longer.

use std::time::{Duration, Instant};

use crate::support::processes::{count_containing, memory_kib, open_files_of};
use crate::support::{
    BANK, MOUNTED_SPRITE, SPRITE, Sandbox, setting, wait_for_the_kernel_to_forget,
};

#[test]
fn two_mounts_saving_into_one_bank_both_land() {
    let sandbox = Sandbox::mounted();
    sandbox.relicfs("mount game other");
    sandbox.copy(&format!("mnt/{BANK}"), "bank");
    let jobs = [("mnt", "bank/0001.png", 10..30), ("other", "bank/0002.png", 30..50)];

    std::thread::scope(|scope| {
        for (point, picture, numbers) in &jobs {
            let sandbox = &sandbox;
            scope.spawn(move || {
                for number in numbers.clone() {
                    sandbox.copy(picture, &format!("{point}/{BANK}/00{number}.png"));
                }
            });
        }
    });
    wait_for_the_kernel_to_forget();

    sandbox.assert_same(&format!("mnt/{BANK}"), &format!("other/{BANK}"));
    for (_, picture, numbers) in jobs {
        for number in numbers {
            sandbox.assert_same(picture, &format!("mnt/{BANK}/00{number}.png"));
        }
    }
}

#[test]
fn another_programs_change_shows_and_moves_only_its_own_mtimes() {
    for replace in ["mv", "cp"] {
        let sandbox = Sandbox::mounted();
        sandbox.copy("game/SCENE.MHK", "new");
        sandbox.relicfs("mount new other");
        sandbox.copy("edits/sprite-resized.png", "other/tBMP/1100/0001.png");
        sandbox.copy("other/tBMP/1100/0001.png", "expected.png");
        sandbox.relicfs("unmount other");
        sandbox.copy("mnt/SCENE.MHK", "read-once");

        let touched = sandbox.files_touched_by("mnt/SCENE.MHK", || {
            sandbox.sh(&format!("{replace} new game/SCENE.MHK"));
            wait_for_the_kernel_to_forget();
            sandbox.assert_same(MOUNTED_SPRITE, "expected.png");
        });
        assert_eq!(touched, ["tBMP/1100/0001.png"], "{replace}");

        sandbox.replace_text("mnt/SCENE.MHK/NODE/1000.json", "600", "601");
        sandbox.assert_same(MOUNTED_SPRITE, "expected.png");
    }
}

#[test]
fn a_mount_lets_go_of_an_archive_that_has_gone() {
    let sandbox = Sandbox::mounted();
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.names_in("mnt/MUSIC.MHK");
    sandbox.remove("game/SCENE.MHK");
    sandbox.remove("game/MUSIC.MHK");
    sandbox.copy_data("game/MUSIC.MHK", "game/MUSIC.MHK/NEW.MHK");
    wait_for_the_kernel_to_forget();

    sandbox.names_in("mnt");
    assert!(sandbox.exists("mnt/MUSIC.MHK/NEW.MHK/tMID"));
    let open_files = open_files_of(sandbox.daemon());
    assert_eq!(count_containing(&open_files, "SCENE.MHK"), 0, "{open_files:?}");
}

/// Has eight readers and a writer use the mount for so many seconds.
fn run_load(sandbox: &Sandbox, seconds: u64) {
    let end = Instant::now() + Duration::from_secs(seconds);
    std::thread::scope(|scope| {
        for files in [
            "SCENE.MHK/tBMP/1100/*",
            "SCENE.MHK/tBMP/1100/000*",
            "SCENE.MHK/S*/*",
            "BIGBANK.MHK/*/*/*",
            "SHARED.MHK/*/*/*",
            "1.zrb/frames/*",
            "*.smk/frames/*",
            "*/*.wav",
        ] {
            scope.spawn(move || {
                while Instant::now() < end {
                    sandbox.sh(&format!("timeout 120 cat mnt/{files} > /dev/null"));
                }
            });
        }
        let mut random = fastrand::Rng::with_seed(1);
        while Instant::now() < end {
            let picture = format!("bank/00{}.png", random.u8(10..90));
            sandbox.sh(&format!("timeout 120 cp {picture} {MOUNTED_SPRITE}"));
        }
    });
    // The kernel sends the last releases after the programs have ended.
    std::thread::sleep(Duration::from_millis(300));
}

#[test]
fn eight_readers_and_a_writer_neither_deadlock_nor_leak() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies", "game");
    sandbox.relicfs("mount game mnt --cache-size 4M");
    sandbox.copy(&format!("mnt/{BANK}"), "bank");
    let daemon = sandbox.daemon();

    run_load(&sandbox, 2);
    let warm_memory = memory_kib(daemon, "VmRSS");
    let warm_files = open_files_of(daemon);

    run_load(&sandbox, setting("RELICFS_SOAK_SECONDS", 2));
    let memory = memory_kib(daemon, "VmRSS");
    let files = open_files_of(daemon);
    assert!(memory < warm_memory + 16_000, "{warm_memory} KiB, then {memory} KiB");
    assert!(files.len() <= warm_files.len(), "{warm_files:?}, then {files:?}");
}
