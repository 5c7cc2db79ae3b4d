//! Checks the saves that a mount has accepted and not yet committed, and what a crash leaves of them.

use serde_json::json;

use crate::bulk::KILL_DAEMON;
use crate::sandbox::{Sandbox, project};

const BANK: &str = "SCENE.MHK/tBMP/9000";

fn table_path(id: u16) -> String {
    format!("SCENE.MHK/REGS/{id}.json")
}

/// Saves the tables with these ids on a `--batch` mount, and kills that before it can pack them.
fn crash_after_saving(ids: &[u16]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game mnt --batch");
    let mut script = "exec 9< game/SCENE.MHK; flock 9\n".to_owned();
    for &id in ids {
        sandbox.write(&format!("{id}.json"), json!({"words": [id]}).to_string());
        script += &format!("cp {id}.json mnt/{}\n", table_path(id));
    }
    sandbox.sh(&(script + KILL_DAEMON));
    sandbox.sh("relicfs unmount mnt");
    sandbox
}

/// Changes the bytes of the one log that a crash has left.
fn change_log(sandbox: &Sandbox, change: impl Fn(String) -> String) {
    let log = sandbox.sh("ls state/relicfs/*/pending/*");
    sandbox.write(&log, change(String::from_utf8(sandbox.read(&log)).unwrap()));
}

#[test]
fn a_command_that_only_reads_names_a_crashed_log_by_any_path() {
    let sandbox = crash_after_saving(&[1]);
    sandbox.sh("mkdir linked; ln -s ../game/SCENE.MHK linked/OTHER.MHK; mkdir none");
    for command in [
        "diff game",
        "diff game/SCENE.MHK",
        "diff linked",
        "ls . game/MUSIC.MHK",
        "build game out",
        "mod create game mod",
        "import --dry-run none game",
    ] {
        sandbox.expect(&format!("relicfs {command}"), 0, &["before it had packed", &table_path(1)]);
    }
    assert_eq!(sandbox.said("relicfs diff game/MUSIC.MHK"), "");
    sandbox.assert_game_is_untouched();
}

#[test]
fn a_command_that_writes_packs_a_crashed_log_first() {
    let sandbox = crash_after_saving(&[1, 2]);
    sandbox.expect("relicfs rm game/SCENE.MHK REGS/1.json", 0, &["packed 2 saves", "kept as"]);
    assert_eq!(sandbox.edits(), [table_path(2)]);
}

#[test]
fn a_command_that_writes_comes_after_the_saves_of_a_live_mount() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game mnt --batch");
    sandbox.sh("cp edits/sprite-indexed.png $F; relicfs revert game; relicfs unmount mnt");
    sandbox.sh("cmp game/SCENE.MHK $DATA/game/SCENE.MHK");
}

#[test]
fn a_log_of_the_second_release_is_packed_through_another_path() {
    let sandbox = crash_after_saving(&[1]);
    // That release wrote neither the place in the header nor the version that a save was made from.
    change_log(&sandbox, |log| {
        let (header, records) = log.split_once('\n').unwrap();
        let (header, _) = header.split_once(r#","place":"#).unwrap();
        let served = r#","served":{"secs_since_epoch":0,"nanos_since_epoch":0}"#;
        assert!(records.contains(served));
        format!("{header}}}\n{}", records.replace(served, ""))
    });
    sandbox.expect("relicfs mount game/SCENE.MHK mnt", 0, &["packed 1 save"]);
    assert_eq!(sandbox.edits(), [table_path(1)]);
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
        change_log(&sandbox, |log| log.replace(good, bad));
        let said = sandbox.said("relicfs mount game mnt");
        let kept = sandbox.sh("ls $PWD/state/relicfs/*/damaged/*");
        assert!(said.contains(&kept) && said.contains("is damaged"), "{bad}: {said}");
        sandbox.sh(&format!("grep -qF '[3]' {kept}"));
        assert_eq!(
            sandbox.edits(),
            Vec::from_iter(packed.iter().copied().map(table_path)),
            "{bad}"
        );
    }
}

#[test]
fn a_save_that_a_crash_cut_short_is_no_damage() {
    let sandbox = crash_after_saving(&[1, 2]);
    change_log(&sandbox, |log| log[..log.len() - 3].to_owned());
    let said = sandbox.said("relicfs mount game mnt");
    assert!(said.contains("packed 1 save") && !said.contains("damaged"), "{said}");
}

