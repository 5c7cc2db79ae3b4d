//! Wraps pictures and sound as a Matroska file, whose bytes are made only as they are read.
//!
//! Every frame is a PNG of a known length and every track is PCM, so the place of each byte is known
//! from the start. See "Matroska previews" in docs/formats.md.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::sound::Sound;
use crate::blob::{Blob, ReadAt};
use crate::bytes::Put;
use crate::error::Result;

// These are the ids of the elements, under their names in RFC 9559.
const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
const DOC_TYPE_VERSION: u32 = 0x4287;
const DOC_TYPE_READ_VERSION: u32 = 0x4285;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const DURATION: u32 = 0x4489;
const MUXING_APP: u32 = 0x4d80;
const WRITING_APP: u32 = 0x5741;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_UID: u32 = 0x73c5;
const TRACK_TYPE: u32 = 0x83;
const LANGUAGE: u32 = 0x22_b59c;
const DEFAULT_DURATION: u32 = 0x23_e383;
const CODEC_ID: u32 = 0x86;
const CODEC_PRIVATE: u32 = 0x63a2;
const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
const DISPLAY_WIDTH: u32 = 0x54b0;
const DISPLAY_HEIGHT: u32 = 0x54ba;
const AUDIO: u32 = 0xe1;
const SAMPLING_FREQUENCY: u32 = 0xb5;
const CHANNELS: u32 = 0x9f;
const BIT_DEPTH: u32 = 0x6264;
const CUES: u32 = 0x1c53_bb6b;
const CUE_POINT: u32 = 0xbb;
const CUE_TIME: u32 = 0xb3;
const CUE_TRACK_POSITIONS: u32 = 0xb7;
const CUE_TRACK: u32 = 0xf7;
const CUE_CLUSTER_POSITION: u32 = 0xf1;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;

const VIDEO_TYPE: u64 = 1;
const AUDIO_TYPE: u64 = 2;
const VIDEO_TRACK: u64 = 1;
const KEY_FRAME: u8 = 0x80;
/// Times are counted in this many microseconds, as Smacker's are.
const TICK_US: u64 = 10;
/// Sound that outlasts the pictures goes in clusters of this duration.
const TAIL_CLUSTER_US: u64 = 1_000_000;
const MOST_CUES: usize = 10_000;
/// The latest clusters are kept, since a reader takes each in several pieces.
const KEPT_CLUSTERS: usize = 4;

/// Describes the pictures of a movie.
pub struct VideoStream {
    pub width: usize,
    pub height: usize,
    pub display_height: usize,
    pub frames: usize,
    pub frame_duration_us: u64,
    /// The length of each frame's PNG.
    pub png_lens: Vec<u64>,
    pub png: Box<dyn Fn(usize) -> Result<Blob> + Send + Sync>,
}

/// The clusters of a file. Each has one frame, and the sound that plays while that is shown.
struct Clusters {
    video: VideoStream,
    sounds: Vec<Sound>,
    /// The offset of each cluster from the first, and then that of their end.
    offsets: Vec<u64>,
    latest: Mutex<VecDeque<(usize, Blob)>>,
}

/// Returns the whole file. No frame or sample is decoded until its bytes are read.
pub fn file(video: VideoStream, sounds: Vec<Sound>) -> Blob {
    let sound_us =
        |sound: &Sound| (u64::from(sound.frames()) * 1_000_000).div_ceil(sound.format.rate.into());
    let video_us = video.frames as u64 * video.frame_duration_us;
    let duration_us = sounds.iter().map(sound_us).fold(video_us, u64::max);
    let count = video.frames + (duration_us - video_us).div_ceil(TAIL_CLUSTER_US) as usize;

    let mut clusters = Clusters { video, sounds, offsets: vec![0], latest: Mutex::default() };
    for number in 0..count {
        let blank = Blob::repeating(0, clusters.video.png_lens.get(number).copied().unwrap_or(0));
        let len = clusters.cluster(number, blank).len();
        clusters.offsets.push(clusters.offsets[number] + len);
    }
    let mut head = [info(duration_us), clusters.tracks()].concat();
    let first_cluster = head.len() + clusters.cues(0).len();
    head.extend(clusters.cues(first_cluster as u64));

    let len = clusters.offsets[count];
    let version = 2;
    let kind = [
        element(DOC_TYPE, b"matroska"),
        number(DOC_TYPE_VERSION, version),
        number(DOC_TYPE_READ_VERSION, version),
    ];
    let segment = Blob::join([head.into(), Blob::lazy(Arc::new(clusters), len)]);
    Blob::join([element(EBML, &kind.concat()).into(), lazy_element(SEGMENT, segment)])
}

/// Returns an element's id and length. Every length takes 8 bytes, so that none moves another.
fn element_start(id: u32, len: u64) -> Vec<u8> {
    let id_bytes = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id_bytes, &(len | 1 << 56).to_be_bytes()].concat()
}

fn element(id: u32, body: &[u8]) -> Vec<u8> {
    [&element_start(id, body.len() as u64), body].concat()
}

