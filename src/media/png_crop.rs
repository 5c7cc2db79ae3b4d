//! Cuts part of a saved PNG out as a PNG of its own.

use png::chunk::ChunkType;
use png::{ColorType, Compression, Encoder};

use super::palette_digest;
use super::picture::Area;
use super::png_read::DecodedPng;
use crate::blob::Blob;
use crate::error::{Error, Result};

/// Returns the PNG that an editor would save after cropping `saved` to an area inside it. An
/// indexed one keeps its palette, its transparency and its palette digest.
pub fn cropped(saved: &DecodedPng, area: Area) -> Result<Blob> {
    let places = area.points().map(|(x, y)| y as usize * saved.width + x as usize);
    let mut file = Vec::new();
    let mut samples = Vec::new();
    let mut encoder = Encoder::new(&mut file, area.width() as u32, area.height() as u32);
    encoder.set_compression(Compression::NoCompression);
    let mut digest = None;
    if let Some(indexed) = &saved.indexed {
        let mut alphas = vec![255; indexed.colors.len()];
        alphas[0] = if indexed.transparent { 0 } else { 255 };
        for at in places {
            samples.push(indexed.indices[at]);
            alphas[usize::from(indexed.indices[at])] = saved.rgba[at][3];
        }
        encoder.set_color(ColorType::Indexed);
        encoder.set_palette(indexed.colors.concat());
        encoder.set_trns(alphas);
        digest = indexed.written_in.map(|id| palette_digest::body(id, &indexed.colors));
    } else {
        samples.extend(places.flat_map(|at| saved.rgba[at]));
        encoder.set_color(ColorType::Rgba);
    }
    let write = || {
        let mut writer = encoder.write_header()?;
        if let Some(digest) = digest {
            writer.write_chunk(ChunkType(*palette_digest::TAG), &digest)?;
        }
        writer.write_image_data(&samples)?;
        writer.finish()
    };
    write().map_err(Error::invalid)?;
    Ok(file.into())
}
