//! Converts `tBMP` and `tBMH` resources, and the images of banks, to and from PNG files.
//!
//! See "Pictures" in docs/formats.md.

use super::bank::Bank;
use super::bitmap::{Bitmap, BitmapLayout, ColorMode, one_bit_palette};
use super::lzss::Ring;
use super::packing::{
    DEPTH_INDEXED, LZSS_PACKING, OWN_PALETTE, PACKED_ROWS, Packing, RIVEN_PACKING,
};
use crate::blob::Blob;
use crate::error::{ParseResult, Result, ensure};
use crate::media::file_info::FileInfo;
use crate::media::matching::{self, MatchTarget};
use crate::media::own_colors::PaletteRules;
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::png_read::DecodedPng;
use crate::media::{Asset, Warnings, own_colors};
use crate::mohawk::codec::{Codec, Inspection, SaveContext, Template};
use crate::mohawk::game_kind::GameKind;
use crate::mohawk::most_common::most_common;
use crate::mohawk::riven::VIEW_HEIGHT;
use crate::mohawk::round_trip::RoundTrip;
use crate::warning::{Note, WarningKind};

/// This codec converts one image of a bank.
pub const SPRITE: BitmapCodec = BitmapCodec::Sprite;

/// This codec converts a `tBMP` of Living Books.
pub const CLEAR_PICTURE: BitmapCodec = BitmapCodec::ClearPictureOrBank;

/// Warns if a picture's size has changed, since nothing else in the game follows it.
pub fn warn_of_new_size(
    old: [usize; 2],
    new: [usize; 2],
    is_sprite: bool,
    warnings: &mut Warnings,
) {
    if old != new {
        let result = if is_sprite {
            "the sprite's hot spot may need moving"
        } else {
            "the game may crop it, or leave a gap"
        };
        let message = format!(
            "the size changed from {}x{} to {}x{}, so {result}",
            old[0], old[1], new[0], new[1]
        );
        let change = old[0].abs_diff(new[0]).max(old[1].abs_diff(new[1]));
        warnings.push(Note::new(WarningKind::SizeChanged, message).with_amount(change));
    }
}

/// Warns if a sprite had clear pixels and has none left, as when a program flattens it onto white.
fn warn_of_solid_box(old: &Picture, new: &Picture, warnings: &mut Warnings) {
    if old.palette.is_some() && old.pixels.contains(&0) && !new.pixels.contains(&0) {
        let note = Note::new(WarningKind::SolidSprite, "the sprite has lost all its transparency")
            .with_remedy("the game will draw a solid box, so export it with its alpha channel");
        warnings.push(note);
    }
}

/// Converts pictures. The variant says what the bytes are expected to be.
#[derive(PartialEq)]
pub enum BitmapCodec {
    /// They are a `tBMP`, which is a single picture unless its bytes show it to be a bank.
    PictureOrBank,
    /// They are such a `tBMP` in a game that shows index 0 of every picture as clear.
    ClearPictureOrBank,
    /// They are a `tBMH`, which is always a bank.
    Bank,
    /// They are one image of a bank, in which index 0 is transparent.
    Sprite,
}

impl BitmapCodec {
    fn is_sprite(&self) -> bool {
        *self == Self::Sprite
    }

    fn has_clear_index(&self) -> bool {
        matches!(self, Self::Sprite | Self::ClearPictureOrBank)
    }

    /// Describes the PNG file of a single picture, going by its headers alone.
    pub fn file_info(&self, stored: &Blob) -> Result<FileInfo> {
        let layout = Bitmap::read(stored)?.layout();
        let transparent = self.has_clear_index() && layout.color_mode() != ColorMode::TrueColor;
        let is_shared = layout.color_mode() == ColorMode::SharedPalette;
        let picture_info =
            PictureInfo { transparent, has_palette_digest: is_shared, ..layout.picture_info() };
        Ok(FileInfo::picture(picture_info, is_shared))
    }

    /// Makes index 0 transparent if the game shows it so.
    fn with_clear_index(&self, palette: Palette) -> Palette {
        if self.has_clear_index() { palette.with_transparency() } else { palette }
    }

    /// Chooses the layout of a new picture: the most common among `peers`, or else its game's.
    fn layout_for_new(&self, peers: &[Blob], game: GameKind) -> Result<BitmapLayout> {
        let is_riven = game == GameKind::Riven && !self.is_sprite();
        let is_usable = |mode: ColorMode| match mode {
            ColorMode::OneBit => false,
            ColorMode::SharedPalette => !is_riven,
            ColorMode::OwnPalette | ColorMode::TrueColor => true,
        };
        let mut formats = Vec::new();
        for peer in peers {
            if (self.is_sprite() || !Bank::has_signature(peer)?)
                && let Some(bitmap) = Bitmap::read(peer).ok_unless_system()?
                && is_usable(bitmap.layout().color_mode())
            {
                formats.push(bitmap.layout().format());
            }
        }
        let usual = if is_riven {
            (DEPTH_INDEXED | OWN_PALETTE | RIVEN_PACKING, Packing::Riven)
        } else if self.is_sprite() {
            (DEPTH_INDEXED | PACKED_ROWS, Packing::Plain)
        } else {
            (DEPTH_INDEXED | PACKED_ROWS | LZSS_PACKING, Packing::Lzss(Ring::DEFAULT))
        };
        let (format, packing) = most_common(formats).unwrap_or(usual);
        Ok(BitmapLayout::new(format, packing))
    }

