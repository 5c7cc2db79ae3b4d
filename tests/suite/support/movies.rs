//! Has FFmpeg decode movies and sounds, and makes long movies out of short ones.

use serde_json::Value;

use super::data::data;
use super::sandbox::Sandbox;

/// The length of a Smacker header, which the sizes of the packets follow.
pub const HEADER_BYTES: usize = 104;

const FRAME_COUNT_OFFSET: usize = 12;
const FLAGS_OFFSET: usize = 20;
const TREES_SIZE_OFFSET: usize = 52;

impl Sandbox {
    /// Returns the 16-bit samples of a sound, or of a movie's first sound track.
    #[track_caller]
    pub fn samples_of(&self, file: &str) -> Vec<u8> {
        self.samples_of_track(file, 0)
    }

    #[track_caller]
    pub fn samples_of_track(&self, file: &str, track: usize) -> Vec<u8> {
        let ffmpeg = format!("ffmpeg -v error -i {file} -map 0:a:{track} -f s16le -");
        let samples = self.sh(&ffmpeg).bytes();
        assert!(!samples.is_empty(), "{file} has no samples");
        samples
    }

    #[track_caller]
    pub fn assert_sounds_alike(&self, first: &str, second: &str) {
        assert!(self.samples_of(first) == self.samples_of(second), "{first} and {second} differ");
    }

    #[track_caller]
    pub fn assert_same_frames(&self, first: &str, second: &str) {
        assert_eq!(self.frame_digests(first), self.frame_digests(second), "{first} and {second}");
    }

    /// Returns what FFmpeg says of a file's video stream.
    #[track_caller]
    pub fn video_stream(&self, file: &str) -> Value {
        let probe = format!("ffprobe -v error -select_streams v -show_streams -of json {file}");
        self.sh(&probe).json()["streams"][0].take()
    }

    /// Returns the PSNR of a movie against a reference that has been through `filters`.
    #[track_caller]
    pub fn psnr(&self, movie: &str, reference: &str, filters: &str) -> f64 {
        let aligned = "settb=1,setpts=N,format=gbrp";
        let graph = format!("[0:v]{aligned}[a];[1:v]{filters},{aligned}[b];[a][b]psnr");
        let ffmpeg = format!("ffmpeg -i {movie} -i {reference} -lavfi '{graph}' -an -f null -");
        let report = self.sh(&ffmpeg).stderr();
        let (_, figures) = report.split_once("average:").unwrap();
        figures.split(' ').next().unwrap().parse().unwrap()
    }
}

/// Returns the little-endian number of 32 bits at an offset.
pub fn word_at(movie: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(movie[offset..offset + 4].try_into().unwrap()) as usize
}

/// Returns the packets of a Smacker movie that has no ring packet.
pub fn packets(movie: &[u8]) -> Vec<&[u8]> {
    assert_eq!(movie[FLAGS_OFFSET] & 1, 0);
    let count = word_at(movie, FRAME_COUNT_OFFSET);
    let mut start = HEADER_BYTES + 5 * count + word_at(movie, TREES_SIZE_OFFSET);
    let mut packets = Vec::new();
    for number in 0..count {
        let len = word_at(movie, HEADER_BYTES + 4 * number) & !3;
        packets.push(&movie[start..start + len]);
        start += len;
    }
    packets
}

/// Returns a movie of `tests/data/movies`, with its packets repeated until it has so many frames.
pub fn lengthened(name: &str, frames: usize) -> Vec<u8> {
    let short = data(&format!("movies/{name}"));
    let packets = packets(&short);
    let (sizes, rest) = short[HEADER_BYTES..].split_at(4 * packets.len());
    let (flags, rest) = rest.split_at(packets.len());

    let mut long = short[..HEADER_BYTES].to_vec();
    long[FRAME_COUNT_OFFSET..][..4].copy_from_slice(&(frames as u32).to_le_bytes());
    long.extend(sizes.iter().cycle().take(4 * frames));
    long.extend(flags.iter().cycle().take(frames));
    long.extend(&rest[..word_at(&short, TREES_SIZE_OFFSET)]);
    for packet in packets.iter().cycle().take(frames) {
        long.extend(*packet);
    }
    long
}
