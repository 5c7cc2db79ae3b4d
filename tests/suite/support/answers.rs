//! Compares a tree with the right answers in `tests/data`. ImageMagick and FFmpeg do the decoding.

use serde_json::{Value, json};

use super::data::{project, rows, sha256};
use super::sandbox::Sandbox;

fn text<'a>(row: &'a Value, field: &str) -> &'a str {
    row[field].as_str().unwrap()
}

/// Checks the tree at `root` against a file of answers in `tests/data`.
pub fn check_archives(sandbox: &Sandbox, root: &str, answers: &str) {
    check_files(sandbox, root, &rows(answers));
}

/// Checks that `root` holds the files that the rows name, with their content, and no others.
pub fn check_files(sandbox: &Sandbox, root: &str, rows: &[Value]) {
    let mut listed = sandbox.files_under(root);
    listed.retain(|path| !path.starts_with(".relicfs/"));
    let mut expected: Vec<&str> = rows.iter().map(|row| text(row, "path")).collect();
    expected.sort();
    assert_eq!(listed, expected);

    let mut pictures = Vec::new();
    for row in rows {
        let path = format!("{root}/{}", text(row, "path"));
        match path.rsplit('.').next() {
            Some("png") => pictures.push(row),
            Some("json") => assert_eq!(sandbox.read_json(&path), row["value"], "{path}"),
            Some("wav") => check_sound(sandbox, &path, row),
            _ => assert_eq!(sandbox.digest(&path), row["sha256"], "{path}"),
        }
    }
    if !pictures.is_empty() {
        check_pictures(sandbox, root, &pictures);
    }
}

/// Checks pictures with one run of ImageMagick, since a game has a thousand.
fn check_pictures(sandbox: &Sandbox, root: &str, rows: &[&Value]) {
    let paths: Vec<_> = rows.iter().map(|row| format!("{root}/{}", text(row, "path"))).collect();
    let all_pixels = sandbox.pixels_of(&paths.join(" "));
    let mut rest = &all_pixels[..];
    for row in rows {
        let len = row["width"].as_u64().unwrap() * row["height"].as_u64().unwrap() * 4;
        let pixels = rest.split_off(..len as usize).unwrap();
        assert_eq!(sha256(pixels), row["rgba_sha256"], "{}", row["path"]);
    }
}

fn check_sound(sandbox: &Sandbox, path: &str, row: &Value) {
    let probe = sandbox.sh(&format!("ffprobe -v error -show_streams -of json {path}")).json();
    let stream = &probe["streams"][0];
    assert_eq!(text(stream, "sample_rate"), row["rate"].to_string(), "{path}");
    assert_eq!(stream["bits_per_sample"], row["bits"], "{path}");
    assert_eq!(stream["channels"], row["channels"], "{path}");

    let format = if row["bits"] == 8 { "u8" } else { "s16le" };
    let samples = sandbox.sh(&format!("ffmpeg -v error -i {path} -f {format} -")).bytes();
    // A sound that no outside decoder can read has only its length as an answer.
    if row["samples_sha256"].is_null() {
        assert_eq!(samples.len(), row["sample_bytes"], "{path}");
    } else {
        assert_eq!(sha256(&samples), row["samples_sha256"], "{path}");
    }
    assert_eq!(json!(loop_of(&sandbox.read(path))), row["loop"], "{path}");
}

/// Returns the first frame of a WAV's loop, and the one after its last.
pub fn loop_of(wav: &[u8]) -> Option<[u32; 2]> {
    let chunk = wav.windows(4).rposition(|tag| tag == b"smpl")? + 8;
    let field = |at: usize| u32::from_le_bytes(wav[chunk + at..][..4].try_into().unwrap());
    Some([field(44), field(48) + 1])
}

/// Checks that `root` has the right folder for each movie of `tests/data/movies`.
pub fn check_movies(sandbox: &Sandbox, root: &str) {
    let sources = project("tests/data/movies");
    for row in rows("movies.expected.jsonl") {
        check_movie(sandbox, root, sources.to_str().unwrap(), &row);
    }
}

/// Checks the folder under `root` of the movie that the row names. Its file is in `sources`.
pub fn check_movie(sandbox: &Sandbox, root: &str, sources: &str, row: &Value) {
    let file = text(row, "file");
    let movie = format!("{root}/{file}");
    let frames = sandbox.frame_digests(&format!("{movie}/frames/%05d.png"));
    assert_eq!(json!(frames), row["rgb24_md5"], "{movie}");

    let info = sandbox.read_json(&format!("{movie}/info.json"));
    assert_eq!(info["width"], row["width"], "{movie}");
    assert_eq!(info["height"], row["height"], "{movie}");

    let tracks = row["audio"].as_array().unwrap();
    assert_eq!(info["audio"].as_array().unwrap().len(), tracks.len(), "{movie}");
    for (number, track) in tracks.iter().enumerate() {
        let name = match number {
            0 => "soundtrack.wav".to_owned(),
            _ => format!("soundtrack-{}.wav", track["track"]),
        };
        assert_eq!(info["audio"][number]["file"], name);
        check_sound(sandbox, &format!("{movie}/{name}"), track);
    }
    sandbox.assert_same(&format!("{movie}/movie.smk"), &format!("{sources}/{file}"));
}
