//! Makes movies from videos, pictures and other movies. FFmpeg judges them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::archives::archive;
use crate::support::movies::HEADER_BYTES;
use crate::support::tools::pillow;

/// Returns a sandbox with `clip.mp4`, which is 192x108, lasts 2 s, and has mono sound.
fn with_clip() -> Sandbox {
    let sandbox = Sandbox::new();
    let inputs = "-f lavfi -i testsrc2=s=192x108:r=30:d=2 -f lavfi -i sine=r=48000:d=2";
    sandbox.sh(&format!("ffmpeg -v error {inputs} -pix_fmt yuv420p clip.mp4"));
    sandbox
}

/// Adds the demo's movie as `old.smk`. That is 320x120 at double height, with 12 frames a second
/// and 8-bit stereo sound.
fn with_clip_and_old_movie() -> Sandbox {
    let sandbox = with_clip();
    sandbox.relicfs("demo demo");
    sandbox.copy("demo/game/INTRO.SMK", "old.smk");
    sandbox
}

/// Checks that FFmpeg finds the same size, rate and forms of sound, and that the flags are equal.
#[track_caller]
fn assert_same_form(sandbox: &Sandbox, first: &str, second: &str) {
    let fields = "codec_tag_string,width,height,r_frame_rate,sample_fmt,sample_rate,channels";
    let probe = format!("ffprobe -v error -show_entries stream={fields} -of csv");
    let streams_of = |movie: &str| sandbox.sh(&format!("{probe} {movie}")).stdout();
    assert_eq!(streams_of(first), streams_of(second));
    assert_eq!(sandbox.read(first)[16..24], sandbox.read(second)[16..24]);
}

fn info(sandbox: &Sandbox, movie: &str) -> Value {
    sandbox.remove("info");
    sandbox.relicfs(&format!("extract {movie} info info.json"));
    sandbox.read_json("info/info.json")
}

#[test]
fn a_video_takes_the_old_movies_form_and_keeps_its_own_shape() {
    let sandbox = with_clip_and_old_movie();
    // FFmpeg could take this name for an option or for a protocol.
    sandbox.copy("clip.mp4", "-y a:b.mp4");
    sandbox.relicfs("encode-movie --like old.smk -- '-y a:b.mp4' new.smk");
    assert_same_form(&sandbox, "new.smk", "old.smk");
    assert_eq!(info(&sandbox, "new.smk")["frames"], 24);
    let letterbox = "fps=1000000/83330,scale=320:90,format=rgb24,pad=320:120:0:15";
    assert!(sandbox.psnr("new.smk", "clip.mp4", letterbox) > 30.0);

    sandbox.sh("ffmpeg -v error -i new.smk -ac 1 sound.wav");
    let statistics = sandbox.sh("sox sound.wav -n stat").stderr();
    let pitch = statistics.lines().find(|line| line.starts_with("Rough")).unwrap();
    let hertz: u32 = pitch.rsplit(' ').next().unwrap().parse().unwrap();
    assert!((425..460).contains(&hertz), "{pitch}");
}

#[test]
fn a_video_alone_keeps_its_size_and_rate_and_can_be_trimmed() {
    let sandbox = with_clip();
    sandbox.relicfs("encode-movie clip.mp4 new.smk --start 0.5 --end 0:01.5");
    let info = info(&sandbox, "new.smk");
    assert_eq!(info["width"], 192);
    assert_eq!(info["height"], 108);
    assert_eq!(info["frames"], 30);
    assert_eq!(info["frame_duration_us"], 33_330);
    assert_eq!(info["audio"][0]["rate"], 48_000);
    assert!(sandbox.psnr("new.smk", "clip.mp4", "trim=0.5:1.5") > 30.0);
    assert_eq!(sandbox.samples_of("new.smk").len(), 96_000);

    sandbox.relicfs_fails("encode-movie clip.mp4 bad.smk --start 9").assert_says("no frame");
    let no_length = sandbox.relicfs_fails("encode-movie clip.mp4 bad.smk --start 1 --end 1");
    no_length.assert_says("later than");
}

#[test]
fn a_missing_ffmpeg_and_a_file_that_is_no_video_are_named() {
    let sandbox = with_clip();
    let program = env!("CARGO_BIN_EXE_relicfs");
    sandbox
        .sh_fails(&format!("PATH=/nowhere {program} encode-movie clip.mp4 bad.smk"))
        .assert_says("install the ffmpeg package");
    let encode = sandbox.relicfs_fails("encode-movie game/SCENE.MHK bad.smk");
    encode.assert_says("FFmpeg cannot read it");
    assert!(!sandbox.exists("bad.smk"));
}

