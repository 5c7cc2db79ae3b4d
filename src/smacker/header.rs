//! Reads and writes a movie's fixed header. See "Smacker file" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::sound::SampleFormat;

pub const HEADER_BYTES: usize = 104;
/// The number of audio tracks that a movie has room for.
pub const TRACKS: usize = 7;

/// Players show a frame this long if the movie does not say.
pub const DEFAULT_FRAME_DURATION_US: u64 = 100_000;

// These are the bits of the header's flags.
const RING: u32 = 1;
const BLACK_ROWS: u32 = 2;
const REPEATED_ROWS: u32 = 4;

/// The highest sample rate that a track's descriptor can hold.
pub const MAX_SAMPLE_RATE: u32 = RATE_MASK;

// These are the fields of a track's descriptor.
const RATE_MASK: u32 = 0xff_ffff;
const BINK_AUDIO: u32 = 3 << 26;
const STEREO: u32 = 1 << 28;
const SIXTEEN_BITS: u32 = 1 << 29;
const PRESENT: u32 = 1 << 30;
const COMPRESSED: u32 = 1 << 31;

/// How a player shows the stored rows of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    /// Each row is shown once.
    #[default]
    Plain,
    /// The picture is shown at double height, with a black row after each stored one.
    Black,
    /// The picture is shown at double height, with each row twice.
    Repeated,
}

/// The description of one audio track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    /// The layout of the decoded samples.
    pub format: SampleFormat,
    /// Whether the samples are stored with Smacker's lossless compression.
    pub compressed: bool,
}

/// A movie's dimensions, length, speed and audio tracks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The version of the format, which is 2 or 4.
    pub version: u8,
    /// The width of a frame in pixels.
    pub width: usize,
    /// The height of a frame as it is stored. [`Self::rows`] says whether players double it.
    pub height: usize,
    /// The number of frames to play. A file that is cut short holds fewer.
    pub frames: usize,
    /// The duration of a frame: in milliseconds if positive, and in units of 10 µs if negative.
    timing: i32,
    flags: u32,
    /// The size of each track's largest decoded chunk, which players reserve.
    largest_chunks: [u32; TRACKS],
    /// The memory that players reserve for each of the four video trees.
    tree_memory: [u32; 4],
    /// The stored length of the tree section.
    tree_bytes: u32,
    /// The descriptor of each track.
    tracks: [u32; TRACKS],
    unused: u32,
}

impl Header {
    /// Returns whether `head` is the start of a Smacker movie.
    pub(crate) fn has_signature(head: &[u8]) -> bool {
        head.starts_with(b"SMK2") || head.starts_with(b"SMK4")
    }

    /// Makes the header of a silent Smacker 2 movie whose speed is not stated.
    pub(crate) fn new(width: usize, height: usize, frames: usize) -> Self {
        Self {
            version: 2,
            width,
            height,
            frames,
            timing: 0,
            flags: 0,
            largest_chunks: [0; TRACKS],
            tree_memory: [0; 4],
            tree_bytes: 0,
            tracks: [0; TRACKS],
            unused: 0,
        }
    }

    pub(super) fn read(bytes: &[u8]) -> Result<Self> {
        ensure!(Self::has_signature(bytes), damaged, "this is not a Smacker movie");
        let words = Reader::at(bytes, 4).list(HEADER_BYTES / 4 - 1, Reader::u32_le)?;
        let header = Self {
            version: bytes[3] - b'0',
            width: words[0] as usize,
            height: words[1] as usize,
            frames: words[2] as usize,
            timing: words[3] as i32,
            flags: words[4],
            largest_chunks: std::array::from_fn(|n| words[5 + n]),
            tree_bytes: words[12],
            tree_memory: std::array::from_fn(|n| words[13 + n]),
            tracks: std::array::from_fn(|n| words[17 + n]),
            unused: words[24],
        };
        header.check_limits()?;
        Ok(header)
    }

    /// Fails if the movie is too large for us to allocate its frames and tables.
    pub(crate) fn check_limits(&self) -> Result<()> {
        limits::check_picture(self.width, self.height)?;
        let frames = self.frames;
        let most = limits::MOVIE_FRAMES;
        ensure!(frames <= most, too_large, "{frames} frames are over the limit of {most}");
        limits::check_bytes("its tree section", self.tree_bytes.into(), limits::TREE_BYTES)
    }

    /// Fails unless a caller's buffer of `len` bytes holds exactly one frame.
    pub(super) fn check_frame_buffer(&self, len: usize, bytes_per_pixel: usize) -> Result<()> {
        let Self { width, height, .. } = self;
        let needed = width * height * bytes_per_pixel;
        ensure!(len == needed, invalid, "a {width}x{height} frame takes {needed} bytes, not {len}");
        Ok(())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut out = vec![b'S', b'M', b'K', b'0' + self.version];
        let first = [
            self.width as u32,
            self.height as u32,
            self.frames as u32,
            self.timing as u32,
            self.flags,
        ];
        let words = [
            &first[..],
            &self.largest_chunks,
            &[self.tree_bytes],
            &self.tree_memory,
            &self.tracks,
            &[self.unused],
        ];
        for word in words.concat() {
            out.put_u32_le(word);
        }
        out
    }

    /// Returns the stored length of the tree section.
    pub(super) fn tree_bytes(&self) -> u32 {
        self.tree_bytes
    }

