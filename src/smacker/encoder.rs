//! Defines [`Encoder`], the library's interface for writing a movie.

use std::collections::VecDeque;
use std::fmt;
use std::io::{Cursor, Write};
use std::time::Duration;

use super::encode::{MovieBuilder, PaletteChooser};
use super::frame::Frame;
use super::header::{Header, MAX_SAMPLE_RATE, Rows};
use super::palette::{Colors, round_to_6_bits};
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::png_read::DecodedPng;
use crate::media::sound::{Marks, SampleFormat, Sound};

/// The header counts a frame's duration in units of 10 microseconds, in 31 bits.
const MIN_FRAME_DURATION: Duration = Duration::from_micros(10);
const MAX_FRAME_DURATION: Duration = Duration::from_micros(10 * i32::MAX as u64);

/// A writer of a new Smacker 2 movie.
///
/// Encoding is lossless within what the format can hold, which is 256 colours a frame, of 6 bits a
/// channel. The movie's Huffman trees depend on every frame, so the frames stay in memory until it
/// is finished. Each takes up to about a byte for every pixel that changed. See the
/// [module's documentation](super) for an example.
pub struct Encoder {
    builder: MovieBuilder,
    palettes: PaletteChooser,
    frames: usize,
    sound: Option<Sound>,
}

impl Encoder {
    /// Starts a movie whose frames are each shown for `frame_duration`, rounded down to 10 microseconds.
    ///
    /// Both sides should be multiples of 4, since some players, FFmpeg among them, garble other
    /// sizes.
    ///
    /// # Errors
    ///
    /// It fails if a side is 0 or over 16,383, if a frame would have over 2<sup>25</sup> pixels, or
    /// if the duration is under 10 microseconds or over 21,474 seconds.
    pub fn new(width: usize, height: usize, frame_duration: Duration) -> Result<Self> {
        ensure!(width > 0 && height > 0, invalid, "a {width}x{height} movie has no pixels");
        ensure!(
            (MIN_FRAME_DURATION..=MAX_FRAME_DURATION).contains(&frame_duration),
            invalid,
            "a frame must last from {MIN_FRAME_DURATION:?} to {MAX_FRAME_DURATION:?}, not {frame_duration:?}"
        );
        let mut header = Header::new(width, height, 0);
        header.set_frame_duration_us(Some(frame_duration.as_micros() as u64));
        let builder = MovieBuilder::new(header)?;
        Ok(Self { builder, palettes: PaletteChooser::default(), frames: 0, sound: None })
    }

    /// Sets how players show the rows. The default is [`Rows::Plain`].
    pub fn set_rows(&mut self, rows: Rows) {
        self.builder.set_rows(rows);
    }

    /// Adds a frame of palette indices, in rows from the top.
    ///
    /// Returns whether every pixel will decode to exactly its colour. The palette is rounded to 6
    /// bits a channel. The indices are kept, unless the movie is so noisy that it uses all but
    /// three of the 65,536 pairs of neighbouring indices.
    ///
    /// # Errors
    ///
    /// It fails if `indices` does not have `width * height` bytes, or after a million frames.
    pub fn push_frame(&mut self, indices: &[u8], palette: &Colors) -> Result<bool> {
        self.check_next_frame(indices.len(), 1)?;
        let colors = palette.map(round_to_6_bits);
        let is_exact = |&index: &u8| colors[usize::from(index)] == palette[usize::from(index)];
        let kept_colors = colors == *palette || indices.iter().all(is_exact);
        let kept_indices =
            self.push(Frame::from_indices(self.builder.header(), indices, colors))?;
        Ok(kept_colors && kept_indices)
    }

