//! Makes movies from videos, pictures and other movies. FFmpeg judges them.

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::watching::DECODE;

/// Returns a sandbox with the demo's movie as `old.smk`. That is 320x120 at double height, with 12
/// frames a second and 8-bit stereo sound. `clip.mp4` is 16:9, lasts 2 s, and has mono sound.
fn with_clip() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs demo d; relicfs unmount d/mnt; cp d/game/INTRO.SMK old.smk
        ffmpeg -v error -f lavfi -i testsrc2=s=192x108:r=30:d=2 -f lavfi -i sine=r=48000:d=2 -pix_fmt yuv420p clip.mp4");
    sandbox
}

/// Returns the size, the rate and the forms of sound that FFmpeg finds, and the header's flags.
fn form(sandbox: &Sandbox, movie: &str) -> String {
    let fields =
        "stream=codec_tag_string,width,height,r_frame_rate,sample_fmt,sample_rate,channels";
    sandbox.sh(&format!(
        "ffprobe -v error -show_entries {fields} -of csv {movie}; od -An -j16 -N8 -tx1 {movie}"
    ))
}

fn info(sandbox: &Sandbox, movie: &str) -> Value {
    sandbox
        .json(&format!("rm -rf info; relicfs extract {movie} info info.json; cat info/info.json"))
}