    pub(super) fn set_tree_bytes(&mut self, len: u32) {
        self.tree_bytes = len;
    }

    pub(super) fn set_tree_memory(&mut self, sizes: [u32; 4]) {
        self.tree_memory = sizes;
    }

    /// Returns the stated size of a track's largest decoded chunk.
    pub(super) fn largest_chunk(&self, number: usize) -> u32 {
        self.largest_chunks[number]
    }

    pub(super) fn set_largest_chunks(&mut self, sizes: [u32; TRACKS]) {
        self.largest_chunks = sizes;
    }

    /// Compares two headers, apart from the sizes that a writer works out from the packets.
    pub(super) fn eq_ignoring_sizes(&self, other: &Self) -> bool {
        let Self { largest_chunks, tree_memory, tree_bytes, .. } = *other;
        Self { largest_chunks, tree_memory, tree_bytes, ..*self } == *other
    }

    /// Returns the number of packets. There is one for each frame, and a looping movie has one
    /// more, the ring packet, which leads from the last frame back to the first.
    pub(crate) fn packets(&self) -> usize {
        self.frames + (self.flags & RING) as usize
    }

    pub(crate) fn has_ring_packet(&self) -> bool {
        self.flags & RING != 0
    }

    #[cfg(feature = "cli")]
    pub(crate) fn add_ring_packet(&mut self) {
        self.flags |= RING;
    }

    /// Returns the number of 4x4 blocks in a row of blocks.
    pub(crate) fn blocks_across(&self) -> usize {
        self.width.div_ceil(4)
    }

    /// Returns the number of 4x4 blocks in a frame.
    pub(crate) fn blocks(&self) -> usize {
        self.blocks_across() * self.height.div_ceil(4)
    }

    /// Returns how a player shows the stored rows.
    pub fn rows(&self) -> Rows {
        match self.flags & (BLACK_ROWS | REPEATED_ROWS) {
            0 => Rows::Plain,
            REPEATED_ROWS => Rows::Repeated,
            _ => Rows::Black,
        }
    }

    /// Sets how the rows are shown. Flags that already mean `rows` stay as they are stored.
    pub(crate) fn set_rows(&mut self, rows: Rows) {
        if rows != self.rows() {
            self.flags &= !(BLACK_ROWS | REPEATED_ROWS);
            self.flags |= match rows {
                Rows::Plain => 0,
                Rows::Black => BLACK_ROWS,
                Rows::Repeated => REPEATED_ROWS,
            };
        }
    }

    /// Returns the height at which a player shows the movie.
    pub(crate) fn display_height(&self) -> usize {
        self.height * if self.rows() == Rows::Plain { 1 } else { 2 }
    }

    /// Returns how long each frame is shown in microseconds, or `None` if the movie does not say.
    pub fn frame_duration_us(&self) -> Option<u64> {
        if self.timing == 0 {
            return None;
        }
        let unit = if self.timing > 0 { 1000 } else { 10 };
        Some(u64::from(self.timing.unsigned_abs()) * unit)
    }

    /// Sets the duration of a frame, rounded down to the 10 microseconds that the format counts in.
    /// Real movies do that, and some players would otherwise play 15 frames a second as 14.
    pub(crate) fn set_frame_duration_us(&mut self, duration: Option<u64>) {
        if duration != self.frame_duration_us() {
            self.timing = match duration {
                Some(us) => -((us / 10).clamp(1, i32::MAX as u64) as i32),
                None => 0,
            };
        }
    }

    /// Describes the audio track `number`, from 0 to 6. Returns `None` if there is no such track,
    /// or if it holds Bink audio, which is not decoded.
    pub fn track(&self, number: usize) -> Option<Track> {
        let descriptor = *self.tracks.get(number)?;
        let has = |flag: u32| (descriptor & flag) != 0;
        let format = track_format(descriptor);
        if !has(PRESENT) || has(BINK_AUDIO) || format.rate == 0 {
            return None;
        }
        Some(Track { format, compressed: has(COMPRESSED) })
    }

    /// Returns the format of track `number` if it holds Bink audio.
    pub(crate) fn bink_track(&self, number: usize) -> Option<SampleFormat> {
        let descriptor = self.tracks[number];
        if self.has_track(number) && (descriptor & BINK_AUDIO) != 0 {
            Some(track_format(descriptor))
        } else {
            None
        }
    }

    /// Returns whether track `number` is in use, even by a codec that we do not decode.
    pub(crate) fn has_track(&self, number: usize) -> bool {
        (self.tracks[number] & PRESENT) != 0
    }

    pub(crate) fn remove_track(&mut self, number: usize) {
        self.tracks[number] = 0;
    }

    pub(crate) fn set_track(&mut self, number: usize, Track { format, compressed }: Track) {
        let bit = |set: bool, flag: u32| if set { flag } else { 0 };
        self.tracks[number] = format.rate
            | PRESENT
            | bit(format.channels == 2, STEREO)
            | bit(format.bits == 16, SIXTEEN_BITS)
            | bit(compressed, COMPRESSED);
    }
}

/// Reads the rate, depth and channels from a track's descriptor.
fn track_format(descriptor: u32) -> SampleFormat {
    SampleFormat {
        rate: descriptor & RATE_MASK,
        bits: if (descriptor & SIXTEEN_BITS) != 0 { 16 } else { 8 },
        channels: if (descriptor & STEREO) != 0 { 2 } else { 1 },
    }
}
