//! PNG output. The mount's files use stored deflate blocks, so their size needs no decoding.

use std::io::Write;
use std::ops::Range;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::picture::{Outline, Palette, Picture};
use crate::bytes::Put;

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const BLOCK: usize = 0xffff;
pub(super) const CHUNK_OVERHEAD: usize = 12;

/// The length of what [`stored`] gives for such a picture.
pub fn stored_len(outline: &Outline) -> u64 {
    let chunks = [
        Some(13),
        outline.entries.map(|entries| entries * 3),
        outline.transparent.then_some(1),
        outline.tall_pixels.then_some(9),
        Some(stream_len(outline)),
        Some(0),
    ];
    let chunks: usize = chunks.into_iter().flatten().map(|body| body + CHUNK_OVERHEAD).sum();
    (SIGNATURE.len() + chunks) as u64
}

pub(super) fn stream_len(outline: &Outline) -> usize {
    let filtered = (outline.row_bytes() + 1) * outline.height;
    2 + filtered.div_ceil(BLOCK) * 5 + filtered + 4
}

pub fn stored(picture: &Picture) -> Vec<u8> {
    stored_from_rows(&picture.outline(), picture.palette.as_ref(), |png| {
        picture.rows().for_each(|row| png.put(row))
    })
}

/// The same for a picture that is not laid out in rows. `fill` must put them all.
pub fn stored_from_rows(
    outline: &Outline,
    palette: Option<&Palette>,
    fill: impl FnOnce(&mut Rows),
) -> Vec<u8> {
    let mut out = Vec::with_capacity(stored_len(outline) as usize);
    put_start(&mut out, outline, palette);
    put_chunk(&mut out, b"IDAT", |out| put_stream(out, outline, fill));
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// A compressed PNG with the same chunks.
pub fn compact(picture: &Picture) -> Vec<u8> {
    let mut out = Vec::new();
    put_start(&mut out, &picture.outline(), picture.palette.as_ref());
    put_chunk(&mut out, b"IDAT", |out| put_compressed(out, picture));
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// Row filters would only hurt dithered indices.
pub(super) fn put_compressed(out: &mut Vec<u8>, picture: &Picture) {
    let mut stream = ZlibEncoder::new(out, Compression::new(3));
    let rows = picture.rows().flat_map(|row| [&[0][..], row]).collect::<Vec<_>>().concat();
    stream.write_all(&rows).and_then(|()| stream.try_finish()).expect("a vector takes every write");
}

pub(super) fn put_stored(out: &mut Vec<u8>, picture: &Picture) {
    put_stream(out, &picture.outline(), |png| picture.rows().for_each(|row| png.put(row)));
}

/// Everything before the pixels.
pub(super) fn put_start(out: &mut Vec<u8>, outline: &Outline, palette: Option<&Palette>) {
    out.extend(SIGNATURE);
    put_chunk(out, b"IHDR", |out| {
        out.put_u32(outline.width as u32);
        out.put_u32(outline.height as u32);
        out.extend([8, if palette.is_some() { 3 } else { 2 }, 0, 0, 0]);
    });
    if let Some(palette) = palette {
        put_chunk(out, b"PLTE", |out| out.extend(palette.colors.as_flattened()));
        if palette.transparent {
            put_chunk(out, b"tRNS", |out| out.push(0));
        }
    }
    if outline.tall_pixels {
        put_chunk(out, b"pHYs", |out| out.extend([0, 0, 0, 2, 0, 0, 0, 1, 0]));
    }
}

pub(super) fn put_chunk(out: &mut Vec<u8>, tag: &[u8; 4], body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.put_u32(0);
    out.extend(tag);
    body(out);
    let len = (out.len() - start - 8) as u32;
    out[start..][..4].copy_from_slice(&len.to_be_bytes());
    out.put_u32(crc32fast::hash(&out[start + 4..]));
}

/// A zlib stream of unfiltered rows.
fn put_stream(out: &mut Vec<u8>, outline: &Outline, fill: impl FnOnce(&mut Rows)) {
    out.extend([0x78, 0x01]);
    let left = (outline.row_bytes() + 1) * outline.height;
    let mut rows =
        Rows { block: out.len()..out.len(), out, left, checksum: simd_adler32::Adler32::new() };
    fill(&mut rows);
    let checksum = rows.checksum.finish();
    out.put_u32(checksum);
}

/// Cuts rows into stored blocks.
pub struct Rows<'a> {
    out: &'a mut Vec<u8>,
    /// Where the current block's bytes go.
    block: Range<usize>,
    /// The bytes for later blocks.
    left: usize,
    checksum: simd_adler32::Adler32,
}

impl Rows<'_> {
    pub fn put(&mut self, row: &[u8]) {
        for mut piece in [&[0], row] {
            while !piece.is_empty() {
                if self.out.len() == self.block.end {
                    self.start_block();
                }
                let (fits, rest) = piece.split_at(piece.len().min(self.block.end - self.out.len()));
                self.out.extend_from_slice(fits);
                piece = rest;
                if self.out.len() == self.block.end {
                    self.checksum.write(&self.out[self.block.clone()]);
                }
            }
        }
    }

    fn start_block(&mut self) {
        assert!(self.left > 0, "more rows than the outline has");
        let len = self.left.min(BLOCK);
        self.left -= len;
        self.out.push(u8::from(self.left == 0));
        self.out.put_u16_le(len as u16);
        self.out.put_u16_le(!(len as u16));
        self.block = self.out.len()..self.out.len() + len;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(60))]

        #[test]
        fn the_size_is_as_announced_and_another_decoder_agrees(
            width in 1..600usize, height in 1..300usize, form in 0..4u8, seed: u64,
        ) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let palette = Palette::opaque(vec![[1, 2, 3]; 256]);
            let palette = (form > 0).then(|| if form == 2 { palette.with_transparency() } else { palette });
            let mut pixels = vec![0; width * height * if form == 0 { 3 } else { 1 }];
            rng.fill(&mut pixels);
            let picture = Picture { width, height, pixels, palette, tall_pixels: form == 3 };

            let file = stored(&picture);
            prop_assert_eq!(file.len() as u64, stored_len(&picture.outline()));
            let mut decoder = png::Decoder::new(std::io::Cursor::new(&file));
            decoder.ignore_checksums(false);
            let mut decoded = vec![0; picture.pixels.len()];
            decoder.read_info().unwrap().next_frame(&mut decoded).unwrap();
            prop_assert_eq!(decoded, picture.pixels);
        }
    }
}
