//! What counts as a backup, and which versions are kept when something replaces them.

use crate::sandbox::Sandbox;

/// `edit N` imports one change, and `kept` prints the path that its input names.
const HELPERS: &str = r#"
    edit() { echo "{\"words\": [$1]}" > new/SCENE.MHK/REGS/9000.json; relicfs import new game; }
    kept() { grep -oP 'kept as \K[^ ,]+'; }
    mkdir -p new/SCENE.MHK/REGS
"#;

#[test]
fn what_cannot_serve_as_a_backup_refuses_the_first_change() {
    for (make, reason) in
        [("touch", "is empty"), ("ln -s nowhere", "leads nowhere"), ("mkdir", "is a folder")]
    {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("{make} game/SCENE.MHK.orig"));
        for command in ["edit 1", "relicfs diff game", "relicfs revert game"] {
            sandbox.expect(&format!("{HELPERS} {command}"), 1, &[reason, "remove it"]);
        }
        sandbox.sh("relicfs mount game mnt; fails cp edits/sprite-rgba.png $F
            cmp game/SCENE.MHK $DATA/game/SCENE.MHK; relicfs import new game --no-backup");
    }
}

#[test]
fn an_unreadable_backup_refuses_the_first_change() {
    let script = "mv game home; cp home/game/SCENE.MHK{,.orig}; chown -R 65534 home
        chmod 0 home/game/*.orig; fails user relicfs rm home/game SCENE.MHK/NODE/1000.json
        cmp home/game/SCENE.MHK{,.orig}";
    let said = crate::namespace::in_private_namespace(&Sandbox::new(), script);
    assert!(said.contains("is not readable, so it is no backup"), "{said}");
}

#[test]
fn a_version_that_is_neither_ours_nor_the_backup_is_kept_and_warned_of() {
    let sandbox = Sandbox::new();
    let quiet = "edit 1 2>&1; touch game/SCENE.MHK; edit 2 2>&1; relicfs diff game 2>&1";
    assert!(!sandbox.sh(&format!("{HELPERS} {quiet}")).contains("warning"));

    sandbox.sh("cp $DATA/game/JOURNEY.MHK game/SCENE.MHK");
    sandbox.expect("relicfs diff game", 0, &["may belong to another version"]);
    sandbox.sh(&format!("{HELPERS} cmp $(edit 3 2>&1 | kept) $DATA/game/JOURNEY.MHK"));
    assert!(!sandbox.sh(&format!("{HELPERS} edit 4 2>&1")).contains("warning"));
    for command in ["diff game", "revert game SCENE.MHK/REGS/9000.json"] {
        sandbox.expect(&format!("relicfs {command}"), 0, &["may belong to another version"]);
    }
    let said = sandbox.sh("cp $DATA/game/JOURNEY.MHK game/SCENE.MHK.orig; relicfs diff game 2>&1");
    assert!(!said.contains("warning"), "{said}");
}

#[test]
fn without_a_record_the_version_is_kept_once_and_in_silence() {
    Sandbox::new().sh(&format!(
        "{HELPERS} edit 1; cp game/SCENE.MHK first; rm -r state
        for n in 2 3; do edit $n 2> said; test ! -s said; done
        cmp first state/relicfs/*/replaced/*"
    ));
}

#[test]
fn a_record_of_a_later_format_is_refused_by_name() {
    let script = format!(
        "{HELPERS} edit 1; sed -i 's/\"format\": 1/\"format\": 2/' state/*/*/last-write.json; edit 2"
    );
    Sandbox::new().expect(&script, 1, &["last-write.json: it has format 2"]);
}

#[test]
fn whatever_discards_edits_keeps_and_names_them() {
    let sandbox = Sandbox::new();
    sandbox
        .sh("cp $DATA/movies/ring.smk game; relicfs mount game mnt; cp -r mnt/ring.smk/frames .");
    for (file, discard) in [
        ("SCENE.MHK", "relicfs revert game SCENE.MHK/tBMP/1100/0001.png"),
        ("SCENE.MHK", "relicfs revert game SCENE.MHK/tBMP"),
        ("ring.smk", "relicfs revert game ring.smk/movie.smk"),
        ("ring.smk", "cp game/ring.smk.orig mnt/ring.smk/movie.smk; relicfs status mnt"),
        ("ring.smk", "relicfs encode-movie frames game/ring.smk"),
    ] {
        sandbox.sh(&format!(
            "{HELPERS} mogrify -flip $F; mogrify -negate mnt/ring.smk/frames/00003.png
            cp game/{file} before; {{ {discard}; }} > said 2>&1
            fails cmp -s before game/{file}; cmp before $(kept < said)"
        ));
    }
}

#[test]
fn a_signal_removes_the_temporary_files_and_a_mount_sweeps_those_of_a_crash() {
    let sandbox = Sandbox::new();
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        // The delay stands for a long write, which the signal's thread must not wait for.
        sandbox.sh(&format!(
            "status=0; env --default-signal strace -f -o /dev/null -e trace=fsync,/rename \
                -e inject=fsync:signal={signal}:when=2 -e inject=/rename:delay_enter=2s \
                relicfs rm game SCENE.MHK/NODE/1000.json || status=$?
            test $status = {status}"
        ));
        sandbox.assert_game_is_untouched();
    }
    sandbox.sh("mkdir game/sub; touch game/{,sub/}.relicfs-tmp-left; relicfs mount game mnt
        test -z \"$(find game -name '.relicfs-tmp*')\"");
}
