//! Audio chunks. Each starts afresh, so sound can be read from anywhere without any video.

use super::bits::BitReader;
use super::header::Track;
use super::huffman::Table;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};

/// FFmpeg's limit, which only damage passes.
pub(super) const LARGEST_CHUNK: u64 = (1 << 24) - 1;

type ByteTable = Table<9>;

/// A chunk whose length is known and whose samples have not been read.
#[derive(Clone)]
pub struct AudioChunk {
    track: Track,
    data: Blob,
    /// Decoded bytes.
    pub len: u64,
}

impl AudioChunk {
    pub(super) fn read(body: Blob, track: Track) -> Result<Self> {
        if !track.compressed || body.is_empty() {
            return Ok(Self { track, len: body.len(), data: body });
        }
        let head = body.read(0, 5)?;
        let mut head = Reader::new(&head);
        let (stated, flags) = (u64::from(head.u32_le()?), head.u8().unwrap_or(0));
        let len = if flags & 1 == 0 { 0 } else { stated };
        let form = track.form;
        let agrees = (flags & 2 != 0, flags & 4 != 0) == (form.channels == 2, form.bits == 16);
        ensure!(len == 0 || agrees, damaged, "an audio chunk is not {form} like its track");
        ensure!(
            len <= LARGEST_CHUNK,
            damaged,
            "an audio chunk states {len} bytes, over the limit of 16 MiB"
        );
        Ok(Self { track, data: body.after(4), len })
    }

    /// Appends the samples. Returns how many bytes had to be made up because the bits ran out.
    pub fn decode(&self, out: &mut Vec<u8>) -> Result<usize> {
        let data = self.data.bytes()?;
        if self.len == 0 {
            return Ok(0);
        } else if !self.track.compressed {
            out.extend_from_slice(&data);
            return Ok(0);
        }
        let mut bits = BitReader::new(&data);
        bits.number(3);
        let (start, len, form) = (out.len(), self.len as usize, self.track.form);
        out.resize(start + len.next_multiple_of(form.frame_bytes()), 0);
        let made_up = match (form.bits, form.channels) {
            (8, 1) => decode::<1, 1>(bits, &mut out[start..]),
            (8, _) => decode::<1, 2>(bits, &mut out[start..]),
            (_, 1) => decode::<2, 2>(bits, &mut out[start..]),
            (_, _) => decode::<2, 4>(bits, &mut out[start..]),
        };
        out.truncate(start + len);
        made_up
    }
}

/// Decodes frames of `FRAME` bytes, whose samples have `SAMPLE` bytes.
fn decode<const SAMPLE: usize, const FRAME: usize>(
    mut bits: BitReader,
    out: &mut [u8],
) -> Result<usize> {
    let trees: Vec<ByteTable> =
        (0..FRAME).map(|_| Table::read_bytes(&mut bits)).collect::<Result<_>>()?;
    let trees: [&ByteTable; FRAME] = std::array::from_fn(|n| &trees[n]);
    // The first frame is stored backwards: right before left, high before low.
    let mut last = [0; FRAME];
    last.iter_mut().rev().for_each(|byte| *byte = bits.number(8) as u8);
    ensure!(!bits.overran(), damaged, "an audio chunk ends before its first sample");

    let frames = out.as_chunks_mut::<FRAME>().0;
    frames[0] = last;
    for at in 1..frames.len() {
        bits.refill();
        for n in (0..FRAME).step_by(SAMPLE) {
            let low = u32::from(last[n]) + trees[n].lookup(&mut bits);
            last[n] = low as u8;
            if SAMPLE == 2 {
                last[n + 1] =
                    (u32::from(last[n + 1]) + trees[n + 1].lookup(&mut bits) + (low >> 8)) as u8;
            }
        }
        if bits.overran() {
            let held = frames[at - 1];
            frames[at..].fill(held);
            return Ok((frames.len() - at) * FRAME);
        }
        frames[at] = last;
    }
    Ok(0)
}
