//! Macintosh cursors: 16x16 bits of image, as many of mask, and a hot spot.

use super::codec::{Codec, Likeness, Saving, Shape};
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::media::picture::{Palette, Picture};
use crate::media::png_read::Painting;
use crate::media::shape::FileShape;
use crate::media::{Asset, matching};

const SIDE: usize = 16;
const PLANE_BYTES: usize = SIDE * SIDE / 8;
const STORED_BYTES: u64 = 68;
/// The mask bit and image bit of each index: clear, white, black, and inverting the screen.
const BITS: [(u8, u8); 4] = [(0, 0), (1, 0), (1, 1), (0, 1)];

pub struct Cursor;

fn palette() -> Palette {
    Palette::opaque(vec![[0; 3], [255; 3], [0; 3], [255, 0, 255]]).with_transparency()
}

fn picture(stored: &Blob) -> Result<Picture> {
    let len = stored.len();
    ensure!(len == STORED_BYTES, damaged, "a cursor has {STORED_BYTES} bytes, not {len}");
    let bytes = stored.bytes()?;
    let bit =
        |plane: usize, pixel: usize| bytes[plane * PLANE_BYTES + pixel / 8] >> (7 - pixel % 8) & 1;
    let index = |pixel| BITS.iter().position(|&bits| bits == (bit(1, pixel), bit(0, pixel)));
    let pixels = (0..SIDE * SIDE).filter_map(index).map(|index| index as u8).collect();
    Ok(Picture::new(SIDE, SIDE, pixels, Some(palette())))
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
        Ok(Shape::File(FileShape::picture(picture(stored)?.outline(), false)))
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
        Likeness::of(&store(&picture(stored)?.pixels, Some(stored)), stored)
    }
}
