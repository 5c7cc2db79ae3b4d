//! Plays `previews/movie.mkv` with FFmpeg.

use serde_json::json;

use crate::sandbox::Sandbox;

/// Defines `frames FILE COUNT` and `samples FILE TRACK`, which print what FFmpeg decodes.
pub const DECODE: &str = "frames() { ffmpeg -v error -i $1 -an -fps_mode passthrough ${2:+-frames:v $2} -pix_fmt rgb24 -f rawvideo -; }
    samples() { ffmpeg -v error -i $1 -map 0:a:${2:-0} -f s16le -; }";

#[test]
fn it_has_the_movies_frames_and_samples() {
    let sandbox = Sandbox::new();
    sandbox.sh("relicfs mount $DATA/movies mnt --previews --display-size --read-only");
    for name in ["1.zrb", "ring.smk", "tracks.smk", "version4.SMK"] {
        let (info, file) = (
            sandbox.json(&format!("cat mnt/{name}/info.json")),
            format!("mnt/{name}/previews/movie.mkv"),
        );
        let frames = &info["frames"];
        sandbox.sh(&format!(
            "{DECODE}; same_output 'frames {file}' 'frames $DATA/movies/{name} {frames}'
            test $(stat -c %s {file}) = $(cat {file} | wc -c)"
        ));
        for (n, track) in info["audio"].as_array().unwrap().iter().enumerate() {
            let wav = format!("mnt/{name}/{}", track["file"].as_str().unwrap());
            sandbox.sh(&format!("{DECODE}; same_output 'samples {file} {n}' 'samples {wav}'"));
        }
    }
}

#[test]
fn it_has_the_display_shape_and_the_rate_and_follows_edits() {
    let sandbox = Sandbox::new();
    sandbox.sh(&format!(
        "{DECODE}; relicfs demo d; MKV=d/mnt/INTRO.SMK/previews/movie.mkv; cat $MKV > /dev/null
        mogrify -flip d/mnt/INTRO.SMK/frames/00003.png
        sox -n d/mnt/INTRO.SMK/soundtrack.wav synth 4 sine 300
        same_output 'frames $MKV' 'frames d/game/INTRO.SMK'
        same_output 'samples $MKV' 'samples d/game/INTRO.SMK'
        ffmpeg -v error -i $MKV -pix_fmt yuv420p intro.mp4"
    ));
    for file in ["d/mnt/INTRO.SMK/previews/movie.mkv", "intro.mp4"] {
        let fields = "stream=width,height,display_aspect_ratio,r_frame_rate";
        let probe = sandbox.json(&format!(
            "ffprobe -v error -select_streams v -show_entries {fields} -of json {file}"
        ));
        let stream = &probe["streams"][0];
        assert_eq!(
            [&stream["width"], &stream["height"], &stream["display_aspect_ratio"]],
            [&json!(320), &json!(120), &json!("4:3")]
        );
        let (frames, seconds) = stream["r_frame_rate"].as_str().unwrap().split_once('/').unwrap();
        assert!(
            (frames.parse::<f64>().unwrap() / seconds.parse::<f64>().unwrap() - 12.0).abs() < 0.01
        );
    }
}

#[test]
fn seeking_to_the_end_of_a_long_movie_decodes_few_frames() {
    let sandbox = Sandbox::new();
    sandbox.sh(
        "ffmpeg -v error -f lavfi -i testsrc=s=128x96:r=10 -frames:v 1500 -c:v rawvideo long.nut
        relicfs encode-movie long.nut long.smk; relicfs mount long.smk mnt --previews
        ls -l mnt/previews",
    );
    assert_eq!(sandbox.status()["frames_decoded"], 0);
    sandbox.sh("same_output 'ffmpeg -v error -ss 149.9 -i mnt/previews/movie.mkv -pix_fmt rgb24 -f rawvideo -' \
        'convert mnt/frames/01499.png rgb:-'");
    let decoded = sandbox.status()["frames_decoded"].as_u64().unwrap();
    assert!(decoded < 150, "{decoded}");
}