#[test]
fn a_smacker_movie_keeps_its_pixels_and_its_form() {
    let sandbox = Sandbox::empty();
    sandbox.copy_data("movies", "old");
    for name in ["1.zrb", "ring.smk", "tracks.smk", "version4.SMK"] {
        sandbox.relicfs(&format!("encode-movie old/{name} {name}"));
        sandbox.assert_same_frames(name, &format!("old/{name}"));
        assert_same_form(&sandbox, name, &format!("old/{name}"));
    }
}

#[test]
fn a_trimmed_smacker_movie_keeps_its_pixels_and_its_samples() {
    const BYTES_A_SECOND: usize = 22_050 * 2 * 2;
    let sandbox = with_clip_and_old_movie();
    sandbox.relicfs("encode-movie old.smk cut.smk --start 1 --end 2");
    assert_eq!(sandbox.frame_digests("cut.smk"), sandbox.frame_digests("old.smk")[12..24]);
    let second_second = &sandbox.samples_of("old.smk")[BYTES_A_SECOND..2 * BYTES_A_SECOND];
    assert!(sandbox.samples_of("cut.smk").starts_with(second_second));
    assert_same_form(&sandbox, "cut.smk", "old.smk");
}

#[test]
fn a_lossless_video_of_a_movie_gives_its_colours_back() {
    let sandbox = with_clip_and_old_movie();
    sandbox.relicfs("extract old.smk out previews/movie.mkv --previews");
    sandbox.relicfs("encode-movie out/previews/movie.mkv new.smk --like old.smk");
    sandbox.assert_same_frames("new.smk", "old.smk");
}

#[test]
fn the_last_picture_is_held_for_a_longer_sound() {
    let sandbox = with_clip_and_old_movie();
    sandbox.sh("sox -n -r 8000 -b 16 long.wav synth 5 sine 300");
    let cut = sandbox.relicfs("encode-movie clip.mp4 cut.smk --fps 10 --audio long.wav");
    cut.assert_says("cut").assert_says("--extend");
    let cut_frames = sandbox.frame_digests("cut.smk");
    assert_eq!(cut_frames.len(), 20);

    sandbox.relicfs("encode-movie clip.mp4 held.smk --fps 10 --audio long.wav --extend");
    let held_frames = sandbox.frame_digests("held.smk");
    assert_eq!(held_frames.len(), 50);
    assert_eq!(held_frames.last(), cut_frames.last());
    sandbox.assert_sounds_alike("held.smk", "long.wav");

    let picture = "edits/backdrop-rgb.png";
    sandbox.relicfs(&format!("encode-movie {picture} still.smk --audio long.wav --like old.smk"));
    assert_eq!(info(&sandbox, "still.smk")["frames"], 60);
    assert!(sandbox.psnr("still.smk", picture, "scale=320:120") > 28.0);
}

#[test]
fn a_loop_has_a_ring_frame_that_leads_to_the_first() {
    let sandbox = with_clip();
    sandbox.relicfs("encode-movie clip.mp4 loop.smk --loop --end 0.2");
    sandbox.relicfs("encode-movie clip.mp4 like.smk --like loop.smk --end 0.4");
    for movie in ["loop.smk", "like.smk"] {
        let frames = sandbox.frame_digests(movie);
        assert_eq!(frames.first(), frames.last());
    }
    assert_eq!(sandbox.frame_digests("like.smk").len(), 13);
    assert_eq!(info(&sandbox, "like.smk")["frames"], 12);
}

/// Returns the palettes that the frames of a movie of 320x120 have.
fn palettes_of(sandbox: &Sandbox, movie: &str) -> BTreeSet<Vec<u8>> {
    const PIXELS: usize = 320 * 120;
    let frames = sandbox.sh(&format!("ffmpeg -v error -i {movie} -an -f rawvideo -")).bytes();
    frames.chunks(PIXELS + 1024).map(|frame| frame[PIXELS..].to_vec()).collect()
}

#[test]
fn the_old_palette_can_be_kept() {
    let sandbox = with_clip_and_old_movie();
    for input in ["clip.mp4", "edits/backdrop-rgb.png"] {
        sandbox.remove("new.smk");
        sandbox.relicfs(&format!("encode-movie {input} new.smk --like old.smk --keep-palette"));
        assert!(palettes_of(&sandbox, "new.smk") == palettes_of(&sandbox, "old.smk"), "{input}");
    }
}

