//! Starting and ending mounts, and what is said when that fails.

use crate::answers::frame_digests;
use crate::sandbox::{EDITED_SCENE, Sandbox};

#[test]
fn bad_sources_and_mount_points_are_explained() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("head -c 5000 game/SCENE.MHK > cut.mhk; head -c 200 $DATA/movies/1.zrb > cut.smk");
    let cases = [
        ("game/README.TXT new", "neither a Mohawk archive nor a Smacker movie"),
        ("missing new", "missing: No such file or directory"),
        ("cut.mhk new", "cut short: its directory should be at byte 287204"),
        ("cut.smk new", "copy it from the game's disc again"),
        ("game edits", "is not empty"),
        ("game cut.mhk", "is not a folder"),
        ("game mnt", "is already mounted"),
    ];
    for (arguments, message) in cases {
        sandbox.expect(&format!("relicfs mount {arguments}"), 1, &[message]);
    }
    sandbox.sh("test ! -e new");
    sandbox.expect("relicfs unmount edits", 1, &["is not a relicfs mount point"]);
    sandbox.expect("cd mnt; relicfs unmount .", 1, &["is busy"]);
    sandbox.expect("relicfs mount game new -o colour", 2, &["colour"]);
    sandbox.expect("relicfs mount game new --cache-size lots", 2, &["such as 64M"]);
}

#[test]
fn sizes_past_the_limits_are_refused_by_name() {
    let sandbox = Sandbox::new();
    for (offset, message) in
        [(4, "a side"), (12, "frames are over the limit"), (52, "tree section")]
    {
        let mut movie = sandbox.bytes("cat $DATA/movies/ring.smk");
        movie[offset..offset + 4].fill(0xfe);
        sandbox.write("huge.smk", movie);
        sandbox.expect("relicfs mount huge.smk", 1, &[message]);
    }
    sandbox.expect("relicfs mount game mnt; truncate -s 2G $F", 1, &["File too large"]);
    sandbox.assert_game_is_untouched();
}

#[test]
fn the_default_mount_point_is_made_and_removed_but_a_given_one_stays() {
    Sandbox::new().sh("relicfs mount game/MUSIC.MHK; test -f MUSIC.MHK.mnt/tMID/30000.mid
        relicfs unmount MUSIC.MHK.mnt; test ! -e MUSIC.MHK.mnt
        mkdir 'my point'; relicfs mount game 'my point/'; relicfs unmount 'my point'; test -d 'my point'");
}

#[test]
fn signals_and_fusermount_end_a_mount_cleanly() {
    let sandbox = Sandbox::new();
    for ending in
        ["kill -TERM $!", "kill -INT $!", "fusermount3 -u mnt", "exec 3< mnt/SCENE.MHK; kill $!"]
    {
        sandbox.sh(&format!(
            "relicfs mount -f game mnt & until test -e $F; do sleep 0.02; done
            cp edits/sprite-indexed.png $F; {ending}; wait $!; test ! -e mnt"
        ));
        assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    }
}

#[test]
fn unmount_returns_once_the_daemon_is_gone() {
    let sandbox = Sandbox::mounted();
    let pid = &sandbox.status()["pid"];
    sandbox.sh(&format!("relicfs unmount mnt; fails grep -s 'State:.[RSD]' /proc/{pid}/status"));
}

#[test]
fn a_dead_mount_is_cleared_by_mount_and_by_unmount() {
    let sandbox = Sandbox::mounted();
    for (command, afterwards) in
        [("relicfs mount game mnt", "test -f $F"), ("relicfs unmount mnt/", "test ! -e mnt")]
    {
        let pid = &sandbox.status()["pid"];
        let script = format!(
            "kill -9 {pid}; while ls mnt &> /dev/null; do sleep 0.01; done; {command}; {afterwards}"
        );
        sandbox.expect(&script, 0, &["whose daemon had died"]);
    }
}

#[test]
fn verify_reproduces_the_game_and_names_what_is_damaged() {
    let sandbox = Sandbox::new();
    let report = sandbox.sh("relicfs verify game");
    assert!(
        report.contains("14 reproduced")
            && !report.contains("decoded")
            && !report.contains("not converted")
    );
    sandbox.expect(
        "relicfs verify $DATA/odd/damaged.mhk",
        1,
        &["tBMP/3.bin", "tBMP/4.bin", "SND/5.bin", "SCRB/6.bin"],
    );

    // The same pixels as picture 1200, from another slot of the ring.
    let mut archive = sandbox.read("game/JOURNEY.MHK");
    let at = archive.windows(4).position(|bytes| bytes == [0x01, 0x32, 0xb3, 0xbe]).unwrap();
    archive[at + 2] = 0xb7;
    sandbox.write("game/JOURNEY.MHK", archive);
    sandbox.expect("relicfs verify game", 1, &["JOURNEY.MHK/tBMP/1200.png: mismatch"]);
}

#[test]
fn the_demo_mounts_a_game_that_other_programs_read() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs demo d; relicfs demo d; relicfs verify d/game; extract_mohawk d/game/ISLAND.MHK; test -s *tBMP_1100.bin
        samples() { ffmpeg -nostdin -v error -i $1 -f u8 -; }
        same_output 'samples d/game/INTRO.SMK' 'samples d/mnt/INTRO.SMK/soundtrack.wav'");
    let frames = frame_digests(&sandbox, "d/game/INTRO.SMK");
    assert_eq!(
        (frames.len(), &frames),
        (48, &frame_digests(&sandbox, "d/mnt/INTRO.SMK/frames/%05d.png"))
    );
}

#[test]
fn names_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let said = sandbox.sh("cp $DATA/odd/damaged.mhk game/$'\\e[2J\\n.mhk'; relicfs mount game mnt; ls -R mnt > /dev/null
        relicfs status mnt; fails relicfs verify game; cat state/relicfs/*/log");
    assert!(said.contains("\\u{1b}[2J\\n.mhk") && !said.contains('\x1b'), "{said}");
}

#[test]
fn a_path_at_the_wrong_level_is_refused_with_the_right_one() {
    let sandbox = Sandbox::mounted();
    sandbox.sh("relicfs extract game out SCENE.MHK/NODE");
    let cases = [
        ("diff mnt/SCENE.MHK", "/mnt the source"),
        ("verify mnt/SCENE.MHK", "/game as the source, and SCENE.MHK as a path in it"),
        ("revert mnt/SCENE.MHK/tBMP/100.png", "and SCENE.MHK/tBMP/100.png as a path in it"),
        ("mount mnt new", "mnt is part of a mount"),
        ("revert game/SCENE.MHK/NODE", "give game/SCENE.MHK as the source, and NODE as a path"),
        ("revert game mnt/SCENE.MHK/NODE", "it should be SCENE.MHK/NODE"),
        ("import out game/SCENE.MHK", "it should be NODE/1000.json"),
        ("import out/SCENE.MHK game", "it should be SCENE.MHK/NODE/1000.json"),
        ("import out/SCENE.MHK/NODE/1000.json game", "1000.json: not a folder"),
        ("extract game new SCENE.MHK/tBMP/110", "`relicfs ls` lists them"),
        ("revert game SCENE.MHK/tBMP/1100/0095.png", "`relicfs ls` lists them"),
        ("status game", "/mnt"),
        ("unmount game", "/mnt"),
    ];
    for (arguments, message) in cases {
        sandbox.expect(&format!("relicfs {arguments}"), 1, &[message]);
    }
    sandbox.sh(
        "test ! -e new; relicfs mount $DATA/movies/ring.smk film; relicfs verify film/movie.smk",
    );
}
