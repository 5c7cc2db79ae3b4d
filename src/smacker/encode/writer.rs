//! Puts packets together into a file. See "Smacker file" in docs/formats.md.

use std::io::SeekFrom;

use super::audio::TrackData;
use super::tree_section::TreeSection;
use super::trees::{SymbolCounts, VideoCoder};
use super::unused_word::avoid_word;
use crate::blob::Output;
use crate::bytes::Put;
use crate::error::{ParseResult, Result};
use crate::parallel;
use crate::smacker::audio::AudioChunk;
use crate::smacker::header::{HEADER_BYTES, Header, TRACKS};
use crate::smacker::movie::{HAS_PALETTE, Movie, Packet, TABLE_BYTES_PER_PACKET, audio_bit};

/// So many words are tried, if one must be freed from the trees.
const AVOIDED_WORD_ATTEMPTS: usize = 3;

/// The number of pixels whose packets may be in memory at once.
const BATCH_PIXELS: usize = 8 << 20;

/// A function that gives a packet by its number. It is called from several threads.
pub type PacketSource<'a, T> = &'a (dyn Fn(usize) -> Result<T> + Sync);

/// Writes a movie whose video is given as words. Each packet is asked for twice: once to count its
/// words for the trees, and once to code it.
pub fn write_with_new_trees(
    header: Header,
    packets: PacketSource<(Packet, Vec<u16>)>,
    new_tracks: &[TrackData],
    out: &mut dyn Output,
) -> Result<()> {
    let read = |number, avoided: Option<u16>| -> Result<(Packet, Vec<u16>)> {
        let (packet, mut words) = packets(number)?;
        if let Some(word) = avoided {
            avoid_word(&header, &mut words, word);
        }
        Ok((packet, words))
    };
    let mut avoided = None;
    let mut totals = count_symbols(&header, packets)?;
    if totals.uses_every_word() {
        // Recoding a block can bring the word back in its other tree, but seldom does.
        for word in totals.words_of_two_color_blocks().into_iter().take(AVOIDED_WORD_ATTEMPTS) {
            avoided = Some(word);
            totals = count_symbols(&header, &|number| read(number, avoided))?;
            if !totals.uses_every_word() {
                break;
            }
        }
    }
    let coder = VideoCoder::new(totals)?;
    let mut new_header = header.clone();
    new_header.set_tree_memory(coder.memory());

    let coded = |number| {
        let (packet, words) = read(number, avoided)?;
        Ok(Packet { video: coder.encode(&header, &words).into(), ..packet })
    };
    write(new_header, coder.tree_section(), &coded, new_tracks, out)
}

/// Counts the symbols of all the packets, on all cores.
fn count_symbols(
    header: &Header,
    packets: PacketSource<(Packet, Vec<u16>)>,
) -> Result<SymbolCounts> {
    let threads = parallel::cores().min(8);
    let counted = parallel::map(threads, |thread| -> Result<SymbolCounts> {
        let mut counts = SymbolCounts::new();
        for number in (thread..header.packets()).step_by(threads) {
            counts.count(header, &packets(number)?.1);
        }
        Ok(counts)
    });
    let mut totals = SymbolCounts::new();
    for counts in counted {
        totals = totals.merge(counts?);
    }
    Ok(totals)
}

/// Writes a movie whose video is coded already. `new_tracks` replace the packets' own chunks.
pub fn write(
    mut header: Header,
    trees: &TreeSection,
    packets: PacketSource<Packet>,
    new_tracks: &[TrackData],
    out: &mut dyn Output,
) -> Result<()> {
    let count = header.packets();
    let mut largest_chunks = [0; TRACKS];
    out.seek(SeekFrom::Start(first_packet_offset(&header, trees)))?;

    let mut sizes = Vec::new();
    let mut masks = Vec::new();
    let batch = batch_len(&header);
    for first in (0..count).step_by(batch) {
        let assembled = parallel::map(batch.min(count - first), |n| -> Result<_> {
            let mut packet = packets(first + n)?;
            let is_ring_packet = first + n >= header.frames;
            for track in new_tracks {
                if !is_ring_packet {
                    packet.audio[track.number] = track.chunk(first + n)?;
                } else if !track.keeps_ring_chunk {
                    packet.audio[track.number] = None;
                }
            }
            Ok((assemble(&packet)?, packet.flags, decoded_lens(&header, &packet)?))
        });
        for packet in assembled {
            let ((bytes, mask), flags, lens) = packet?;
            largest_chunks = std::array::from_fn(|track| lens[track].max(largest_chunks[track]));
            sizes.put_u32_le(bytes.len() as u32 | u32::from(flags));
            masks.push(mask);
            out.write_all(&bytes)?;
        }
    }
    header.set_largest_chunks(largest_chunks);
    write_start(header, &sizes, &masks, trees, out)
}

