//! Checks that files written by an earlier release still work. They are in `tests/data/format-1`.
//!
//! Archives are compared byte for byte. An edited movie is compared by what FFmpeg decodes from
//! it, because there are many right ways to encode one.

use crate::answers::frame_digests;
use crate::sandbox::Sandbox;

/// The files of the mod, which are also what `diff` lists for the edited game.
const EDITS: [&str; 9] = [
    "MUSIC.MHK/tMID/30000.mid",
    "named.mhk/SND/8_caf_.wav",
    "named.mhk/ABC/0.bin",
    "named.mhk/tBMP/1_title_card.png",
    "named.mhk/tBMP/65535/0002.png",
    "named.mhk/tBMP/65535/0004.png",
    "ring.smk/frames/00004.png",
    "ring.smk/info.json",
    "ring.smk/soundtrack.wav",
];

/// The overlay has the same edits, and also lacks this resource.
const REMOVED: &str = "MUSIC.MHK/tMID/30002.mid";

/// The arguments that name the edited game, and those that name the overlay and its source.
const IN_PLACE: &str = "old/game";
const OVERLAID: &str = "fresh --overlay old/overlay";

/// Defines `samples FILE`, which decodes a sound or a movie's soundtrack.
const SAMPLES: &str = "samples() { ffmpeg -nostdin -v error -i $1 -vn -f s16le -; }";

/// Makes a sandbox with a copy of the fixtures as `old`, and the unedited files in both `fresh`
/// and `original`. Tests may change `old` and `fresh`.
fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("cp -r $DATA/format-1 old
        mkdir original
        cp $DATA/odd/named.mhk $DATA/game/MUSIC.MHK $DATA/movies/ring.smk original
        cp -r original fresh");
    sandbox
}

/// Runs a script that must succeed with nothing on stderr, and returns the lines that it printed.
#[track_caller]
fn quietly(sandbox: &Sandbox, script: &str) -> Vec<String> {
    let output = sandbox.run(script);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.is_empty(), "{script}\n{}: {said}", output.status);
    String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
}

/// Imports a folder with [`EDITS`] into `fresh`. Only the movie's new rate deserves a warning.
#[track_caller]
fn import_the_edits(sandbox: &Sandbox, folder: &str) {
    let said = sandbox.sh(&format!("relicfs import {folder} fresh 2>&1 > /dev/null"));
    assert_eq!(said.lines().count(), 1, "{said}");
    assert!(said.contains("ring.smk/info.json") && said.contains("out of step"), "{said}");
}

/// Returns what `diff` must list for [`IN_PLACE`] or [`OVERLAID`].
fn edits_of(source: &str) -> Vec<&'static str> {
    let mut edits = EDITS.to_vec();
    if source == OVERLAID {
        edits.insert(1, REMOVED);
    }
    edits
}

/// Checks that the tree at `root` has the names and the content of the tree at `expected`.
/// Pictures and sounds are compared once decoded, so the encoders are free to change.
#[track_caller]
fn assert_same_tree(sandbox: &Sandbox, root: &str, expected: &str) {
    let names = |root: &str| {
        sandbox.sh(&format!("find {root} -type f ! -path '*/.relicfs/*' -printf '%P\\n' | sort"))
    };
    let listed = names(expected);
    assert_eq!(names(root), listed);
    for name in listed.lines() {
        let (one, other) = (format!("{root}/{name}"), format!("{expected}/{name}"));
        let decode = match name.rsplit('.').next() {
            Some("png") => "convert $1 -depth 8 -alpha on pam:-",
            Some("wav") => "sox $1 -t dat -",
            Some("smk") => {
                assert_same_movie(sandbox, &one, &other);
                continue;
            }
            Some("json") => {
                let value = |path: &str| sandbox.json(&format!("cat {path}"));
                assert_eq!(value(&one), value(&other), "{one}");
                continue;
            }
            _ => "cat $1",
        };
        sandbox.sh(&format!(
            "decode() {{ {decode}; }}
            same_output 'decode {one}' 'decode {other}'"
        ));
    }
}

/// Checks with FFmpeg that two movies have the same frames, speed and samples.
#[track_caller]
fn assert_same_movie(sandbox: &Sandbox, one: &str, other: &str) {
    assert_eq!(frame_digests(sandbox, one), frame_digests(sandbox, other), "{one}");
    sandbox.sh(&format!(
        "{SAMPLES}
        speed() {{ ffprobe -v error -select_streams v -show_entries stream=r_frame_rate $1; }}
        same_output 'samples {one}' 'samples {other}'
        same_output 'speed {one}' 'speed {other}'"
    ));
}

