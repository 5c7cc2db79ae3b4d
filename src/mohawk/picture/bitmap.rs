//! Reads and writes one picture: a header, perhaps a palette, and rows that may be compressed.
//!
//! See "Pictures" in docs/formats.md.

use super::packed_rows;
use super::packing::{
    BitmapHeader, DEPTH_INDEXED, DEPTH_MASK, DEPTH_ONE_BIT, DEPTH_TRUE_COLOR, HEADER_BYTES,
    OWN_PALETTE, PACKED_ROWS, PACKING_MASK, PackedBody, Packing, RIVEN_PACKING, SIDE_MASK,
};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::png_read;
use crate::mohawk::round_trip::RoundTrip;

/// A palette of 256 colours starts with these fields: its length of 0x0304 bytes, the bits of a
/// colour, and the highest index.
const FULL_PALETTE_HEADER: [u8; 4] = [3, 4, 24, 255];

/// Describes everything about a stored picture but its pixels and colours.
#[derive(Clone, Copy)]
pub struct BitmapLayout {
    header: BitmapHeader,
    packing: Packing,
}

/// Says where a picture's colours come from.
#[derive(Clone, Copy, PartialEq)]
pub enum ColorMode {
    SharedPalette,
    OwnPalette,
    TrueColor,
    /// A clear bit is shown as black, and a set one as white.
    OneBit,
}

pub fn one_bit_palette() -> Palette {
    Palette::opaque(vec![[0; 3], [255; 3]])
}

/// Returns where the colours of a picture with this format field come from.
fn color_mode(format: u16) -> ColorMode {
    if format & DEPTH_MASK == DEPTH_TRUE_COLOR {
        ColorMode::TrueColor
    } else if format & DEPTH_MASK == DEPTH_ONE_BIT {
        ColorMode::OneBit
    } else if format & OWN_PALETTE != 0 || format & PACKING_MASK == RIVEN_PACKING {
        ColorMode::OwnPalette
    } else {
        ColorMode::SharedPalette
    }
}

impl BitmapLayout {
    /// Returns the layout of a picture of no size. `packing` must be the one that `format` names.
    pub fn new(format: u16, packing: Packing) -> Self {
        Self { header: BitmapHeader { format, ..BitmapHeader::default() }, packing }
    }

    /// Returns the header's format field and the packing, which [`Self::new`] takes.
    pub fn format(&self) -> (u16, Packing) {
        (self.header.format, self.packing)
    }

    /// Returns the header's four fields, and the size of the LZSS ring if there is one.
    #[cfg(feature = "cli")]
    pub fn fields(&self) -> ([u16; 4], Option<u16>) {
        (self.header.fields(), self.packing.ring_size())
    }

    /// Does the reverse of [`Self::fields`], for a picture that is plain or in LZSS.
    #[cfg(feature = "cli")]
    pub fn from_fields(header: [u16; 4], ring: Option<u16>) -> Result<Self> {
        let header = BitmapHeader::from(header);
        let layout = Self { header, packing: Packing::with_ring_size(header.format, ring)? };
        let has_room = layout.has_packed_rows() || header.row_stride() >= header.pixel_width();
        ensure!(has_room, invalid, "its recorded stride is less than a row");
        Ok(layout)
    }

    pub fn color_mode(&self) -> ColorMode {
        color_mode(self.header.format)
    }

    pub fn has_packed_rows(&self) -> bool {
        self.header.format & PACKED_ROWS != 0
    }

    pub fn picture_info(&self) -> PictureInfo {
        let mut info = PictureInfo::indexed(self.header.pixel_width(), self.header.pixel_height());
        match self.color_mode() {
            ColorMode::TrueColor => info.entries = None,
            ColorMode::OneBit => info.entries = Some(2),
            ColorMode::SharedPalette | ColorMode::OwnPalette => {}
        }
        info
    }

    /// Returns the bytes that a plain row of `width` pixels takes, without its padding.
    fn row_bytes(&self, width: usize) -> usize {
        match self.color_mode() {
            ColorMode::TrueColor => 3 * width,
            ColorMode::OneBit => width.div_ceil(8),
            ColorMode::SharedPalette | ColorMode::OwnPalette => width,
        }
    }

