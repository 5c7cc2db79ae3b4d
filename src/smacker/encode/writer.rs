//! Puts packets together into a file.

use std::io::SeekFrom;

use super::Output;
use super::audio::Dub;
use super::trees::{Census, Coder};
use crate::blob::Blob;
use crate::bytes::Put;
use crate::error::Result;
use crate::parallel;
use crate::smacker::audio::AudioChunk;
use crate::smacker::header::{HEADER_BYTES, Header, TRACKS};
use crate::smacker::movie::{HAS_PALETTE, Packet};

/// How many pixels' worth of packets may be in memory at once.
const BATCH_PIXELS: usize = 8 << 20;

/// Gives a packet by its number. It is called from several threads.
pub type Source<'a, T> = &'a (dyn Fn(usize) -> Result<T> + Sync);

/// Writes a movie whose video is given as words. Each packet is asked for twice.
pub fn write_with_new_trees(
    mut header: Header,
    packets: Source<(Packet, Vec<u16>)>,
    dubs: &[Dub],
    out: &mut dyn Output,
) -> Result<()> {
    let (count, shares) = (header.packets(), parallel::cores().min(8));
    let counted = parallel::map(shares, |share| {
        let mut census = Census::new();
        for number in (share..count).step_by(shares) {
            census.count(&header, &packets(number)?.1);
        }
        Ok(census)
    });
    let census = counted
        .into_iter()
        .try_fold(Census::new(), |all, part: Result<_>| part.map(|p| all.merge(p)))?;
    let coder = Coder::new(census)?;
    header.tree_memory = coder.memory();

    let coded = |number| {
        let (packet, words) = packets(number)?;
        Ok(Packet { video: coder.video(&header, &words).into(), ..packet })
    };
    write(header.clone(), &coder.section.clone().into(), &coded, dubs, out)
}

/// Writes a movie whose video is coded already. `dubs` replace their tracks.
pub fn write(
    mut header: Header,
    trees: &Blob,
    packets: Source<Packet>,
    dubs: &[Dub],
    out: &mut dyn Output,
) -> Result<()> {
    let count = header.packets();
    header.tree_bytes = trees.len() as u32;
    let mut largest_chunks = [0; TRACKS];
    out.seek(SeekFrom::Start((HEADER_BYTES + count * 5) as u64))?;
    trees.write_to(out)?;

    let (mut sizes, mut masks) = (Vec::new(), Vec::new());
    let batch = (BATCH_PIXELS / (header.width * header.height)).clamp(1, 256);
    for first in (0..count).step_by(batch) {
        let assembled = parallel::map(batch.min(count - first), |n| {
            let mut packet = packets(first + n)?;
            for dub in dubs.iter().filter(|_| first + n < header.frames) {
                packet.audio[dub.number] = dub.chunk(first + n)?;
            }
            assemble(&packet)
                .map(|(bytes, mask)| (bytes, mask, packet.flags, decoded_lens(&header, &packet)))
        });
        for packet in assembled {
            let (bytes, mask, flags, lens) = packet?;
            largest_chunks = std::array::from_fn(|track| lens[track].max(largest_chunks[track]));
            sizes.put_u32_le(bytes.len() as u32 | u32::from(flags));
            masks.push(mask);
            out.write_all(&bytes)?;
        }
    }
    header.largest_chunks = largest_chunks;
    out.rewind()?;
    Ok(out.write_all(&[header.to_bytes(), sizes, masks].concat())?)
}

/// The games' player sizes its buffers from the largest of these. One that is unknown stays as stated.
fn decoded_lens(header: &Header, packet: &Packet) -> [u32; TRACKS] {
    std::array::from_fn(|number| {
        let Some(body) = packet.audio[number].clone() else { return 0 };
        let chunk = header.track(number).and_then(|track| AudioChunk::read(body, track).ok());
        chunk.map_or(header.largest_chunks[number], |chunk| chunk.len as u32)
    })
}

/// The packet's bytes, and its mask.
fn assemble(packet: &Packet) -> Result<(Vec<u8>, u8)> {
    let (mut bytes, mut mask) = (Vec::new(), 0);
    if let Some(palette) = &packet.palette {
        palette.write_to(&mut bytes)?;
        mask |= HAS_PALETTE;
    }
    for (track, chunk) in packet.audio.iter().enumerate() {
        if let Some(chunk) = chunk {
            bytes.put_u32_le(chunk.len() as u32 + 4);
            chunk.write_to(&mut bytes)?;
            mask |= 2 << track;
        }
    }
    packet.video.write_to(&mut bytes)?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    Ok((bytes, mask))
}
