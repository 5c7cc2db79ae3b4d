//! Writes animated PNGs. One can be far larger than its sprites, so its frames are drawn only when
//! they are read.

use std::sync::Arc;

use super::picture::{Area, Palette, Picture, PictureInfo};
use super::png_write::{self, CHUNK_OVERHEAD, put_chunk};
use crate::blob::{Blob, ReadAt};
use crate::bytes::Put;
use crate::error::Result;

/// The length of a frame control chunk.
const FCTL_BYTES: usize = 26 + CHUNK_OVERHEAD;
/// The length of the animation control chunk.
const ACTL_BYTES: usize = 8 + CHUNK_OVERHEAD;
const DISPOSE_OP_BACKGROUND: u8 = 1;
const BLEND_OP_SOURCE: u8 = 0;

/// The position of each frame, on the canvas and in the served file.
pub struct AnimationLayout {
    palette: Palette,
    frames_per_second: u16,
    areas: Vec<Area>,
    /// The offset in the served file at which each frame's chunks end.
    ends: Vec<u64>,
}

impl AnimationLayout {
    /// Lays out frames that each draw on their area in `drawn`, or on nothing. The canvas is just
    /// large enough for them all.
    pub fn new(drawn: &[Option<Area>], palette: Palette, frames_per_second: u16) -> Self {
        let one_pixel = |left, top| Area::new(left, top, 1, 1);
        let canvas = drawn.iter().flatten().copied().reduce(Area::union).unwrap_or(one_pixel(0, 0));
        // The first frame is also the still picture, which must fill the canvas.
        let later =
            drawn.iter().skip(1).map(|area| area.unwrap_or(one_pixel(canvas.left, canvas.top)));
        let areas = std::iter::once(canvas).chain(later).collect();
        let mut layout = Self { palette, frames_per_second, areas, ends: Vec::new() };

        let mut end =
            png_write::stored_len(&layout.picture_info(0)) + (ACTL_BYTES + FCTL_BYTES) as u64;
        for number in 1..layout.areas.len() {
            layout.ends.push(end - CHUNK_OVERHEAD as u64);
            let fdat_bytes =
                CHUNK_OVERHEAD + 4 + png_write::stream_len(&layout.picture_info(number));
            end += (FCTL_BYTES + fdat_bytes) as u64;
        }
        layout.ends.push(end);
        layout
    }

    /// Returns the length of the served file.
    pub fn len(&self) -> u64 {
        self.ends[self.ends.len() - 1]
    }

    /// Returns the part of the screen that the frames cover together.
    pub fn canvas(&self) -> Area {
        self.areas[0]
    }

    fn picture_info(&self, number: usize) -> PictureInfo {
        let area = self.areas[number];
        PictureInfo { transparent: true, ..PictureInfo::indexed(area.width(), area.height()) }
    }
}

/// A function that draws the frame with the given number on a picture that covers the given area.
type DrawFrame = dyn Fn(usize, &mut Picture, Area) -> Result<()> + Send + Sync;

/// An animation whose frames have not been drawn yet.
#[derive(Clone)]
pub struct Animation {
    pub layout: Arc<AnimationLayout>,
    pub draw: Arc<DrawFrame>,
}

impl Animation {
    /// Returns the uncompressed file. Reading a part of it draws only the frames in that part.
    pub fn served(&self) -> Blob {
        Blob::lazy(Arc::new(self.clone()), self.layout.len())
    }

    /// Draws every frame, and returns the compressed file.
    pub fn compact(&self) -> Result<Blob> {
        let mut file = Vec::new();
        for number in 0..self.layout.areas.len() {
            file.extend(self.frame_chunks(number, png_write::put_compressed)?);
        }
        Ok(file.into())
    }

    /// Draws a frame and returns its chunks. The first frame's include the start of the file, and
    /// the last frame's include its end.
    fn frame_chunks(
        &self,
        number: usize,
        put_pixels: fn(&mut Vec<u8>, &Picture),
    ) -> Result<Vec<u8>> {
        let AnimationLayout { palette, frames_per_second, areas, .. } = &*self.layout;
        let area = areas[number];
        let canvas = areas[0];
        let width = area.width();
        let height = area.height();
        let mut picture =
            Picture::new(width, height, vec![0; width * height], Some(palette.clone()));
        (self.draw)(number, &mut picture, area)?;

        let mut out = Vec::new();
        if number == 0 {
            png_write::put_start(&mut out, &picture.picture_info(), Some(palette));
            let count = areas.len() as u32;
            let endless = 0;
            put_chunk(&mut out, b"acTL", |out| {
                out.put_u32(count);
                out.put_u32(endless);
            });
        }
        let sequence = 2 * number as u32;
        put_chunk(&mut out, b"fcTL", |out| {
            out.put_u32(sequence.saturating_sub(1));
            out.put_u32(width as u32);
            out.put_u32(height as u32);
            out.put_u32((area.left - canvas.left) as u32);
            out.put_u32((area.top - canvas.top) as u32);
            out.put_u16(1);
            out.put_u16(*frames_per_second);
            out.extend([DISPOSE_OP_BACKGROUND, BLEND_OP_SOURCE]);
        });
        put_chunk(&mut out, if number == 0 { b"IDAT" } else { b"fdAT" }, |out| {
            if number > 0 {
                out.put_u32(sequence);
            }
            put_pixels(out, &picture);
        });
        if number + 1 == areas.len() {
            put_chunk(&mut out, b"IEND", |_| {});
        }
        Ok(out)
    }
}

impl ReadAt for Animation {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let ends = &self.layout.ends;
        let first = ends.partition_point(|&end| end <= offset);
        let last = ends.partition_point(|&end| end < offset + buffer.len() as u64);
        let mut pieces = Vec::new();
        for number in first..=last {
            pieces.push(self.frame_chunks(number, png_write::put_stored)?.into());
        }
        let start = if first == 0 { 0 } else { ends[first - 1] };
        Blob::join(pieces).fill(buffer, offset - start)
    }
}
