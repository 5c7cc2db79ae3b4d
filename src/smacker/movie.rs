//! Where a movie's packets lie, and the parts of each.

use super::audio::AudioChunk;
use super::header::{HEADER_BYTES, Header, TRACKS, Track};
use super::palette::{self, Colors};
use super::words::Trees;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Context, Result, ensure};

pub(super) const KEY_FRAME: u8 = 1;
pub(super) const HAS_PALETTE: u8 = 1;

pub struct Movie {
    pub header: Header,
    pub file: Blob,
    pub(super) tree_section: Blob,
    /// The packets that the file holds whole.
    places: Vec<Place>,
}

struct Place {
    offset: u64,
    /// The length, with two flags in its low bits.
    size: u32,
    /// Which chunks the packet has.
    mask: u8,
}

/// One packet, divided but not decoded.
#[derive(Clone, Default)]
pub struct Packet {
    /// The two low bits of its size.
    pub flags: u8,
    /// With its length byte.
    pub palette: Option<Blob>,
    /// Without their lengths.
    pub audio: [Option<Blob>; TRACKS],
    pub video: Blob,
}

impl Movie {
    /// Reads the header and the tables of packets.
    pub fn read(file: Blob) -> Result<Self> {
        let header = Header::read(&file.read(0, HEADER_BYTES)?)?;
        let count = header.packets();
        let trees_at = (HEADER_BYTES + count * 5) as u64;
        let mut offset = trees_at + u64::from(header.tree_bytes);
        let len = file.len();
        ensure!(
            offset <= len,
            damaged,
            "cut short: its first frame should be at byte {offset}, but it has {len}"
        );
        let tree_section = file.slice(trees_at..offset);

        let tables = file.read(HEADER_BYTES as u64, count * 5)?;
        let (sizes, masks) = tables.split_at(count * 4);
        let places = sizes.as_chunks().0.iter().zip(masks).map_while(|(size, &mask)| {
            let place = Place { offset, size: u32::from_le_bytes(*size), mask };
            offset += u64::from(place.size & !3);
            (offset <= len).then_some(place)
        });
        Ok(Self { places: places.collect(), header, tree_section, file })
    }

    /// The frames that can be shown.
    pub fn frames(&self) -> usize {
        self.places.len().min(self.header.frames)
    }

    pub fn check_whole(&self) -> Result<()> {
        let (whole, stated) = (self.places.len(), self.header.packets());
        ensure!(
            whole == stated,
            damaged,
            "cut short: only {whole} of its {stated} frames are whole"
        );
        Ok(())
    }

    pub fn trees(&self) -> Result<Trees> {
        Trees::read(&self.tree_section.bytes()?).within("Huffman trees")
    }

    /// Whatever follows the last packet.
    pub(super) fn trailer(&self) -> Blob {
        self.places.last().map_or(Blob::default(), |last| {
            self.file.after(last.offset + u64::from(last.size & !3))
        })
    }

    fn packet_bytes(&self, number: usize) -> Blob {
        let Place { offset, size, .. } = self.places[number];
        self.file.slice(offset..offset + u64::from(size & !3))
    }

    /// Reads only the lengths of the packet's chunks.
    pub(super) fn packet(&self, number: usize) -> Result<Packet> {
        let Place { size, mask, .. } = self.places[number];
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
        let mut packet = Packet { flags: (size & 3) as u8, ..Packet::default() };
        if mask & HAS_PALETTE != 0 {
            packet.palette = Some(chunk(0, |reader| Ok(u64::from(reader.u8()?) * 4))?);
        }
        for track in (0..TRACKS).filter(|track| mask & 2 << track != 0) {
            packet.audio[track] = Some(chunk(4, |reader| Ok(reader.u32_le()?.into()))?);
        }
        Ok(Packet { video: rest, ..packet })
    }

    /// Makes the palette changes of one packet.
    pub(super) fn update_colors(&self, number: usize, colors: &mut Colors) -> Result<()> {
        if self.places[number].mask & HAS_PALETTE == 0 {
            return Ok(());
        }
        let packet = self.packet_bytes(number);
        let bytes = packet.read(0, 255 * 4)?;
        let len = bytes.first().map_or(0, |&quarters| usize::from(quarters) * 4);
        palette::apply(bytes.get(1..len).unwrap_or_default(), colors);
        Ok(())
    }

    /// The chunk that packet `packet` has for track `number`, if it has one.
    pub fn audio_chunk(
        &self,
        packet: usize,
        number: usize,
        track: Track,
    ) -> Result<Option<AudioChunk>> {
        if self.places[packet].mask & 2 << number == 0 {
            return Ok(None);
        }
        let body = self.packet(packet)?.audio[number].take();
        body.map(|body| AudioChunk::read(body, track)).transpose()
    }
}
