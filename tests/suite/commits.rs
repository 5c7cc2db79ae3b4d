//! Odd layouts under the rewriter, trial saves, and reverts that must change one path alone.

use crate::archives::{archive, long};
use crate::sandbox::Sandbox;

#[test]
fn an_empty_resource_may_point_anywhere() {
    let sandbox = Sandbox::new();
    let mut bytes = archive(&[(b"XYZW", 1, vec![b'a'; 150]), (b"XYZW", 2, Vec::new())]);
    let (data_at, entry_at) = (bytes.len() - 150, bytes.len() - 160);
    for offset in [0, 30, data_at + 70, 9999] {
        bytes[entry_at..entry_at + 4].copy_from_slice(&long(offset));
        for change in ["relicfs import new a.mhk", "relicfs rm a.mhk XYZW/2.bin"] {
            sandbox.write("a.mhk", &bytes);
            sandbox.sh(&format!(
                "rm -f a.mhk.orig; mkdir -p new/XYZW; echo hello > new/XYZW/2.bin
                relicfs verify a.mhk; {change}"
            ));
            assert_eq!(sandbox.extracted("XYZW", 1), [b'a'; 150], "{change} at {offset}");
        }
        sandbox.sh("relicfs import new a.mhk");
        assert_eq!(sandbox.extracted("XYZW", 2), b"hello\n");
    }
}

#[test]
fn verify_tries_saves_without_writing_and_names_each_problem_by_its_path() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(
        "cp $DATA/movies/ring.smk game; cp -a game before
        XDG_STATE_HOME=/proc/nowhere relicfs verify game --json; diff -r game before",
    );
    assert!(report["rewrites"]["passed"].as_u64().unwrap() > 40, "{report}");
    assert_eq!(report["rewrites"]["failed"], 0);
    assert_eq!(sandbox.json("relicfs verify game/ring.smk --json")["rewrites"]["passed"], 1);

    let report = sandbox.json("truncate -s 999 game/SCENE.MHK; fails relicfs verify game --json");
    assert_eq!(report["problems"][0]["path"], "SCENE.MHK");
}

#[test]
fn reverting_one_resource_leaves_the_names_of_the_others() {
    let sandbox = Sandbox::new();
    // The update renames a resource, as the backup's version knows nothing of.
    sandbox.sh("cp $DATA/odd/named.mhk a.mhk.orig");
    let mut updated = sandbox.read("a.mhk.orig");
    let name = b"title";
    let at = updated.windows(name.len()).rposition(|bytes| bytes == name).unwrap();
    updated[at] = b'Q';
    sandbox.write("a.mhk", &updated);
    sandbox.sh("mkdir -p new/NEW; echo mine > new/NEW/1.bin; relicfs import new a.mhk
        relicfs revert a.mhk NEW/1.bin");
    assert!(sandbox.read("a.mhk") == updated);
}

#[test]
fn a_new_track_keeps_its_length_through_other_reverts_and_in_a_mod() {
    Sandbox::new().sh("cp $DATA/movies/version4.SMK m.smk; relicfs mount m.smk mnt
        sed -i 's/\"frame_duration_us\": [0-9]*/\"frame_duration_us\": 200000/' mnt/info.json
        sox -n -r 8000 -b 16 -c 1 new.wav synth 4 sine 200-900; cp new.wav mnt/soundtrack.wav
        mogrify -negate mnt/frames/00003.png; relicfs unmount mnt
        pcm() { ffmpeg -nostdin -v error -i $1 -f s16le -; }
        relicfs extract --changed m.smk mod; cp m.smk.orig friend.smk; relicfs import mod friend.smk
        same_output 'pcm friend.smk' 'pcm new.wav'
        for path in frames/00003.png info.json; do
            relicfs revert m.smk $path; same_output 'pcm m.smk' 'pcm new.wav'
        done
        test $(relicfs diff m.smk) = soundtrack.wav");
}