#[test]
fn saves_from_before_and_during_a_commit_are_both_packed_after_a_crash() {
    let sandbox = Sandbox::new();
    sandbox.write("table.json", json!({"words": [1]}).to_string());
    sandbox.sh("relicfs mount game mnt --batch");
    // A palette never waits, so it ends the first log, and its own commit waits for the lock.
    sandbox.sh(&format!(
        "exec 9< game/SCENE.MHK; flock 9
        cp table.json mnt/SCENE.MHK/REGS/1.json
        sed -i s/fefefe/102030/ mnt/SCENE.MHK/SHPL/1000.json 9<&- 2> /dev/null &
        sleep 0.5
        cp table.json mnt/SCENE.MHK/REGS/2.json
        {KILL_DAEMON}"
    ));
    assert_eq!(sandbox.sh("ls state/relicfs/*/pending | wc -l"), "2");
    sandbox.expect("relicfs mount game again", 0, &["packed 2 saves"]);
    assert_eq!(sandbox.edits(), [table_path(1), table_path(2)]);
}

#[test]
fn what_is_made_from_a_waiting_save_shows_it() {
    let sandbox = Sandbox::new();
    sandbox.sh("cp $DATA/movies/ring.smk game; relicfs mount game mnt --batch --sheets --previews");
    let sprite = format!("{BANK}/0001.png");
    for (saved, derived) in [
        (&*sprite, "SCENE.MHK/tBMP/9000.sheet.png"),
        (&*sprite, "SCENE.MHK/previews/tBMP/9000.png"),
        ("ring.smk/frames/00002.png", "ring.smk/movie.smk"),
    ] {
        let before = sandbox.digest(&format!("mnt/{derived}"));
        sandbox.sh(&format!("mogrify -roll +3+2 mnt/{saved}; cp mnt/{derived} seen"));
        assert_ne!(sandbox.digest("seen"), before, "{derived}");
        sandbox.sh(&format!("sync mnt; cmp seen mnt/{derived}"));
    }
}

#[test]
fn a_file_that_waits_for_another_is_kept_and_named_after_a_crash() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!("cp edits/sprite-indexed.png mnt/{BANK}/0007.png; {KILL_DAEMON}"));
    sandbox.expect("relicfs mount game mnt", 0, &["0007.png: it had to wait for another file"]);
    let kept = sandbox.status()["refusals"][0]["kept"].as_str().unwrap().to_owned();
    assert!(
        sandbox.read(&kept)
            == std::fs::read(project("tests/data/edits/sprite-indexed.png")).unwrap()
    );
}

#[test]
fn a_waiting_file_follows_its_later_saves_and_renames_and_goes_when_deleted() {
    for flags in ["", "--batch"] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("relicfs mount game mnt {flags}"));
        let save = |number: u8, width: u8| {
            sandbox
                .sh(&format!("convert -size {width}x4 xc:white png32:mnt/{BANK}/000{number}.png"));
        };
        save(6, 1);
        save(6, 6);
        save(7, 5);
        save(8, 8);
        sandbox.sh(&format!("rm mnt/{BANK}/0008.png"));
        sandbox.sh(&format!("mv mnt/{BANK}/0007.png mnt/{BANK}/0005.png"));
        sandbox.sh("relicfs unmount mnt");

        let listed = sandbox.json(&format!("relicfs ls --json game {BANK}"));
        let widths: Vec<_> =
            listed.as_array().unwrap()[4..].iter().map(|it| &it["width"]).collect();
        assert_eq!(widths, [5, 6], "{flags}");
        assert_eq!(sandbox.sh("find state -path '*/pending/*'"), "");
    }
}

#[test]
fn a_mount_lets_go_of_an_archive_that_has_gone() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cp edits/sprite-indexed.png $F; ls mnt/*");
    sandbox.sh("rm game/SCENE.MHK");
    sandbox.sh("mv game/MUSIC.MHK moved; mkdir game/MUSIC.MHK; mv moved game/MUSIC.MHK/NEW.MHK");
    // The kernel remembers a name for a second.
    sandbox.sh("sleep 1.1; ls mnt; test -d mnt/MUSIC.MHK/NEW.MHK/tMID");
    let open_files = sandbox.sh(&format!("ls -l /proc/{}/fd", sandbox.status()["pid"]));
    assert!(!open_files.contains("SCENE.MHK"), "{open_files}");
}
