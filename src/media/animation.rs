//! Animated PNGs. They can be far larger than their sprites, so frames are drawn as they are read.

use std::sync::Arc;

use super::picture::{Area, Outline, Palette, Picture};
use super::png_write::{self, CHUNK_OVERHEAD, put_chunk};
use crate::blob::{Blob, ReadAt};
use crate::bytes::Put;
use crate::error::Result;

const CONTROL_BYTES: usize = 26 + CHUNK_OVERHEAD;
const LOOP_BYTES: usize = 8 + CHUNK_OVERHEAD;
const CLEAR_AFTERWARDS: u8 = 1;
const REPLACE: u8 = 0;

/// Where each frame lies, on the canvas and in the served file.
pub struct Layout {
    palette: Palette,
    frames_per_second: u16,
    areas: Vec<Area>,
    ends: Vec<u64>,
}

impl Layout {
    /// `drawn` is what each frame draws on, if anything. The canvas is just large enough for all.
    pub fn new(drawn: &[Option<Area>], palette: Palette, frames_per_second: u16) -> Self {
        let dot = |left, top| Area::new(left, top, 1, 1);
        let canvas = drawn.iter().flatten().copied().reduce(Area::joined).unwrap_or(dot(0, 0));
        // The first frame is also the still picture, which must fill the canvas.
        let later = drawn.iter().skip(1).map(|area| area.unwrap_or(dot(canvas.left, canvas.top)));
        let areas = std::iter::once(canvas).chain(later).collect();
        let mut layout = Self { palette, frames_per_second, areas, ends: Vec::new() };

        let mut end =
            png_write::stored_len(&layout.outline(0)) + (LOOP_BYTES + CONTROL_BYTES) as u64;
        for number in 1..layout.areas.len() {
            layout.ends.push(end - CHUNK_OVERHEAD as u64);
            end += (CONTROL_BYTES
                + CHUNK_OVERHEAD
                + 4
                + png_write::stream_len(&layout.outline(number))) as u64;
        }
        layout.ends.push(end);
        layout
    }

    pub fn len(&self) -> u64 {
        self.ends[self.ends.len() - 1]
    }

    fn outline(&self, number: usize) -> Outline {
        let area = self.areas[number];
        Outline { transparent: true, ..Outline::indexed(area.width(), area.height()) }
    }
}

/// Draws a frame on a picture whose top left corner is that of the area.
type Draw = dyn Fn(usize, &mut Picture, Area) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Animation {
    pub layout: Arc<Layout>,
    pub draw: Arc<Draw>,
}

impl Animation {
    pub fn served(&self) -> Blob {
        Blob::lazy(Arc::new(self.clone()), self.layout.len())
    }

    pub fn compact(&self) -> Result<Blob> {
        let mut file = Vec::new();
        for number in 0..self.layout.areas.len() {
            file.extend(self.piece(number, png_write::put_compressed)?);
        }
        Ok(file.into())
    }

    /// One frame's chunks. The first and the last also have the file's start and end.
    fn piece(&self, number: usize, put_pixels: fn(&mut Vec<u8>, &Picture)) -> Result<Vec<u8>> {
        let Layout { palette, frames_per_second, areas, .. } = &*self.layout;
        let (area, canvas) = (areas[number], areas[0]);
        let (width, height) = (area.width(), area.height());
        let mut picture =
            Picture::new(width, height, vec![0; width * height], Some(palette.clone()));
        (self.draw)(number, &mut picture, area)?;

        let mut out = Vec::new();
        if number == 0 {
            png_write::put_start(&mut out, &picture.outline(), Some(palette));
            let (count, endless) = (areas.len() as u32, 0);
            put_chunk(&mut out, b"acTL", |out| {
                [count, endless].into_iter().for_each(|n| out.put_u32(n))
            });
        }
        let sequence = 2 * number as u32;
        put_chunk(&mut out, b"fcTL", |out| {
            out.put_u32(sequence.saturating_sub(1));
            for field in
                [width as i64, height as i64, area.left - canvas.left, area.top - canvas.top]
            {
                out.put_u32(field as u32);
            }
            out.put_u16(1);
            out.put_u16(*frames_per_second);
            out.extend([CLEAR_AFTERWARDS, REPLACE]);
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
        let pieces =
            (first..=last).map(|number| self.piece(number, png_write::put_stored).map(Blob::from));
        let start = first.checked_sub(1).map_or(0, |before| ends[before]);
        Blob::join(pieces.collect::<Result<Vec<_>>>()?).fill(buffer, offset - start)
    }
}
