//! Macintosh cursors: 16x16 bits of image, as many of mask, and a hot spot. Longer ones add colour.

use super::codec::{Codec, Likeness, Saving, Shape};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::media::picture::{Palette, Picture};
use crate::media::png_read::{self, Painting};
use crate::media::shape::FileShape;
use crate::media::{Asset, matching};

const SIDE: usize = 16;
const PLANE_BYTES: usize = SIDE * SIDE / 8;
const STORED_BYTES: u64 = 68;
const LONGEST_COLOR_CURSOR: usize = 1 << 14;
const MONOCHROME: u16 = 0x8000;
const COLOR: u16 = 0x8001;
/// The mask bit and image bit of each index: clear, white, black, and inverting the screen.
const BITS: [(u8, u8); 4] = [(0, 0), (1, 0), (1, 1), (0, 1)];

pub struct Cursor;

fn palette() -> Palette {
    Palette::opaque(vec![[0; 3], [255; 3], [0; 3], [255, 0, 255]]).with_transparency()
}

fn picture(stored: &Blob) -> Result<Picture> {
    let len = stored.len();
    if len > STORED_BYTES {
        return long_form(stored);
    }
    ensure!(len == STORED_BYTES, damaged, "a cursor has {STORED_BYTES} bytes, not {len}");
    let bytes = stored.bytes()?;
    let bit =
        |plane: usize, pixel: usize| bytes[plane * PLANE_BYTES + pixel / 8] >> (7 - pixel % 8) & 1;
    let index = |pixel| BITS.iter().position(|&bits| bits == (bit(1, pixel), bit(0, pixel)));
    let pixels = (0..SIDE * SIDE).filter_map(index).map(|index| index as u8).collect();
    Ok(Picture::new(SIDE, SIDE, pixels, Some(palette())))
}

/// The plain cursor inside it gives the mask. Entry 0 is see-through, and the colours in use follow.
fn long_form(stored: &Blob) -> Result<Picture> {
    let bytes = stored.read(0, LONGEST_COLOR_CURSOR)?;
    let mut header = Reader::new(&bytes);
    let (kind, map_at, pixels_at) =
        (header.u16()?, header.u32()? as usize + 4, header.u32()? as usize);
    ensure!(
        matches!(kind, MONOCHROME | COLOR),
        damaged,
        "it has {} bytes, not {STORED_BYTES}, and is no colour cursor",
        stored.len()
    );
    let plain = picture(&stored.slice(20..20 + STORED_BYTES))?;
    if kind == MONOCHROME {
        return Ok(plain);
    }

    let field = |at| Reader::at(&bytes, map_at + at).u16().map(usize::from);
    let (stride, depth) = (field(0)? & 0x3fff, field(28)?);
    let size = [field(8)?.wrapping_sub(field(4)?), field(6)?.wrapping_sub(field(2)?)];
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
    let pixels = indices.zip(&plain.pixels).map(|(index, &plain)| {
        if BITS[usize::from(plain)].0 == 0 {
            return Ok(0);
        }
        // Some tables leave every entry's own index at 0.
        let entry = table
            .iter()
            .find(|(own, _)| *own == u16::from(index))
            .or(table.get(usize::from(index)));
        let (_, rgb) = entry
            .ok_or_else(|| Error::damaged(format_args!("its colour table lacks index {index}")))?;
        let color = [rgb[0], rgb[2], rgb[4]];
        let known = colors[1..].iter().position(|known| *known == color);
        colors.extend(known.is_none().then_some(color));
        u8::try_from(known.map_or(colors.len() - 1, |at| at + 1))
            .map_err(|_| Error::unsupported("it has over 255 colours"))
    });
    let pixels = pixels.collect::<Result<_>>()?;
    Ok(Picture::new(SIDE, SIDE, pixels, Some(Palette::filled_up(colors).with_transparency())))
}

/// The hot spot is the old cursor's, or else the top left corner.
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

impl Codec for Cursor {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        let shape = FileShape::picture(picture(stored)?.outline(), false);
        Ok(Shape::File(if stored.len() > STORED_BYTES { shape.read_only() } else { shape }))
    }

    fn decode(&self, stored: &Blob, _: &Palette) -> Result<Asset> {
        Ok(Asset::Picture(picture(stored)?.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        let saved = Painting::read(saved)?;
        let (width, height) = (saved.width, saved.height);
        ensure!(
            (width, height) == (SIDE, SIDE),
            invalid,
            "a cursor is 16x16, not {width}x{height}"
        );
        Ok(store(&matching::by_color(&saved, &palette(), None, saving.notes)?, saving.old))
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let pixels = picture(stored)?.pixels;
        if stored.len() > STORED_BYTES {
            return Ok(Likeness::Decoded);
        }
        Likeness::of(&store(&pixels, Some(stored)), stored)
    }
}