    /// Converts a saved PNG to pixels in the colour mode of the stored picture.
    fn convert(
        &self,
        saved: &DecodedPng,
        color_mode: ColorMode,
        old: Option<&Picture>,
        saving: &mut SaveContext,
    ) -> Picture {
        match color_mode {
            ColorMode::TrueColor => own_colors::true_color(saved, saving.warnings),
            ColorMode::OwnPalette => {
                let keep = saving.shared.keep_own_palette;
                let rules = PaletteRules {
                    is_sprite: self.has_clear_index(),
                    has_reserved_ends: false,
                    keep,
                };
                own_colors::indexed(saved, old, rules, saving.warnings)
            }
            ColorMode::OneBit => {
                let target = self.with_clear_index(one_bit_palette()).into();
                let pixels = matching::to_indices(saved, &target, old, saving.warnings);
                Picture::new(saved.width, saved.height, pixels, Some(one_bit_palette()))
            }
            ColorMode::SharedPalette => {
                let MatchTarget { palette, .. } = saving.shared;
                let target = MatchTarget {
                    palette: self.with_clear_index(palette.clone()),
                    ..saving.shared.clone()
                };
                let pixels = matching::to_indices(saved, &target, old, saving.warnings);
                Picture::new(saved.width, saved.height, pixels, Some(palette.clone()))
            }
        }
    }
}

/// Makes index 0 clear in a PNG that has exactly this palette and no transparency. Earlier releases
/// showed the pictures of Living Books that way, and their extracts must keep their meaning.
fn clear_index_0_of_older_png(saved: &mut DecodedPng, palette: &Palette) {
    let Some(indexed) = &saved.indexed else { return };
    if indexed.transparent || indexed.colors != palette.colors {
        return;
    }
    for (&index, [.., alpha]) in indexed.indices.iter().zip(&mut saved.rgba) {
        if index == 0 {
            *alpha = 0;
        }
    }
}

impl Codec for BitmapCodec {
    fn extension(&self) -> &'static str {
        "png"
    }

    fn inspect(&self, stored: &Blob) -> Result<Inspection> {
        if !self.is_sprite()
            && let Some(bank) = Bank::detect(stored)?
        {
            return Ok(Inspection::Bank(bank));
        }
        ensure!(*self != Self::Bank, damaged, "it does not start with a bank's table of images");
        self.file_info(stored).map(Inspection::File)
    }

    fn decode(&self, stored: &Blob, shared: &Palette) -> Result<Asset> {
        let mut picture = Bitmap::read(stored)?.picture(shared)?;
        picture.palette = picture.palette.map(|palette| self.with_clear_index(palette));
        Ok(Asset::Picture(picture.into()))
    }

    fn encode(&self, saved: &Blob, saving: &mut SaveContext) -> Result<Blob> {
        ensure!(
            *self != Self::Bank,
            invalid,
            "this type holds banks: make a folder named after the id, and save 0001.png in it"
        );
        let mut saved = DecodedPng::read(saved)?;
        let old = saving.old.map(Bitmap::read).transpose()?;
        let layout = match &old {
            Some(old) => old.layout(),
            None => self.layout_for_new(saving.peers, saving.game)?,
        };
        let max_height = VIEW_HEIGHT.max(layout.picture_info().height);
        // Riven does not cut a picture at the bottom of its view, and would write past that.
        let is_riven = saving.game == GameKind::Riven || layout.format().1 == Packing::Riven;
        if is_riven && saved.height > max_height {
            let problem = format!("it is taller than Riven's screen of {VIEW_HEIGHT} pixels");
            let note = Note::new(WarningKind::TallerThanScreen, problem)
                .with_remedy("the game may crash if it draws all of it, so make it shorter");
            saving.warnings.push(note.with_amount(saved.height - VIEW_HEIGHT));
        }
        let layout = layout.resized(saved.width, saved.height)?;
        // A picture whose pixels are damaged can still be saved over.
        let old = match old {
            Some(old) => old.picture(&saving.shared.palette).ok_unless_system()?,
            None => None,
        };

        if *self == Self::ClearPictureOrBank {
            let own_palette = old.as_ref().and_then(|old| old.palette.as_ref());
            clear_index_0_of_older_png(&mut saved, own_palette.unwrap_or(&saving.shared.palette));
        }
        let picture = self.convert(&saved, layout.color_mode(), old.as_ref(), saving);
        if let Some(stored) = saving.old
            && let Some(old) = old
        {
            if old == picture {
                return Ok(stored.clone());
            }
            if self.is_sprite() {
                warn_of_solid_box(&old, &picture, saving.warnings);
            }
            warn_of_new_size(
                [old.width, old.height],
                [picture.width, picture.height],
                self.is_sprite(),
                saving.warnings,
            );
        }

        let stored = layout.encode(&picture, layout.usual_trailer()).into();
        ensure!(
            self.is_sprite() || matches!(Bank::detect(&stored), Ok(None)),
            invalid,
            "the first pixels would read as a bank's table of images; change one of them"
        );
        picture.check_read_back(
            Bitmap::read(&stored).and_then(|new| new.picture(&saving.shared.palette)),
        )?;
        Ok(stored)
    }

    fn template(&self, _: &Blob) -> Result<Template> {
        Ok(if *self == Self::ClearPictureOrBank { Template::None } else { Template::Picture })
    }

    fn reproduce(&self, stored: &Blob) -> Result<RoundTrip> {
        Bitmap::reproduce(stored)
    }
}