    /// Returns the same layout with other dimensions.
    pub fn resized(mut self, width: usize, height: usize) -> Result<Self> {
        let set = |field: &mut u16, value: usize| *field = *field & !SIDE_MASK | value as u16;
        if width != self.header.pixel_width() {
            let stride = self.row_bytes(width).next_multiple_of(4);
            ensure!(stride <= SIDE_MASK.into(), too_large, "a row can take at most 16380 bytes");
            set(&mut self.header.stride, stride);
            set(&mut self.header.width, width);
        }
        set(&mut self.header.height, height);
        Ok(self)
    }

    /// Returns the bytes to store for a picture. `trailer` follows the last row, before
    /// compression.
    pub fn encode(&self, picture: &Picture, trailer: &[u8]) -> Vec<u8> {
        self.encode_rows(picture.palette.as_ref(), &self.rows(picture, trailer))
    }

    /// Returns the two unused bytes that the original tool leaves after packed rows.
    pub fn usual_trailer(&self) -> &'static [u8] {
        if self.has_packed_rows() { &[0, 0] } else { &[] }
    }

    /// Returns a picture's rows and the `trailer`, as they are before compression.
    pub fn rows(&self, picture: &Picture, trailer: &[u8]) -> Vec<u8> {
        let mut rows = Vec::new();
        for row in picture.rows() {
            if self.has_packed_rows() {
                packed_rows::pack_row(row, &mut rows);
            } else {
                let start = rows.len();
                if self.color_mode() == ColorMode::OneBit {
                    rows.extend(row.chunks(8).map(pack_bits));
                } else {
                    rows.extend(row);
                }
                if self.color_mode() == ColorMode::TrueColor {
                    swap_red_and_blue(&mut rows[start..]);
                }
                rows.resize(start + self.header.row_stride(), 0);
            }
        }
        rows.extend(trailer);
        rows
    }

    /// Compresses finished rows, and puts the header and any palette in front of them.
    pub fn encode_rows(&self, palette: Option<&Palette>, rows: &[u8]) -> Vec<u8> {
        let mut out = self.header.to_bytes();
        if self.color_mode() == ColorMode::OwnPalette
            && let Some(palette) = palette
        {
            out.extend(FULL_PALETTE_HEADER);
            out.extend(palette.colors.iter().flat_map(|&[red, green, blue]| [blue, green, red]));
        }
        self.packing.pack_into(rows, &mut out);
        out
    }
}

/// Puts up to eight pixels of 0 or 1 into a byte, from its top bit down.
fn pack_bits(pixels: &[u8]) -> u8 {
    pixels.iter().enumerate().map(|(x, bit)| bit << (7 - x)).sum()
}

/// Converts 24-bit pixels from blue, green, red to red, green, blue, or back.
pub fn swap_red_and_blue(pixels: &mut [u8]) {
    for pixel in pixels.chunks_exact_mut(3) {
        pixel.reverse();
    }
}

/// Holds a stored picture whose headers have been checked, and whose pixels have not been read.
pub struct Bitmap {
    layout: BitmapLayout,
    palette: Option<Palette>,
    body: PackedBody,
}

impl Bitmap {
    pub fn read(stored: &Blob) -> Result<Self> {
        let header = BitmapHeader::read(stored)?;
        let format = header.format;
        let is_known = match format & !PACKING_MASK {
            DEPTH_TRUE_COLOR => true,
            DEPTH_ONE_BIT => format & PACKING_MASK != RIVEN_PACKING,
            // Riven packing does not state how many bytes it gives, so its rows must be plain.
            _ if format & PACKING_MASK == RIVEN_PACKING => {
                format & !(PACKING_MASK | OWN_PALETTE) == DEPTH_INDEXED
            }
            other => other & !(OWN_PALETTE | PACKED_ROWS) == DEPTH_INDEXED,
        };
        ensure!(is_known, unsupported, "picture format {format:#06x} is not converted");
        let (palette, rest) = match color_mode(format) {
            ColorMode::OwnPalette => read_palette(&stored.after(HEADER_BYTES))?,
            _ => (None, stored.after(HEADER_BYTES)),
        };
        let body = PackedBody::read(header, rest)?;
        let layout = BitmapLayout { header, packing: body.packing() };

        let PictureInfo { width, height, .. } = layout.picture_info();
        limits::check_picture(width, height)?;
        let needed = if layout.has_packed_rows() {
            packed_rows::min_len(width, height)
        } else {
            let stride = header.row_stride();
            ensure!(stride >= layout.row_bytes(width), damaged, "its stride is less than a row");
            (stride * height) as u64
        };
        let present = body.expanded_len();
        ensure!(
            needed <= present,
            damaged,
            "{present} bytes cannot hold a {width}x{height} picture"
        );
        Ok(Self { layout, palette, body })
    }

