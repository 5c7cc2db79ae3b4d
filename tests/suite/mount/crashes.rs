//! Kills a mount's daemon, and checks what later commands make of what it left.
//!
//! `RELICFS_KILLS` sets how many daemons the two random tests kill.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::support::{BANK, MOUNTED_SPRITE, SPRITE, Sandbox, setting, table};

fn table_path(id: u16) -> String {
    format!("SCENE.MHK/REGS/{id}.json")
}

/// Saves the tables with these ids on a `--batch` mount, and kills that before it can pack them.
fn crash_after_saving(ids: &[u16]) -> Sandbox {
    let sandbox = Sandbox::mounted_with("--batch");
    let lock = sandbox.lock("game/SCENE.MHK");
    for &id in ids {
        sandbox.write(&format!("mnt/{}", table_path(id)), table(id));
    }
    sandbox.kill_daemon();
    drop(lock);
    sandbox.relicfs("unmount mnt");
    sandbox
}

#[test]
fn a_command_that_only_reads_names_a_crashed_log_by_any_path() {
    let sandbox = crash_after_saving(&[1]);
    sandbox.link("linked/OTHER.MHK", "../game/SCENE.MHK");
    sandbox.make_folder("none");
    for command in [
        "diff game",
        "diff game/SCENE.MHK",
        "diff linked",
        "ls . game/MUSIC.MHK",
        "build game out",
        "mod create game mod",
        "import --dry-run none game",
    ] {
        sandbox.relicfs(command).assert_says("before it had packed").assert_says(&table_path(1));
    }
    sandbox.relicfs("diff game/MUSIC.MHK").assert_silent();
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_command_that_writes_packs_a_crashed_log_first() {
    let sandbox = crash_after_saving(&[1, 2]);
    let removal = sandbox.relicfs("rm game/SCENE.MHK REGS/1.json");
    removal.assert_says("packed 2 saves").assert_says("kept as");
    assert_eq!(sandbox.edited_paths(), [table_path(2)]);
}

#[test]
fn saves_are_named_and_kept_if_their_archive_changed_after_the_crash() {
    let sandbox = crash_after_saving(&[1]);
    // With another state folder, this command does not see the log.
    sandbox.sh("XDG_STATE_HOME=$PWD/elsewhere relicfs rm game SCENE.MHK/tBMP/9000");
    let changed = sandbox.digest("game/SCENE.MHK");

    let mount = sandbox.relicfs("mount game mnt");
    mount.assert_says("refused SCENE.MHK/REGS/1.json").assert_says("changed since");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), changed);
    assert_eq!(sandbox.read_text(&sandbox.refused_file()), table(1));
}

