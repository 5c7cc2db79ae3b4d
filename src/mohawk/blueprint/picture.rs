//! Rebuilds a picture, or a bank's image, that is in a shared palette.

use serde::{Deserialize, Serialize};

use super::duplicate_colors;
use super::patch::{Hex, Patch, patched};
use super::reproduction::Reproduction;
use crate::blob::Blob;
use crate::error::{ParseResult, Result, ensure};
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::png_read::{DecodedPng, IndexedPixels};
use crate::mohawk::picture::bitmap::{Bitmap, BitmapLayout, ColorMode};

/// Holds the colours that a palette had when the tree was extracted. Pictures that are still in
/// those keep their entries after the palette is edited.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordedPalette {
    colors: Hex,
    undefined: Hex,
}

impl RecordedPalette {
    pub fn of(palette: &Palette) -> Self {
        let undefined = (0..=255).filter(|&entry| !palette.defined[usize::from(entry)]);
        Self { colors: Hex(palette.colors.concat()), undefined: Hex(undefined.collect()) }
    }

    pub fn to_palette(&self) -> Result<Palette> {
        ensure!(self.colors.0.len() == 3 * 256, invalid, "a recorded palette lacks 256 colours");
        let mut palette = Palette::opaque(self.colors.0.as_chunks().0.to_vec());
        for &entry in &self.undefined.0 {
            palette.defined[usize::from(entry)] = false;
        }
        Ok(palette)
    }
}

/// Holds what a picture's PNG does not say.
#[derive(Clone, Serialize, Deserialize)]
pub struct PictureBlueprint {
    /// The width, height, stride and format, as they are stored.
    header: [u16; 4],
    /// The size of the LZSS ring, if the picture is compressed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ring: Option<u16>,
    /// The entries that it uses although they are undefined.
    #[serde(default, skip_serializing_if = "Hex::is_empty")]
    undefined: Hex,
    /// The pixels whose entry has the colour of an earlier one.
    #[serde(rename = "twins", default, skip_serializing_if = "Hex::is_empty")]
    duplicate_colors: Hex,
    /// Whether it is a sprite with any clear pixel.
    #[serde(rename = "clear", default, skip_serializing_if = "std::ops::Not::not")]
    has_clear_pixel: bool,
    /// The short digest of the indices, which tells whether the PNG has been edited.
    digest: String,
    /// This turns our rows into the stored ones, before they are compressed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    junk: Option<Patch>,
}

impl PictureBlueprint {
    /// Describes a stored picture. Returns `None` if its rows are not as we would write them.
    pub fn of(stored: &Blob, palette: &Palette) -> Result<Option<Self>> {
        let bitmap = Bitmap::read(stored)?;
        let layout = bitmap.layout();
        if layout.color_mode() != ColorMode::SharedPalette {
            return Ok(None);
        }
        let (picture, rows) = bitmap.picture_and_rows(palette)?;
        let junk = Patch::between(&layout.rows(&picture, layout.usual_trailer()), &rows);
        if junk.as_ref().is_some_and(Patch::is_mostly_a_copy) {
            return Ok(None);
        }
        let is_used = picture.used_entries();
        let mut undefined = Hex::default();
        for entry in u8::from(palette.transparent)..=255 {
            if is_used[usize::from(entry)] && !palette.defined[usize::from(entry)] {
                undefined.0.push(entry);
            }
        }
        let duplicate_colors =
            duplicate_colors::record(&picture, &with_entries(palette, &undefined))?;
        let (header, ring) = layout.fields();
        let has_clear_pixel = palette.transparent && is_used[0];
        let digest = Blob::from(picture.pixels).short_digest()?;
        Ok(Some(Self { header, ring, undefined, duplicate_colors, has_clear_pixel, digest, junk }))
    }

    /// Gives back the stored picture from its PNG, or else a stand-in of the old size and form.
    /// `recorded` is the palette that it was extracted in, which is transparent for a sprite.
    pub fn reproduce(&self, png: Option<&Blob>, recorded: &Palette) -> Result<Reproduction> {
        let layout = BitmapLayout::from_fields(self.header, self.ring)?;
        let PictureInfo { width, height, .. } = layout.picture_info();
        let Some(png) = png else {
            // It is about to be removed, so its size does not matter.
            let dot = Picture::new(1, 1, vec![0], Some(recorded.clone()));
            let layout = layout.resized(1, 1)?;
            return Ok(Reproduction::stand_in(layout.encode(&dot, layout.usual_trailer()).into()));
        };
        let layout = layout.resized(width, height)?;
        let saved = DecodedPng::read(png).ok_unless_system()?;
        let saved = saved.filter(|saved| (saved.width, saved.height) == (width, height));

        let mut is_as_extracted = false;
        let mut pixels = match &saved {
            Some(saved @ DecodedPng { indexed: Some(indexed), .. })
                if self.has_digest(&indexed.indices)? =>
            {
                is_as_extracted = is_in_palette(saved, indexed, recorded);
                indexed.indices.clone()
            }
            Some(saved) => {
                let palette = with_entries(recorded, &self.undefined);
                duplicate_colors::old_picture(&self.duplicate_colors, saved, &palette)?.pixels
            }
            None => {
                // A save may go on using the undefined entries that the old picture had.
                let mut pixels = self.undefined.0.clone();
                pixels.resize(width * height, if recorded.transparent { 255 } else { 0 });
                pixels
            }
        };
        let is_original = is_as_extracted || self.has_digest(&pixels)?;
        // A save warns if it makes a sprite solid, so a stand-in must not be solid already.
        if !is_original && self.has_clear_pixel && !pixels.contains(&0) {
            pixels[width * height - 1] = 0;
        }
        let picture = Picture::new(width, height, pixels, Some(recorded.clone()));
        let rows = layout.rows(&picture, layout.usual_trailer());
        let rows = if is_original { patched(rows.into(), &self.junk) } else { rows.into() };
        let bytes = layout.encode_rows(None, &rows.bytes()?).into();
        Ok(Reproduction { bytes, is_original, is_as_extracted })
    }

    fn has_digest(&self, indices: &[u8]) -> Result<bool> {
        Ok(Blob::from(indices.to_vec()).short_digest()? == self.digest)
    }
}

/// Returns whether an indexed PNG has just the colours and the transparency of `palette`.
fn is_in_palette(saved: &DecodedPng, indexed: &IndexedPixels, palette: &Palette) -> bool {
    let alpha_of = |index: u8| if palette.transparent && index == 0 { 0 } else { 255 };
    let mut pixels = saved.rgba.iter().zip(&indexed.indices);
    indexed.colors == palette.colors && pixels.all(|(pixel, &index)| pixel[3] == alpha_of(index))
}

/// Lets a picture go on using the `undefined` entries that it had. As in a save, they come before
/// other entries of the same colour.
fn with_entries(palette: &Palette, undefined: &Hex) -> Palette {
    let mut palette = palette.clone();
    for &entry in &undefined.0 {
        let color = palette.colors[usize::from(entry)];
        for (other, is_defined) in palette.colors.iter().zip(&mut palette.defined) {
            if *other == color {
                *is_defined = false;
            }
        }
    }
    for &entry in &undefined.0 {
        palette.defined[usize::from(entry)] = true;
    }
    palette
}