/// Counts the pixels that change from frame to frame in the lower half of a movie of 192x128.
fn changes_in_lower_half(sandbox: &Sandbox, movie: &str) -> usize {
    let crop = "-vf format=rgb24,crop=192:64:0:64";
    let frames = sandbox.sh(&format!("ffmpeg -v error -i {movie} {crop} -f rawvideo -")).bytes();
    let pixels = frames.as_chunks::<3>().0;
    pixels.iter().zip(&pixels[192 * 64..]).filter(|(before, after)| before != after).count()
}

#[test]
fn still_areas_of_a_noisy_video_do_not_flicker_and_beat_ffmpegs_palette() {
    let sandbox = Sandbox::empty();
    sandbox.sh("convert -seed 1 -size 192x128 plasma: -blur 0x2 ground.png");
    let inputs = "-loop 1 -i ground.png -f lavfi -i color=yellow:16x16";
    let moving_square = "'[0]noise=alls=2:allf=t[ground];[ground][1]overlay=4*n:8'";
    let output = "-frames:v 40 -pix_fmt yuv420p -g 10 clip.mp4";
    sandbox.sh(&format!("ffmpeg -v error {inputs} -lavfi {moving_square} {output}"));
    sandbox.relicfs("encode-movie clip.mp4 ours.smk");

    sandbox.make_folder("peer");
    let quantise = "'split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none'";
    sandbox.sh(&format!("ffmpeg -v error -i clip.mp4 -lavfi {quantise} peer/%d.png"));
    sandbox.relicfs("encode-movie peer peer.smk");

    let ours = changes_in_lower_half(&sandbox, "ours.smk");
    let peers = changes_in_lower_half(&sandbox, "peer.smk");
    assert!(ours < 192 * 64 * 39 / 200, "{ours} pixels change");
    assert!(10 * ours < peers, "{ours} pixels change, against {peers}");
    assert!(sandbox.size_of("ours.smk") < sandbox.size_of("peer.smk"));
    let peers_psnr = sandbox.psnr("peer.smk", "clip.mp4", "null");
    assert!(sandbox.psnr("ours.smk", "clip.mp4", "null") > peers_psnr - 0.5);
}

#[test]
fn frames_that_fit_a_palette_are_exact_in_any_form_of_png() {
    let sandbox = Sandbox::new();
    sandbox.copy_data("movies/1.zrb", "old.smk");
    sandbox.relicfs("mount old.smk mnt");
    sandbox.make_folder("in");
    for number in 0..12 {
        let form = ["PNG64", "PNG24"][number % 2];
        sandbox.sh(&format!("convert mnt/frames/{number:05}.png {form}:in/Shot{number}.PNG"));
    }
    sandbox.relicfs("encode-movie in new.smk --fps 30 --audio mnt/soundtrack.wav --rows black");
    sandbox.assert_same_frames("new.smk", "old.smk");
    sandbox.assert_sounds_alike("new.smk", "old.smk");
    assert_eq!(sandbox.read("new.smk")[..24], sandbox.read("old.smk")[..24]);

    // A movie's folder is an input too, and a movie that is replaced gets a backup.
    sandbox.relicfs("encode-movie mnt new.smk");
    sandbox.assert_same_frames("new.smk", "old.smk");
    sandbox.assert_same_frames("new.smk.orig", "old.smk");

    sandbox.copy("edits/sprite-rgba.png", "in/z.png");
    let encode = sandbox.relicfs_fails("encode-movie in bad.smk");
    encode.assert_says("z.png is 46x61, but the first frame is 640x240");
}

#[test]
fn indexed_frames_keep_their_indices_and_are_padded_to_whole_blocks() {
    let sandbox = Sandbox::empty();
    sandbox.write("frames/0.png", sandbox.sh(&pillow("make-row 77 200")).bytes());
    sandbox.relicfs("encode-movie frames m.smk").assert_says("padded from 2x1 to 4x4");
    assert_eq!(sandbox.indices_of("m.smk", "null"), [77, 200, 200, 200].repeat(4));
}

#[test]
fn true_colour_is_quantised_with_a_steady_palette() {
    const FRAMES: usize = 20;
    let sandbox = Sandbox::empty();
    sandbox.make_folder("in");
    sandbox.sh("ffmpeg -v error -f lavfi -i mandelbrot=s=160x120 -frames 20 in/%d.png");
    sandbox.relicfs("encode-movie in new.smk");
    assert!(sandbox.psnr("new.smk", "in/%d.png", "null") >= 30.0);
    // The lowest bit of a packet's flags says that it changes the palette.
    let flags = &sandbox.read("new.smk")[HEADER_BYTES + 4 * FRAMES..][..FRAMES];
    assert!(flags.iter().filter(|&&flag| flag & 1 == 1).count() <= 2, "{flags:?}");
}

