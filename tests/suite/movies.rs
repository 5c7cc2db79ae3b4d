//! Editing, dubbing and encoding movies, with FFmpeg as the judge.

use crate::answers::frame_digests;
use crate::sandbox::Sandbox;

const PCM: &str = "pcm() { ffmpeg -nostdin -v error -i $1 -map 0:a:${2:-0} -f s16le -; }";

/// With `m.smk` mounted at `mnt`, and `old.smk` to compare with.
fn with_movie(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!("cp $DATA/movies/{name} m.smk; cp m.smk old.smk; relicfs mount m.smk mnt"));
    sandbox
}

fn header_word(movie: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(movie[offset..offset + 4].try_into().unwrap())
}

#[test]
fn a_saved_frame_changes_that_frame_alone_and_reverts_to_the_same_bytes() {
    for (name, frames, tracks) in
        [("1.zrb", 12, 1), ("ring.smk", 9, 1), ("tracks.smk", 30, 4), ("version4.SMK", 20, 0)]
    {
        let sandbox = with_movie(name);
        let mut expected = frame_digests(&sandbox, "old.smk");
        let ring_gives_first = expected.get(frames) == Some(&expected[0]);
        sandbox.sh("convert mnt/frames/00001.png PNG32:mnt/frames/00001.png; test ! -e m.smk.orig");
        for number in [0, frames / 2, frames - 1] {
            let frame = format!("mnt/frames/{number:05}.png");
            sandbox.sh(&format!("convert {frame} -flip +antialias -fill '#ff0041' -draw 'rectangle 3,3 9,9' new.png; cp new.png {frame}"));
            expected[number] = frame_digests(&sandbox, "new.png").remove(0);
            if ring_gives_first {
                expected[frames] = expected[0].clone();
            }
            assert_eq!(frame_digests(&sandbox, "m.smk"), expected, "{name}, frame {number}");
        }
        sandbox.sh(&format!(
            "{PCM}
            for ((n = 0; n < {tracks}; n++)); do
                same_output 'pcm m.smk $n' 'pcm old.smk $n'
            done
            cmp -n 24 m.smk old.smk
            test $(relicfs diff m.smk | wc -l) = 3; relicfs extract m.smk mod --changed; cp old.smk other; relicfs import mod other"
        ));
        assert_eq!(frame_digests(&sandbox, "other"), expected, "{name}");
        sandbox.sh("for path in $(relicfs diff m.smk); do relicfs revert m.smk $path; relicfs diff m.smk | fails grep $path; done; cmp m.smk old.smk");
    }
}