    /// Decodes the expanded rows. It returns the picture, and the offset at which its last row
    /// ends.
    fn unpack(&self, expanded: &[u8], shared: &Palette) -> Result<(Picture, usize)> {
        let PictureInfo { width, height, .. } = self.layout.picture_info();
        let is_one_bit = self.layout.color_mode() == ColorMode::OneBit;
        let mut reader = Reader::new(expanded);
        let mut pixels = if self.layout.has_packed_rows() {
            packed_rows::unpack(&mut reader, width, height)?
        } else {
            let stride = self.layout.header.row_stride();
            let row_bytes = self.layout.row_bytes(width);
            let rows = reader.list(height, |reader| Ok(&reader.take(stride)?[..row_bytes]))?;
            if is_one_bit {
                rows.iter().flat_map(|row| png_read::unpack(row, 1, width)).collect()
            } else {
                rows.concat()
            }
        };
        let palette = if let Some(own) = &self.palette {
            own.check_defined(&pixels)?;
            Some(own.clone())
        } else if self.layout.color_mode() == ColorMode::TrueColor {
            swap_red_and_blue(&mut pixels);
            None
        } else if is_one_bit {
            Some(one_bit_palette())
        } else {
            Some(shared.clone())
        };
        Ok((Picture::new(width, height, pixels, palette), reader.position()))
    }

    pub fn layout(&self) -> BitmapLayout {
        self.layout
    }

    /// Decodes the picture. `shared` colours it if it is indexed and has no palette of its own.
    pub fn picture(&self, shared: &Palette) -> Result<Picture> {
        Ok(self.unpack(&self.body.expand()?, shared)?.0)
    }

    /// Does the same, and also returns the rows as they are stored, once they are expanded.
    #[cfg(feature = "cli")]
    pub fn picture_and_rows(&self, shared: &Palette) -> Result<(Picture, Vec<u8>)> {
        let rows = self.body.expand()?;
        Ok((self.unpack(&rows, shared)?.0, rows))
    }

    /// Decodes a stored picture, encodes it again with its unused bytes, and compares the two.
    pub fn reproduce(stored: &Blob) -> Result<RoundTrip> {
        let bitmap = Self::read(stored)?;
        let Self { layout, body, .. } = &bitmap;
        let expanded = body.expand()?;
        let (picture, rows_end) = bitmap.unpack(&expanded, &Palette::default())?;
        if layout.packing == Packing::Riven {
            return Ok(RoundTrip::Decoded);
        }
        let ours = if layout.has_packed_rows() {
            layout.encode(&picture, &expanded[rows_end..])
        } else {
            // Plain rows are the pixels and their padding, so only their compression can differ.
            layout.encode_rows(picture.palette.as_ref(), &expanded)
        };
        let round_trip = RoundTrip::of(&Blob::join([ours.into(), body.tail().clone()]), stored)?;
        Ok(if layout.color_mode() == ColorMode::SharedPalette {
            round_trip
        } else {
            round_trip.allowing_mismatch()
        })
    }
}

/// Reads a picture's own palette, and also returns the bytes that follow it.
fn read_palette(stored: &Blob) -> Result<(Option<Palette>, Blob)> {
    let bytes = stored.read(0, FULL_PALETTE_HEADER.len() + 3 * 256)?;
    let mut reader = Reader::new(&bytes);
    let len = usize::from(reader.u16()?);
    let bits = reader.u8()?;
    let _highest = reader.u8()?;
    let count = len.saturating_sub(FULL_PALETTE_HEADER.len()) / 3;
    ensure!(
        bits == 24 && (1..=256).contains(&count),
        damaged,
        "a palette of {len} bytes with {bits} bits a colour is impossible"
    );
    let colors =
        reader.list(count, |reader| reader.array().map(|[blue, green, red]| [red, green, blue]))?;
    Ok((Some(Palette::padded(colors)), stored.after(len as u64)))
}

/// Returns whether bytes start with a picture's header, and are long enough for that picture. They
/// must be in memory, since a failed read would count as `false`.
pub fn has_valid_header(stored: &Blob) -> bool {
    Bitmap::read(stored).is_ok()
}
