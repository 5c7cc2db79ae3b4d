//! A movie's fixed header.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::sound::Form;

pub const HEADER_BYTES: usize = 104;
pub const TRACKS: usize = 7;

const RING: u32 = 1;
const BLACK_ROWS: u32 = 2;
const REPEATED_ROWS: u32 = 4;

const RATE_MASK: u32 = 0xff_ffff;
const BINK_AUDIO: u32 = 3 << 26;
const STEREO: u32 = 1 << 28;
const SIXTEEN_BITS: u32 = 1 << 29;
const PRESENT: u32 = 1 << 30;
const COMPRESSED: u32 = 1 << 31;

/// How the stored rows are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    #[default]
    Plain,
    /// At double height, with black rows between.
    Black,
    /// At double height.
    Repeated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    pub form: Form,
    pub compressed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub version: u8,
    pub width: usize,
    pub height: usize,
    /// The frames to play, whether or not the file holds them all.
    pub frames: usize,
    pub(super) timing: i32,
    pub(super) flags: u32,
    /// What players reserve: each track's largest decoded chunk, and memory for each tree.
    pub(super) largest_chunks: [u32; TRACKS],
    pub(super) tree_memory: [u32; 4],
    pub(super) tree_bytes: u32,
    pub(super) tracks: [u32; TRACKS],
    pub(super) unused: u32,
}

impl Header {
    pub fn has_signature(head: &[u8]) -> bool {
        head.starts_with(b"SMK2") || head.starts_with(b"SMK4")
    }

    /// A silent Smacker 2 movie of unknown speed.
    pub fn new(width: usize, height: usize, frames: usize) -> Self {
        Self { version: 2, width, height, frames, ..Self::default() }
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

    pub fn check_limits(&self) -> Result<()> {
        limits::check_picture(self.width, self.height)?;
        let (frames, most) = (self.frames, limits::MOVIE_FRAMES);
        ensure!(frames <= most, too_large, "{frames} frames are over the limit of {most}");
        limits::check_bytes("its tree section", self.tree_bytes.into(), limits::TREE_BYTES)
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
        words.concat().into_iter().for_each(|word| out.put_u32_le(word));
        out
    }

    /// The frames, and the ring packet that leads back to the start if there is one.
    pub fn packets(&self) -> usize {
        self.frames + (self.flags & RING) as usize
    }

    pub fn blocks_across(&self) -> usize {
        self.width.div_ceil(4)
    }

    pub fn blocks(&self) -> usize {
        self.blocks_across() * self.height.div_ceil(4)
    }

    pub fn rows(&self) -> Rows {
        match self.flags & (BLACK_ROWS | REPEATED_ROWS) {
            0 => Rows::Plain,
            REPEATED_ROWS => Rows::Repeated,
            _ => Rows::Black,
        }
    }

    pub fn set_rows(&mut self, rows: Rows) {
        if rows != self.rows() {
            self.flags &= !(BLACK_ROWS | REPEATED_ROWS);
            self.flags |= match rows {
                Rows::Plain => 0,
                Rows::Black => BLACK_ROWS,
                Rows::Repeated => REPEATED_ROWS,
            };
        }
    }

    pub fn display_height(&self) -> usize {
        self.height * if self.rows() == Rows::Plain { 1 } else { 2 }
    }

    pub fn frame_duration_us(&self) -> Option<u64> {
        let unit = if self.timing > 0 { 1000 } else { 10 };
        (self.timing != 0).then(|| u64::from(self.timing.unsigned_abs()) * unit)
    }

    /// Rounds to the 10 microseconds that the format counts in.
    pub fn set_frame_duration_us(&mut self, duration: Option<u64>) {
        if duration != self.frame_duration_us() {
            self.timing =
                duration.map_or(0, |us| -(((us + 5) / 10).clamp(1, i32::MAX as u64) as i32));
        }
    }

    /// Track `number`, if it is there and in Smacker's own codec.
    pub fn track(&self, number: usize) -> Option<Track> {
        let word = self.tracks[number];
        let form = Form {
            rate: word & RATE_MASK,
            bits: if word & SIXTEEN_BITS == 0 { 8 } else { 16 },
            channels: if word & STEREO == 0 { 1 } else { 2 },
        };
        let playable = word & (PRESENT | BINK_AUDIO) == PRESENT && form.rate > 0;
        playable.then_some(Track { form, compressed: word & COMPRESSED != 0 })
    }

    pub fn has_track(&self, number: usize) -> bool {
        self.tracks[number] & PRESENT != 0
    }

    pub fn set_track(&mut self, number: usize, Track { form, compressed }: Track) {
        let bit = |set: bool, flag: u32| if set { flag } else { 0 };
        self.tracks[number] = form.rate
            | PRESENT
            | bit(form.channels == 2, STEREO)
            | bit(form.bits == 16, SIXTEEN_BITS)
            | bit(compressed, COMPRESSED);
    }
}
