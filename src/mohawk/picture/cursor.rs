//! Converts Macintosh cursors to and from PNG files. A plain cursor has 16x16 bits of image, as
//! many of mask, and a hot spot. A long one can add colours, and is read-only.
//!
//! See "Cursors" in docs/formats.md.

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::media::file_info::FileInfo;
use crate::media::picture::{Palette, Picture};
use crate::media::png_read::{self, DecodedPng};
use crate::media::{Asset, color_error, matching};
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template};
use crate::mohawk::round_trip::RoundTrip;

const SIDE: usize = 16;
const PLANE_BYTES: usize = SIDE * SIDE / 8;
const STORED_BYTES: u64 = 68;
const MAX_COLOR_CURSOR_BYTES: usize = 1 << 14;
/// A long cursor holds a plain one at this offset.
const PLAIN_CURSOR_AT: u64 = 20;
/// The top bits of a pixel map's row length are flags.
const STRIDE_MASK: usize = 0x3fff;
const MONOCHROME: u16 = 0x8000;
const COLOR: u16 = 0x8001;
/// This gives the mask bit and the image bit of each palette index: transparent, white, black, and
/// inverting the screen.
const BITS: [(u8, u8); 4] = [(0, 0), (1, 0), (1, 1), (0, 1)];

/// Converts `CURS` and `tCUR` resources.
pub struct CursorCodec;

/// Returns the colours of a plain cursor, in the order of [`BITS`].
fn palette() -> Palette {
    Palette::opaque(vec![[0; 3], [255; 3], [0; 3], [255, 0, 255]]).with_transparency()
}

/// Decodes a plain or a long cursor.
fn picture(stored: &Blob) -> Result<Picture> {
    let len = stored.len();
    if len > STORED_BYTES {
        return long_cursor_picture(stored);
    }
    ensure!(len == STORED_BYTES, damaged, "a cursor has {STORED_BYTES} bytes, not {len}");
    let bytes = stored.bytes()?;
    let bit =
        |plane: usize, pixel: usize| bytes[plane * PLANE_BYTES + pixel / 8] >> (7 - pixel % 8) & 1;
    let index = |pixel| BITS.iter().position(|&bits| bits == (bit(1, pixel), bit(0, pixel)));
    let pixels = (0..SIDE * SIDE).filter_map(index).map(|index| index as u8).collect();
    Ok(Picture::new(SIDE, SIDE, pixels, Some(palette())))
}

/// Decodes a long cursor, whose mask is that of the plain cursor inside it. Index 0 of the result
/// is transparent, and the colours in use follow.
fn long_cursor_picture(stored: &Blob) -> Result<Picture> {
    let bytes = stored.read(0, MAX_COLOR_CURSOR_BYTES)?;
    let mut header = Reader::new(&bytes);
    let kind = header.u16()?;
    let map_at = header.u32()? as usize + 4;
    let pixels_at = header.u32()? as usize;
    ensure!(
        matches!(kind, MONOCHROME | COLOR),
        damaged,
        "it has {} bytes, not {STORED_BYTES}, and is no colour cursor",
        stored.len()
    );
    let plain = picture(&stored.slice(PLAIN_CURSOR_AT..PLAIN_CURSOR_AT + STORED_BYTES))?;
    if kind == MONOCHROME {
        return Ok(plain);
    }

    let field = |at| Reader::at(&bytes, map_at + at).u16().map(usize::from);
    let stride = field(0)? & STRIDE_MASK;
    let depth = field(28)?;
    let top = field(2)?;
    let left = field(4)?;
    let bottom = field(6)?;
    let right = field(8)?;
    let size = [right.wrapping_sub(left), bottom.wrapping_sub(top)];
    let is_possible =
        size == [SIDE; 2] && matches!(depth, 1 | 2 | 4 | 8) && stride * 8 >= SIDE * depth;
    ensure!(is_possible, damaged, "its pixel map is not a cursor's");
    let mut reader = Reader::at(&bytes, pixels_at);
    let rows = reader.take(SIDE * stride)?;
    reader.take(6)?;
    let count = usize::from(reader.u16()?) + 1;
    let table = reader.list(count, |reader| Ok((reader.u16()?, reader.array::<6>()?)))?;

    let mut colors = vec![[0; 3]];
    let indices = rows.chunks(stride).flat_map(|row| png_read::unpack(row, depth, SIDE));
    let mut pixels = Vec::new();
    for (index, &plain_index) in indices.zip(&plain.pixels) {
        let (mask, _) = BITS[usize::from(plain_index)];
        if mask == 0 {
            pixels.push(0);
            continue;
        }
        // An entry is found by its place if need be, since some tables leave every index at 0.
        let entry = table.iter().find(|(own, _)| *own == u16::from(index));
        let Some((_, rgb)) = entry.or(table.get(usize::from(index))) else {
            return Err(Error::damaged(format_args!("its colour table lacks index {index}")));
        };
        let color = [rgb[0], rgb[2], rgb[4]];
        let new_index = match colors[1..].iter().position(|known| *known == color) {
            Some(at) => at + 1,
            None => {
                colors.push(color);
                colors.len() - 1
            }
        };
        ensure!(new_index <= 255, unsupported, "it has over 255 colours");
        pixels.push(new_index as u8);
    }
    Ok(Picture::new(SIDE, SIDE, pixels, Some(Palette::padded(colors).with_transparency())))
}

/// Encodes a plain cursor. Its hot spot is the old cursor's, or else the top left corner.
fn store(pixels: &[u8], old: Option<&Blob>) -> Blob {
    let mut planes = vec![0; 2 * PLANE_BYTES];
    for (pixel, &index) in pixels.iter().enumerate() {
        let (mask, image) = BITS[usize::from(index)];
        planes[pixel / 8] |= image << (7 - pixel % 8);
        planes[PLANE_BYTES + pixel / 8] |= mask << (7 - pixel % 8);
    }
    let hot_spot = old.map_or(vec![0; 4].into(), |old| old.after(2 * PLANE_BYTES as u64));
    Blob::join([planes.into(), hot_spot])
}

impl Codec for CursorCodec {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        let info = FileInfo::picture(picture(stored)?.picture_info(), false);
        Ok(Inspection::File(if stored.len() > STORED_BYTES { info.read_only() } else { info }))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::Picture(picture(stored)?.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        let saved = DecodedPng::read(saved)?;
        let width = saved.width;
        let height = saved.height;
        ensure!(
            (width, height) == (SIDE, SIDE),
            invalid,
            "a cursor is 16x16, not {width}x{height}"
        );
        color_error::check_alpha(&saved, true, saving.warnings);
        let (pixels, error) = matching::by_color(&saved, &palette(), None);
        error.report("outside the palette", saving.warnings);
        let stored = store(&pixels, saving.old);
        Picture::new(SIDE, SIDE, pixels, Some(palette())).check_read_back(picture(&stored))?;
        Ok(stored)
    }

    /// The PNG does not show the hot spot.
    fn has_hidden_fields(&self) -> bool {
        true
    }

    fn template(&self, stored: &Blob) -> Result<Template> {
        if stored.len() > STORED_BYTES {
            return Ok(Template::None);
        }
        Ok(Template::Blank(store(&[], Some(stored))))
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        let pixels = picture(stored)?.pixels;
        if stored.len() > STORED_BYTES {
            return Ok(RoundTrip::Decoded);
        }
        RoundTrip::of(&store(&pixels, Some(stored)), stored)
    }
}
