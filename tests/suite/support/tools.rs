//! Runs outside programs on bytes, for the tests that keep no files.

use super::data::project;
use super::sandbox::Sandbox;

/// Runs a command that must succeed, with `input` as its standard input, and returns its output.
///
/// Both are files, so that a program such as sox can go back and complete its header.
#[track_caller]
pub fn filter(command: &str, input: &[u8]) -> Vec<u8> {
    let sandbox = Sandbox::empty();
    std::fs::write(sandbox.path("input"), input).unwrap();
    sandbox.sh(&format!("{command} < input > output"));
    std::fs::read(sandbox.path("output")).unwrap()
}

/// Runs a command that must succeed, and returns its output.
#[track_caller]
pub fn output_of(command: &str) -> Vec<u8> {
    filter(command, &[])
}

/// Returns the file that FFmpeg writes with these arguments. They must include its format.
#[track_caller]
pub fn made_by_ffmpeg(arguments: &str) -> Vec<u8> {
    output_of(&format!("ffmpeg -nostdin -v error {arguments} -y /dev/stdout"))
}

/// Returns the samples that FFmpeg decodes from a sound or a movie, in a format such as `s16le`.
#[track_caller]
pub fn samples_by_ffmpeg(file: &[u8], format: &str) -> Vec<u8> {
    filter(&format!("ffmpeg -nostdin -v error -i /dev/stdin -vn -f {format} -"), file)
}

/// Returns the frame and the name of each cue that FFmpeg finds in a WAV, such as `2,go`.
#[track_caller]
pub fn cues_of(wav: &[u8]) -> String {
    let entries = "-show_entries chapter=start:chapter_tags";
    let cues = filter(&format!("ffprobe -v error {entries} -of csv=p=0 /dev/stdin"), wav);
    String::from_utf8(cues).unwrap().trim_end().to_owned()
}

/// Reads little-endian samples of 16 bits.
pub fn levels(samples: &[u8]) -> Vec<i16> {
    samples.as_chunks().0.iter().map(|&sample| i16::from_le_bytes(sample)).collect()
}

/// Returns the command that runs `pillow.py` with these arguments.
pub fn pillow(arguments: &str) -> String {
    let script = project("tests/suite/support/pillow.py");
    format!("/usr/bin/python3 '{}' {arguments}", script.display())
}

/// An indexed PNG as Pillow reads it.
pub struct IndexedPicture {
    pub palette: Vec<[u8; 3]>,
    pub indices: Vec<u8>,
}

impl IndexedPicture {
    #[track_caller]
    pub fn read(png: &[u8]) -> Self {
        let output = filter(&pillow("dump"), png);
        let (palette, indices) = output.split_at(3 * 256);
        Self { palette: palette.as_chunks().0.to_vec(), indices: indices.to_vec() }
    }
}
