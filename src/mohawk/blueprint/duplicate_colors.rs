//! Records which pixels use a duplicate colour, which is a palette entry that looks like an earlier
//! one.
//!
//! A PNG that an editor has saved as RGB no longer says that. A save into an archive takes it from
//! the old picture, and a complete tree takes it from here.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::patch::Hex;
use crate::error::{Result, ensure};
use crate::media::matching;
use crate::media::picture::{Palette, Picture};
use crate::media::png_read::DecodedPng;

/// Returns the record of the pixels in duplicate colours, which is empty if there are none. It is
/// compressed, and has a `u16` for each pixel: 0, or else the pixel's index plus 1.
pub fn record(picture: &Picture, palette: &Palette) -> Result<Hex> {
    let rgba = palette.colors.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect();
    let entries = DecodedPng { width: palette.colors.len(), height: 1, rgba, indexed: None };
    let (chosen, _) = matching::by_color(&entries, palette, None);
    let is_duplicate = |index: u8| chosen[usize::from(index)] != index;
    if !picture.pixels.iter().any(|&index| is_duplicate(index)) {
        return Ok(Hex::default());
    }
    let mut words = Vec::with_capacity(2 * picture.pixels.len());
    for &index in &picture.pixels {
        words.extend(if is_duplicate(index) { u16::from(index) + 1 } else { 0 }.to_be_bytes());
    }
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&words)?;
    Ok(Hex(encoder.finish()?))
}

/// Returns a stand-in for the old picture, which had the size of `saved` and was in `palette`. It
/// has the old index of each pixel whose colour has not changed.
pub fn old_picture(record: &Hex, saved: &DecodedPng, palette: &Palette) -> Result<Picture> {
    let (mut pixels, _) = matching::by_color(saved, palette, None);
    if !record.is_empty() {
        let mut words = vec![0; 2 * pixels.len()];
        let is_whole = ZlibDecoder::new(&record.0[..]).read_exact(&mut words).is_ok();
        // The message names the field as the stored JSON does.
        ensure!(is_whole, invalid, "its recorded twins are damaged");
        for (pixel, &word) in pixels.iter_mut().zip(words.as_chunks().0) {
            if let Some(index) = u16::from_be_bytes(word).checked_sub(1) {
                *pixel = index as u8;
            }
        }
    }
    Ok(Picture::new(saved.width, saved.height, pixels, Some(palette.clone())))
}