    /// Adds a frame of red, green and blue bytes, in rows from the top.
    ///
    /// Returns whether every pixel will decode to exactly its colour. A frame of over 256 colours
    /// is reduced to 256 without dithering, in a palette that changes as seldom as it can. Parts of
    /// such a frame that have hardly changed stay as they were.
    ///
    /// # Errors
    ///
    /// It fails if `rgb` does not have `width * height * 3` bytes, or after a million frames.
    pub fn push_frame_rgb(&mut self, rgb: &[u8]) -> Result<bool> {
        self.check_next_frame(rgb.len(), 3)?;
        let header = self.builder.header();
        let rgba = rgb.as_chunks().0.iter().map(|&[red, green, blue]| [red, green, blue, 255]);
        let picture = DecodedPng {
            width: header.width,
            height: header.height,
            rgba: rgba.collect(),
            indexed: None,
        };
        let indexed = self.palettes.next(&picture, &VecDeque::new());
        let kept_colors = indexed.error(&picture).pixels == 0;
        let frame = Frame::from_indices(header, &indexed.indices, indexed.colors);
        let kept_indices = self.push(frame)?;
        Ok(kept_colors && kept_indices)
    }

    fn check_next_frame(&self, len: usize, bytes_per_pixel: usize) -> Result<()> {
        let limit = limits::MOVIE_FRAMES;
        ensure!(self.frames < limit, too_large, "a movie can have at most {limit} frames");
        self.builder.header().check_frame_buffer(len, bytes_per_pixel)
    }

    fn push(&mut self, frame: Frame) -> Result<bool> {
        let kept_indices = self.builder.push(frame, &mut |bytes| Ok(bytes.into()))?;
        self.frames += 1;
        Ok(kept_indices)
    }

    /// Sets the movie's sound, which becomes audio track 0 and is compressed without loss.
    ///
    /// It may be called before or after the frames are added. The sound starts with the first
    /// frame, and is neither cut nor padded to the length of the movie. Up to three bytes of
    /// silence bring it to a multiple of 4 bytes, which the original player relies on. Some players
    /// fail on a sound that outlasts the pictures by more than a second, so cut such a sound first.
    ///
    /// # Errors
    ///
    /// It fails unless the format has 8 or 16 bits, one or two channels and a rate from 1 to
    /// 16,777,215 Hz, and `samples` holds from one sample of each channel up to 2 GiB of them.
    pub fn set_sound(&mut self, format: SampleFormat, samples: impl Into<Vec<u8>>) -> Result<()> {
        let is_storable = matches!((format.bits, format.channels), (8 | 16, 1 | 2))
            && (1..=MAX_SAMPLE_RATE).contains(&format.rate);
        ensure!(
            is_storable,
            invalid,
            "a movie's sound is 8-bit or 16-bit, mono or stereo, at 1 to {MAX_SAMPLE_RATE} Hz, not {format}"
        );
        let samples: Vec<u8> = samples.into();
        let len = samples.len();
        let frame_bytes = format.frame_bytes();
        ensure!(len > 0, invalid, "the sound holds no samples");
        ensure!(
            len.is_multiple_of(frame_bytes),
            invalid,
            "{format} sound takes a multiple of {frame_bytes} bytes, not {len}"
        );
        limits::check_bytes("the sound", len as u64, limits::TRACK_BYTES)?;
        self.sound = Some(Sound { format, samples: samples.into(), marks: Marks::default() });
        Ok(())
    }

    /// Returns the finished movie, after checking that it decodes to every frame and sample.
    ///
    /// # Errors
    ///
    /// It fails if no frame was added, or if one frame would have to carry 16 MiB of sound. The
    /// last frame carries all the sound that outlasts the pictures.
    pub fn finish(self) -> Result<Vec<u8>> {
        Ok(self.encode()?.bytes()?.into_owned())
    }

    /// Writes what [`Self::finish`] returns to `out`, and flushes it. Nothing is written unless the
    /// movie has passed its check.
    pub fn write_to(self, mut out: impl Write) -> Result<()> {
        self.encode()?.write_to(&mut out)?;
        Ok(out.flush()?)
    }

    fn encode(mut self) -> Result<Blob> {
        ensure!(self.frames > 0, invalid, "a movie needs at least one frame");
        self.builder.end_frames();
        if let Some(sound) = self.sound {
            self.builder.set_sound(sound);
        }
        let mut file = Cursor::new(Vec::new());
        self.builder.write(&mut file)?;
        let file = Blob::from(file.into_inner());
        self.builder.check(&file)?;
        Ok(file)
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder")
            .field("width", &self.builder.header().width)
            .field("height", &self.builder.header().height)
            .field("frames", &self.frames)
            .field("sound", &self.sound.as_ref().map(|sound| sound.format))
            .finish_non_exhaustive()
    }
}