#[test]
fn even_noise_is_encoded() {
    let sandbox = Sandbox::empty();
    sandbox.make_folder("noise");
    let mut pixels = vec![0; 12 * 640 * 480 * 3];
    fastrand::Rng::with_seed(1).fill(&mut pixels);
    sandbox.write("pixels", pixels);
    let input = "-f rawvideo -s 640x480 -pix_fmt rgb24 -i pixels";
    sandbox.sh(&format!("ffmpeg -v error {input} -compression_level 0 noise/%d.png"));
    sandbox.relicfs("encode-movie noise noise.smk");
    assert_eq!(sandbox.frame_digests("noise.smk").len(), 12);
}

/// Makes `old.mov`, of 64x48 at 10 frames a second, which is drawn at half its size.
fn with_old_quicktime_movie(sound: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    let inputs = "-f lavfi -i color=s=64x48:r=10:d=0.2 -f lavfi -i sine=d=0.2";
    sandbox.sh(&format!("ffmpeg -v error {inputs} -c:v cinepak {sound} old.mov"));
    let mut movie = sandbox.read("old.mov");
    let matrix = movie.windows(4).position(|kind| kind == b"tkhd").unwrap() + 44;
    for at in [matrix, matrix + 16] {
        movie[at..at + 4].copy_from_slice(&0x8000u32.to_be_bytes());
    }
    sandbox.write("old.mov", movie);
    sandbox
}

#[test]
fn a_quicktime_movie_takes_the_old_ones_form_and_the_videos_whole_length() {
    for (old_sound, new_sound) in [
        ("-c:a pcm_u8 -ar 11025", "-f lavfi -i sine=d=3"),
        ("-c:a adpcm_ima_qt -ar 22050 -ac 2", ""),
        ("-an", ""),
    ] {
        let sandbox = with_old_quicktime_movie(old_sound);
        // Nothing changes in this video, which is also wider than the old movie.
        sandbox.sh(&format!(
            "ffmpeg -v error -f lavfi -i color=red:s=128x48:r=25:d=2 {new_sound} in.mp4"
        ));
        sandbox.relicfs("encode-movie in.mp4 new.mov --like old.mov").assert_silent();

        let form = |movie: &str| {
            let entries = "stream=codec_name,width,height,r_frame_rate,sample_rate,channels:stream_side_data=displaymatrix";
            sandbox.sh(&format!("ffprobe -v error -show_entries {entries} {movie}")).stdout()
        };
        assert_eq!(form("new.mov"), form("old.mov"));
        assert_eq!(sandbox.video_stream("new.mov")["time_base"], "1/600");
        assert_eq!(sandbox.frame_digests("new.mov").len(), 20);
        let length =
            sandbox.sh("ffprobe -v error -show_entries format=duration -of csv=p=0 new.mov");
        assert!((length.stdout().parse::<f64>().unwrap() - 2.0).abs() < 0.01, "{length}");

        sandbox.write("game/a.mhk", archive(&[]));
        sandbox.import("a.mhk/tMOV/1.mov", "old.mov");
        sandbox.remove("game/a.mhk.orig");
        sandbox
            .import("a.mhk/tMOV/1.mov", "new.mov")
            .assert_does_not_say("movie's")
            .assert_does_not_say("encode-movie");
    }
}

#[test]
fn a_quicktime_movie_keeps_a_last_frame_that_is_only_partly_filled() {
    let sandbox = with_old_quicktime_movie("-an");
    for (seconds, frames) in [("0.04", 1), ("1.04", 11)] {
        sandbox
            .sh(&format!("ffmpeg -v error -f lavfi -i testsrc=s=64x48:d={seconds} {frames}.mp4"));
        sandbox.relicfs(&format!("encode-movie {frames}.mp4 {frames}.mov --like old.mov"));
        assert_eq!(sandbox.frame_digests(&format!("{frames}.mov")).len(), frames);
    }
    sandbox.relicfs_fails("encode-movie 1.mp4 1.smk --fps 10").assert_says("half a frame");
}

#[test]
fn what_only_a_smacker_movie_has_is_refused_for_a_quicktime_one() {
    let sandbox = with_old_quicktime_movie("-an");
    sandbox
        .relicfs_fails("encode-movie old.mov new.mov --like old.mov --loop")
        .assert_says("only for Smacker");
    sandbox.relicfs("encode-movie old.mov new.mov").assert_says("add --like OLD.mov");
}

#[test]
fn the_time_of_a_frame_is_rounded_down() {
    let sandbox = Sandbox::new();
    sandbox.relicfs("encode-movie edits/sprite-rgba.png new.smk --fps 15");
    assert_eq!(sandbox.read("new.smk")[16..20], (-6666i32).to_le_bytes());
}
