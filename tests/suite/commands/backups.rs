//! Checks what counts as a backup, and which versions are kept when something replaces them.

use crate::support::{MOUNTED_SPRITE, SPRITE, Sandbox, TABLE, table};

const OTHER_VERSION: &str = "may belong to another version";

#[test]
fn what_cannot_serve_as_a_backup_refuses_the_first_change() {
    for (maker, reason) in
        [("touch", "is empty"), ("ln -s nowhere", "leads nowhere"), ("mkdir", "is a folder")]
    {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("{maker} game/SCENE.MHK.orig"));
        sandbox.write(&format!("new/{TABLE}"), table(1));
        for command in ["import new game", "diff game", "revert game"] {
            sandbox.relicfs_fails(command).assert_says(reason).assert_says("remove it");
        }
        sandbox.relicfs("mount game mnt");
        sandbox.save_is_refused(SPRITE, "edits/sprite-rgba.png");
        sandbox.assert_is_original("SCENE.MHK");
        sandbox.relicfs("import new game --no-backup");
    }
}

#[test]
fn an_unreadable_backup_refuses_the_first_change() {
    let script = "
        mv game home
        cp home/game/SCENE.MHK home/game/SCENE.MHK.orig
        chown -R 65534 home
        chmod 0 home/game/SCENE.MHK.orig
        fails user relicfs rm home/game SCENE.MHK/NODE/1000.json
        cmp home/game/SCENE.MHK $DATA/game/SCENE.MHK";
    Sandbox::new().sh_as_root(script).assert_says("is not readable, so it is no backup");
}

#[test]
fn a_version_that_is_neither_ours_nor_the_backup_is_kept_and_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.import_table("game", 1).assert_no_remarks();
    sandbox.sh("touch game/SCENE.MHK");
    sandbox.import_table("game", 2).assert_no_remarks();
    sandbox.relicfs("diff game").assert_no_remarks();

    // An update of the game replaces the archive.
    sandbox.copy("game/JOURNEY.MHK", "game/SCENE.MHK");
    sandbox.relicfs("diff game").assert_says(OTHER_VERSION);
    sandbox.assert_same(&sandbox.import_table("game", 3).kept_path(), "game/JOURNEY.MHK");
    sandbox.import_table("game", 4).assert_no_remarks();
    sandbox.relicfs("diff game").assert_says(OTHER_VERSION);
    sandbox.relicfs(&format!("revert game {TABLE}")).assert_says(OTHER_VERSION);

    sandbox.copy("game/JOURNEY.MHK", "game/SCENE.MHK.orig");
    sandbox.relicfs("diff game").assert_no_remarks();
}

#[test]
fn without_a_record_the_version_is_kept_once_and_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.import_table("game", 1);
    sandbox.copy("game/SCENE.MHK", "first");
    sandbox.remove("state");
    sandbox.import_table("game", 2).assert_no_remarks();
    sandbox.import_table("game", 3).assert_no_remarks();
    sandbox.assert_same("first", &sandbox.state_file("replaced"));
}

#[test]
fn a_record_of_a_later_format_is_refused_by_name() {
    for name in ["last-write.json", "edits.json"] {
        let sandbox = Sandbox::new();
        sandbox.import_table("game", 1);
        sandbox.edit_json(&sandbox.state_file(name), |record| record["format"] = 2.into());
        let import = sandbox.try_import_bytes("game", TABLE, table(2));
        import.assert_code(1).assert_says(&format!("{name}: it has format 2"));
    }
}

#[test]
fn whatever_discards_edits_keeps_and_names_them() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/ring.smk", "game/ring.smk");
    sandbox.relicfs("mount game mnt");
    sandbox.copy("mnt/ring.smk/frames", "frames");
    let edit = |file: &str| {
        sandbox.relicfs("revert game");
        sandbox.sh(&format!("mogrify -flip {MOUNTED_SPRITE} mnt/ring.smk/frames/00003.png"));
        sandbox.digest(file)
    };

    let edited = edit("game/ring.smk");
    sandbox.save("ring.smk/movie.smk", "game/ring.smk.orig");
    assert_eq!(sandbox.digest(&sandbox.relicfs("status mnt").kept_path()), edited);

    for (file, command) in [
        ("game/SCENE.MHK", "revert game SCENE.MHK/tBMP/1100/0001.png"),
        ("game/SCENE.MHK", "revert game SCENE.MHK/tBMP"),
        ("game/ring.smk", "revert game ring.smk/movie.smk"),
        ("game/ring.smk", "encode-movie frames game/ring.smk"),
    ] {
        let edited = edit(file);
        let kept = sandbox.relicfs(command).kept_path();
        assert_ne!(sandbox.digest(file), edited, "{command}");
        assert_eq!(sandbox.digest(&kept), edited, "{command}");
    }
}

#[test]
fn a_signal_removes_the_temporary_files() {
    let sandbox = Sandbox::new();
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let send = format!("-e inject=fsync:signal={signal}:when=2");
        // The delay stands for a long write, which the signal's thread must not wait for.
        let delay = "-e inject=/rename:delay_enter=2s";
        let strace = format!("strace -f -o /dev/null -e trace=fsync,/rename {send} {delay}");
        let rm = "relicfs rm game SCENE.MHK/NODE/1000.json";
        let exit = sandbox.sh(&format!("env --default-signal {strace} {rm} || echo $?"));
        assert_eq!(exit.stdout(), status.to_string());
        sandbox.assert_game_is_untouched();
    }
}

#[test]
fn a_mount_sweeps_the_temporary_files_of_a_crash() {
    let sandbox = Sandbox::new();
    let leftovers = ["game/.relicfs-tmp-left", "game/sub/.relicfs-tmp-left"];
    for leftover in leftovers {
        sandbox.write(leftover, "");
    }
    sandbox.relicfs("mount game mnt");
    for leftover in leftovers {
        assert!(!sandbox.exists(leftover), "{leftover}");
    }
}
