//! Reads and writes uncompressed Windows bitmaps of 8 or 24 bits.
//!
//! See "Myst" in docs/formats.md.

use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::picture::{Palette, Picture, PictureInfo, Rgb};
use crate::mohawk::picture::bitmap::swap_red_and_blue;

pub const HEADER_BYTES: usize = 54;

// These are the offsets of the header's fields.
const FILE_LEN: usize = 2;
const PIXELS_AT: usize = 10;
const INFO_LEN: usize = 14;
const WIDTH: usize = 18;
const HEIGHT: usize = 22;
const PLANES_AND_BITS: usize = 26;
const COMPRESSION: usize = 30;
const PIXEL_BYTES: usize = 34;
const ENTRIES: usize = 46;

/// Says where a bitmap file's palette and pixels lie.
pub struct BmpLayout {
    picture_info: PictureInfo,
    is_top_down: bool,
    palette_at: usize,
    /// The palette has this many colours.
    entries: usize,
    pixels_at: usize,
}

impl BmpLayout {
    /// Reads and checks the header. `head` is the start of a file of `len` bytes.
    pub fn read(head: &[u8], len: u64) -> Result<Self> {
        ensure!(head.starts_with(b"BM"), damaged, "it does not hold a Windows bitmap");
        let field = |at| Reader::at(head, at).u32_le().map(|value| value as usize);
        let bits = field(PLANES_AND_BITS)? >> 16;
        let compression = field(COMPRESSION)?;
        let info_len = field(INFO_LEN)?;
        ensure!(
            matches!((bits, compression, info_len), (8 | 24, 0, 40..=124)),
            unsupported,
            "a bitmap of {bits} bits, compression {compression} and a {info_len}-byte header is not converted"
        );
        let signed_height = field(HEIGHT)? as i32;
        let width = field(WIDTH)?;
        let height = signed_height.unsigned_abs() as usize;
        limits::check_picture(width, height)?;
        let layout = Self {
            picture_info: PictureInfo {
                entries: if bits == 8 { Some(256) } else { None },
                ..PictureInfo::indexed(width, height)
            },
            is_top_down: signed_height < 0,
            palette_at: INFO_LEN + info_len,
            entries: match field(ENTRIES)? {
                _ if bits == 24 => 0,
                0 => 256,
                stated => stated,
            },
            pixels_at: field(PIXELS_AT)?,
        };
        let fits = layout.entries <= 256
            && layout.palette_end() <= layout.pixels_at
            && layout.pixels_end() as u64 <= len;
        ensure!(
            fits,
            damaged,
            "{len} bytes do not hold the palette and the {width}x{height} pixels that it states"
        );
        Ok(layout)
    }

    pub fn picture_info(&self) -> PictureInfo {
        self.picture_info
    }

    /// Returns the colours of the palette, from the start of the file that this layout was read from.
    pub fn colors(&self, head: &[u8]) -> Vec<Rgb> {
        let entries = head.get(self.palette_at..self.palette_end()).unwrap_or_default();
        entries.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect()
    }

    pub fn palette_end(&self) -> usize {
        self.palette_at + 4 * self.entries
    }

    /// Returns whether the pixels come right after the palette.
    pub fn has_no_gap(&self) -> bool {
        self.pixels_at == self.palette_end()
    }

    fn pixels_end(&self) -> usize {
        self.pixels_at + stride(&self.picture_info) * self.picture_info.height
    }

    /// Decodes the file that this layout was read from.
    pub fn picture(&self, file: &[u8]) -> Result<Picture> {
        let rows = file[self.pixels_at..self.pixels_end()].chunks(stride(&self.picture_info));
        let mut rows: Vec<_> = rows.map(|row| &row[..self.picture_info.row_bytes()]).collect();
        if !self.is_top_down {
            rows.reverse();
        }
        let mut pixels = rows.concat();
        let palette = if self.picture_info.entries.is_some() {
            let palette = Palette::padded(self.colors(file));
            palette.check_defined(&pixels)?;
            Some(palette)
        } else {
            swap_red_and_blue(&mut pixels);
            None
        };
        Ok(Picture::new(self.picture_info.width, self.picture_info.height, pixels, palette))
    }

    /// Returns `file` with another picture of the same depth. Its other bytes stay as they were, but
    /// its rows always run upwards, since ScummVM refuses the other order.
    pub fn encode_with(&self, file: &[u8], picture: &Picture) -> Vec<u8> {
        let mut out = file[..self.palette_end()].to_vec();
        if let Some(palette) = &picture.palette {
            out.resize(self.palette_at + 4 * 256, 0);
            for (entry, &[red, green, blue]) in
                out[self.palette_at..].chunks_mut(4).zip(&palette.colors)
            {
                entry[..3].copy_from_slice(&[blue, green, red]);
            }
            if self.entries < 256 {
                set(&mut out, ENTRIES, 256);
            }
        }
        out.extend(&file[self.palette_end()..self.pixels_at]);

        let pixels_at = out.len();
        let rows: Vec<_> = picture.rows().collect();
        for row in rows.into_iter().rev() {
            let start = out.len();
            out.extend(row);
            if picture.palette.is_none() {
                swap_red_and_blue(&mut out[start..]);
            }
            out.resize(start + stride(&picture.picture_info()), 0);
        }
        let pixel_bytes = out.len() - pixels_at;
        out.extend(&file[self.pixels_end()..]);

        if out.len() != file.len() || pixels_at != self.pixels_at {
            let file_len = out.len();
            set(&mut out, FILE_LEN, file_len);
            set(&mut out, PIXELS_AT, pixels_at);
            set(&mut out, PIXEL_BYTES, pixel_bytes);
        }
        set(&mut out, WIDTH, picture.width);
        set(&mut out, HEIGHT, picture.height);
        out
    }
}

/// Adds `shift` to the offset of the pixels that the header at the start of `file` states.
pub fn shift_pixel_offset(file: &mut [u8], shift: isize) {
    if let Ok(offset) = Reader::at(file, PIXELS_AT).u32_le() {
        set(file, PIXELS_AT, (offset as usize).wrapping_add_signed(shift));
    }
}

/// Returns a file of one pixel, for a new picture to replace.
pub fn blank(is_indexed: bool) -> Vec<u8> {
    let bits = if is_indexed { 8 } else { 24 };
    let pixels_at = HEADER_BYTES + if is_indexed { 4 * 256 } else { 0 };
    let mut file = b"BM".to_vec();
    file.resize(pixels_at + 4, 0);
    for (at, value) in [
        (FILE_LEN, file.len()),
        (PIXELS_AT, pixels_at),
        (INFO_LEN, 40),
        (WIDTH, 1),
        (HEIGHT, 1),
        (PLANES_AND_BITS, bits << 16 | 1),
    ] {
        set(&mut file, at, value);
    }
    file
}

fn stride(picture_info: &PictureInfo) -> usize {
    picture_info.row_bytes().next_multiple_of(4)
}

/// Writes a 32-bit field of the header.
fn set(file: &mut [u8], at: usize, value: usize) {
    file[at..][..4].copy_from_slice(&(value as u32).to_le_bytes());
}
