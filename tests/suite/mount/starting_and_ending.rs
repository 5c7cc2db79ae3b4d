//! Starts and ends mounts, and checks what is said when that fails.

use rustix::process::Signal;

use crate::support::archives::hex;
use crate::support::processes::{Running, end_with, has_ended, send};
use crate::support::{
    EDITED_SCENE, MOUNTED_SPRITE, SPRITE, Sandbox, TABLE, data, table,
    wait_for_the_kernel_to_forget, wait_until,
};

#[test]
fn bad_sources_and_mount_points_are_explained() {
    let sandbox = Sandbox::mounted();
    sandbox.write("cut.mhk", &data("game/SCENE.MHK")[..5000]);
    sandbox.write("cut.smk", &data("movies/1.zrb")[..200]);
    for (arguments, message) in [
        ("game/README.TXT new", "neither a Mohawk archive nor a Smacker movie"),
        ("missing new", "missing: No such file or directory"),
        ("cut.mhk new", "cut short: its directory should be at byte 287204"),
        ("cut.smk new", "copy it from the game's disc again"),
        ("game edits", "is not empty"),
        ("game cut.mhk", "is not a folder"),
        ("game mnt", "is already mounted"),
    ] {
        sandbox.relicfs_fails(&format!("mount {arguments}")).assert_says(message);
    }
    assert!(!sandbox.exists("new"));
}

#[test]
fn bad_options_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.try_relicfs("mount game new -o colour").assert_code(2).assert_says("colour");
    let bad_size = sandbox.try_relicfs("mount game new --cache-size lots");
    bad_size.assert_code(2).assert_says("such as 64M");
}

#[test]
fn unmount_explains_why_it_cannot() {
    let sandbox = Sandbox::mounted();
    sandbox.relicfs_fails("unmount edits").assert_says("is not a relicfs mount point");
    let _folder = sandbox.open("mnt", "read");
    sandbox.relicfs_fails("unmount mnt").assert_says("is busy");
}

#[test]
fn a_mount_that_is_busy_for_an_instant_is_unmounted() {
    let sandbox = Sandbox::mounted();
    let (unmount, _) = sandbox.trace("-e inject=umount2:error=EBUSY:when=1..2", "unmount mnt");
    unmount.assert_code(0);
    assert!(!sandbox.exists("mnt/SCENE.MHK"));
}

#[test]
fn a_movie_past_the_limits_is_refused_by_name() {
    let sandbox = Sandbox::empty();
    for (offset, message) in
        [(4, "a side"), (12, "frames are over the limit"), (52, "tree section")]
    {
        let mut movie = data("movies/ring.smk");
        movie[offset..offset + 4].fill(0xfe);
        sandbox.write("huge.smk", movie);
        sandbox.relicfs_fails("mount huge.smk").assert_says(message);
    }
}

#[test]
fn a_mount_that_would_wait_on_itself_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.relicfs_fails("mount game mnt --overlay mnt/edits").assert_says("overlap");
    sandbox.make_folder("game/DATA");
    sandbox.relicfs_fails("mount game new/DATA --overlay new").assert_says("overlap");
    let state_inside = sandbox.sh_fails("XDG_STATE_HOME=$PWD/mnt/state relicfs mount game mnt");
    state_inside.assert_says("state folder");
}

#[test]
fn the_default_mount_point_is_made_and_removed() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("mount game/MUSIC.MHK");
    assert!(sandbox.exists("MUSIC.MHK.mnt/tMID/30000.mid"));
    sandbox.relicfs("unmount MUSIC.MHK.mnt");
    assert!(!sandbox.exists("MUSIC.MHK.mnt"));
}

#[test]
fn a_mount_point_that_was_there_stays() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("my point");
    sandbox.relicfs("mount game 'my point/'");
    sandbox.relicfs("unmount 'my point'");
    assert!(sandbox.exists("my point"));
}

/// Mounts in the foreground, saves a sprite, and checks that `end` ends the mount cleanly.
fn assert_ends_cleanly(end: impl FnOnce(&Sandbox, &Running)) {
    let sandbox = Sandbox::new();
    let daemon = sandbox.start("relicfs mount --foreground game mnt");
    wait_until("the game is mounted", || sandbox.exists(MOUNTED_SPRITE));
    sandbox.save(SPRITE, "edits/sprite-indexed.png");
    end(&sandbox, &daemon);
    daemon.wait().assert_code(0);
    assert!(!sandbox.exists("mnt"));
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
}