#[test]
fn a_frames_save_moves_only_its_own_mtime_and_the_movies() {
    let changed = with_movie("ring.smk")
        .sh("times() { find mnt -type f -printf '%P %T@\\n'; }; times > before
        mogrify -flip mnt/frames/00004.png; times | grep -vxFf before | cut -d' ' -f1");
    assert_eq!(changed, "frames/00004.png\nmovie.smk");
}

#[test]
fn what_a_movie_cannot_take_is_refused_with_the_reason() {
    let sandbox = with_movie("1.zrb");
    let cases = [
        ("cp edits/sprite-rgba.png mnt/frames/00002.png", "frames are 640x240, not 46x61"),
        ("sed -i s/640/320/ mnt/info.json", "line 3, field width: it must stay 640"),
        ("sed -i s/black/blue/ mnt/info.json", "field rows: unknown variant `blue`"),
        ("cp edits/sprite-rgba.png mnt/movie.smk", "not a Smacker movie"),
        ("cp cut.smk mnt/movie.smk", "cut short"),
    ];
    sandbox.sh("head -c -9 old.smk > cut.smk");
    for (command, cause) in cases {
        sandbox.expect(
            &format!("fails {command}; cmp m.smk old.smk; relicfs status mnt"),
            0,
            &[cause],
        );
    }
    let script = "relicfs mount cut.smk cut; fails cp cut/frames/0000{9,1}.png; relicfs status cut";
    sandbox.expect(script, 0, &["only 11 of its 12 frames are whole; such a movie is not edited"]);
}

#[test]
fn a_dub_gives_the_new_samples_and_the_old_frames_in_every_form_of_track() {
    let sandbox = with_movie("tracks.smk");
    for (stream, name) in
        ["soundtrack", "soundtrack-3", "soundtrack-4", "soundtrack-6"].iter().enumerate()
    {
        sandbox.sh(&format!(
            "{PCM}
            sox -D mnt/{name}.wav new.wav reverse
            cp new.wav mnt/{name}.wav
            same_output 'pcm m.smk {stream}' 'pcm new.wav'"
        ));
    }
    assert_eq!(frame_digests(&sandbox, "m.smk"), frame_digests(&sandbox, "old.smk"));
    sandbox.sh("shares() {
            ffprobe -v error -select_streams a -show_entries frame=nb_samples -of csv $1
        }
        same_output 'shares m.smk' 'shares old.smk'");
    sandbox.expect(
        "sox -n -r 8000 mnt/soundtrack.wav synth 0.01 sine 300; relicfs status mnt",
        0,
        &["padded with silence"],
    );
    sandbox.expect(
        "sox -n -r 8000 mnt/soundtrack.wav synth 9 sine 300; relicfs status mnt",
        0,
        &["so it was cut"],
    );
    sandbox.sh(
        "for path in $(relicfs diff m.smk); do relicfs revert m.smk $path; done; cmp m.smk old.smk",
    );
}

#[test]
fn a_silent_movie_gains_a_track_with_a_true_size_hint() {
    let sandbox = with_movie("version4.SMK");
    sandbox.sh(&format!("{PCM}; sox -n -r 10000 -b 16 -c 2 new.wav synth 1.32 sine 300; cp new.wav mnt/soundtrack.wav
        same_output 'pcm m.smk' 'pcm new.wav'
        grep -q soundtrack.wav mnt/info.json"));
    assert_eq!(header_word(&sandbox.read("m.smk"), 24), (10_000 + 660) * 4);
    assert_eq!(frame_digests(&sandbox, "m.smk"), frame_digests(&sandbox, "old.smk"));
    sandbox.sh("relicfs revert m.smk soundtrack.wav; cmp m.smk old.smk");
}

#[test]
fn speed_and_rows_change_only_the_header_and_a_whole_movie_replaces_it() {
    let sandbox = with_movie("1.zrb");
    sandbox.sh("sed -i 's/33330/50000/; s/black/plain/' mnt/info.json; fails grep -q pHYs mnt/frames/00000.png; cmp -i 24 m.smk old.smk");
    assert_eq!(
        sandbox.sh(
            "ffprobe -v error -select_streams v -show_entries stream=r_frame_rate -of csv=p=0 m.smk"
        ),
        "20/1"
    );
    assert_eq!(sandbox.sh("relicfs diff m.smk"), "info.json");
    assert_eq!(sandbox.sh("cp $DATA/movies/ring.smk mnt/movie.smk; cmp m.smk $DATA/movies/ring.smk; ls mnt/frames | wc -l; relicfs diff m.smk"), "9\nmovie.smk");
}

#[test]
fn importing_an_extracted_movie_twice_is_the_same_as_once() {
    let sandbox = with_movie("version4.SMK");
    // The second extract is of an edited movie, so its movie.smk is neither current nor original.
    for change in [
        "mogrify -flip out/frames/0000[3-6].png",
        "mogrify -flop out/frames/00004.png",
        "cp old.smk x; relicfs import flopped x; cp x out/movie.smk",
    ] {
        sandbox.sh(&format!(
            "relicfs revert m.smk $(test -e flopped || echo info.json); rm -rf out; relicfs extract m.smk out; {change}
            cp m.smk before; relicfs import out m.smk; fails cmp -s m.smk before; cp m.smk once; relicfs import out m.smk; cmp m.smk once
            if [[ '{change}' = *flop* ]]; then relicfs extract m.smk flopped --changed --force; fi"
        ));
    }
}

#[test]
fn encode_movie_is_exact_where_the_frames_fit() {
    let sandbox = with_movie("1.zrb");
    sandbox.sh(&format!(
        "{PCM}; mkdir in; for n in {{0..11}}; do convert mnt/frames/$(printf %05d $n).png PNG$((n % 2 ? 24 : 64)):in/Shot$n.PNG; done
        relicfs encode-movie in new.smk --fps 30 --audio mnt/soundtrack.wav --rows black
        same_output 'pcm new.smk' 'pcm old.smk'
        cmp -n 24 new.smk old.smk; relicfs encode-movie mnt new.smk; test -s new.smk.orig"
    ));
    for movie in ["new.smk", "new.smk.orig"] {
        assert_eq!(frame_digests(&sandbox, movie), frame_digests(&sandbox, "old.smk"));
    }
    sandbox.expect(
        "cp edits/sprite-rgba.png in/z.png; relicfs encode-movie in bad.smk",
        1,
        &["z.png is 46x61, but the first frame is 640x240"],
    );
}

#[test]
fn true_colour_is_quantised_with_a_steady_palette_and_even_noise_is_encoded() {
    let sandbox = Sandbox::new();
    let report = sandbox.sh("mkdir in; ffmpeg -v error -f lavfi -i mandelbrot=s=160x120 -frames 20 in/%d.png; relicfs encode-movie in new.smk
        ffmpeg -r 15 -i new.smk -r 15 -i in/%d.png -lavfi '[0]format=rgb24[a];[1]format=rgb24[b];[a][b]psnr' -f null - 2>&1 | grep -o 'average:[0-9]*'");
    assert!(report["average:".len()..].parse::<u32>().unwrap() >= 30, "{report}");
    let masks = &sandbox.read("new.smk")[104 + 20 * 4..][..20];
    assert!(masks.iter().filter(|&&mask| mask & 1 == 1).count() <= 2, "{masks:?}");

    sandbox.sh("mkdir noise; for n in {1..12}; do convert -seed $n -size 640x480 xc: +noise Random noise/$n.png; done; relicfs encode-movie noise noise.smk");
    assert_eq!(frame_digests(&sandbox, "noise.smk").len(), 12);
}
