//! Writes PNGs. Those that a mount serves use stored (uncompressed) deflate blocks, so that their
//! size is known without decoding the picture.

use std::cell::RefCell;
use std::ops::Range;

use flate2::{Compress, Compression, FlushCompress, Status};

use super::palette_digest;
use super::picture::{Palette, Picture, PictureInfo};
use crate::bytes::Put;

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The most bytes that a stored deflate block holds.
const MAX_BLOCK_BYTES: usize = 0xffff;
/// The bytes that a chunk's length, tag and checksum take.
pub(super) const CHUNK_OVERHEAD: usize = 12;

const COLOR_TYPE_RGB: u8 = 2;
const COLOR_TYPE_INDEXED: u8 = 3;
/// The body of a `pHYs` chunk for pixels that are twice as tall as they are wide.
const TALL_PIXELS: [u8; 9] = [0, 0, 0, 2, 0, 0, 0, 1, 0];
const ZLIB_HEADER: [u8; 2] = [0x78, 0x01];

/// Returns the length of the file that [`stored`] makes of such a picture.
pub fn stored_len(picture_info: &PictureInfo) -> u64 {
    const IHDR_BYTES: usize = 13;
    let chunk = |body: usize| body + CHUNK_OVERHEAD;
    let mut len = SIGNATURE.len() + chunk(IHDR_BYTES) + chunk(stream_len(picture_info)) + chunk(0);
    if let Some(entries) = picture_info.entries {
        len += chunk(entries * 3);
    }
    if picture_info.transparent {
        len += chunk(1);
    }
    if picture_info.tall_pixels {
        len += chunk(TALL_PIXELS.len());
    }
    if picture_info.has_palette_digest {
        len += chunk(palette_digest::BODY_BYTES);
    }
    len as u64
}

/// Returns the length of the zlib stream: its header, 5 bytes for each block, the rows with their
/// filter bytes, and the checksum.
pub(super) fn stream_len(picture_info: &PictureInfo) -> usize {
    let filtered = (picture_info.row_bytes() + 1) * picture_info.height;
    2 + filtered.div_ceil(MAX_BLOCK_BYTES) * 5 + filtered + 4
}

/// Returns an uncompressed PNG of the picture.
pub fn stored(picture: &Picture) -> Vec<u8> {
    stored_from_rows(&picture.picture_info(), picture.palette.as_ref(), |png| {
        picture.rows().for_each(|row| png.put(row))
    })
}

/// Returns an uncompressed PNG of the rows that `fill` puts, which must be all of them. It saves a
/// copy where the pixels are not laid out in rows.
pub fn stored_from_rows(
    picture_info: &PictureInfo,
    palette: Option<&Palette>,
    fill: impl FnOnce(&mut RowWriter),
) -> Vec<u8> {
    let mut out = Vec::with_capacity(stored_len(picture_info) as usize);
    put_start(&mut out, picture_info, palette);
    put_chunk(&mut out, b"IDAT", |out| put_stream(out, picture_info, fill));
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// Returns a compressed PNG with the same chunks as [`stored`] writes.
pub fn compact(picture: &Picture) -> Vec<u8> {
    let mut out = Vec::new();
    put_start(&mut out, &picture.picture_info(), picture.palette.as_ref());
    put_chunk(&mut out, b"IDAT", |out| put_compressed(out, picture));
    put_chunk(&mut out, b"IEND", |_| {});
    out
}

/// Appends the rows as a compressed zlib stream. They are not filtered, since filters only make
/// dithered indices compress worse.
pub(super) fn put_compressed(out: &mut Vec<u8>, picture: &Picture) {
    thread_local! {
        /// Each thread keeps its compressor. A new one for each picture would leave a hole of
        /// 250 KB in the heap, which small allocations then split.
        static COMPRESSOR: RefCell<Compress> = RefCell::new(Compress::new(Compression::new(3), true));
    }
    let rows = picture.rows().flat_map(|row| [&[0][..], row]).collect::<Vec<_>>().concat();
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.reset();
        loop {
            let rest = &rows[compressor.total_in() as usize..];
            out.reserve(rest.len() / 8 + 256);
            let status = compressor.compress_vec(rest, out, FlushCompress::Finish);
            if status.expect("any bytes can be compressed") == Status::StreamEnd {
                return;
            }
        }
    });
}

