//! The bytes of one picture: a header, perhaps a palette, and rows that may be compressed.

use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::picture::{Outline, Palette, Picture};
use crate::mohawk::packed_rows;
use crate::mohawk::packing::{
    Body, DEPTH, HEADER_BYTES, Header, OWN_PALETTE, PACKED_ROWS, PACKING, Packing, RIVEN_PACKING,
    SIDE_MASK,
};

const INDEXED: u16 = 2;
const TRUE_COLOR: u16 = 4;
/// The block's length, the bits of a colour, and the highest index.
const FULL_PALETTE: [u8; 4] = [3, 4, 24, 255];

/// Everything about a stored picture but its pixels and colours.
#[derive(Clone, Copy)]
pub struct Layout {
    pub header: Header,
    pub packing: Packing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Coloring {
    SharedPalette,
    OwnPalette,
    TrueColor,
}

fn coloring(format: u16) -> Coloring {
    if format & DEPTH == TRUE_COLOR {
        Coloring::TrueColor
    } else if format & OWN_PALETTE != 0 || format & PACKING == RIVEN_PACKING {
        Coloring::OwnPalette
    } else {
        Coloring::SharedPalette
    }
}

impl Layout {
    pub fn coloring(&self) -> Coloring {
        coloring(self.header.format)
    }

    pub fn has_packed_rows(&self) -> bool {
        self.header.format & PACKED_ROWS != 0
    }

    pub fn outline(&self) -> Outline {
        let outline = Outline::indexed(self.header.pixel_width(), self.header.pixel_height());
        Outline {
            entries: outline.entries.filter(|_| self.coloring() != Coloring::TrueColor),
            ..outline
        }
    }

    /// The same form at other dimensions.
    pub fn resized(mut self, width: usize, height: usize) -> Result<Self> {
        let set = |field: &mut u16, value: usize| *field = *field & !SIDE_MASK | value as u16;
        if width != self.header.pixel_width() {
            let stride = Outline { width, ..self.outline() }.row_bytes().next_multiple_of(4);
            ensure!(stride <= SIDE_MASK.into(), too_large, "a row can take at most 16380 bytes");
            set(&mut self.header.stride, stride);
            set(&mut self.header.width, width);
        }
        set(&mut self.header.height, height);
        Ok(self)
    }

    /// `spare` follows the rows.
    pub fn store(&self, picture: &Picture, spare: &[u8]) -> Vec<u8> {
        let mut rows = Vec::new();
        for row in picture.rows() {
            if self.has_packed_rows() {
                packed_rows::pack_row(row, &mut rows);
            } else {
                rows.extend(row);
                let start = rows.len() - row.len();
                if self.coloring() == Coloring::TrueColor {
                    swap_red_and_blue(&mut rows[start..]);
                }
                rows.resize(start + self.header.row_stride(), 0);
            }
        }
        rows.extend(spare);
        self.wrap(picture.palette.as_ref(), &rows)
    }

    pub fn wrap(&self, palette: Option<&Palette>, rows: &[u8]) -> Vec<u8> {
        let mut out = self.header.to_bytes();
        if let Some(palette) = palette.filter(|_| self.coloring() == Coloring::OwnPalette) {
            out.extend(FULL_PALETTE);
            out.extend(palette.colors.iter().flat_map(|&[red, green, blue]| [blue, green, red]));
        }
        self.packing.put(rows, &mut out);
        out
    }
}

pub fn swap_red_and_blue(pixels: &mut [u8]) {
    pixels.chunks_exact_mut(3).for_each(<[u8]>::reverse);
}

pub struct Bitmap {
    pub layout: Layout,
    pub palette: Option<Palette>,
    pub body: Body,
}

impl Bitmap {
    pub fn read(stored: &Blob) -> Result<Self> {
        let header = Header::read(stored)?;
        let format = header.format;
        let is_known = match format & !PACKING {
            TRUE_COLOR => true,
            // Riven packing does not state how many bytes it gives, so its rows must be plain.
            _ if format & PACKING == RIVEN_PACKING => format & !(PACKING | OWN_PALETTE) == INDEXED,
            other => other & !(OWN_PALETTE | PACKED_ROWS) == INDEXED,
        };
        ensure!(is_known, unsupported, "picture format {format:#06x} is not converted");
        let (palette, rest) = match coloring(format) {
            Coloring::OwnPalette => read_palette(&stored.after(HEADER_BYTES))?,
            _ => (None, stored.after(HEADER_BYTES)),
        };
        let body = Body::read(header, rest)?;
        let layout = Layout { header, packing: body.packing };

        let Outline { width, height, .. } = layout.outline();
        limits::check_picture(width, height)?;
        let needed = if layout.has_packed_rows() {
            packed_rows::least_len(width, height)
        } else {
            let stride = header.row_stride();
            ensure!(
                stride >= layout.outline().row_bytes(),
                damaged,
                "its stride is less than a row"
            );
            (stride * height) as u64
        };
        let present = body.expanded_len;
        ensure!(
            needed <= present,
            damaged,
            "{present} bytes cannot hold a {width}x{height} picture"
        );
        Ok(Self { layout, palette, body })
    }

    /// The picture, and where its last row ends in the expanded bytes.
    pub fn unpack(&self, expanded: &[u8], shared: &Palette) -> Result<(Picture, usize)> {
        let outline @ Outline { width, height, .. } = self.layout.outline();
        let mut reader = Reader::new(expanded);
        let mut pixels = if self.layout.has_packed_rows() {
            packed_rows::unpack(&mut reader, width, height)?
        } else {
            let stride = self.layout.header.row_stride();
            reader.list(height, |reader| Ok(&reader.take(stride)?[..outline.row_bytes()]))?.concat()
        };
        let palette = outline.entries.map(|_| self.palette.as_ref().unwrap_or(shared).clone());
        match &self.palette {
            Some(own) => own.check_defined(&pixels)?,
            None if palette.is_none() => swap_red_and_blue(&mut pixels),
            None => {}
        }
        Ok((Picture::new(width, height, pixels, palette), reader.position()))
    }

    pub fn picture(&self, shared: &Palette) -> Result<Picture> {
        Ok(self.unpack(&self.body.expand()?, shared)?.0)
    }
}

/// The palette, and what follows it.
fn read_palette(stored: &Blob) -> Result<(Option<Palette>, Blob)> {
    let bytes = stored.read(0, FULL_PALETTE.len() + 3 * 256)?;
    let mut reader = Reader::new(&bytes);
    let (len, bits, _highest) = (usize::from(reader.u16()?), reader.u8()?, reader.u8()?);
    let count = len.saturating_sub(FULL_PALETTE.len()) / 3;
    ensure!(
        bits == 24 && (1..=256).contains(&count),
        damaged,
        "a palette of {len} bytes with {bits} bits a colour is impossible"
    );
    let colors =
        reader.list(count, |reader| reader.array().map(|[blue, green, red]| [red, green, blue]))?;
    Ok((Some(Palette::filled_up(colors)), stored.after(len as u64)))
}
