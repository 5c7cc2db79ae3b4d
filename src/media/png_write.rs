//! PNG output. The mount's files use stored deflate blocks, so their size needs no decoding.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::picture::{Outline, Picture};
use crate::bytes::Put;

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const BLOCK: usize = 0xffff;
const CHUNK_OVERHEAD: usize = 12;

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

fn stream_len(outline: &Outline) -> usize {
    let filtered = (outline.row_bytes() + 1) * outline.height;
    2 + filtered.div_ceil(BLOCK) * 5 + filtered + 4
}

pub fn stored(picture: &Picture) -> Vec<u8> {
    let mut out = Vec::with_capacity(stored_len(&picture.outline()) as usize);
    put_start(&mut out, picture);
    put_chunk(&mut out, b"IDAT", |out| put_stream(out, picture));
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// A compressed PNG with the same chunks. Row filters would only hurt dithered indices.
pub fn compact(picture: &Picture) -> Vec<u8> {
    let mut out = Vec::new();
    put_start(&mut out, picture);
    put_chunk(&mut out, b"IDAT", |out| {
        let mut stream = ZlibEncoder::new(out, Compression::new(3));
        let rows = picture.rows().flat_map(|row| [&[0][..], row]).collect::<Vec<_>>().concat();
        stream
            .write_all(&rows)
            .and_then(|()| stream.try_finish())
            .expect("a vector takes every write");
    });
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// Everything before the pixels.
fn put_start(out: &mut Vec<u8>, picture: &Picture) {
    out.extend(SIGNATURE);
    put_chunk(out, b"IHDR", |out| {
        out.put_u32(picture.width as u32);
        out.put_u32(picture.height as u32);
        out.extend([8, if picture.palette.is_some() { 3 } else { 2 }, 0, 0, 0]);
    });
    if let Some(palette) = &picture.palette {
        put_chunk(out, b"PLTE", |out| out.extend(palette.colors.as_flattened()));
        if palette.transparent {
            put_chunk(out, b"tRNS", |out| out.push(0));
        }
    }
    if picture.tall_pixels {
        put_chunk(out, b"pHYs", |out| out.extend([0, 0, 0, 2, 0, 0, 0, 1, 0]));
    }
}

fn put_chunk(out: &mut Vec<u8>, tag: &[u8; 4], body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.put_u32(0);
    out.extend(tag);
    body(out);
    let len = (out.len() - start - 8) as u32;
    out[start..][..4].copy_from_slice(&len.to_be_bytes());
    out.put_u32(crc32fast::hash(&out[start + 4..]));
}

/// A zlib stream of unfiltered rows.
fn put_stream(out: &mut Vec<u8>, picture: &Picture) {
    out.extend([0x78, 0x01]);
    let mut checksum = simd_adler32::Adler32::new();
    let mut left = picture.pixels.len() + picture.height;
    let mut pieces = picture.rows().flat_map(|row| [&[0][..], row]);
    let mut piece: &[u8] = &[];
    while left > 0 {
        let len = left.min(BLOCK);
        left -= len;
        out.push(u8::from(left == 0));
        out.put_u16_le(len as u16);
        out.put_u16_le(!(len as u16));
        let start = out.len();
        loop {
            let (fits, rest) = piece.split_at(piece.len().min(start + len - out.len()));
            out.extend_from_slice(fits);
            piece = rest;
            if out.len() == start + len {
                break;
            }
            piece = pieces.next().expect("the rows hold every byte that was counted");
        }
        checksum.write(&out[start..]);
    }
    out.put_u32(checksum.finish());
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::media::picture::Palette;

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
