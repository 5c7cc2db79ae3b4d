//! Checks many saves at once: the queue of commits, and `mount --batch`.

use crate::sandbox::{EDITED_SCENE, Sandbox};

/// Holds the archive's lock until the script closes descriptor 9.
const HOLD_LOCK: &str = "exec 9< game/SCENE.MHK; flock 9";
pub const KILL_DAEMON: &str = r#"pid=$(relicfs status mnt --json | awk '/"pid"/ {print $2+0}'); kill -9 $pid
    while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.01; done"#;

fn batched() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount game mnt --batch");
    sandbox
}

#[test]
fn waiting_saves_hold_up_nothing_and_share_a_rewrite() {
    let sandbox = Sandbox::mounted();
    let verdicts = sandbox.sh(&format!(
        r#"echo '{{"words":[1]}}' > good; echo junk > bad; {HOLD_LOCK}
        for id in $(seq 30); do
            file=good; if ((id % 10 == 0)); then file=bad; fi
            (exec 9<&-; cp $file mnt/SCENE.MHK/REGS/$id.json 2> /dev/null || echo $id) &
        done > failed
        until (($(find state -path '*/scratch/*' -size +0 | wc -l) == 30)); do sleep 0.05; done
        timeout 60 relicfs status mnt > /dev/null; timeout 60 ls mnt/MUSIC.MHK > /dev/null
        sleep 0.5; flock -u 9; wait; sort -n failed | xargs"#
    ));
    assert_eq!(verdicts, "10 20 30");
    let status = sandbox.status();
    assert_eq!(status["saves"], 27);
    assert!(status["commits"].as_u64().unwrap() <= 3, "{status}");
}

#[test]
fn a_waiting_save_can_be_interrupted_and_is_kept() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(&format!(
        "{HOLD_LOCK}; cp edits/sprite-indexed.png $F 9<&- &
        until find state -path '*/scratch/*' -size +0 | grep -q .; do sleep 0.05; done
        sleep 0.2; kill $!; fails wait $!; flock -u 9; sleep 0.2"
    ));
    sandbox.assert_game_is_untouched();
    sandbox
        .sh(&format!("cmp edits/sprite-indexed.png {}", sandbox.status()["refusals"][0]["kept"]));
}

#[test]
fn status_suggests_batch_after_slow_saves() {
    let sandbox = Sandbox::mounted();
    sandbox.sh(r#"for id in $(seq 5); do
        exec 9< game/SCENE.MHK; flock 9; (sleep 0.4; flock -u 9) &
        echo '{"words":[1]}' > mnt/SCENE.MHK/REGS/$id.json; wait
    done"#);
    sandbox.expect("relicfs status mnt", 0, &["mount with --batch"]);
}

#[test]
fn a_batched_save_is_checked_and_shown_at_once_and_packed_by_sync() {
    let sandbox = batched();
    let pending = sandbox.sh(&format!(
        "{HOLD_LOCK}; cp edits/sprite-indexed.png $F; cmp edits/sprite-indexed.png $F
        echo junk > junk; fails cp junk ${{F%/*}}/0002.png; diff -r game $DATA/game
        relicfs status mnt | grep packed; flock -u 9; sync mnt"
    ));
    assert_eq!(pending, "1 more save not packed yet");
    assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    assert_eq!(sandbox.status()["pending"], 0);
}

#[test]
fn batched_saves_are_packed_after_a_pause_and_at_unmount() {
    for end in
        ["until test -e game/SCENE.MHK.orig; do sleep 0.1; done; sync mnt", "relicfs unmount mnt"]
    {
        let sandbox = batched();
        sandbox.sh(&format!(
            "cp edits/sprite-indexed.png $F; {end}; test -z \"$(ls state/relicfs/*/pending)\""
        ));
        assert_eq!(sandbox.digest("game/SCENE.MHK"), EDITED_SCENE);
    }
}

#[test]
fn a_batch_gives_the_same_game_as_an_import() {
    batched().sh("cp $DATA/movies/1.zrb game/INTRO.SMK; cp -r game other
        relicfs extract game work INTRO.SMK/frames SCENE.MHK/tBMP/1100
        mogrify -flip work/INTRO.SMK/frames/0000*.png; cp -r work/SCENE.MHK/tBMP/1{1,4}00
        relicfs import work other; cp -r work/* mnt; relicfs unmount mnt
        relicfs extract game a SCENE.MHK; relicfs extract other b SCENE.MHK; diff -r a b
        frames() { ffmpeg -v error -i $1/INTRO.SMK -an -pix_fmt rgb24 -f rawvideo -; }
        same_output 'frames game' 'frames other'");
}

#[test]
fn saves_are_named_and_kept_if_their_archive_changed_after_the_crash() {
    let sandbox = batched();
    sandbox.sh(&format!(
        "{HOLD_LOCK}; cp edits/sprite-indexed.png $F; {KILL_DAEMON}; flock -u 9
        XDG_STATE_HOME=$PWD/elsewhere relicfs rm game SCENE.MHK/tBMP/9000; cp game/SCENE.MHK changed"
    ));
    sandbox.expect(
        "relicfs mount game mnt",
        0,
        &["refused SCENE.MHK/tBMP/1100/0001.png", "changed since"],
    );
    let kept = &sandbox.status()["refusals"][0]["kept"];
    sandbox.sh(&format!("cmp changed game/SCENE.MHK; cmp edits/sprite-indexed.png {kept}"));
}

#[test]
fn a_log_of_a_later_format_is_named_and_left() {
    let sandbox = batched();
    sandbox.sh(&format!(
        r#"{HOLD_LOCK}; cp edits/sprite-indexed.png $F; {KILL_DAEMON}; flock -u 9
        sed -i '1s/"format":1/"format":2/' state/relicfs/*/pending/*"#
    ));
    sandbox.expect(
        "relicfs mount game mnt; ls state/relicfs/*/pending/*",
        0,
        &["saves.log", "format 2"],
    );
    sandbox.assert_game_is_untouched();
}

/// `RELICFS_KILLS` sets how many daemons are killed.
#[test]
fn no_batched_save_is_lost_when_the_daemon_is_killed() {
    let kills = std::env::var("RELICFS_KILLS").map_or(12, |kills| kills.parse().unwrap());
    let (sandbox, mut random, mut closed) = (batched(), fastrand::Rng::with_seed(7), 0);
    for round in 0..kills {
        // The writer notes each file whose close has returned, and now and then has them packed.
        let (delay, sync_every) = (random.f64() * 0.25, random.u32(2..30));
        let noted = sandbox.sh(&format!(
            r#": > closed; (for id in $(seq 100 300); do
                echo "{{\"words\":[{round},$id]}}" > next; cp next mnt/SCENE.MHK/REGS/$id.json || exit 0
                echo $id >> closed; ((id % {sync_every})) || sync mnt || exit 0
            done) 2> /dev/null &
            sleep {delay:.3}; {KILL_DAEMON}; wait
            relicfs mount game mnt --batch 2> /dev/null; rm -rf out; relicfs extract game out SCENE.MHK/REGS; cat closed"#
        ));
        for id in noted.lines() {
            let table =
                std::fs::read(sandbox.path(&format!("out/SCENE.MHK/REGS/{id}.json"))).unwrap();
            let words = &serde_json::from_slice::<serde_json::Value>(&table).unwrap()["words"];
            assert_eq!(*words, serde_json::json!([round, id.parse::<u32>().unwrap()]));
            closed += 1;
        }
    }
    assert!(closed > kills, "only {closed} saves were closed");
}
