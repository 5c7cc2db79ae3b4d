//! Compares a tree with the right answers in `tests/data`. ImageMagick and FFmpeg do the decoding.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::sandbox::{Sandbox, rows, sha256};

fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap()
}

pub fn check_archives(sandbox: &Sandbox, root: &str, answers: &str) {
    check_files(sandbox, root, &rows(answers));
}

/// Checks that `root` holds the files that the rows name, with their content, and no others.
pub fn check_files(sandbox: &Sandbox, root: &str, rows: &[Value]) {
    let listed =
        sandbox.sh(&format!("cd {root}; find . -type f ! -path './.relicfs/*' -printf '%P\\n'"));
    let expected: BTreeSet<&str> = rows.iter().map(|row| text(row, "path")).collect();
    assert_eq!(listed.lines().collect::<BTreeSet<_>>(), expected);

    let (pictures, others): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| text(row, "path").ends_with(".png"));
    let names: Vec<&str> = pictures.iter().map(|row| text(row, "path")).collect();
    let mut pixels = Vec::new();
    if !names.is_empty() {
        pixels = sandbox.bytes(&format!("cd {root}; convert {} -depth 8 rgba:-", names.join(" ")));
    }
    pixels.chunks_mut(4).filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.fill(0));
    let mut pixels = &pixels[..];
    for row in pictures {
        let len = row["width"].as_u64().unwrap() * row["height"].as_u64().unwrap() * 4;
        assert_eq!(
            sha256(pixels.split_off(..len as usize).unwrap()),
            row["rgba_sha256"],
            "{}",
            row["path"]
        );
    }
    for row in others {
        let path = format!("{root}/{}", text(row, "path"));
        match path.rsplit('.').next() {
            Some("json") => {
                assert_eq!(sandbox.json(&format!("cat {path}")), row["value"], "{path}")
            }
            Some("wav") => check_sound(sandbox, &path, row),
            _ => assert_eq!(sandbox.digest(&path), row["sha256"], "{path}"),
        }
    }
}

fn check_sound(sandbox: &Sandbox, path: &str, row: &Value) {
    let probe = sandbox.json(&format!("ffprobe -v error -show_streams -of json {path}"));
    let stream = &probe["streams"][0];
    assert_eq!(text(stream, "sample_rate"), row["rate"].to_string(), "{path}");
    assert_eq!(
        (&stream["bits_per_sample"], &stream["channels"]),
        (&row["bits"], &row["channels"]),
        "{path}"
    );
    let format = if row["bits"] == 8 { "u8" } else { "s16le" };
    let samples = sandbox.bytes(&format!("ffmpeg -v error -i {path} -f {format} -"));
    // A sound that no outside decoder can read has only its length as an answer.
    if row["samples_sha256"].is_null() {
        assert_eq!(samples.len(), row["sample_bytes"], "{path}");
    } else {
        assert_eq!(sha256(&samples), row["samples_sha256"], "{path}");
    }
    assert_eq!(serde_json::json!(loop_of(&sandbox.read(path))), row["loop"], "{path}");
}

/// The first frame of a WAV's loop, and the one after its last.
pub fn loop_of(wav: &[u8]) -> Option<[u32; 2]> {
    let chunk = wav.windows(4).rposition(|tag| tag == b"smpl")? + 8;
    let field = |at: usize| u32::from_le_bytes(wav[chunk + at..][..4].try_into().unwrap());
    Some([field(44), field(48) + 1])
}

/// FFmpeg's digest of each frame of `input`. It must have no complaint.
#[track_caller]
pub fn frame_digests(sandbox: &Sandbox, input: &str) -> Vec<String> {
    let script = format!(
        "ffmpeg -v error -i {input} -an -fps_mode passthrough -pix_fmt rgb24 -f framemd5 - 2>&1"
    );
    let report = sandbox.sh(&script);
    assert!(!report.contains('['), "{report}");
    let lines = report.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

pub fn check_movies(sandbox: &Sandbox, root: &str) {
    for row in rows("movies.expected.jsonl") {
        check_movie(sandbox, root, "$DATA/movies", &row);
    }
}

/// Checks the folder under `root` of the movie that the row names. Its file is in `sources`.
pub fn check_movie(sandbox: &Sandbox, root: &str, sources: &str, row: &Value) {
    let file = text(row, "file");
    let movie = format!("{root}/{file}");
    let frames = frame_digests(sandbox, &format!("{movie}/frames/%05d.png"));
    assert_eq!(serde_json::json!(frames), row["rgb24_md5"], "{movie}");
    let info = sandbox.json(&format!("cat {movie}/info.json"));
    assert_eq!((&info["width"], &info["height"]), (&row["width"], &row["height"]), "{movie}");
    let tracks = row["audio"].as_array().unwrap();
    assert_eq!(info["audio"].as_array().unwrap().len(), tracks.len(), "{movie}");
    for (n, track) in tracks.iter().enumerate() {
        let name = if n == 0 {
            "soundtrack.wav".into()
        } else {
            format!("soundtrack-{}.wav", track["track"])
        };
        assert_eq!(info["audio"][n]["file"], name);
        check_sound(sandbox, &format!("{movie}/{name}"), track);
    }
    sandbox.sh(&format!("cmp {movie}/movie.smk {sources}/{file}"));
}