#[test]
fn a_log_of_a_later_format_is_named_and_left() {
    let sandbox = crash_after_saving(&[1]);
    let log = sandbox.state_file("pending");
    sandbox.replace_text(&log, r#""format":1"#, r#""format":2"#);
    sandbox.relicfs("mount game mnt").assert_says("saves.log").assert_says("format 2");
    assert!(sandbox.exists(&log));
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_log_of_the_second_release_is_packed_through_another_path() {
    let sandbox = crash_after_saving(&[1]);
    // That release wrote neither the place in the header nor the version that a save was made from.
    let log = sandbox.state_file("pending");
    let text = sandbox.read_text(&log);
    let (header, records) = text.split_once('\n').unwrap();
    let (header, _) = header.split_once(r#","place":"#).unwrap();
    sandbox.write(&log, format!("{header}}}\n{records}"));
    sandbox.replace_text(&log, r#","served":{"secs_since_epoch":0,"nanos_since_epoch":0}"#, "");

    sandbox.relicfs("mount game/SCENE.MHK mnt").assert_says("packed 1 save");
    assert_eq!(sandbox.edited_paths(), [table_path(1)]);
}

#[test]
fn a_damaged_log_is_kept_and_named_and_its_whole_saves_are_packed() {
    for (good, bad, packed) in [
        (r#"{"words":[2]}"#, r#"{"words":[7]}"#, &[1, 3][..]),
        (r#"2.json","len":13"#, r#"2.json","len":9999"#, &[1]),
        (r#"3.json","len":13"#, r#"3.json","len":99"#, &[1, 2]),
        (r#"2.json","len""#, r#"2.json"!"len""#, &[1]),
        (r#""options""#, r#""opt!ons""#, &[]),
    ] {
        let sandbox = crash_after_saving(&[1, 2, 3]);
        sandbox.replace_text(&sandbox.state_file("pending"), good, bad);

        let mount = sandbox.relicfs("mount game mnt");
        let kept = sandbox.state_file("damaged");
        mount.assert_says("is damaged").assert_says(&kept);
        assert!(sandbox.read_text(&kept).contains("[3]"));
        let expected: Vec<_> = packed.iter().map(|&id| table_path(id)).collect();
        assert_eq!(sandbox.edited_paths(), expected, "{bad}");
    }
}

#[test]
fn a_save_that_a_crash_cut_short_is_no_damage() {
    let sandbox = crash_after_saving(&[1, 2]);
    let log = sandbox.state_file("pending");
    let whole = sandbox.read(&log);
    sandbox.write(&log, &whole[..whole.len() - 3]);
    sandbox.relicfs("mount game mnt").assert_says("packed 1 save").assert_does_not_say("damaged");
}

#[test]
fn saves_from_before_and_during_a_commit_are_both_packed_after_a_crash() {
    let sandbox = Sandbox::mounted_with("--batch");
    let lock = sandbox.lock("game/SCENE.MHK");
    sandbox.write("mnt/SCENE.MHK/REGS/1.json", table(1));
    // A palette is never batched, so it ends the first log, and its own commit waits for the lock.
    let palette_writer = sandbox.start("sed -i s/fefefe/102030/ mnt/SCENE.MHK/SHPL/1000.json");
    sleep(Duration::from_millis(500));
    sandbox.write("mnt/SCENE.MHK/REGS/2.json", table(2));
    sandbox.kill_daemon();
    palette_writer.wait();
    drop(lock);

    assert_eq!(sandbox.state_files("pending").len(), 2);
    sandbox.relicfs("mount game again").assert_says("packed 2 saves");
    assert_eq!(sandbox.edited_paths(), [table_path(1), table_path(2)]);
}

#[test]
fn a_file_that_waits_for_another_is_kept_and_named_after_a_crash() {
    let sandbox = Sandbox::mounted();
    sandbox.save("SCENE.MHK/tBMP/9000/0007.png", "edits/sprite-indexed.png");
    sandbox.kill_daemon();
    sandbox.relicfs("mount game mnt").assert_says("0007.png: it had to wait for another file");
    sandbox.assert_same(&sandbox.refused_file(), "edits/sprite-indexed.png");
}

/// Calls `work`, and kills the daemon so many milliseconds after it has begun.
fn kill_during<T: Send>(sandbox: &Sandbox, delay: u64, work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        sleep(Duration::from_millis(delay));
        sandbox.kill_daemon();
        worker.join().unwrap()
    })
}

#[test]
fn no_batched_save_is_lost_when_the_daemon_is_killed() {
    let kills = setting("RELICFS_KILLS", 12);
    let sandbox = Sandbox::mounted_with("--batch");
    let mut random = fastrand::Rng::with_seed(7);
    let mut all_closed = 0;
    for round in 0..kills {
        let sync_every = random.u16(2..30);
        let closed = kill_during(&sandbox, random.u64(..250), || {
            let mut closed = Vec::new();
            for id in 100..=300 {
                sandbox.write("next", json!({"words": [round, id]}).to_string());
                if !sandbox.try_save(&table_path(id), "next").succeeded() {
                    break;
                }
                closed.push(id);
                if id % sync_every == 0 {
                    sandbox.start("sync mnt").wait();
                }
            }
            closed
        });

        sandbox.relicfs("mount game mnt --batch");
        sandbox.remove("out");
        sandbox.relicfs("extract game out SCENE.MHK/REGS");
        for id in closed {
            let stored = sandbox.read_json(&format!("out/{}", table_path(id)));
            assert_eq!(stored["words"], json!([round, id]));
            all_closed += 1;
        }
    }
    assert!(all_closed > kills, "only {all_closed} saves were closed");
}

#[test]
fn no_save_that_had_returned_is_lost_when_the_daemon_is_killed() {
    let sandbox = Sandbox::mounted();
    sandbox.copy(&format!("mnt/{BANK}"), "bank");
    let picture_of_save = |save: u32| format!("bank/{:04}.png", save % 80 + 2);
    let mut random = fastrand::Rng::with_seed(7);
    let mut last_save = 0;
    sandbox.save(SPRITE, &picture_of_save(last_save));

    for _ in 0..setting("RELICFS_KILLS", 20) {
        kill_during(&sandbox, random.u64(10..99), || {
            while sandbox.try_save(SPRITE, &picture_of_save(last_save + 1)).succeeded() {
                last_save += 1;
            }
        });
        sandbox.relicfs("mount game mnt");
        // The save that was under way may have been committed too.
        if sandbox.read(MOUNTED_SPRITE) != sandbox.read(&picture_of_save(last_save)) {
            last_save += 1;
            sandbox.assert_same(MOUNTED_SPRITE, &picture_of_save(last_save));
        }
        sandbox.relicfs("verify game/SCENE.MHK");
        sandbox.assert_same_as_data("game/SCENE.MHK.orig", "game/SCENE.MHK");
    }
    assert!(last_save > 0);
}

#[test]
fn a_save_clears_away_the_temporary_files_that_nobody_is_writing() {
    let sandbox = Sandbox::mounted();
    sandbox.write("game/.relicfs-tmp-left", "");
    sandbox.write("game/.relicfs-tmp-used", "");
    let _lock = sandbox.lock("game/.relicfs-tmp-used");
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    assert!(!sandbox.exists("game/.relicfs-tmp-left"));
    assert!(sandbox.exists("game/.relicfs-tmp-used"));
}
