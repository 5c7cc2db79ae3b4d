//! Encodes a new movie, a frame at a time.

use std::sync::Arc;

use super::audio::Dub;
use super::blocks::{self, Coding};
use super::{Output, Spool, writer};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::oklab::Nearest;
use crate::media::sound::Sound;
use crate::smacker::header::{Header, Track};
use crate::smacker::movie::Packet;
use crate::smacker::palette;
use crate::smacker::video::Frame;

/// A packet's palette chunk and words, kept until the trees are known.
pub(super) struct Spooled {
    palette: Option<Blob>,
    words: Blob,
}

impl Spooled {
    pub fn new(palette: Option<Vec<u8>>, words: &[u16], spool: Spool) -> Result<Self> {
        let words = spool(words.iter().flat_map(|word| word.to_le_bytes()).collect())?;
        Ok(Self { palette: palette.map(spool).transpose()?, words })
    }

    /// `packet` with this palette chunk, and these words.
    pub fn fill(&self, packet: Packet) -> Result<(Packet, Vec<u16>)> {
        let words =
            self.words.bytes()?.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        Ok((Packet { palette: self.palette.clone(), ..packet }, words))
    }
}

pub struct Encoder {
    header: Header,
    last: Option<Frame>,
    packets: Vec<Spooled>,
    pairs: Pairs,
}

impl Encoder {
    /// As many frames as the header states must follow.
    pub fn new(header: Header) -> Result<Self> {
        header.check_limits()?;
        Ok(Self {
            header,
            last: None,
            packets: Vec::new(),
            pairs: Pairs { seen: vec![false; 1 << 16], count: 0 },
        })
    }

    /// Returns false if a few pixels had to change.
    pub fn push(&mut self, mut frame: Frame, spool: Spool) -> Result<bool> {
        let is_exact = self.pairs.admit(&mut frame);
        let last = self.last.as_ref();
        let blocks = frame.canvas.iter().enumerate();
        let codings: Vec<_> =
            blocks.map(|(n, block)| Coding::choose(block, last.map(|f| &f.canvas[n]))).collect();
        let words = blocks::to_words(self.header.version, &codings, &frame.canvas);
        self.packets.push(Spooled::new(
            palette::chunk(&frame.colors, last.map(|f| &f.colors)),
            &words,
            spool,
        )?);
        self.last = Some(frame);
        Ok(is_exact)
    }

    pub fn finish(mut self, sound: Option<Sound>, out: &mut dyn Output) -> Result<()> {
        let dub = sound.map(|sound| {
            Dub::with_lead(
                &self.header,
                0,
                Track { form: sound.form, compressed: true },
                sound.samples,
            )
        });
        dub.iter().for_each(|dub| self.header.set_track(dub.number, dub.track));
        let packets = |number: usize| self.packets[number].fill(Packet::default());
        writer::write_with_new_trees(self.header, &packets, dub.as_slice(), out)
    }
}

/// The pairs of pixels in full blocks so far. Three must never occur, to serve as markers.
struct Pairs {
    seen: Vec<bool>,
    count: usize,
}

impl Pairs {
    /// Once only three are left, gives those the closest left pixel that makes a known pair.
    fn admit(&mut self, frame: &mut Frame) -> bool {
        let (mut is_exact, colors) = (true, &frame.colors);
        let full = Arc::make_mut(&mut frame.canvas)
            .iter_mut()
            .filter(|block| matches!(Coding::choose(block, None), Coding::Full(_)));
        for pair in full.flat_map(|block| block.as_chunks_mut::<2>().0) {
            let word = |left: u8| usize::from(u16::from_le_bytes([left, pair[1]]));
            if self.seen[word(pair[0])] {
                continue;
            }
            if self.count < self.seen.len() - 3 {
                (self.seen[word(pair[0])], self.count) = (true, self.count + 1);
                continue;
            }
            let known = (0..=255).zip(*colors).filter(|(left, _)| self.seen[word(*left)]);
            pair[0] = Nearest::new(known).index_of(colors[usize::from(pair[0])]);
            is_exact = false;
        }
        is_exact
    }
}
