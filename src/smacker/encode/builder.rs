//! Encodes a new movie, a frame at a time.

use std::sync::Arc;

use super::audio::TrackData;
use super::blocks::{self, BlockCoding};
use super::check::{self, ExpectedFrames};
use super::pending::{PendingPacket, StoreBytes};
use super::writer;
use crate::blob::{Blob, Output};
use crate::error::{Error, Result};
use crate::media::oklab::NearestColor;
use crate::media::sound::Sound;
use crate::smacker::frame::Frame;
use crate::smacker::header::{Header, Rows, Track};
use crate::smacker::movie::Packet;
use crate::smacker::palette;

/// The state of a new movie while its frames are added.
pub struct MovieBuilder {
    header: Header,
    last: Option<Frame>,
    packets: Vec<PendingPacket>,
    pairs: UsedPairs,
    expected: ExpectedFrames,
    tracks: Vec<TrackData>,
}

impl MovieBuilder {
    /// Starts a movie. It must get as many frames as the header states, unless [`Self::end_frames`]
    /// is called.
    pub fn new(header: Header) -> Result<Self> {
        header.check_limits()?;
        Ok(Self {
            header,
            last: None,
            packets: Vec::new(),
            pairs: UsedPairs { seen: vec![false; 1 << 16], count: 0 },
            expected: ExpectedFrames::default(),
            tracks: Vec::new(),
        })
    }

    /// Adds the next frame. Returns false if a few pixels had to change: see [`UsedPairs`].
    pub fn push(&mut self, mut frame: Frame, store: StoreBytes) -> Result<bool> {
        let is_exact = self.pairs.record(&mut frame);
        self.expected.insert(self.packets.len(), &frame);
        let last = self.last.as_ref();
        let blocks = frame.canvas.iter().enumerate();
        let codings: Vec<_> = blocks
            .map(|(n, block)| BlockCoding::choose(block, last.map(|last| &last.canvas[n])))
            .collect();
        let words = blocks::to_words(self.header.version, &codings, &frame.canvas);
        let palette = palette::encode_chunk(&frame.colors, last.map(|last| &last.colors));
        self.packets.push(PendingPacket::new(palette, &words, store)?);
        self.last = Some(frame);
        Ok(is_exact)
    }

    /// Makes the header state the number of frames that have been added. If it has a ring packet,
    /// one more frame must follow.
    pub fn end_frames(&mut self) {
        self.header.frames = self.packets.len();
    }

    pub fn set_rows(&mut self, rows: Rows) {
        self.header.set_rows(rows);
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Gives the movie its soundtrack, which is divided among the frames that the header states.
    pub fn set_sound(&mut self, sound: Sound) {
        self.add_track(0, Track { format: sound.format, compressed: true }, sound.samples);
    }

    /// Does the same for a track of any number and form.
    pub fn add_track(&mut self, number: usize, track: Track, samples: Blob) {
        self.header.set_track(number, track);
        self.tracks.push(TrackData::interleaved(&self.header, number, track, samples));
    }

    /// Builds the trees, and writes the movie.
    pub fn write(&self, out: &mut dyn Output) -> Result<()> {
        let packets = |number: usize| self.packets[number].load(Packet::default());
        writer::write_with_new_trees(self.header.clone(), &packets, &self.tracks, out)
    }

    /// Checks that `written`, which [`Self::write`] made, decodes to every frame and sample.
    pub fn check(&self, written: &Blob) -> Result<()> {
        let compare = || {
            let movie = check::open(written, &self.header)?;
            self.expected.check(&movie, |_| Ok(Frame::blank(&self.header)))?;
            for track in &self.tracks {
                check::check_track(&movie, track)?;
            }
            Ok(())
        };
        compare().map_err(Error::in_own_output)
    }
}

/// The pairs of pixels that have occurred in full blocks. Three of the 65,536 must never occur,
/// because the tree needs three unused words as its markers.
struct UsedPairs {
    seen: Vec<bool>,
    count: usize,
}

impl UsedPairs {
    /// Records the pairs in `frame`. Once only three are unused, a new pair has its left pixel
    /// changed to the nearest colour that makes a used pair. Returns false if that happened.
    fn record(&mut self, frame: &mut Frame) -> bool {
        let mut is_exact = true;
        let colors = &frame.colors;
        let full = Arc::make_mut(&mut frame.canvas)
            .iter_mut()
            .filter(|block| matches!(BlockCoding::choose(block, None), BlockCoding::Full(_)));
        for pair in full.flat_map(|block| block.as_chunks_mut::<2>().0) {
            let word = |left: u8| usize::from(u16::from_le_bytes([left, pair[1]]));
            if self.seen[word(pair[0])] {
                continue;
            }
            if self.count < self.seen.len() - 3 {
                self.seen[word(pair[0])] = true;
                self.count += 1;
                continue;
            }
            let known = (0..=255).zip(*colors).filter(|(left, _)| self.seen[word(*left)]);
            pair[0] = NearestColor::new(known).index_of(colors[usize::from(pair[0])]);
            is_exact = false;
        }
        is_exact
    }
}