#[test]
fn signals_and_fusermount_end_a_mount_cleanly() {
    assert_ends_cleanly(|_, daemon| send(Signal::TERM, daemon.id()));
    assert_ends_cleanly(|_, daemon| send(Signal::INT, daemon.id()));
    assert_ends_cleanly(|sandbox, _| {
        sandbox.sh("fusermount3 -u mnt");
    });
}

#[test]
fn a_signal_ends_a_busy_mount_cleanly() {
    assert_ends_cleanly(|sandbox, daemon| {
        let _folder = sandbox.open("mnt/SCENE.MHK", "read");
        end_with(Signal::TERM, daemon.id());
    });
}

#[test]
fn unmount_returns_once_the_daemon_is_gone() {
    let sandbox = Sandbox::mounted();
    let daemon = sandbox.daemon();
    sandbox.relicfs("unmount mnt");
    assert!(has_ended(daemon));
}

#[test]
fn a_dead_mount_is_cleared_by_mount_and_by_unmount() {
    let sandbox = Sandbox::mounted();
    sandbox.kill_daemon();
    sandbox.relicfs("mount game mnt").assert_says("whose daemon had died");
    assert!(sandbox.exists(MOUNTED_SPRITE));

    sandbox.kill_daemon();
    sandbox.relicfs("unmount mnt/").assert_says("whose daemon had died");
    assert!(!sandbox.exists("mnt"));
}

#[test]
fn a_daemon_ends_only_its_own_mount() {
    let sandbox = Sandbox::new();
    sandbox.make_folder("mnt");
    sandbox.relicfs("mount game mnt");
    let old_daemon = sandbox.daemon();
    // The open folder keeps the old daemon alive after its mount is detached.
    let _folder = sandbox.open("mnt", "read");
    sandbox.sh("fusermount3 -uz mnt");
    sandbox.relicfs("mount game mnt");

    end_with(Signal::TERM, old_daemon);
    assert!(sandbox.exists(MOUNTED_SPRITE));
}

#[test]
fn status_and_unmount_outlast_the_source() {
    for (source, damage) in [
        ("game", "mv game elsewhere"),
        ("game/SCENE.MHK", "rm game/SCENE.MHK"),
        ("game/SCENE.MHK", "truncate -s 1000 game/SCENE.MHK"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.relicfs(&format!("mount {source} mnt"));
        sandbox.sh(damage);
        wait_for_the_kernel_to_forget();
        sandbox.relicfs("status mnt");
        sandbox.relicfs("unmount mnt");
        assert!(!sandbox.exists("mnt"));
    }
}

#[test]
fn status_and_unmount_outlast_the_state_folder() {
    let sandbox = Sandbox::mounted();
    sandbox.write(&format!("mnt/{TABLE}"), table(777));
    sandbox.write("mnt/note", "mine");
    sandbox.remove("state");
    assert!(sandbox.read_text(&format!("mnt/{TABLE}")).contains("777"));
    sandbox.relicfs("status mnt");
    sandbox.relicfs("unmount mnt");
}

#[test]
fn the_demo_mounts_a_game_that_other_programs_read() {
    let sandbox = Sandbox::empty();
    sandbox.relicfs("demo demo");
    sandbox.relicfs("demo demo");
    sandbox.relicfs("verify demo/game");
    assert!(!sandbox.extracted_by_scummvm("demo/game/ISLAND.MHK", "tBMP", 1100).is_empty());

    let movie = "demo/game/INTRO.SMK";
    sandbox.assert_sounds_alike(movie, "demo/mnt/INTRO.SMK/soundtrack.wav");
    sandbox.assert_same_frames(movie, "demo/mnt/INTRO.SMK/frames/%05d.png");
    assert_eq!(sandbox.frame_digests(movie).len(), 48);
}

#[test]
fn an_older_kind_of_container_is_named_and_left_out_of_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("game/page", hex("00000006 0010 0000"));
    sandbox.write("game/dos.dat", [hex("06010000 0200"), vec![0; 258]].concat());
    let mount = sandbox.relicfs_fails("mount game/page mnt");
    mount.assert_says("early Living Books archive for the Macintosh");
    sandbox.relicfs_fails("ls game/dos.dat").assert_says("Carmen Sandiego");
    let listed = sandbox.relicfs("ls game").stdout();
    assert!(!listed.contains("page") && !listed.contains("dos"));
}
