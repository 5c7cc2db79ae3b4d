//! Checks that files written by an earlier release still work. They are in `tests/data/format-1`.
//!
//! Archives are compared byte for byte. An edited movie is compared by what FFmpeg decodes from
//! it, because there are many right ways to encode one.

use serde_json::json;

use crate::support::Sandbox;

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

/// One of the two places that hold the old edits.
#[derive(Clone, Copy, PartialEq)]
struct Edited {
    /// The arguments that name it to a command.
    source: &'static str,
    /// The folder that has the edited files.
    folder: &'static str,
}

const IN_PLACE: Edited = Edited { source: "old/game", folder: "old/game" };
const OVERLAID: Edited = Edited { source: "fresh --overlay old/overlay", folder: "old/overlay" };

impl Edited {
    /// Returns what `diff` must list at first.
    fn edits(self) -> Vec<&'static str> {
        let mut edits = EDITS.to_vec();
        if self == OVERLAID {
            edits.insert(1, REMOVED);
        }
        edits
    }
}

/// Makes a sandbox with a copy of the fixtures as `old`, and the unedited files in both `fresh`
/// and `original`. Tests may change `old` and `fresh`.
fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("format-1", "old");
    sandbox.copy_data("odd/named.mhk", "original/named.mhk");
    sandbox.copy_data("game/MUSIC.MHK", "original/MUSIC.MHK");
    sandbox.copy_data("movies/ring.smk", "original/ring.smk");
    sandbox.copy("original", "fresh");
    sandbox
}

#[track_caller]
fn diff(sandbox: &Sandbox, source: &str) -> Vec<String> {
    sandbox.relicfs(&format!("diff {source}")).assert_no_remarks().lines()
}

/// Checks that the tree at `root` has the names and the content of the tree at `expected`.
/// Pictures and sounds are compared once decoded, so the encoders are free to change.
#[track_caller]
fn assert_same_tree(sandbox: &Sandbox, root: &str, expected: &str) {
    let mut names = sandbox.files_under(root);
    names.retain(|name| !name.starts_with(".relicfs/"));
    assert_eq!(names, sandbox.files_under(expected));
    for name in names {
        let one = format!("{root}/{name}");
        let other = format!("{expected}/{name}");
        match name.rsplit('.').next().unwrap() {
            "png" => assert!(as_pam(sandbox, &one) == as_pam(sandbox, &other), "{one}"),
            "wav" => assert!(as_text(sandbox, &one) == as_text(sandbox, &other), "{one}"),
            "smk" => assert_same_movie(sandbox, &one, &other),
            "json" => assert_eq!(sandbox.read_json(&one), sandbox.read_json(&other), "{one}"),
            _ => sandbox.assert_same(&one, &other),
        }
    }
}

/// Returns a picture's size and pixels.
fn as_pam(sandbox: &Sandbox, picture: &str) -> Vec<u8> {
    sandbox.sh(&format!("convert {picture} -depth 8 -alpha on pam:-")).bytes()
}

/// Returns a sound's rate, channels and samples.
fn as_text(sandbox: &Sandbox, sound: &str) -> Vec<u8> {
    sandbox.sh(&format!("sox {sound} -t dat -")).bytes()
}

/// Checks with FFmpeg that two movies have the same frames, speed and samples.
#[track_caller]
fn assert_same_movie(sandbox: &Sandbox, one: &str, other: &str) {
    sandbox.assert_same_frames(one, other);
    sandbox.assert_sounds_alike(one, other);
    let speed = &sandbox.video_stream(one)["r_frame_rate"];
    assert_eq!(speed, &sandbox.video_stream(other)["r_frame_rate"]);
}

/// Checks that importing a folder makes `fresh` into the edited game.
#[track_caller]
fn assert_imports_the_edits(sandbox: &Sandbox, folder: &str) {
    // Only the movie's new rate deserves a warning.
    let import = sandbox.relicfs(&format!("import {folder} fresh"));
    assert_eq!(import.stderr().lines().count(), 1, "{import}");
    import.assert_says("ring.smk/info.json: ").assert_says("out of step");

    sandbox.assert_same("fresh/MUSIC.MHK", "old/game/MUSIC.MHK");
    sandbox.assert_same("fresh/named.mhk", "old/game/named.mhk");
    assert_same_movie(sandbox, "fresh/ring.smk", "old/game/ring.smk");
    assert_eq!(diff(sandbox, "fresh"), EDITS);
}

/// Checks that no edit is left, and that the files are the originals.
#[track_caller]
fn assert_reverted(sandbox: &Sandbox, edited: Edited) {
    assert!(diff(sandbox, edited.source).is_empty());
    for name in ["MUSIC.MHK", "named.mhk", "ring.smk"] {
        sandbox.assert_same(&format!("original/{name}"), &format!("{}/{name}", edited.folder));
    }
    sandbox.assert_same("original", "fresh");
}

