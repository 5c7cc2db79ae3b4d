//! `tBMP` pictures.

use super::bank::Bank;
use super::codec::{Codec, Likeness, Saving, Shape, most_common};
use super::lzss::Ring;
use super::packed_rows;
use super::packing::{Body, HEADER_BYTES, Header, Packing};
use crate::blob::Blob;
use crate::bytes::Reader;
use crate::error::{Result, ensure};
use crate::limits;
use crate::media::Asset;
use crate::media::matching::{self, Target};
use crate::media::picture::{Outline, Palette, Picture};
use crate::media::png_read::Painting;
use crate::media::shape::FileShape;

/// A single picture, or a bank if its bytes say so.
pub const BITMAP: BitmapCodec = BitmapCodec { sprite: false };
/// One image of a bank.
pub const SPRITE: BitmapCodec = BitmapCodec { sprite: true };

const SIDE_MASK: u16 = 0x3fff;
const PACKED_ROWS: u16 = 0x10;

/// Everything about a stored picture but its pixels.
#[derive(Clone, Copy)]
struct Layout {
    header: Header,
    packing: Packing,
}

impl Layout {
    fn width(&self) -> usize {
        (self.header.width & SIDE_MASK).into()
    }

    fn height(&self) -> usize {
        (self.header.height & SIDE_MASK).into()
    }

    fn stride(&self) -> usize {
        (self.header.stride & SIDE_MASK).into()
    }

    fn has_packed_rows(&self) -> bool {
        self.header.format & PACKED_ROWS != 0
    }

    fn outline(&self) -> Outline {
        Outline::indexed(self.width(), self.height())
    }

    /// The same form at other dimensions.
    fn resized(mut self, width: usize, height: usize) -> Result<Self> {
        let set = |field: &mut u16, value: usize| *field = *field & !SIDE_MASK | value as u16;
        if width != self.width() {
            let stride = Outline { width, ..self.outline() }.row_bytes().next_multiple_of(4);
            ensure!(stride <= SIDE_MASK.into(), too_large, "a row can take at most 16380 bytes");
            set(&mut self.header.stride, stride);
            set(&mut self.header.width, width);
        }
        set(&mut self.header.height, height);
        Ok(self)
    }

    fn store(&self, picture: &Picture, spare: &[u8]) -> Vec<u8> {
        let mut rows = Vec::new();
        for row in picture.rows() {
            if self.has_packed_rows() {
                packed_rows::pack_row(row, &mut rows);
            } else {
                rows.extend(row);
                rows.resize(rows.len() + self.stride() - row.len(), 0);
            }
        }
        rows.extend(spare);
        self.wrap(&rows)
    }

    fn wrap(&self, rows: &[u8]) -> Vec<u8> {
        let mut out = self.header.to_bytes();
        self.packing.put(rows, &mut out);
        out
    }
}

struct Bitmap {
    layout: Layout,
    body: Body,
}

impl Bitmap {
    fn read(stored: &Blob) -> Result<Self> {
        let header = Header::read(stored)?;
        let format = header.format;
        ensure!(format & 0xf0ef == 2, unsupported, "picture format {format:#06x} is not converted");
        let body = Body::read(header, stored.after(HEADER_BYTES))?;
        let layout = Layout { header, packing: body.packing };

        let (width, height, stride) = (layout.width(), layout.height(), layout.stride());
        limits::check_picture(width, height)?;
        let needed = if layout.has_packed_rows() {
            packed_rows::least_len(width, height)
        } else {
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
        Ok(Self { layout, body })
    }

    /// The picture, and where its last row ends in the expanded bytes.
    fn unpack(&self, expanded: &[u8]) -> Result<(Picture, usize)> {
        let (width, height, stride) =
            (self.layout.width(), self.layout.height(), self.layout.stride());
        let mut reader = Reader::new(expanded);
        let pixels = if self.layout.has_packed_rows() {
            packed_rows::unpack(&mut reader, width, height)?
        } else {
            let row_bytes = self.layout.outline().row_bytes();
            reader.list(height, |reader| Ok(&reader.take(stride)?[..row_bytes]))?.concat()
        };
        Ok((Picture::new(width, height, pixels, None), reader.position()))
    }

    fn picture(&self) -> Result<Picture> {
        Ok(self.unpack(&self.body.expand()?)?.0)
    }
}

pub struct BitmapCodec {
    sprite: bool,
}

impl BitmapCodec {
    /// The shape of a single picture.
    pub fn shape(&self, stored: &Blob) -> Result<FileShape> {
        let outline =
            Outline { transparent: self.sprite, ..Bitmap::read(stored)?.layout.outline() };
        Ok(FileShape::picture(outline, true))
    }

