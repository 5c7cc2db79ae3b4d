//! Edits and dubs Smacker movies on a mount, with FFmpeg as the judge.

use crate::support::Sandbox;
use crate::support::movies::word_at;

/// The length of the header's start, which has the size, the speed and the flags.
const FIXED_FIELDS: usize = 24;

/// Returns a sandbox with `m.smk` mounted at `mnt`, and a copy of it as `old.smk`.
fn with_movie(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_data(&format!("movies/{name}"), "m.smk");
    sandbox.copy("m.smk", "old.smk");
    sandbox.relicfs("mount m.smk mnt");
    sandbox
}

/// Reverts the edits one by one, and checks that the movie then has its old bytes.
fn assert_reverts_path_by_path(sandbox: &Sandbox) {
    for path in sandbox.relicfs("diff m.smk").lines() {
        sandbox.relicfs(&format!("revert m.smk {path}"));
        sandbox.relicfs("diff m.smk").assert_does_not_say(&path);
    }
    sandbox.assert_same("m.smk", "old.smk");
}

/// Saves the first, the middle and the last frame, and checks that nothing else changes.
fn assert_frames_are_saved_alone(name: &str, frames: usize, tracks: usize) {
    let sandbox = with_movie(name);
    let mut expected = sandbox.frame_digests("old.smk");
    let ring_gives_first = expected.get(frames) == Some(&expected[0]);
    sandbox.sh("convert mnt/frames/00001.png PNG32:mnt/frames/00001.png");
    assert!(!sandbox.exists("m.smk.orig"));

    for number in [0, frames / 2, frames - 1] {
        let frame = format!("frames/{number:05}.png");
        let paint = "-flip +antialias -fill '#ff0041' -draw 'rectangle 3,3 9,9'";
        sandbox.sh(&format!("convert mnt/{frame} {paint} new.png"));
        sandbox.save(&frame, "new.png");
        expected[number] = sandbox.frame_digests("new.png").remove(0);
        if ring_gives_first {
            expected[frames] = expected[0].clone();
        }
        assert_eq!(sandbox.frame_digests("m.smk"), expected, "frame {number}");
    }
    for track in 0..tracks {
        let samples = sandbox.samples_of_track("m.smk", track);
        assert!(samples == sandbox.samples_of_track("old.smk", track), "track {track}");
    }
    assert_eq!(sandbox.read("m.smk")[..FIXED_FIELDS], sandbox.read("old.smk")[..FIXED_FIELDS]);
    assert_eq!(sandbox.relicfs("diff m.smk").lines().len(), 3);

    sandbox.relicfs("extract m.smk changes --changed");
    sandbox.copy("old.smk", "other");
    sandbox.relicfs("import changes other");
    assert_eq!(sandbox.frame_digests("other"), expected);
    assert_reverts_path_by_path(&sandbox);
}

#[test]
fn a_frame_of_a_movie_of_double_height_is_saved_alone() {
    assert_frames_are_saved_alone("1.zrb", 12, 1);
}

#[test]
fn a_frame_of_a_looping_movie_is_saved_alone() {
    assert_frames_are_saved_alone("ring.smk", 9, 1);
}

#[test]
fn a_frame_of_a_movie_with_four_tracks_is_saved_alone() {
    assert_frames_are_saved_alone("tracks.smk", 30, 4);
}

#[test]
fn a_frame_of_a_movie_of_version_4_is_saved_alone() {
    assert_frames_are_saved_alone("version4.SMK", 20, 0);
}

#[test]
fn a_frames_save_moves_only_its_own_mtime_and_the_movies() {
    let sandbox = with_movie("ring.smk");
    let touched = sandbox.files_touched_by("mnt", || {
        sandbox.sh("mogrify -flip mnt/frames/00004.png");
    });
    assert_eq!(touched, ["frames/00004.png", "movie.smk"]);
}