/// Returns an element whose body is not read until the element is.
fn lazy_element(id: u32, body: Blob) -> Blob {
    Blob::join([element_start(id, body.len()).into(), body])
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

fn info(duration_us: u64) -> Vec<u8> {
    let fields = [
        number(TIMESTAMP_SCALE, TICK_US * 1000),
        element(DURATION, &(duration_us as f64 / TICK_US as f64).to_be_bytes()),
        element(MUXING_APP, b"relicfs"),
        element(WRITING_APP, b"relicfs"),
    ];
    element(INFO, &fields.concat())
}

fn track(track: u64, kind: u64, codec: &str, details: &[u8]) -> Vec<u8> {
    let fields = [
        number(TRACK_NUMBER, track),
        number(TRACK_UID, track),
        number(TRACK_TYPE, kind),
        element(LANGUAGE, b"und"),
        element(CODEC_ID, codec.as_bytes()),
    ];
    element(TRACK_ENTRY, &[&fields.concat(), details].concat())
}

/// Returns a block that starts with its cluster.
fn block(track: u64, content: Blob) -> Blob {
    let start = vec![0x80 | track as u8, 0, 0, KEY_FRAME];
    lazy_element(SIMPLE_BLOCK, Blob::join([start.into(), content]))
}

impl VideoStream {
    /// Returns the `BITMAPINFOHEADER` that names PNG as the codec. Matroska has no id for that.
    fn bitmap_header(&self) -> Vec<u8> {
        const LEN: u32 = 40;
        let planes = 1;
        let bits = 24;
        let mut header = Vec::new();
        for field in [LEN, self.width as u32, self.height as u32] {
            header.put_u32_le(field);
        }
        header.put_u16_le(planes);
        header.put_u16_le(bits);
        header.extend(b"MPNG");
        header.resize(LEN as usize, 0);
        header
    }
}

impl Clusters {
    fn tracks(&self) -> Vec<u8> {
        let video = &self.video;
        let size = [
            number(PIXEL_WIDTH, video.width as u64),
            number(PIXEL_HEIGHT, video.height as u64),
            number(DISPLAY_WIDTH, video.width as u64),
            number(DISPLAY_HEIGHT, video.display_height as u64),
        ];
        let details = [
            number(DEFAULT_DURATION, video.frame_duration_us * 1000),
            element(CODEC_PRIVATE, &video.bitmap_header()),
            element(VIDEO, &size.concat()),
        ];
        let mut entries = track(VIDEO_TRACK, VIDEO_TYPE, "V_MS/VFW/FOURCC", &details.concat());
        for (Sound { format, .. }, own) in self.sounds.iter().zip(VIDEO_TRACK + 1..) {
            let form = [
                element(SAMPLING_FREQUENCY, &f64::from(format.rate).to_be_bytes()),
                number(CHANNELS, format.channels.into()),
                number(BIT_DEPTH, format.bits.into()),
            ];
            entries.extend(track(
                own,
                AUDIO_TYPE,
                "A_PCM/INT/LIT",
                &element(AUDIO, &form.concat()),
            ));
        }
        element(TRACKS, &entries)
    }

    /// Returns the index that players seek with. Its positions count from the segment's body.
    fn cues(&self, first_cluster: u64) -> Vec<u8> {
        let frames = self.video.frames;
        let mut points = Vec::new();
        for frame in (0..frames).step_by(frames.div_ceil(MOST_CUES).max(1)) {
            let position = first_cluster + self.offsets[frame];
            let place = [number(CUE_TRACK, VIDEO_TRACK), number(CUE_CLUSTER_POSITION, position)];
            let point = [
                number(CUE_TIME, self.start_us(frame) / TICK_US),
                element(CUE_TRACK_POSITIONS, &place.concat()),
            ];
            points.extend(element(CUE_POINT, &point.concat()));
        }
        element(CUES, &points)
    }

    fn start_us(&self, cluster: usize) -> u64 {
        let shown = cluster.min(self.video.frames);
        shown as u64 * self.video.frame_duration_us + (cluster - shown) as u64 * TAIL_CLUSTER_US
    }

    /// Puts a cluster together. One that comes after the last frame does not use `png`.
    fn cluster(&self, cluster: usize, png: Blob) -> Blob {
        let mut parts = vec![number(TIMESTAMP, self.start_us(cluster) / TICK_US).into()];
        if cluster < self.video.frames {
            parts.push(block(VIDEO_TRACK, png));
        }
        for (Sound { format, samples, .. }, track) in self.sounds.iter().zip(VIDEO_TRACK + 1..) {
            let offset = |cluster: usize| {
                let frames =
                    u128::from(self.start_us(cluster)) * u128::from(format.rate) / 1_000_000;
                (frames as u64).saturating_mul(format.frame_bytes() as u64)
            };
            let samples = samples.slice(offset(cluster)..offset(cluster + 1));
            if !samples.is_empty() {
                parts.push(block(track, samples));
            }
        }
        lazy_element(CLUSTER, Blob::join(parts))
    }

    /// Returns a cluster with its frame decoded, from among the latest if it is there.
    fn decoded_cluster(&self, number: usize) -> Result<Blob> {
        if let Some((_, cluster)) = self.latest.lock().iter().find(|(kept, _)| *kept == number) {
            return Ok(cluster.clone());
        }
        let png =
            if number < self.video.frames { (self.video.png)(number)? } else { Blob::default() };
        let cluster = self.cluster(number, png);
        let mut latest = self.latest.lock();
        latest.truncate(KEPT_CLUSTERS - 1);
        latest.push_front((number, cluster.clone()));
        Ok(cluster)
    }
}

impl ReadAt for Clusters {
    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> Result<()> {
        while !buffer.is_empty() {
            let number = self.offsets.partition_point(|&start| start <= offset) - 1;
            let len = buffer.len().min((self.offsets[number + 1] - offset) as usize);
            let (here, rest) = buffer.split_at_mut(len);
            self.decoded_cluster(number)?.fill(here, offset - self.offsets[number])?;
            buffer = rest;
            offset += len as u64;
        }
        Ok(())
    }
}
