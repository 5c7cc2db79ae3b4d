//! `tBMP` pictures, and `tBMH`, which is the same but always a bank.

mod stored;

pub use stored::swap_red_and_blue;

use super::bank::Bank;
use super::codec::{Codec, Likeness, Saving, Shape, most_common};
use super::lzss::Ring;
use super::packing::{Header, Packing};
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::media::matching::{self, Target};
use crate::media::picture::{Outline, Palette, Picture};
use crate::media::png_read::Painting;
use crate::media::shape::FileShape;
use crate::media::{Asset, own_colors};
use stored::{Bitmap, Coloring, Layout};

/// One image of a bank.
pub const SPRITE: BitmapCodec = BitmapCodec::Sprite;

#[derive(PartialEq)]
pub enum BitmapCodec {
    /// A single picture, or a bank if its bytes say so.
    PictureOrBank,
    Bank,
    Sprite,
}

impl BitmapCodec {
    fn is_sprite(&self) -> bool {
        *self == Self::Sprite
    }

    /// The shape of a single picture.
    pub fn shape(&self, stored: &Blob) -> Result<FileShape> {
        let layout = Bitmap::read(stored)?.layout;
        let transparent = self.is_sprite() && layout.coloring() != Coloring::TrueColor;
        let outline = Outline { transparent, ..layout.outline() };
        Ok(FileShape::picture(outline, layout.coloring() == Coloring::SharedPalette))
    }

    fn shown(&self, palette: Palette) -> Palette {
        if self.is_sprite() { palette.with_transparency() } else { palette }
    }

    fn layout_for_new(&self, peers: &[Blob]) -> Layout {
        let singles = peers.iter().filter(|peer| self.is_sprite() || !Bank::starts(peer));
        let layouts = singles.filter_map(|peer| Some(Bitmap::read(peer).ok()?.layout));
        let zoombinis = if self.is_sprite() {
            (0x12, Packing::Plain)
        } else {
            (0x112, Packing::Lzss(Ring::USUAL))
        };
        let (format, packing) =
            most_common(layouts.map(|l| (l.header.format, l.packing))).unwrap_or(zoombinis);
        Layout { header: Header { format, ..Header::default() }, packing }
    }

    fn convert(
        &self,
        saved: &Painting,
        coloring: Coloring,
        old: Option<&Picture>,
        saving: &mut Saving,
    ) -> Result<Picture> {
        match coloring {
            Coloring::TrueColor => Ok(own_colors::true_color(saved)),
            Coloring::OwnPalette => own_colors::indexed(saved, old, self.is_sprite(), saving.notes),
            Coloring::SharedPalette => {
                let Target { palette, .. } = saving.shared;
                let target =
                    Target { palette: self.shown(palette.clone()), ..saving.shared.clone() };
                let pixels = matching::to_indices(saved, &target, old, saving.notes)?;
                Ok(Picture::new(saved.width, saved.height, pixels, Some(palette.clone())))
            }
        }
    }
}

impl Codec for BitmapCodec {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Shape> {
        if !self.is_sprite()
            && let Some(bank) = Bank::detect(stored)?
        {
            return Ok(Shape::Bank(bank));
        }
        ensure!(*self != Self::Bank, damaged, "it does not start with a bank's table of images");
        self.shape(stored).map(Shape::File)
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        let mut picture = Bitmap::read(stored)?.picture(shared)?;
        picture.palette = picture.palette.map(|palette| self.shown(palette));
        Ok(Asset::Picture(picture.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut Saving) -> Result<Blob> {
        ensure!(
            *self != Self::Bank,
            invalid,
            "this type holds banks: make a folder named after the id, and save 0001.png in it"
        );
        let saved = Painting::read(saved)?;
        let old = saving.old.map(Bitmap::read).transpose()?;
        let layout =
            old.as_ref().map_or_else(|| self.layout_for_new(saving.peers), |old| old.layout);
        let layout = layout.resized(saved.width, saved.height)?;
        // A picture whose pixels are damaged can still be saved over.
        let old = old.and_then(|old| old.picture(&saving.shared.palette).ok());

        let picture = self.convert(&saved, layout.coloring(), old.as_ref(), saving)?;
        if let (Some(stored), Some(old)) = (saving.old, old) {
            if old == picture {
                return Ok(stored.clone());
            }
            if self.is_sprite() && (old.width, old.height) != (picture.width, picture.height) {
                saving.notes.warn(format!(
                    "the size changed from {}x{} to {}x{}, so the sprite's hot spot may need moving",
                    old.width, old.height, picture.width, picture.height
                ));
            }
        }

        let spare: &[u8] = if layout.has_packed_rows() { &[0, 0] } else { &[] };
        let stored = layout.store(&picture, spare).into();
        ensure!(
            self.is_sprite() || matches!(Bank::detect(&stored), Ok(None)),
            invalid,
            "the first pixels would read as a bank's table of images; change one of them"
        );
        Ok(stored)
    }

    fn reproduce(&self, stored: &Blob) -> Result<Likeness> {
        let bitmap @ Bitmap { layout, body, .. } = &Bitmap::read(stored)?;
        let expanded = body.expand()?;
        let (picture, rows_end) = bitmap.unpack(&expanded, &Palette::default())?;
        let ours = match layout.packing {
            Packing::Riven => return Ok(Likeness::Decoded),
            _ if layout.has_packed_rows() => layout.store(&picture, &expanded[rows_end..]),
            // Plain rows are the pixels and their junk, so only their compression can differ.
            _ => layout.wrap(picture.palette.as_ref(), &expanded),
        };
        let likeness = Likeness::of(&Blob::join([ours.into(), body.tail.clone()]), stored)?;
        Ok(if layout.coloring() == Coloring::SharedPalette { likeness } else { likeness.excused() })
    }
}

/// Whether the bytes start with a picture's header that they are long enough for.
pub fn is_believable(stored: &Blob) -> bool {
    Bitmap::read(stored).is_ok()
}