    fn shown(&self, palette: &Palette) -> Palette {
        if self.sprite { palette.clone().with_transparency() } else { palette.clone() }
    }

    fn layout_for_new(&self, peers: &[Blob]) -> Layout {
        let singles = peers.iter().filter(|peer| self.sprite || !Bank::starts(peer));
        let layouts = singles.filter_map(|peer| Some(Bitmap::read(peer).ok()?.layout));
        let zoombinis =
            if self.sprite { (0x12, Packing::Plain) } else { (0x112, Packing::Lzss(Ring::USUAL)) };
        let (format, packing) =
            most_common(layouts.map(|l| (l.header.format, l.packing))).unwrap_or(zoombinis);
        Layout { header: Header { format, ..Header::default() }, packing }
    }
}

impl Codec for BitmapCodec {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        if !self.sprite
            && let Some(bank) = Bank::detect(stored)?
        {
            return Ok(Shape::Bank(bank));
        }
        self.shape(stored).map(Shape::File)
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        let picture =
            Picture { palette: Some(self.shown(shared)), ..Bitmap::read(stored)?.picture()? };
        Ok(Asset::Picture(picture.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        let saved = Painting::read(saved)?;
        let old = saving.old.map(Bitmap::read).transpose()?;
        let layout =
            old.as_ref().map_or_else(|| self.layout_for_new(saving.peers), |old| old.layout);
        let layout = layout.resized(saved.width, saved.height)?;
        // A picture whose pixels are damaged can still be saved over.
        let old_picture = old.and_then(|old| old.picture().ok());

        let target =
            Target { palette: self.shown(&saving.shared.palette), ..saving.shared.clone() };
        let pixels = matching::to_indices(&saved, &target, old_picture.as_ref(), saving.notes)?;
        let picture = Picture::new(saved.width, saved.height, pixels, Some(target.palette));
        if let (Some(stored), Some(old)) = (saving.old, old_picture) {
            if (old.width, &old.pixels) == (picture.width, &picture.pixels) {
                return Ok(stored.clone());
            }
            if self.sprite && (old.width, old.height) != (picture.width, picture.height) {
                saving.notes.warn(format!(
                    "the size changed from {}x{} to {}x{}, so the sprite's hot spot may need moving",
                    old.width, old.height, picture.width, picture.height
                ));
            }
        }

        let spare: &[u8] = if layout.has_packed_rows() { &[0, 0] } else { &[] };
        let stored = layout.store(&picture, spare).into();
        ensure!(
            self.sprite || matches!(Bank::detect(&stored), Ok(None)),
            invalid,
            "the first pixels would read as a bank's table of images; change one of them"
        );
        Ok(stored)
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let bitmap = Bitmap::read(stored)?;
        let expanded = bitmap.body.expand()?;
        let (mut picture, rows_end) = bitmap.unpack(&expanded)?;
        picture.palette = Some(Palette::opaque(Vec::new()));
        // Plain rows are the pixels and their junk, so only their compression can differ.
        let ours = match bitmap.layout.has_packed_rows() {
            true => bitmap.layout.store(&picture, &expanded[rows_end..]),
            false => bitmap.layout.wrap(&expanded),
        };
        Likeness::of(&Blob::join([ours.into(), bitmap.body.tail]), stored)
    }
}

/// Whether the bytes start with a picture's header that they are long enough for.
pub fn is_believable(stored: &Blob) -> bool {
    Bitmap::read(stored).is_ok()
}