/// Writes `old` with other trees, and with the packets whose `numbers` ascend replaced. The packets
/// between those are copied in long ranges, and never read.
pub fn write_patched(
    header: Header,
    trees: &TreeSection,
    old: &Movie,
    numbers: &[usize],
    packets: PacketSource<Packet>,
    out: &mut dyn Output,
) -> Result<()> {
    let (mut sizes, mut masks) = old.packet_tables();
    out.seek(SeekFrom::Start(first_packet_offset(&header, trees)))?;
    let mut next = 0;
    for batch in numbers.chunks(batch_len(&header)) {
        let coded = parallel::map(batch.len(), |n| packets(batch[n]));
        for (&number, packet) in batch.iter().zip(coded) {
            let packet = packet?;
            let (bytes, mask) = assemble(&packet)?;
            let size = bytes.len() as u32 | u32::from(packet.flags);
            sizes[4 * number..][..4].copy_from_slice(&size.to_le_bytes());
            masks[number] = mask;
            out.write_blob(&old.packet_range(next..number))?;
            out.write_all(&bytes)?;
            next = number + 1;
        }
    }
    out.write_blob(&old.packet_range(next..header.packets()))?;
    write_start(header, &sizes, &masks, trees, out)
}

/// Returns the number of packets that are coded at a time.
fn batch_len(header: &Header) -> usize {
    (BATCH_PIXELS / (header.width * header.height)).clamp(1, 256)
}

fn first_packet_offset(header: &Header, trees: &TreeSection) -> u64 {
    (HEADER_BYTES + header.packets() * TABLE_BYTES_PER_PACKET + trees.stored_len()) as u64
}

/// Goes back and writes all that comes before the packets, since it depends on their sizes.
fn write_start(
    mut header: Header,
    sizes: &[u8],
    masks: &[u8],
    trees: &TreeSection,
    out: &mut dyn Output,
) -> Result<()> {
    header.set_tree_bytes(trees.stored_len() as u32);
    out.rewind()?;
    Ok(out.write_all(&[&header.to_bytes(), sizes, masks, &trees.to_bytes(sizes)].concat())?)
}

/// Returns the decoded length of each of a packet's audio chunks, since the games' player sizes its
/// buffers from the largest. A chunk that we cannot read counts as the header's stated maximum.
fn decoded_lens(header: &Header, packet: &Packet) -> Result<[u32; TRACKS]> {
    let mut lens = [0; TRACKS];
    for (number, body) in packet.audio.iter().enumerate() {
        let Some(body) = body else { continue };
        lens[number] = header.largest_chunk(number);
        if let Some(track) = header.track(number)
            && let Some(chunk) = AudioChunk::read(body.clone(), track).ok_unless_system()?
        {
            lens[number] = chunk.len as u32;
        }
    }
    Ok(lens)
}

/// Returns a packet's bytes, and the mask that says which chunks it has.
fn assemble(packet: &Packet) -> Result<(Vec<u8>, u8)> {
    let mut bytes = Vec::new();
    let mut mask = 0;
    if let Some(palette) = &packet.palette {
        palette.write_to(&mut bytes)?;
        mask |= HAS_PALETTE;
    }
    for (track, chunk) in packet.audio.iter().enumerate() {
        if let Some(chunk) = chunk {
            bytes.put_u32_le(chunk.len() as u32 + 4);
            chunk.write_to(&mut bytes)?;
            mask |= audio_bit(track);
        }
    }
    packet.video.write_to(&mut bytes)?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    Ok((bytes, mask))
}