/// Appends the rows as an uncompressed zlib stream.
pub(super) fn put_stored(out: &mut Vec<u8>, picture: &Picture) {
    put_stream(out, &picture.picture_info(), |png| picture.rows().for_each(|row| png.put(row)));
}

/// Appends the signature and the chunks that come before the pixels.
pub(super) fn put_start(out: &mut Vec<u8>, picture_info: &PictureInfo, palette: Option<&Palette>) {
    out.extend(SIGNATURE);
    put_chunk(out, b"IHDR", |out| {
        out.put_u32(picture_info.width as u32);
        out.put_u32(picture_info.height as u32);
        let color_type = if palette.is_some() { COLOR_TYPE_INDEXED } else { COLOR_TYPE_RGB };
        out.extend([8, color_type, 0, 0, 0]);
    });
    if let Some(palette) = palette {
        put_chunk(out, b"PLTE", |out| out.extend(palette.colors.as_flattened()));
        if palette.transparent {
            put_chunk(out, b"tRNS", |out| out.push(0));
        }
        if let Some(id) = palette.shared_id {
            let body = palette_digest::body(id, &palette.colors);
            put_chunk(out, palette_digest::TAG, |out| out.extend(body));
        }
    }
    if picture_info.tall_pixels {
        put_chunk(out, b"pHYs", |out| out.extend(TALL_PIXELS));
    }
}

/// Appends a chunk whose body `body` writes, with its length and checksum.
pub(super) fn put_chunk(out: &mut Vec<u8>, tag: &[u8; 4], body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.put_u32(0);
    out.extend(tag);
    body(out);
    let len = (out.len() - start - 8) as u32;
    out[start..][..4].copy_from_slice(&len.to_be_bytes());
    out.put_u32(crc32fast::hash(&out[start + 4..]));
}

/// Appends an uncompressed zlib stream of the rows that `fill` puts.
fn put_stream(out: &mut Vec<u8>, picture_info: &PictureInfo, fill: impl FnOnce(&mut RowWriter)) {
    out.extend(ZLIB_HEADER);
    let left = (picture_info.row_bytes() + 1) * picture_info.height;
    let mut rows = RowWriter {
        block: out.len()..out.len(),
        out,
        left,
        checksum: simd_adler32::Adler32::new(),
    };
    fill(&mut rows);
    let checksum = rows.checksum.finish();
    out.put_u32(checksum);
}

/// A writer that cuts rows into stored deflate blocks.
pub struct RowWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The range of `out` that the current block's bytes will fill.
    block: Range<usize>,
    /// The number of bytes that later blocks will hold.
    left: usize,
    checksum: simd_adler32::Adler32,
}

impl RowWriter<'_> {
    /// Appends the next row, after the byte that says that it is not filtered.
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
        assert!(self.left > 0, "more rows than the picture has");
        let len = self.left.min(MAX_BLOCK_BYTES);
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
            width in 1..600usize, height in 1..300usize, format in 0..4u8, seed: u64,
        ) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let palette = Palette::opaque(vec![[1, 2, 3]; 256]);
            let palette = (format > 0).then(|| if format == 2 { palette.with_transparency() } else { palette });
            let mut pixels = vec![0; width * height * if format == 0 { 3 } else { 1 }];
            rng.fill(&mut pixels);
            let picture = Picture { width, height, pixels, palette, tall_pixels: format == 3 };

            let file = stored(&picture);
            prop_assert_eq!(file.len() as u64, stored_len(&picture.picture_info()));
            let mut decoder = png::Decoder::new(std::io::Cursor::new(&file));
            decoder.ignore_checksums(false);
            let mut decoded = vec![0; picture.pixels.len()];
            decoder.read_info().unwrap().next_frame(&mut decoded).unwrap();
            prop_assert_eq!(decoded, picture.pixels);
        }
    }
}
