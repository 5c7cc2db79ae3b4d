//! Reads any PNG that an editor may save.

use std::io::Cursor;

use png::{ColorType, Transformations};

use super::palette_digest;
use super::picture::{Picture, Rgb, SharedPaletteId};
use super::png_write::SIGNATURE;
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::limits;

/// A sprite's pixel is solid if it has at least this alpha, and is clear otherwise.
pub const SOLID_ALPHA: u8 = 128;

/// This many bytes may follow a PNG's end, as when a program pads a file to a whole block.
const MOST_STRAY_BYTES: usize = 4096;

/// The pixels of a saved PNG. Gamma and colour profiles are ignored.
pub struct DecodedPng {
    pub width: usize,
    pub height: usize,
    pub rgba: Vec<[u8; 4]>,
    /// The palette and the indices, if the PNG is an indexed one.
    pub indexed: Option<IndexedPixels>,
}

/// The palette of an indexed PNG, and the index of each pixel.
pub struct IndexedPixels {
    pub colors: Vec<Rgb>,
    pub indices: Vec<u8>,
    /// Whether entry 0 is transparent.
    pub transparent: bool,
    /// The shared palette that we wrote the PNG in, if no editor has changed its palette since.
    pub written_in: Option<SharedPaletteId>,
}

impl DecodedPng {
    pub fn read(file: &Blob) -> Result<Self> {
        limits::check_bytes("the PNG", file.len(), limits::SAVED_PNG_BYTES)?;
        ensure!(
            *file.read(0, 8)? == *SIGNATURE,
            invalid,
            "this is not a PNG file; export it as PNG"
        );
        let bytes = file.bytes()?;
        let digest = check_chunks(&bytes)?;
        let mut png = decode(&bytes)?;
        if let Some(indexed) = &mut png.indexed
            && let Some(digest) = digest
        {
            indexed.written_in = palette_digest::read(digest, &indexed.colors);
        }
        Ok(png)
    }

    /// Returns whether every pixel has the colour that it has in `picture`. Alpha counts only if
    /// `picture` has a transparent entry.
    pub fn looks_like(&self, picture: &Picture) -> bool {
        let Some(palette) = &picture.palette else {
            return self.width == picture.width
                && self.colors().flatten().eq(picture.pixels.iter().copied());
        };
        let is_alike = |(&[red, green, blue, alpha], &index): (&[u8; 4], &u8)| {
            if palette.transparent && alpha < SOLID_ALPHA {
                index == 0
            } else {
                palette.colors[usize::from(index)] == [red, green, blue]
            }
        };
        self.has_size_of(picture) && self.rgba.iter().zip(&picture.pixels).all(is_alike)
    }

    pub fn has_size_of(&self, picture: &Picture) -> bool {
        self.width == picture.width && self.height == picture.height
    }

    /// Returns the picture with its last column and row repeated, up to a larger size.
    #[cfg(feature = "cli")]
    pub fn padded(&self, width: usize, height: usize) -> Self {
        let sources = (0..height).flat_map(|y| {
            (0..width).map(move |x| y.min(self.height - 1) * self.width + x.min(self.width - 1))
        });
        let indexed = self.indexed.as_ref().map(|own| IndexedPixels {
            colors: own.colors.clone(),
            transparent: own.transparent,
            written_in: own.written_in,
            indices: sources.clone().map(|at| own.indices[at]).collect(),
        });
        Self { width, height, rgba: sources.map(|at| self.rgba[at]).collect(), indexed }
    }

    /// Returns the colour of one pixel, without its alpha.
    pub fn color_at(&self, position: usize) -> Rgb {
        let [red, green, blue, _] = self.rgba[position];
        [red, green, blue]
    }

    /// Returns the colour of each pixel, without its alpha.
    pub fn colors(&self) -> impl Iterator<Item = Rgb> + Clone {
        self.rgba.iter().map(|&[red, green, blue, _]| [red, green, blue])
    }
}

/// Returns the opaque pixel that shows when `pixel` lies over a colour.
pub fn composited(pixel: [u8; 4], below: Rgb) -> [u8; 4] {
    let alpha = u32::from(pixel[3]);
    let mut result = [u8::MAX; 4];
    for channel in 0..3 {
        let sum = u32::from(pixel[channel]) * alpha + u32::from(below[channel]) * (255 - alpha);
        result[channel] = ((sum + 127) / 255) as u8;
    }
    result
}

