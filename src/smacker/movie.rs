//! Finds a movie's packets and splits them into chunks. See "Smacker file" in docs/formats.md.

use std::ops::Range;

use super::audio::AudioChunk;
use super::header::{HEADER_BYTES, Header, TRACKS, Track};
use super::palette::{self, Colors};
use super::words::Trees;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{ErrorContext, Result, ensure};

/// The low bits of a packet's stored size, which are flags and no part of its length.
const SIZE_FLAGS: u32 = 0b11;
/// The flag in a packet's size that marks a key frame, which builds on no earlier frame.
pub(super) const KEY_FRAME: u8 = 1;
/// The bit of a packet's mask that says that it has a palette chunk.
pub(super) const HAS_PALETTE: u8 = 1;
/// The bytes that each packet takes in the tables after the header: its size and its mask.
pub(super) const TABLE_BYTES_PER_PACKET: usize = 5;

/// Returns the bit of a packet's mask that says that it has a chunk for `track`.
pub(super) fn audio_bit(track: usize) -> u8 {
    2 << track
}

/// An open movie. Only its header and its tables of packets have been read.
pub struct Movie {
    pub header: Header,
    pub file: Blob,
    tree_section: Blob,
    /// The entries of the packets that the file holds whole.
    entries: Vec<PacketEntry>,
}

/// What the tables say about one packet.
#[derive(Clone, Copy)]
struct PacketEntry {
    offset: u64,
    /// The length, with [`SIZE_FLAGS`] in its low bits.
    size: u32,
    /// The mask has a bit for each chunk that the packet has.
    mask: u8,
}

impl PacketEntry {
    fn end(self) -> u64 {
        self.offset + u64::from(self.size & !SIZE_FLAGS)
    }

    fn has_palette(self) -> bool {
        (self.mask & HAS_PALETTE) != 0
    }

    fn has_audio(self, track: usize) -> bool {
        (self.mask & audio_bit(track)) != 0
    }
}

/// One frame's stored data, split into chunks but not decoded.
#[derive(Clone, Default)]
pub struct Packet {
    /// The two flags from the low bits of its size.
    pub flags: u8,
    /// The palette chunk, including its length byte.
    pub palette: Option<Blob>,
    /// The chunk of each track, without its length field.
    pub audio: [Option<Blob>; TRACKS],
    pub video: Blob,
}

impl Movie {
    /// Reads the header and the tables of packets.
    pub fn read(file: Blob) -> Result<Self> {
        let header = Header::read(&file.read(0, HEADER_BYTES)?)?;
        let count = header.packets();
        let trees_at = (HEADER_BYTES + count * TABLE_BYTES_PER_PACKET) as u64;
        let mut offset = trees_at + u64::from(header.tree_bytes());
        let len = file.len();
        ensure!(
            offset <= len,
            damaged,
            "cut short: its first frame should be at byte {offset}, but it has {len}"
        );
        let tree_section = file.slice(trees_at..offset);

        let tables = file.read(HEADER_BYTES as u64, count * TABLE_BYTES_PER_PACKET)?;
        let (sizes, masks) = tables.split_at(count * 4);
        let mut entries = Vec::new();
        for (size, &mask) in sizes.as_chunks().0.iter().zip(masks) {
            let entry = PacketEntry { offset, size: u32::from_le_bytes(*size), mask };
            offset = entry.end();
            if offset > len {
                break;
            }
            entries.push(entry);
        }
        Ok(Self { entries, header, tree_section, file })
    }

    /// Returns the number of frames that can be shown, which is too few in a file that is cut
    /// short.
    pub fn frames(&self) -> usize {
        self.entries.len().min(self.header.frames)
    }

    /// Fails if the file ends before its last packet does.
    pub fn check_whole(&self) -> Result<()> {
        let whole = self.entries.len();
        let stated = self.header.packets();
        ensure!(
            whole == stated,
            damaged,
            "cut short: only {whole} of its {stated} frames are whole"
        );
        Ok(())
    }

    /// Reads the Huffman trees that the video is coded with.
    pub fn trees(&self) -> Result<Trees> {
        Trees::read(&self.tree_section.bytes()?).within("Huffman trees")
    }

    /// Returns the stored bytes of the trees.
    pub(super) fn tree_section(&self) -> &Blob {
        &self.tree_section
    }

    /// Returns whatever follows the last packet.
    pub(super) fn trailer(&self) -> Blob {
        self.entries.last().map_or(Blob::default(), |last| self.file.after(last.end()))
    }

    /// Returns the stored tables of the packets' sizes and of their masks.
    pub(super) fn packet_tables(&self) -> (Vec<u8>, Vec<u8>) {
        let sizes = self.entries.iter().flat_map(|entry| entry.size.to_le_bytes()).collect();
        (sizes, self.entries.iter().map(|entry| entry.mask).collect())
    }

    /// Returns the stored bytes of consecutive packets, as one range of the file.
    pub(super) fn packet_range(&self, numbers: Range<usize>) -> Blob {
        match &self.entries[numbers] {
            [] => Blob::default(),
            entries => self.file.slice(entries[0].offset..entries[entries.len() - 1].end()),
        }
    }

    /// Returns a packet's stored size, with its flags, and its mask.
    pub(super) fn table_entry(&self, number: usize) -> (u32, u8) {
        (self.entries[number].size, self.entries[number].mask)
    }

    fn packet_bytes(&self, number: usize) -> Blob {
        let entry = self.entries[number];
        self.file.slice(entry.offset..entry.end())
    }

    /// Splits a packet into its chunks. Only their lengths are read.
    pub(super) fn packet(&self, number: usize) -> Result<Packet> {
        let entry = self.entries[number];
        let mut rest = self.packet_bytes(number);
        let mut chunk = |skip: u64, length: fn(&mut Reader) -> Result<u64>| {
            let len = length(&mut Reader::new(&rest.read(0, 4)?))?;
            ensure!(
                (skip.max(1)..=rest.len()).contains(&len),
                damaged,
                "a chunk of {len} bytes does not fit"
            );
            let chunk = rest.slice(skip..len);
            rest = rest.after(len);
            Ok(chunk)
        };
        let mut packet = Packet { flags: (entry.size & SIZE_FLAGS) as u8, ..Packet::default() };
        if entry.has_palette() {
            packet.palette = Some(chunk(0, |reader| Ok(u64::from(reader.u8()?) * 4))?);
        }
        for track in (0..TRACKS).filter(|&track| entry.has_audio(track)) {
            packet.audio[track] = Some(chunk(4, |reader| Ok(reader.u32_le()?.into()))?);
        }
        Ok(Packet { video: rest, ..packet })
    }

    /// Applies a packet's palette chunk to `colors`, if it has one.
    pub fn update_colors(&self, number: usize, colors: &mut Colors) -> Result<()> {
        if !self.entries[number].has_palette() {
            return Ok(());
        }
        let packet = self.packet_bytes(number);
        let bytes = packet.read(0, 255 * 4)?;
        let len = bytes.first().map_or(0, |&words| usize::from(words) * 4);
        palette::apply(bytes.get(1..len).unwrap_or_default(), colors);
        Ok(())
    }

    /// Returns the chunk that packet `packet` has for track `number`, if it has one.
    pub fn audio_chunk(
        &self,
        packet: usize,
        number: usize,
        track: Track,
    ) -> Result<Option<AudioChunk>> {
        if !self.entries[packet].has_audio(number) {
            return Ok(None);
        }
        let body = self.packet(packet)?.audio[number].take();
        body.map(|body| AudioChunk::read(body, track)).transpose()
    }
}
