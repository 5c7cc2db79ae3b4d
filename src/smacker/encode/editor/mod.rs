//! Changes some of a movie's frames, tracks and header fields, and nothing else.

mod compare;

use std::collections::BTreeMap;
use std::io::SeekFrom;
use std::sync::Arc;

use super::audio::TrackData;
use super::blocks::{self, BlockCoding};
use super::check::ExpectedFrames;
use super::pending::{PendingPacket, StoreBytes};
use super::tree_section::TreeSection;
use super::trees::{SymbolCounts, VideoCoder};
use super::writer;
use crate::blob::{Blob, Output};
use crate::error::{ErrorContext, Result};
use crate::smacker::frame::Frame;
use crate::smacker::header::{HEADER_BYTES, Header};
use crate::smacker::movie::{KEY_FRAME, Movie, Packet};
use crate::smacker::palette;
use crate::smacker::words::{Trees, WordReader};

/// A movie is coded afresh once its grown trees waste more than one byte in this many.
const BYTES_PER_WASTED_BYTE: u64 = 50;

/// A function that gives a frame of the movie as it was before the edits.
pub type OldFrames<'a> = &'a dyn Fn(usize) -> Result<Arc<Frame>>;

/// A set of changes to a movie, which can be written and then checked.
pub struct Editor {
    movie: Arc<Movie>,
    /// The header to write. Callers may change its speed and how its rows are shown.
    pub header: Header,
    new_tracks: Vec<TrackData>,
    /// The old movie's trees. They are read when the first packet is recoded, so `None` means that
    /// the video can be copied as it is.
    trees: Option<Trees>,
    /// The packets whose video or palette changes, by number.
    recoded: BTreeMap<usize, PendingPacket>,
    /// The old trees, grown to code those packets too. Without them every packet is coded afresh.
    grown: Option<VideoCoder>,
    /// The frame that was replaced last, for as long as the packet after it builds on the old one.
    last_replaced: Option<(usize, Frame)>,
    /// The new frame 0, which the ring packet may have to lead to.
    new_first: Option<Frame>,
    expected: ExpectedFrames,
}

impl Editor {
    pub fn new(movie: Arc<Movie>) -> Self {
        let header = movie.header.clone();
        Self {
            movie,
            header,
            new_tracks: Vec::new(),
            trees: None,
            recoded: BTreeMap::new(),
            grown: None,
            last_replaced: None,
            new_first: None,
            expected: ExpectedFrames::default(),
        }
    }

    /// Adds a track, or replaces the one with the same number.
    pub fn set_track(&mut self, data: TrackData) {
        self.header.set_track(data.number, data.track);
        self.new_tracks.retain(|track| track.number != data.number);
        self.new_tracks.push(data);
    }

    /// Returns the track of this number that has been set, if one has.
    pub fn new_track(&self, number: usize) -> Option<&TrackData> {
        self.new_tracks.iter().find(|track| track.number == number)
    }

    pub fn remove_track(&mut self, number: usize) {
        if let Some(track) = self.header.track(number) {
            let ends = vec![0; self.header.frames];
            self.new_tracks.push(TrackData {
                number,
                track,
                samples: Blob::default(),
                ends,
                keeps_ring_chunk: false,
            });
            self.header.remove_track(number);
        }
    }

    /// Replaces a frame. Numbers must ascend, and [`Self::finish`] must come last.
    pub fn replace_frame(
        &mut self,
        number: usize,
        new: Frame,
        old: OldFrames,
        store: StoreBytes,
    ) -> Result<()> {
        let before = self.frame_before(number, old, store)?;
        self.recode(number, &before, &*old(number)?, &new, store)?;
        if number == 0 {
            self.new_first = Some(new.clone());
        }
        self.last_replaced = Some((number, new));
        Ok(())
    }

    /// Returns the frame that packet `number` builds on in the new movie. If that is not the frame
    /// replaced last, the packet after that frame is first recoded to give its old picture.
    fn frame_before(&mut self, number: usize, old: OldFrames, store: StoreBytes) -> Result<Frame> {
        match self.last_replaced.take() {
            Some((latest, new)) if latest + 1 == number => return Ok(new),
            Some((latest, new)) => {
                let follower = old(latest + 1)?;
                self.recode(latest + 1, &new, &follower, &follower, store)?;
            }
            None => {}
        }
        self.old_frame_before(number, old)
    }

    /// Returns the frame that packet `number` builds on in the old movie.
    fn old_frame_before(&self, number: usize, old: OldFrames) -> Result<Frame> {
        if number == 0 {
            return Ok(Frame::blank(&self.header));
        }
        Ok(Frame::clone(&*old(number - 1)?))
    }

    /// Ends the edits, and decides whether the other packets can stay as they are.
    pub fn finish(&mut self, old: OldFrames, store: StoreBytes) -> Result<()> {
        self.recode_dependents(old, store)?;
        self.grown = self.grow_trees()?;
        Ok(())
    }

    /// Returns the old trees with the words that the recoded packets need, if they have the room.
    fn grow_trees(&self) -> Result<Option<VideoCoder>> {
        let Some(trees) = &self.trees else { return Ok(None) };
        let section = TreeSection::read(&self.movie)?;
        if section.spare.is_none() {
            return Ok(None);
        }
        let mut added = SymbolCounts::new();
        let mut removed = SymbolCounts::new();
        for (&number, recoded) in &self.recoded {
            let (packet, old_words) = Self::read_words(&self.movie, trees, number, |_, _| {})?;
            removed.count(&self.header, &old_words);
            added.count(&self.header, &recoded.load(packet)?.1);
        }
        let most_wasted_bytes = self.movie.file.len() / BYTES_PER_WASTED_BYTE;
        Ok(VideoCoder::grow(&section, &added, &removed, most_wasted_bytes))
    }