#[test]
fn an_old_edited_game_reads_as_it_did() {
    let sandbox = with_fixtures();
    sandbox.relicfs("extract old/game out").assert_no_remarks();
    assert_same_tree(&sandbox, "out", "old/tree");

    // FFmpeg also shows the packet that leads back to the first frame.
    let played = sandbox.frame_digests("old/game/ring.smk");
    assert_eq!(sandbox.frame_digests("out/ring.smk/frames/%05d.png"), played[..9]);
    sandbox.assert_sounds_alike("old/game/ring.smk", "out/ring.smk/soundtrack.wav");

    sandbox.copy("old/game/MUSIC.MHK", "a.mhk");
    sandbox.relicfs("extract a.mhk raw --raw");
    for id in [30000, 30001, 30002] {
        assert_eq!(sandbox.extracted("tMID", id), sandbox.read(&format!("raw/tMID/{id}.bin")));
    }
}

#[test]
fn an_old_overlay_reads_as_it_did() {
    let sandbox = with_fixtures();
    sandbox.relicfs(&format!("mount {} mnt", OVERLAID.source));
    sandbox.remove(&format!("old/tree/{REMOVED}"));
    assert_same_tree(&sandbox, "mnt", "old/tree");
}

#[test]
fn diff_lists_exactly_the_old_edits() {
    let sandbox = with_fixtures();
    for edited in [IN_PLACE, OVERLAID] {
        assert_eq!(diff(&sandbox, edited.source), edited.edits());
    }
    sandbox.relicfs("extract old/game mod --changed").assert_no_remarks();
    assert_same_tree(&sandbox, "mod", "old/mod");
}

#[test]
fn an_old_mod_imports_into_a_fresh_game() {
    assert_imports_the_edits(&with_fixtures(), "old/mod");
}

#[test]
fn an_old_tree_is_no_edit_to_its_own_game_and_imports_into_a_fresh_one() {
    let sandbox = with_fixtures();
    sandbox.relicfs("import old/tree old/game").assert_silent();
    sandbox.assert_same_as_data("old/game", "format-1/game");

    // Without the whole movie, the edits must come from its frames and its sound.
    sandbox.remove("old/tree/ring.smk/movie.smk");
    assert_imports_the_edits(&sandbox, "old/tree");
}

fn assert_takes_further_saves_with_no_warning(edited: Edited) {
    let Edited { source, folder } = edited;
    let saved = ["named.mhk/tBMP/65535/0003.png", "ring.smk/frames/00006.png"];
    let sandbox = with_fixtures();
    sandbox.relicfs(&format!("mount {source} mnt")).assert_no_remarks();
    for path in saved {
        sandbox.sh(&format!("mogrify -flop old/tree/{path}"));
        sandbox.save(path, &format!("old/tree/{path}"));
    }
    assert_eq!(sandbox.count("saves"), 2);
    assert_eq!(sandbox.status()["warnings"], json!([]));
    sandbox.relicfs("unmount mnt").assert_no_remarks();

    let mut expected = edited.edits();
    expected.extend(saved);
    expected.sort();
    let mut listed = diff(&sandbox, source);
    listed.sort();
    assert_eq!(listed, expected);

    // The old tree now has the two new pictures, so it is what the files should hold.
    let played = sandbox.frame_digests(&format!("{folder}/ring.smk"));
    assert_eq!(played[..9], sandbox.frame_digests("old/tree/ring.smk/frames/%05d.png"));
    sandbox.relicfs(&format!("extract {source} out"));
    sandbox.remove("out/ring.smk/movie.smk");
    sandbox.remove("old/tree/ring.smk/movie.smk");
    if edited == OVERLAID {
        sandbox.remove(&format!("old/tree/{REMOVED}"));
    }
    assert_same_tree(&sandbox, "out", "old/tree");

    sandbox.relicfs(&format!("revert {source}"));
    assert_reverted(&sandbox, edited);
}

#[test]
fn an_old_edited_game_takes_further_saves_with_no_warning() {
    assert_takes_further_saves_with_no_warning(IN_PLACE);
}

#[test]
fn an_old_overlay_takes_further_saves_with_no_warning() {
    assert_takes_further_saves_with_no_warning(OVERLAID);
}

#[test]
fn old_edits_revert_path_by_path_to_the_original_bytes() {
    for edited in [IN_PLACE, OVERLAID] {
        let sandbox = with_fixtures();
        let edits = edited.edits();
        for (done, path) in edits.iter().enumerate() {
            sandbox.relicfs(&format!("revert {} {path}", edited.source));
            assert_eq!(diff(&sandbox, edited.source), edits[done + 1..]);
        }
        assert_reverted(&sandbox, edited);
    }
}

#[test]
fn old_edits_revert_all_at_once_to_the_original_bytes() {
    for edited in [IN_PLACE, OVERLAID] {
        let sandbox = with_fixtures();
        sandbox.relicfs(&format!("revert {}", edited.source));
        assert_reverted(&sandbox, edited);
    }
}