#[test]
fn what_a_movie_cannot_take_is_refused_with_the_reason() {
    let sandbox = with_movie("1.zrb");
    let info = sandbox.read_text("mnt/info.json");
    sandbox.write("narrow.json", info.replace("640", "320"));
    sandbox.write("blue.json", info.replace("black", "blue"));
    sandbox.sh("head -c -9 old.smk > cut.smk");
    for (path, file, cause) in [
        ("frames/00002.png", "edits/sprite-rgba.png", "frames are 640x240, not 46x61"),
        ("info.json", "narrow.json", "line 3, field width: it must stay 640"),
        ("info.json", "blue.json", "field rows: unknown value `blue`"),
        ("movie.smk", "edits/sprite-rgba.png", "not a Smacker movie"),
        ("movie.smk", "cut.smk", "cut short"),
    ] {
        sandbox.save_is_refused(path, file);
        sandbox.relicfs("status mnt").assert_says(cause);
        sandbox.assert_same("m.smk", "old.smk");
    }

    sandbox.relicfs("mount cut.smk cut");
    sandbox.sh_fails("cp cut/frames/00009.png cut/frames/00001.png");
    let cause = "only 11 of its 12 frames are whole; such a movie is not edited";
    sandbox.relicfs("status cut").assert_says(cause);
}

#[test]
fn a_dub_gives_the_new_samples_and_the_old_frames_in_every_form_of_track() {
    let sandbox = with_movie("tracks.smk");
    let names = ["soundtrack.wav", "soundtrack-3.wav", "soundtrack-4.wav", "soundtrack-6.wav"];
    for (track, name) in names.into_iter().enumerate() {
        sandbox.sh(&format!("sox -D mnt/{name} new.wav reverse"));
        sandbox.save(name, "new.wav");
        assert!(
            sandbox.samples_of_track("m.smk", track) == sandbox.samples_of("new.wav"),
            "{name}"
        );
    }
    sandbox.assert_same_frames("m.smk", "old.smk");
    let samples_per_packet = |movie: &str| {
        let entries = "-select_streams a -show_entries frame=nb_samples";
        sandbox.sh(&format!("ffprobe -v error {entries} -of csv {movie}")).lines()
    };
    assert_eq!(samples_per_packet("m.smk"), samples_per_packet("old.smk"));

    sandbox.sh("sox -n -r 8000 mnt/soundtrack.wav synth 0.01 sine 300");
    sandbox.relicfs("status mnt").assert_says("padded with silence");
    sandbox.sh("sox -n -r 8000 mnt/soundtrack.wav synth 9 sine 300");
    sandbox.relicfs("status mnt").assert_says("so it was cut");
    assert_reverts_path_by_path(&sandbox);
}

#[test]
fn a_silent_movie_gains_a_track_with_a_true_size_hint() {
    let sandbox = with_movie("version4.SMK");
    sandbox.sh("sox -n -r 10000 -b 16 -c 2 new.wav synth 1.32 sine 300");
    sandbox.save("soundtrack.wav", "new.wav");

    sandbox.assert_sounds_alike("m.smk", "new.wav");
    sandbox.assert_same_frames("m.smk", "old.smk");
    assert_eq!(sandbox.read_json("mnt/info.json")["audio"][0]["file"], "soundtrack.wav");
    // The largest chunk is the first, which has one second of lead and one frame.
    assert_eq!(word_at(&sandbox.read("m.smk"), FIXED_FIELDS), (10_000 + 660) * 4);
    assert_reverts_path_by_path(&sandbox);
}

#[test]
fn speed_and_rows_change_no_frame_and_no_sample() {
    let sandbox = with_movie("1.zrb");
    let info = sandbox.read_text("mnt/info.json");
    sandbox.write("mnt/info.json", info.replace("33330", "50000").replace("black", "plain"));

    assert_eq!(sandbox.video_stream("m.smk")["r_frame_rate"], "20/1");
    assert!(!sandbox.read("mnt/frames/00000.png").windows(4).any(|tag| tag == b"pHYs"));
    sandbox.assert_same_frames("m.smk", "old.smk");
    sandbox.assert_sounds_alike("m.smk", "old.smk");
    assert_eq!(sandbox.relicfs("diff m.smk").lines(), ["info.json"]);
}

#[test]
fn a_whole_movie_replaces_the_old_one() {
    let sandbox = with_movie("1.zrb");
    sandbox.copy_data("movies/ring.smk", "mnt/movie.smk");
    sandbox.assert_same_as_data("m.smk", "movies/ring.smk");
    assert_eq!(sandbox.names_in("mnt/frames").len(), 9);
    assert_eq!(sandbox.relicfs("diff m.smk").lines(), ["movie.smk"]);
}
