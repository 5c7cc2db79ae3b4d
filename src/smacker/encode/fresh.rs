//! Encodes a new movie, a frame at a time.

use super::audio::Dub;
use super::blocks::{self, Coding};
use super::{Output, Spool, writer};
use crate::blob::Blob;
use crate::error::Result;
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
}

impl Encoder {
    /// As many frames as the header states must follow.
    pub fn new(header: Header) -> Result<Self> {
        header.check_limits()?;
        Ok(Self { header, last: None, packets: Vec::new() })
    }

    pub fn push(&mut self, frame: Frame, spool: Spool) -> Result<()> {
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
        Ok(())
    }

    pub fn finish(self, sound: Option<Sound>, out: &mut dyn Output) -> Result<()> {
        let dub = sound.map(|sound| {
            Dub::with_lead(
                &self.header,
                0,
                Track { form: sound.form, compressed: true },
                sound.samples,
            )
        });
        let packets = |number: usize| self.packets[number].fill(Packet::default());
        writer::write_with_new_trees(self.header, &packets, dub.as_slice(), out)
    }
}
