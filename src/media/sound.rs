//! Uncompressed sound.

use std::fmt;

use crate::blob::Blob;

/// How samples are laid out: as in a WAV file, unsigned at 8 bits and little-endian at 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub rate: u32,
    pub bits: u16,
    pub channels: u16,
}

impl Form {
    /// The bytes of one sample of every channel.
    pub fn frame_bytes(&self) -> usize {
        usize::from(self.bits / 8) * usize::from(self.channels)
    }

    pub fn frames_in(&self, bytes: u64) -> u64 {
        bytes / self.frame_bytes() as u64
    }

    pub fn silence(&self) -> u8 {
        if self.bits == 8 { 0x80 } else { 0 }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} Hz {}-bit ", self.rate, self.bits)?;
        match self.channels {
            1 => f.write_str("mono"),
            2 => f.write_str("stereo"),
            many => write!(f, "{many}-channel"),
        }
    }
}

/// Frames `start..end`, played `plays` times, or forever if that is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub start: u32,
    pub end: u32,
    pub plays: u32,
}

impl Loop {
    /// What is left of the loop in a sound of this length.
    pub fn cut_to(self, frames: u32) -> Option<Self> {
        let end = self.end.min(frames);
        (self.start < end).then_some(Self { end, ..self })
    }
}

/// A named moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cue {
    pub frame: u32,
    pub name: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub repeat: Option<Loop>,
    pub cues: Vec<Cue>,
}

#[derive(Clone)]
pub struct Sound {
    pub form: Form,
    pub samples: Blob,
    pub marks: Marks,
}

impl Sound {
    pub fn frames(&self) -> u32 {
        self.form.frames_in(self.samples.len()) as u32
    }
}