/// Checks that an import has made `fresh` into the edited game.
#[track_caller]
fn assert_fresh_has_the_edits(sandbox: &Sandbox) {
    sandbox.sh("cmp {fresh,old/game}/MUSIC.MHK
        cmp {fresh,old/game}/named.mhk");
    assert_same_movie(sandbox, "fresh/ring.smk", "old/game/ring.smk");
    assert_eq!(quietly(sandbox, "relicfs diff fresh"), EDITS);
}

/// Checks that `source` has no edit left, and that the files in `folder` are the originals.
#[track_caller]
fn assert_reverted(sandbox: &Sandbox, source: &str, folder: &str) {
    assert_eq!(quietly(sandbox, &format!("relicfs diff {source}")), [""; 0]);
    sandbox.sh(&format!(
        "for name in MUSIC.MHK named.mhk ring.smk; do
            cmp original/$name {folder}/$name
        done
        diff -r original fresh"
    ));
}

#[test]
fn an_old_edited_game_reads_as_it_did() {
    let sandbox = with_fixtures();
    quietly(&sandbox, "relicfs extract old/game out");
    assert_same_tree(&sandbox, "out", "old/tree");

    // FFmpeg and ScummVM's extractor read the edited files themselves. FFmpeg also shows the
    // packet that leads back to the first frame.
    let played = frame_digests(&sandbox, "old/game/ring.smk");
    assert_eq!(frame_digests(&sandbox, "out/ring.smk/frames/%05d.png"), played[..9]);
    sandbox.sh(&format!(
        "{SAMPLES}
        same_output 'samples old/game/ring.smk' 'samples out/ring.smk/soundtrack.wav'
        relicfs extract old/game/MUSIC.MHK raw --raw
        extract_mohawk old/game/MUSIC.MHK
        for id in 30000 30001 30002; do
            cmp *tMID_$id.bin raw/tMID/$id.bin
        done"
    ));
}

#[test]
fn an_old_overlay_reads_as_it_did() {
    let sandbox = with_fixtures();
    sandbox.sh(&format!(
        "relicfs mount {OVERLAID} mnt
        rm old/tree/{REMOVED}"
    ));
    assert_same_tree(&sandbox, "mnt", "old/tree");
}

#[test]
fn diff_lists_exactly_the_old_edits() {
    let sandbox = with_fixtures();
    for source in [IN_PLACE, OVERLAID] {
        assert_eq!(quietly(&sandbox, &format!("relicfs diff {source}")), edits_of(source));
    }
    quietly(&sandbox, "relicfs extract old/game mod --changed");
    assert_same_tree(&sandbox, "mod", "old/mod");
}

#[test]
fn an_old_mod_imports_into_a_fresh_game() {
    let sandbox = with_fixtures();
    import_the_edits(&sandbox, "old/mod");
    assert_fresh_has_the_edits(&sandbox);
}

#[test]
fn an_old_tree_is_no_edit_to_its_own_game_and_imports_into_a_fresh_one() {
    let sandbox = with_fixtures();
    assert_eq!(quietly(&sandbox, "relicfs import old/tree old/game"), [""; 0]);
    sandbox.sh("diff -r old/game $DATA/format-1/game");

    // Without the whole movie, the edits must come from its frames and its sound.
    sandbox.sh("rm old/tree/ring.smk/movie.smk");
    import_the_edits(&sandbox, "old/tree");
    assert_fresh_has_the_edits(&sandbox);
}

#[test]
fn old_files_take_further_saves_with_no_warning() {
    let (sprite, frame) = ("named.mhk/tBMP/65535/0003.png", "ring.smk/frames/00006.png");
    for (source, folder) in [(IN_PLACE, "old/game"), (OVERLAID, "old/overlay")] {
        let sandbox = with_fixtures();
        let save = format!(
            "relicfs mount {source} mnt
            for path in {sprite} {frame}; do
                mogrify -flop old/tree/$path
                cp old/tree/$path mnt/$path
            done"
        );
        quietly(&sandbox, &save);
        let status = sandbox.status();
        assert_eq!(status["saves"], 2, "{status}");
        assert_eq!(status["warnings"], serde_json::json!([]));
        quietly(&sandbox, "relicfs unmount mnt");

        let mut expected = edits_of(source);
        expected.extend([sprite, frame]);
        expected.sort();
        let mut listed = quietly(&sandbox, &format!("relicfs diff {source}"));
        listed.sort();
        assert_eq!(listed, expected);

        // The old tree now has the two new pictures, so it is what the files should hold.
        let played = frame_digests(&sandbox, &format!("{folder}/ring.smk"));
        assert_eq!(played[..9], frame_digests(&sandbox, "old/tree/ring.smk/frames/%05d.png"));
        sandbox.sh(&format!(
            "relicfs extract {source} out
            rm {{out,old/tree}}/ring.smk/movie.smk"
        ));
        if source == OVERLAID {
            sandbox.sh(&format!("rm old/tree/{REMOVED}"));
        }
        assert_same_tree(&sandbox, "out", "old/tree");

        sandbox.sh(&format!("relicfs revert {source}"));
        assert_reverted(&sandbox, source, folder);
    }
}

#[test]
fn old_edits_revert_path_by_path_to_the_original_bytes() {
    for (source, folder) in [(IN_PLACE, "old/game"), (OVERLAID, "old/overlay")] {
        let sandbox = with_fixtures();
        let edits = edits_of(source);
        for (done, path) in edits.iter().enumerate() {
            sandbox.sh(&format!("relicfs revert {source} {path}"));
            assert_eq!(quietly(&sandbox, &format!("relicfs diff {source}")), edits[done + 1..]);
        }
        assert_reverted(&sandbox, source, folder);
    }
}

#[test]
fn old_edits_revert_all_at_once_to_the_original_bytes() {
    for (source, folder) in [(IN_PLACE, "old/game"), (OVERLAID, "old/overlay")] {
        let sandbox = with_fixtures();
        sandbox.sh(&format!("relicfs revert {source}"));
        assert_reverted(&sandbox, source, folder);
    }
}
