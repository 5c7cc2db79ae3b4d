//! Checks what open files see, and what becomes of files that are in no archive.

use crate::sandbox::Sandbox;

const TABLE: &str = "mnt/SCENE.MHK/REGS/9000.json";

#[test]
fn an_open_file_gives_the_version_that_it_opened() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cp $DATA/movies/1.zrb game/INTRO.SMK; M=mnt/INTRO.SMK; exec 3< $M/movie.smk 4< $F; cp $F before.png
        dd bs=4k count=1 status=none <&3 > copy.smk; dd bs=100 count=1 status=none <&4 > copy.png
        mogrify -negate $M/frames/00003.png; cp edits/sprite-indexed.png $F; cat $M/movie.smk $F > new
        cat <&3 >> copy.smk; cat <&4 >> copy.png
        cmp copy.smk game/INTRO.SMK.orig; cmp copy.png before.png; cmp $M/movie.smk game/INTRO.SMK");
}

#[test]
fn an_open_file_fails_once_its_archive_is_written_over() {
    let sandbox = Sandbox::mounted();
    let script = "cp $DATA/movies/1.zrb game/INTRO.SMK
        exec 3< mnt/INTRO.SMK/movie.smk; dd bs=4k count=1 status=none <&3 > start
        sleep 0.02; dd if=/dev/zero of=game/INTRO.SMK bs=4k seek=2 count=1 conv=notrunc status=none
        cat <&3 > rest";
    sandbox.expect(script, 1, &["Stale file handle"]);
}

#[test]
fn an_idle_descriptor_pins_nothing_for_others() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!(
        r#"exec 3<> {TABLE}; mkdir -p new/SCENE.MHK/REGS
        echo '{{"words":[777]}}' > new/SCENE.MHK/REGS/9000.json; relicfs import new game
        grep -q 777 {TABLE}; exec 3>&-; grep -q 777 {TABLE}"#
    ));
}

