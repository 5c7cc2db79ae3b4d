//! Defines uncompressed sounds, with their loops and cues.

use std::fmt;

use crate::blob::Blob;

/// The layout of PCM samples. As in a WAV file, channels are interleaved, 8-bit samples are
/// unsigned, and 16-bit samples are signed and little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampleFormat {
    /// The number of samples a second in each channel.
    pub rate: u32,
    /// The number of bits in a sample.
    pub bits: u16,
    /// The number of channels.
    pub channels: u16,
}

impl SampleFormat {
    /// Returns the size of a sample frame, which is one sample of every channel.
    pub(crate) fn frame_bytes(&self) -> usize {
        usize::from(self.bits / 8) * usize::from(self.channels)
    }

    /// Returns the number of whole sample frames in that many bytes.
    pub(crate) fn frames_in(&self, bytes: u64) -> u64 {
        bytes / self.frame_bytes() as u64
    }

    /// Returns the byte that silence consists of.
    pub(crate) fn silence(&self) -> u8 {
        if self.bits == 8 { 0x80 } else { 0 }
    }
}

impl fmt::Display for SampleFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} Hz {}-bit ", self.rate, self.bits)?;
        match self.channels {
            1 => f.write_str("mono"),
            2 => f.write_str("stereo"),
            many => write!(f, "{many}-channel"),
        }
    }
}

/// A loop over the sample frames `start..end`. It is played `plays` times, or forever if that is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub start: u32,
    pub end: u32,
    pub plays: u32,
}

impl Loop {
    /// Returns the part of the loop that lies within a sound of this length, if any does.
    pub fn cut_to(self, frames: u32) -> Option<Self> {
        let end = self.end.min(frames);
        if self.start < end { Some(Self { end, ..self }) } else { None }
    }
}

/// A named position in a sound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cue {
    pub frame: u32,
    pub name: Vec<u8>,
}

/// The loop and the cues of a sound.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub repeat: Option<Loop>,
    pub cues: Vec<Cue>,
}

/// A sound as PCM samples, which may not have been read or decoded yet.
#[derive(Clone)]
pub struct Sound {
    pub format: SampleFormat,
    pub samples: Blob,
    pub marks: Marks,
}

impl Sound {
    /// Returns the length in sample frames.
    pub fn frames(&self) -> u32 {
        self.format.frames_in(self.samples.len()) as u32
    }
}