/// Returns the PSNR of a movie against a reference that has been through `filters`.
fn psnr(sandbox: &Sandbox, movie: &str, reference: &str, filters: &str) -> f64 {
    let aligned = "settb=1,setpts=N,format=gbrp";
    let graph = format!("[0:v]{aligned}[a];[1:v]{filters},{aligned}[b];[a][b]psnr");
    let report = sandbox
        .sh(&format!("ffmpeg -i {movie} -i {reference} -lavfi '{graph}' -an -f null - 2>&1"));
    report.split("average:").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_video_takes_the_old_movies_form_and_keeps_its_own_shape() {
    let sandbox = with_clip();
    sandbox.sh("mv clip.mp4 ./'-y a:b.mp4'; relicfs encode-movie --like old.smk -- '-y a:b.mp4' new.smk; mv ./-y* clip.mp4");
    assert_eq!(form(&sandbox, "new.smk"), form(&sandbox, "old.smk"));
    assert_eq!(info(&sandbox, "new.smk")["frames"], 24);
    assert!(
        psnr(
            &sandbox,
            "new.smk",
            "clip.mp4",
            "fps=1000000/83330,scale=320:90,format=rgb24,pad=320:120:0:15"
        ) > 30.0
    );
    let pitch = sandbox.sh("ffmpeg -v error -i new.smk -ac 1 -f wav - | sox -V1 -t wav - -n stat 2>&1 | awk '/Rough/ {print $3}'");
    assert!((425..460).contains(&pitch.parse().unwrap()), "{pitch}");
}

#[test]
fn a_video_alone_keeps_its_size_and_rate_and_can_be_trimmed() {
    let sandbox = with_clip();
    sandbox.sh("relicfs encode-movie clip.mp4 new.smk --start 0.5 --end 0:01.5");
    let new = info(&sandbox, "new.smk");
    let numbers = ["width", "height", "frames", "frame_duration_us"]
        .map(|field| new[field].as_u64().unwrap());
    assert_eq!((numbers, &new["audio"][0]["rate"]), ([192, 108, 30, 33_330], &48_000.into()));
    assert!(psnr(&sandbox, "new.smk", "clip.mp4", "trim=0.5:1.5") > 30.0);
    assert_eq!(sandbox.sh(&format!("{DECODE}; samples new.smk | wc -c")), "96000");
    sandbox.expect("relicfs encode-movie clip.mp4 bad.smk --start 9", 1, &["no frame"]);
    sandbox.expect("relicfs encode-movie clip.mp4 bad.smk --start 1 --end 1", 1, &["later than"]);
}

#[test]
fn a_missing_ffmpeg_and_a_file_that_is_no_video_are_named() {
    let sandbox = with_clip();
    sandbox.expect(
        "R=$(which relicfs); PATH=/nowhere $R encode-movie clip.mp4 bad.smk",
        1,
        &["install the ffmpeg package"],
    );
    sandbox.expect("relicfs encode-movie game/SCENE.MHK bad.smk", 1, &["FFmpeg cannot read it"]);
    sandbox.sh("test ! -e bad.smk");
}

#[test]
fn a_smacker_movie_keeps_its_pixels_its_samples_and_its_form() {
    let sandbox = with_clip();
    for name in ["1.zrb", "ring.smk", "tracks.smk", "version4.SMK"] {
        let old = format!("$DATA/movies/{name}");
        sandbox.sh(&format!("{DECODE}; relicfs encode-movie {old} {name}; same_output 'frames {name}' 'frames {old}'"));
        assert_eq!(form(&sandbox, name), form(&sandbox, &old));
    }
    sandbox.sh(&format!(
        "{DECODE}; relicfs encode-movie old.smk cut.smk --start 1 --end 2
        same_output 'frames cut.smk' 'frames old.smk 24 | tail -c $((12 * 320 * 120 * 3))'
        samples old.smk > all.raw; samples cut.smk | cmp -n 88200 - all.raw 0 88200"
    ));
    assert_eq!(form(&sandbox, "cut.smk"), form(&sandbox, "old.smk"));
}

#[test]
fn a_lossless_video_of_a_movie_gives_its_colours_back() {
    with_clip().sh(&format!(
        "{DECODE}; relicfs extract old.smk out previews/movie.mkv --previews
        relicfs encode-movie out/previews/movie.mkv new.smk --like old.smk
        same_output 'frames new.smk' 'frames old.smk'"
    ));
}

#[test]
fn the_last_picture_is_held_for_a_longer_sound() {
    let sandbox = with_clip();
    sandbox.sh("sox -n -r 8000 -b 16 long.wav synth 5 sine 300");
    sandbox.expect(
        "relicfs encode-movie clip.mp4 cut.smk --fps 10 --audio long.wav",
        0,
        &["cut", "--extend"],
    );
    sandbox.sh(&format!(
        "{DECODE}; relicfs encode-movie clip.mp4 held.smk --fps 10 --audio long.wav --extend
        relicfs encode-movie edits/backdrop-rgb.png still.smk --audio long.wav --like old.smk
        same_output 'samples held.smk' 'samples long.wav'
        same_output 'frames held.smk | tail -c 62208' 'frames cut.smk | tail -c 62208'"
    ));
    let frames =
        ["cut.smk", "held.smk", "still.smk"].map(|movie| info(&sandbox, movie)["frames"].clone());
    assert_eq!(frames, [20, 50, 61]);
    assert!(psnr(&sandbox, "still.smk", "edits/backdrop-rgb.png", "scale=320:120") > 28.0);
}

#[test]
fn a_loop_has_a_ring_frame_that_leads_to_the_first() {
    let sandbox = with_clip();
    sandbox.sh(&format!(
        "{DECODE}; relicfs encode-movie clip.mp4 loop.smk --loop --end 0.2
        relicfs encode-movie clip.mp4 like.smk --like loop.smk --end 0.4
        for movie in loop.smk like.smk; do
            same_output 'frames $movie 1' 'frames $movie | tail -c 62208'
        done
        test $(frames like.smk | wc -c) = $((13 * 62208))"
    ));
    assert_eq!(info(&sandbox, "like.smk")["frames"], 12);
}

#[test]
fn the_old_palette_can_be_kept() {
    with_clip().sh("palettes() { ffmpeg -v error -i $1 -an -f rawvideo - | split -b $((320 * 120 + 1024)) --filter 'tail -c 1024 | md5sum' | uniq; }
        for input in clip.mp4 edits/backdrop-rgb.png; do
            rm -f new.smk; relicfs encode-movie $input new.smk --like old.smk --keep-palette
            same_output 'palettes new.smk' 'palettes old.smk'
        done");
}

#[test]
fn still_areas_of_a_noisy_video_do_not_flicker_and_beat_ffmpegs_palette() {
    let sandbox = Sandbox::new();
    sandbox.sh("convert -seed 1 -size 192x128 plasma: -blur 0x2 ground.png
        ffmpeg -v error -loop 1 -i ground.png -f lavfi -i color=yellow:16x16 -frames:v 40 -pix_fmt yuv420p -g 10 \
            -lavfi '[0]noise=alls=2:allf=t[ground];[ground][1]overlay=4*n:8' clip.mp4
        relicfs encode-movie clip.mp4 ours.smk; mkdir peer
        ffmpeg -v error -i clip.mp4 -lavfi 'split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none' peer/%d.png
        relicfs encode-movie peer peer.smk");
    let changes = |movie: &str| {
        let still = sandbox.bytes(&format!(
            "ffmpeg -v error -i {movie} -vf format=rgb24,crop=192:64:0:64 -f rawvideo -"
        ));
        let pixels = still.as_chunks::<3>().0;
        pixels.iter().zip(&pixels[192 * 64..]).filter(|(a, b)| a != b).count()
    };
    let (ours, peer) = (changes("ours.smk"), changes("peer.smk"));
    assert!(ours < 192 * 64 * 39 / 200 && 10 * ours < peer, "{ours} {peer}");
    assert!(sandbox.read("ours.smk").len() < sandbox.read("peer.smk").len());
    assert!(
        psnr(&sandbox, "ours.smk", "clip.mp4", "null")
            > psnr(&sandbox, "peer.smk", "clip.mp4", "null") - 0.5
    );
}
