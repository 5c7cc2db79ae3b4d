//! Changes some of a movie's frames, tracks and header fields, and nothing else.

use std::collections::BTreeMap;
use std::io::SeekFrom;
use std::sync::Arc;

use super::audio::Dub;
use super::blocks::{self, Coding};
use super::fresh::Spooled;
use super::{Output, Spool, writer};
use crate::error::{Context, Result};
use crate::smacker::header::{HEADER_BYTES, Header};
use crate::smacker::movie::{KEY_FRAME, Movie, Packet};
use crate::smacker::palette;
use crate::smacker::video::Frame;
use crate::smacker::words::{Trees, WordReader};

/// Gives a frame of the movie as it was.
pub type OldFrames<'a> = &'a dyn Fn(usize) -> Result<Arc<Frame>>;

pub struct Editor {
    movie: Arc<Movie>,
    pub header: Header,
    dubs: Vec<Dub>,
    trees: Option<Trees>,
    recoded: BTreeMap<usize, Spooled>,
    /// The latest frame that was replaced, while the packet after it still expects the old one.
    latest: Option<(usize, Frame)>,
    new_first: Option<Frame>,
}

impl Editor {
    pub fn new(movie: Arc<Movie>) -> Self {
        let header = movie.header.clone();
        Self {
            movie,
            header,
            dubs: Vec::new(),
            trees: None,
            recoded: BTreeMap::new(),
            latest: None,
            new_first: None,
        }
    }

    pub fn dub(&mut self, dub: Dub) {
        self.header.set_track(dub.number, dub.track);
        self.dubs.push(dub);
    }

    /// Replaces a frame. Numbers must ascend, and [`Self::mend_followers`] must come last.
    pub fn replace_frame(
        &mut self,
        number: usize,
        new: Frame,
        old: OldFrames,
        spool: Spool,
    ) -> Result<()> {
        let before = self.frame_before(number, old, spool)?;
        self.recode(number, &before, &*old(number)?, &new, spool)?;
        if number == 0 {
            self.new_first = Some(new.clone());
        }
        self.latest = Some((number, new));
        Ok(())
    }

    /// What now stands before packet `number`. If that is not the latest new frame, the packet
    /// after that one is recoded to give what it gave before.
    fn frame_before(&mut self, number: usize, old: OldFrames, spool: Spool) -> Result<Frame> {
        match self.latest.take() {
            Some((latest, new)) if latest + 1 == number => return Ok(new),
            Some((latest, new)) => {
                let follower = old(latest + 1)?;
                self.recode(latest + 1, &new, &follower, &follower, spool)?;
            }
            None => {}
        }
        number
            .checked_sub(1)
            .map_or(Ok(Frame::blank(&self.header)), |before| Ok(Frame::clone(&*old(before)?)))
    }

    /// Recodes the packets that built on replaced frames, the ring packet among them.
    pub fn mend_followers(&mut self, old: OldFrames, spool: Spool) -> Result<()> {
        let Some((latest, _)) = self.latest else { return Ok(()) };
        let frames = self.header.frames;
        let touches_ring =
            self.header.packets() > frames && (latest + 1 == frames || self.new_first.is_some());
        if !touches_ring {
            return self.frame_before((latest + 2).min(frames), old, spool).map(drop);
        }
        let last = self.frame_before(frames, old, spool)?;
        let mut ring = Frame::clone(&*old(frames - 1)?);
        self.movie.advance(&self.movie.trees()?, frames, &mut ring)?;
        let gave_first = ring.looks_like(&*old(0)?, &self.header);
        let wanted = self.new_first.take().filter(|_| gave_first).unwrap_or(ring.clone());
        self.recode(frames, &last, &ring, &wanted, spool)
    }

    /// Makes a packet that gave `old` give `new` after `before`, with the same operation for each
    /// block where that still works.
    fn recode(
        &mut self,
        number: usize,
        before: &Frame,
        old: &Frame,
        new: &Frame,
        spool: Spool,
    ) -> Result<()> {
        let trees = self.trees.take().map_or_else(|| self.movie.trees(), Ok)?;
        let mut codings = Vec::with_capacity(new.canvas.len());
        let read = self.read(&trees, number, |coding, count| {
            codings.extend(std::iter::repeat_n(coding, count))
        });
        self.trees = Some(trees);
        let stands_alone = read?.0.flags & KEY_FRAME != 0 || number == 0;

        for (n, coding) in codings.iter_mut().enumerate() {
            let gives = if *coding == Coding::Keep { before } else { old };
            if gives.canvas[n] != new.canvas[n] {
                *coding = Coding::choose(
                    &new.canvas[n],
                    Some(&before.canvas[n]).filter(|_| !stands_alone),
                );
            }
        }
        let chunk = palette::chunk(&new.colors, Some(&before.colors).filter(|_| !stands_alone));
        let words = blocks::to_words(self.header.version, &codings, &new.canvas);
        self.recoded.insert(number, Spooled::new(chunk, &words, spool)?);
        Ok(())
    }

    /// A stored packet and its words.
    fn read(
        &self,
        trees: &Trees,
        number: usize,
        coded: impl FnMut(Coding, usize),
    ) -> Result<(Packet, Vec<u16>)> {
        let place = format_args!("the movie cannot be rewritten, since frame {number} is damaged");
        let packet = self.movie.packet(number).within(place)?;
        let video = packet.video.bytes()?;
        let (mut reader, mut words) =
            (WordReader::new(trees, &video), Vec::with_capacity(video.len()));
        blocks::walk(
            &self.header,
            #[inline(always)]
            |stream| {
                let word = reader.next(stream);
                words.push(word);
                word
            },
            coded,
        );
        reader.check().within(place)?;
        drop(video);
        Ok((packet, words))
    }

    pub fn write(&self, out: &mut dyn Output) -> Result<()> {
        let (movie, header) = (&*self.movie, self.header.clone());
        if let Some(trees) = &self.trees {
            let packets = |number| match self.recoded.get(&number) {
                Some(recoded) => recoded.fill(movie.packet(number)?),
                None => self.read(trees, number, |_, _| {}),
            };
            writer::write_with_new_trees(header, &packets, &self.dubs, out)?;
        } else if !self.dubs.is_empty() {
            writer::write(
                header,
                &movie.tree_section,
                &|number| movie.packet(number),
                &self.dubs,
                out,
            )?;
        } else {
            out.write_all(&header.to_bytes())?;
            return movie.file.after(HEADER_BYTES as u64).write_to(out);
        }
        out.seek(SeekFrom::End(0))?;
        movie.trailer().write_to(out)
    }
}