/// Returns whether a PNG holds an animation of several frames.
#[cfg(feature = "cli")]
pub fn is_animated(file: &Blob) -> Result<bool> {
    let start = file.read(0, limits::MIB as usize)?;
    let Ok(reader) = png::Decoder::new(Cursor::new(&*start)).read_info() else { return Ok(false) };
    Ok(reader.info().animation_control.is_some_and(|control| control.num_frames > 1))
}

/// Checks that the file has its IEND chunk, and no second picture after that. The decoder stops
/// after the pixels, so it would accept both a file that is cut short and two files in a row. Returns
/// the body of the palette digest's chunk, if there is one.
fn check_chunks(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let mut digest = None;
    let mut reader = Reader::at(bytes, SIGNATURE.len());
    let mut next_tag = || -> Result<[u8; 4]> {
        let len = reader.u32()?;
        let tag = reader.array()?;
        let body = reader.take(len as usize)?;
        if &tag == palette_digest::TAG {
            digest = Some(body);
        }
        reader.take(4)?;
        Ok(tag)
    };
    while &next_tag().map_err(|_| Error::invalid("the PNG is cut short"))? != b"IEND" {}
    let extra = reader.rest();
    if extra.len() > MOST_STRAY_BYTES || extra.starts_with(SIGNATURE) {
        let count = extra.len();
        let error = Error::invalid(format_args!("{count} bytes follow the end of the PNG"));
        return Err(error.advise("they may be another picture, so export it again as a new file"));
    }
    Ok(digest)
}

fn decode(bytes: &[u8]) -> Result<DecodedPng> {
    let broken = |_| Error::invalid("the PNG is damaged").advise("export it again");
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(broken)?;
    let width = header.width as usize;
    let height = header.height as usize;
    limits::check_picture(width, height)?;
    if header.color_type != ColorType::Indexed {
        decoder.set_transformations(Transformations::normalize_to_color8());
    }

    let mut reader = decoder.read_info().map_err(broken)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut samples).map_err(broken)?;
    ensure!(
        (frame.width as usize, frame.height as usize) == (width, height),
        invalid,
        "the PNG's first frame does not fill it"
    );
    let rgba = match frame.color_type {
        ColorType::Grayscale => samples.iter().map(|&grey| [grey, grey, grey, 255]).collect(),
        ColorType::GrayscaleAlpha => {
            samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect()
        }
        ColorType::Rgb => samples
            .as_chunks()
            .0
            .iter()
            .map(|&[red, green, blue]| [red, green, blue, 255])
            .collect(),
        ColorType::Rgba => samples.as_chunks().0.to_vec(),
        ColorType::Indexed => {
            let rows = samples.chunks_exact(frame.line_size);
            let depth = frame.bit_depth as usize;
            let indices = rows.flat_map(|row| unpack(row, depth, width)).collect();
            return from_indices(reader.info(), indices);
        }
    };
    Ok(DecodedPng { width, height, rgba, indexed: None })
}

/// Splits a row into `width` pixels of `depth` bits. The leftmost is in the highest bits of a byte.
pub fn unpack(row: &[u8], depth: usize, width: usize) -> impl Iterator<Item = u8> {
    (0..width).map(move |x| (row[x * depth / 8] << (x * depth % 8)) >> (8 - depth))
}

/// Checks the indices of an indexed PNG against its palette, and looks up their colours.
fn from_indices(info: &png::Info, indices: Vec<u8>) -> Result<DecodedPng> {
    let colors = info.palette.as_deref().unwrap_or_default().as_chunks().0.to_vec();
    let alphas = info.trns.as_deref().unwrap_or_default();
    let highest = indices.iter().copied().max().unwrap_or(0);
    let entries = colors.len();
    ensure!(
        usize::from(highest) < entries,
        invalid,
        "the PNG uses index {highest}, but its palette has {entries} entries"
    );
    let rgba = indices.iter().map(|&index| {
        let [red, green, blue] = colors[usize::from(index)];
        [red, green, blue, alphas.get(usize::from(index)).copied().unwrap_or(255)]
    });
    let rgba = rgba.collect();
    let transparent = alphas.first() == Some(&0);
    let indexed = Some(IndexedPixels { colors, indices, transparent, written_in: None });
    Ok(DecodedPng { width: info.width as usize, height: info.height as usize, rgba, indexed })
}