#[test]
fn a_file_that_was_never_closed_is_kept_and_not_saved() {
    for victim in ["$!", "$(relicfs status mnt --json | awk '/\"pid\"/ {print $2+0}')"] {
        let sandbox = Sandbox::mounted();
        sandbox.sh(&format!(
            r#"python3 -c 'import os, time
os.write(os.open("{TABLE}", os.O_WRONLY | os.O_TRUNC), b"{{\"words\":[4242]}}")
open("written", "w"); time.sleep(30)' &
            until test -e written; do sleep 0.02; done
            kill {victim}
            for try in $(seq 500); do grep -rqs 'never closed' state && break; sleep 0.02; done
            kill $! 2> /dev/null || true
            grep -rq 'never closed' state; grep -q 4242 state/relicfs/*/refused/*"#
        ));
        sandbox.assert_game_is_untouched();
    }
}

#[test]
fn a_close_fails_if_its_resource_has_gone() {
    let sandbox = Sandbox::mounted();
    let script = r#"(until test -e written; do sleep 0.02; done; relicfs rm game SCENE.MHK/tBMP/9000; touch removed) &
python3 -c 'import os, time
file = os.open("mnt/SCENE.MHK/tBMP/9000/0003.png", os.O_WRONLY | os.O_TRUNC)
os.write(file, open("edits/sprite-indexed.png", "rb").read())
open("written", "w")
while not os.path.exists("removed"): time.sleep(0.02)
os.close(file)'"#;
    sandbox.expect(script, 1, &["Stale file handle"]);
    let refusal = &sandbox.status()["refusals"][0];
    sandbox.sh(&format!("cmp edits/sprite-indexed.png {}", refusal["kept"]));
}

#[test]
fn a_synchronous_writer_gets_its_verdict_at_close() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("dd if=edits/sprite-indexed.png of=$F bs=100 oflag=sync status=none");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), crate::sandbox::EDITED_SCENE);
    sandbox.expect("echo junk | dd of=$F oflag=sync", 1, &["closing output file"]);
}

#[test]
fn a_copy_is_dropped_only_if_it_equals_something_stored() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("B=${F%/*}; cp $F $F.first; cp $B/0002.png $F; cp $F $F.second; cp $B/0003.png $F; cp $F $F.third");
    let status = sandbox.status();
    let kept: Vec<_> = status["scratch"].as_array().unwrap().iter().map(|it| &it["path"]).collect();
    assert_eq!(kept, ["SCENE.MHK/tBMP/1100/0001.png.second"]);
}

#[test]
fn kept_folders_keep_their_shape_and_printed_paths_exist() {
    let sandbox = Sandbox::mounted();
    sandbox
        .sh(r"mkdir -p mnt/notes/a/empty; echo mine > mnt/notes/a/c.txt; touch mnt/notes/a/nothing
        echo x > mnt/$'caf\xe9\n.txt'");
    let status = sandbox.status();
    sandbox.sh("relicfs unmount mnt; cd state/relicfs/*/scratch/*/notes/a; test -d empty -a -f nothing; grep mine c.txt");
    let scratch = status["scratch"].as_array().unwrap();
    assert_eq!(scratch.len(), 2);
    assert!(scratch.iter().all(|it| std::path::Path::new(it["kept"].as_str().unwrap()).exists()));
}

#[test]
fn a_folder_is_renamed_whole_or_not_at_all() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("cd mnt/SCENE.MHK; mkdir d; cp tBMP/1100/000[13].png d; echo junk > d/0002.png
        fails mv d tBMP/1400; test ! -e tBMP/1400; test $(ls d | wc -l) = 3");
    sandbox.assert_game_is_untouched();
    sandbox.expect(
        "relicfs status mnt",
        0,
        &["refused SCENE.MHK/tBMP/1400: SCENE.MHK/tBMP/1400/0002.png: "],
    );
    sandbox.sh(
        "cd mnt/SCENE.MHK; cp tBMP/1100/0002.png d; mv d tBMP/1400; cmp tBMP/1{1,4}00/0003.png",
    );
    let status = sandbox.status();
    assert_eq!((&status["commits"], &status["refusals"]), (&1.into(), &serde_json::json!([])));
}

#[test]
fn a_renamed_folder_keeps_its_content_and_holds_no_old_archive_open() {
    let sandbox = Sandbox::mounted();
    let pid = &sandbox.status()["pid"];
    let held = sandbox.sh(&format!(
        r#"cp $F before.png; cd mnt/SCENE.MHK; mv tBMP/1100 tBMP/old; mkdir tBMP/1100
        cp ../../edits/sprite-indexed.png tBMP/1100/0001.png
        for id in 1 2 3; do mv tBMP/9000 tBMP/old$id; cp -r tBMP/old$id tBMP/9000; echo '{{"words":[0]}}' > REGS/$id.json; done
        cmp tBMP/old/0001.png ../../before.png
        ls -l /proc/{pid}/fd | grep -c 'MHK (deleted)' || true"#
    ));
    assert!(held.parse::<u32>().unwrap() <= 1, "{held} old versions are open");
}

#[test]
fn a_preview_cannot_be_replaced() {
    Sandbox::new().sh("relicfs mount game mnt --previews; P=mnt/SCENE.MHK/previews/tBMP/1100.png; cp $P before.png
        mogrify -negate $P || true; fails rm -f $P; fails mv $P $P.old; cmp $P before.png");
}

#[test]
fn status_and_unmount_outlast_the_source_and_the_state_folder() {
    for (source, damage) in [
        ("game", "mv game elsewhere"),
        ("game/SCENE.MHK", "rm game/SCENE.MHK"),
        ("game/SCENE.MHK", "truncate -s 1000 game/SCENE.MHK"),
    ] {
        Sandbox::new().sh(&format!(
            "relicfs mount {source} mnt; {damage}; sleep 1.1; relicfs status mnt; relicfs unmount mnt; test ! -e mnt"
        ));
    }
    Sandbox::mounted().sh(&format!(
        r#"echo '{{"words":[777]}}' > {TABLE}; echo mine > mnt/note; rm -r state
        grep -q 777 {TABLE}; relicfs status mnt; relicfs unmount mnt"#
    ));
}

#[test]
fn a_mount_that_would_wait_on_itself_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.expect("relicfs mount game mnt --overlay mnt/edits", 1, &["overlap"]);
    sandbox.expect("mkdir game/DATA; relicfs mount game new/DATA --overlay new", 1, &["overlap"]);
    sandbox.expect("XDG_STATE_HOME=$PWD/mnt/state relicfs mount game mnt", 1, &["state folder"]);
}

#[test]
fn a_daemon_ends_only_its_own_mount() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir mnt; relicfs mount game mnt");
    let old = &sandbox.status()["pid"];
    sandbox.sh(&format!(
        "exec 3< mnt; fusermount3 -uz mnt; relicfs mount game mnt; kill {old}
        while grep -qs '^State:.[^Z]' /proc/{old}/status; do sleep 0.05; done; ls mnt/SCENE.MHK"
    ));
}

#[test]
fn open_files_stay_within_the_memory_budget() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir frames; convert -size 1024x1024 xc:red png8:frames/0.png
        for n in $(seq 149); do ln frames/0.png frames/$n.png; done
        relicfs encode-movie frames big.smk; relicfs mount big.smk mnt --cache-size 8M
        python3 -c 'import glob, os
for file in [os.open(name, os.O_RDONLY) for name in glob.glob(\"mnt/frames/*\")]: assert os.read(file, 64)'");
    let pid = &sandbox.status()["pid"];
    let peak_kib: u64 =
        sandbox.sh(&format!("awk '/VmHWM/ {{print $2}}' /proc/{pid}/status")).parse().unwrap();
    assert!(peak_kib < (8 + 64) << 10, "the peak was {peak_kib} KiB");
}
