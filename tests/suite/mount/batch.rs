//! Checks saves that have to wait: for the archive's lock, for another file, or under `--batch`.

use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::processes::send;
use crate::support::{BANK, EDITED_SCENE, MOUNTED_SPRITE, SPRITE, Sandbox, table, wait_until};

/// A bank of four sprites.
const SMALL_BANK: &str = "SCENE.MHK/tBMP/9000";

/// Waits until the mount has been given the bytes of so many files.
fn wait_for_drafts(sandbox: &Sandbox, count: usize) {
    let find = "find state -path '*/scratch/*' -size +0";
    wait_until("the files are written", || sandbox.sh(find).lines().len() == count);
}

#[test]
fn saves_that_wait_for_the_lock_hold_up_nothing_and_share_a_commit() {
    let sandbox = Sandbox::mounted();
    sandbox.write("good", table(1));
    sandbox.write("bad", "junk");
    let lock = sandbox.lock("game/SCENE.MHK");
    let mut writers = Vec::new();
    for id in 1..=30 {
        let file = if id % 10 == 0 { "bad" } else { "good" };
        writers.push((id, sandbox.start(&format!("cp {file} mnt/SCENE.MHK/REGS/{id}.json"))));
    }
    wait_for_drafts(&sandbox, 30);
    sandbox.relicfs("status mnt");
    sandbox.names_in("mnt/MUSIC.MHK");
    sleep(Duration::from_millis(500));
    drop(lock);

    for (id, writer) in writers {
        assert_eq!(writer.wait().succeeded(), id % 10 != 0, "table {id}");
    }
    assert_eq!(sandbox.count("saves"), 27);
    assert!(sandbox.count("commits") <= 3);
}

#[test]
fn a_save_that_waits_for_the_lock_can_be_interrupted_and_is_kept() {
    let sandbox = Sandbox::mounted();
    let lock = sandbox.lock("game/SCENE.MHK");
    let writer = sandbox.start(&format!("cp edits/sprite-indexed.png {MOUNTED_SPRITE}"));
    wait_for_drafts(&sandbox, 1);
    sleep(Duration::from_millis(200));
    send(Signal::TERM, writer.id());
    assert!(!writer.wait().succeeded());
    drop(lock);
    sleep(Duration::from_millis(200));

    sandbox.assert_game_is_untouched();
    sandbox.assert_same(&sandbox.refused_file(), "edits/sprite-indexed.png");
}

#[test]
fn status_suggests_batch_after_slow_saves() {
    let sandbox = Sandbox::mounted();
    sandbox.write("table", table(1));
    for id in 1..=5 {
        let lock = sandbox.lock("game/SCENE.MHK");
        let writer = sandbox.start(&format!("cp table mnt/SCENE.MHK/REGS/{id}.json"));
        sleep(Duration::from_millis(450));
        drop(lock);
        writer.wait().assert_code(0);
    }
    sandbox.relicfs("status mnt").assert_says("mount with --batch");
}

#[test]
fn a_batched_save_is_checked_and_shown_at_once_and_packed_by_sync() {
    let sandbox = Sandbox::mounted_with("--batch");
    let lock = sandbox.lock("game/SCENE.MHK");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.assert_same(MOUNTED_SPRITE, "edits/sprite-indexed.png");
    sandbox.write("junk", "junk");
    sandbox.save_is_refused(&format!("{BANK}/0002.png"), "junk");
    sandbox.assert_game_is_untouched();
    sandbox.relicfs("status mnt").assert_says("\n1 more save not packed yet");

    drop(lock);
    sandbox.sh("sync mnt");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    assert_eq!(sandbox.count("pending"), 0);
}

#[test]
fn batched_saves_are_packed_after_a_pause() {
    let sandbox = Sandbox::mounted_with("--batch");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    wait_until("the save is being packed", || sandbox.exists("game/SCENE.MHK.orig"));
    sandbox.sh("sync mnt");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    assert!(sandbox.state_files("pending").is_empty());
}

#[test]
fn batched_saves_are_packed_at_unmount() {
    let sandbox = Sandbox::mounted_with("--batch");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.relicfs("unmount mnt");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    assert!(sandbox.state_files("pending").is_empty());
}

#[test]
fn a_batch_gives_the_same_game_as_an_import() {
    let sandbox = Sandbox::mounted_with("--batch");
    sandbox.copy_data("movies/1.zrb", "game/INTRO.SMK");
    sandbox.copy("game", "other");
    sandbox.relicfs(&format!("extract game work INTRO.SMK/frames {BANK}"));
    sandbox.sh("mogrify -flip work/INTRO.SMK/frames/0000*.png");
    sandbox.copy(&format!("work/{BANK}"), "work/SCENE.MHK/tBMP/1400");

    sandbox.relicfs("import work other");
    sandbox.sh("cp -r work/* mnt");
    sandbox.relicfs("unmount mnt");

    sandbox.relicfs("extract game batched SCENE.MHK");
    sandbox.relicfs("extract other imported SCENE.MHK");
    sandbox.assert_same("batched", "imported");
    sandbox.assert_same_frames("game/INTRO.SMK", "other/INTRO.SMK");
}

#[test]
fn a_command_that_writes_comes_after_the_saves_of_a_live_mount() {
    let sandbox = Sandbox::mounted_with("--batch");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    sandbox.relicfs("revert game");
    sandbox.relicfs("unmount mnt");
    sandbox.assert_is_original("SCENE.MHK");
}

#[test]
fn what_is_made_from_a_batched_save_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/ring.smk", "game/ring.smk");
    sandbox.relicfs("mount game mnt --batch --sheets --previews");
    for (saved, derived) in [
        ("mnt/SCENE.MHK/tBMP/9000/0001.png", "mnt/SCENE.MHK/tBMP/9000.sheet.png"),
        ("mnt/SCENE.MHK/tBMP/9000/0001.png", "mnt/SCENE.MHK/previews/tBMP/9000.png"),
        ("mnt/ring.smk/frames/00002.png", "mnt/ring.smk/movie.smk"),
    ] {
        let before = sandbox.digest(derived);
        sandbox.sh(&format!("mogrify -roll +3+2 {saved}"));
        let while_waiting = sandbox.digest(derived);
        assert_ne!(while_waiting, before, "{derived}");

        sandbox.sh("sync mnt");
        assert_eq!(sandbox.digest(derived), while_waiting, "{derived}");
    }
}

#[test]
fn a_file_that_waits_for_another_follows_its_later_saves_and_renames_and_goes_when_deleted() {
    for flags in ["", "--batch"] {
        let sandbox = Sandbox::mounted_with(flags);
        let sprite = |number: u8| format!("mnt/{SMALL_BANK}/000{number}.png");
        // Sprite 5 is missing, so each of these has to wait.
        for (number, width) in [(6, 1), (6, 6), (7, 5), (8, 8)] {
            sandbox.sh(&format!("convert -size {width}x4 xc:white png32:{}", sprite(number)));
        }
        sandbox.remove(&sprite(8));
        sandbox.rename(&sprite(7), &sprite(5));
        sandbox.relicfs("unmount mnt");

        let listed = sandbox.relicfs(&format!("ls --json game {SMALL_BANK}")).json();
        let added = &listed.as_array().unwrap()[4..];
        let widths: Vec<_> = added.iter().map(|sprite| &sprite["width"]).collect();
        assert_eq!(widths, [5, 6], "{flags}");
        assert!(sandbox.state_files("pending").is_empty());
    }
}
