//! Makes each system call of a command fail in turn, with strace.

use crate::family_movies::resources;
use crate::sandbox::Sandbox;

/// Makes `start`: an edited game with a palette, a movie inside an archive, and a Smacker movie.
/// `edit` holds more changes to each.
fn edited_game() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("ffmpeg -v error -f lavfi -i testsrc=s=16x16:d=0.2 -c:v qtrle 1.mov");
    sandbox.write("a.mhk", crate::archives::archive(&resources(&[sandbox.read("1.mov")])));
    sandbox.sh("mkdir start; cp a.mhk game/SCENE.MHK $DATA/movies/ring.smk start
        relicfs extract start edit a.mhk/tBMP ring.smk/frames/00003.png ring.smk/soundtrack.wav
        mogrify -sample 200% edit/a.mhk/tBMP/1.png; mogrify -flip edit/ring.smk/frames/*
        sox -D edit/ring.smk/soundtrack.wav new.wav reverse; mv new.wav edit/ring.smk/soundtrack.wav
        install -D edits/sprite-rgba.png edit/SCENE.MHK/tBMP/1100/0001.png; mkdir -p start-state");
    sandbox
}

/// Runs `relicfs ARGUMENTS` on a copy of `start`, once for each call that could fail. Success
/// must give the right files, and failure must leave each wholly old or wholly new.
fn assert_every_failure_is_safe(sandbox: &Sandbox, arguments: &str) {
    sandbox.write("each-call", format!(
        r#"source "$PRELUDE"
        reset() {{ rm -rf game state; cp -a start game; cp -a start-state state; }}
        # On one core there is one thread, so that strace counts every call in one series.
        traced() {{ taskset -c "$core" strace -o calls "$@" relicfs {arguments} &> said; }}
        core=$(taskset -cp $$ | grep -oP ': \K\d+')
        reset; traced; mv calls all-calls; rm -rf right; cp -a game right; fails diff -rq start right
        failures=0
        for call in pread64 read write pwrite64 copy_file_range fsync statx rename renameat renameat2; do
            for ((n = $(grep -c "^$call(" all-calls || true); n > 0; n--)); do
                reset; status=0
                traced -e trace=$call -e inject=$call:error=EIO:when=$n || status=$?
                where="$call number $n gave status $status: $(cat said)"
                if grep -q 'panicked\|fault in relicfs' said; then give_up "$where"; fi
                if ((status == 0)); then
                    diff -r game right || give_up "a wrong result; $where"
                    continue
                fi
                failures=$((failures + 1))
                for file in $(ls -A game); do
                    cmp -s {{game,start}}/$file || cmp -s {{game,right}}/$file ||
                        give_up "$file is neither old nor new; $where"
                done
                for file in $(ls start); do
                    cmp -s {{game,start}}/$file || test -e game/$file.orig ||
                        give_up "$file has no backup; $where"
                done
            done
        done
        test $failures -gt 50"#
    ));
    sandbox.sh("bash each-call");
}

#[test]
fn no_failed_call_makes_an_import_go_wrong() {
    assert_every_failure_is_safe(&edited_game(), "import edit game");
}

#[test]
fn no_failed_call_makes_a_revert_go_wrong() {
    let sandbox = edited_game();
    sandbox.sh("mkdir edit/a.mhk/LAST; echo new > edit/a.mhk/LAST/1.bin
        rm -r game; mv start game; relicfs import edit game; mv game start
        rm -r start-state; mv state start-state");
    let paths = "SCENE.MHK a.mhk/LAST/1.bin ring.smk/frames/00003.png";
    assert_every_failure_is_safe(&sandbox, &format!("revert game {paths}"));
}

#[test]
fn a_mount_does_not_remember_a_failed_read() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game/SCENE.MHK good; cp game/SCENE.MHK a.mhk
        cc -shared -fPIC -o mock.so $DATA/../suite/support/filesystems.c -ldl
        FILESYSTEM=scratched SCRATCH=$PWD/scratch LD_PRELOAD=$PWD/mock.so relicfs mount a.mhk mnt
        test -d mnt/tBMP/1100; touch scratch
        test $(ls mnt/SND | wc -l) = $(ls good/SND | wc -l)
        fails cat mnt/SND/1100.wav; fails cat mnt/tBMP/1100/0001.png
        rm scratch; diff -r mnt good");
}