    /// Recodes the packets that built on replaced frames, so that their pictures stay as they were.
    /// A ring packet that led to the old first frame is made to lead to the new one.
    fn recode_dependents(&mut self, old: OldFrames, store: StoreBytes) -> Result<()> {
        let Some((latest, _)) = self.last_replaced else { return Ok(()) };
        let frames = self.header.frames;
        let touches_ring =
            self.header.packets() > frames && (latest + 1 == frames || self.new_first.is_some());
        if !touches_ring {
            // Asking for a later frame recodes the packet that follows the last replaced one.
            self.frame_before((latest + 2).min(frames), old, store)?;
            return Ok(());
        }
        let last = self.frame_before(frames, old, store)?;
        let mut ring = Frame::clone(&*old(frames - 1)?);
        self.movie.advance(&self.movie.trees()?, frames, &mut ring)?;
        let gave_first = ring.looks_like(&*old(0)?, &self.header);
        let wanted = match self.new_first.take() {
            Some(new_first) if gave_first => new_first,
            _ => ring.clone(),
        };
        self.recode(frames, &last, &ring, &wanted, store)
    }

    /// Recodes packet `number`, which gave `old`, so that it turns `before` into `new`. Each block
    /// keeps its coding where that still gives the right pixels.
    fn recode(
        &mut self,
        number: usize,
        before: &Frame,
        old: &Frame,
        new: &Frame,
        store: StoreBytes,
    ) -> Result<()> {
        let trees = match self.trees.take() {
            Some(trees) => trees,
            None => self.movie.trees()?,
        };
        let mut codings = Vec::with_capacity(new.canvas.len());
        let read = Self::read_words(&self.movie, &trees, number, |coding, count| {
            codings.extend(std::iter::repeat_n(coding, count))
        });
        self.trees = Some(trees);
        let (packet, _) = read?;
        let is_key_frame = (packet.flags & KEY_FRAME) != 0 || number == 0;
        let base = if is_key_frame { None } else { Some(before) };

        for (n, coding) in codings.iter_mut().enumerate() {
            let source = if *coding == BlockCoding::Keep { before } else { old };
            if source.canvas[n] != new.canvas[n] {
                *coding = BlockCoding::choose(&new.canvas[n], base.map(|base| &base.canvas[n]));
            }
        }
        let chunk = palette::encode_chunk(&new.colors, base.map(|base| &base.colors));
        let words = blocks::to_words(self.header.version, &codings, &new.canvas);
        self.expected.insert(number, new);
        self.recoded.insert(number, PendingPacket::new(chunk, &words, store)?);
        Ok(())
    }

    /// Returns a stored packet and the words of its video. `on_blocks` is told how each block is
    /// coded.
    fn read_words(
        movie: &Movie,
        trees: &Trees,
        number: usize,
        on_blocks: impl FnMut(BlockCoding, usize),
    ) -> Result<(Packet, Vec<u16>)> {
        let context =
            format_args!("the movie cannot be rewritten, since frame {number} is damaged");
        let packet = movie.packet(number).within(context)?;
        let video = packet.video.bytes()?;
        let mut reader = WordReader::new(trees, &video);
        let mut words = Vec::with_capacity(video.len());
        blocks::walk_packet(
            &movie.header,
            #[inline(always)]
            |stream| {
                let word = reader.next(stream);
                words.push(word);
                word
            },
            on_blocks,
        );
        reader.check_overrun().within(context)?;
        drop(video);
        Ok((packet, words))
    }

    /// Writes the changed movie. All its video is coded again only if the trees could not grow.
    pub fn write(&self, out: &mut dyn Output) -> Result<()> {
        let movie = &*self.movie;
        let header = self.header.clone();
        if let Some(coder) = &self.grown {
            self.write_with_grown_trees(coder, out)?;
        } else if let Some(trees) = &self.trees {
            let packets = |number| match self.recoded.get(&number) {
                Some(recoded) => recoded.load(movie.packet(number)?),
                None => Self::read_words(movie, trees, number, |_, _| {}),
            };
            writer::write_with_new_trees(header, &packets, &self.new_tracks, out)?;
        } else if !self.new_tracks.is_empty() {
            let packets = |number| movie.packet(number);
            writer::write(header, &TreeSection::read(movie)?, &packets, &self.new_tracks, out)?;
        } else {
            return out.write_blob(&self.with_new_header());
        }
        out.seek(SeekFrom::End(0))?;
        out.write_blob(&movie.trailer())
    }

    /// Codes only the recoded packets. The others are copied unread, unless they get new sound.
    fn write_with_grown_trees(&self, coder: &VideoCoder, out: &mut dyn Output) -> Result<()> {
        let mut header = self.header.clone();
        let trees = coder.tree_section();
        header.set_tree_memory(coder.memory());
        let packets = |number| {
            let packet = self.movie.packet(number)?;
            let Some(recoded) = self.recoded.get(&number) else { return Ok(packet) };
            let (packet, words) = recoded.load(packet)?;
            Ok(Packet { video: coder.encode(&self.header, &words).into(), ..packet })
        };
        if !self.new_tracks.is_empty() {
            return writer::write(header, trees, &packets, &self.new_tracks, out);
        }
        let numbers = Vec::from_iter(self.recoded.keys().copied());
        writer::write_patched(header, trees, &self.movie, &numbers, &packets, out)
    }

    /// Returns the old file with only its header replaced.
    fn with_new_header(&self) -> Blob {
        Blob::join([self.header.to_bytes().into(), self.movie.file.after(HEADER_BYTES as u64)])
    }
}
