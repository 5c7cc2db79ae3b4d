//! Rebuilds a picture, or a bank's image, that is in a shared palette.

use serde::{Deserialize, Serialize};

use super::patch::{Hex, Patch, patched};
use super::twins;
use crate::blob::Blob;
use crate::error::{Result, ensure};
use crate::media::Warnings;
use crate::media::matching::{self, MatchTarget};
use crate::media::picture::{Palette, Picture, PictureInfo};
use crate::media::png_read::DecodedPng;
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
    #[serde(default, skip_serializing_if = "Hex::is_empty")]
    twins: Hex,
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
        let (is_used, mut undefined) = (picture.used_entries(), Hex::default());
        for entry in u8::from(palette.transparent)..=255 {
            if is_used[usize::from(entry)] && !palette.defined[usize::from(entry)] {
                undefined.0.push(entry);
            }
        }
        let twins = twins::record(&picture, &with_entries(palette, &undefined))?;
        let (header, ring) = layout.fields();
        let digest = Blob::from(picture.pixels).short_digest()?;
        Ok(Some(Self { header, ring, undefined, twins, digest, junk }))
    }

    /// Returns the bytes to store for a PNG, and whether it has been edited. `recorded` is the
    /// palette that it was extracted in. Both palettes are transparent for a sprite.
    pub fn build(
        &self,
        png: &Blob,
        [palette, recorded]: [&Palette; 2],
        warnings: &mut Warnings,
    ) -> Result<(Blob, bool)> {
        let layout = BitmapLayout::from_fields(self.header, self.ring)?;
        let saved = DecodedPng::read(png)?;
        let PictureInfo { width, height, .. } = layout.picture_info();
        let is_same_size = (width, height) == (saved.width, saved.height);
        let is_unedited = |pixels: &[u8]| -> Result<bool> {
            Ok(is_same_size && Blob::from(pixels.to_vec()).short_digest()? == self.digest)
        };

        let (pixels, is_edited) = match &saved.indexed {
            Some(indexed) if is_unedited(&indexed.indices)? && is_like(&saved, recorded) => {
                (indexed.indices.clone(), false)
            }
            _ => {
                let pixels =
                    self.match_colors(&saved, [palette, recorded], is_same_size, warnings)?;
                let is_edited = !is_unedited(&pixels)?;
                (pixels, is_edited)
            }
        };
        let picture = Picture::new(saved.width, saved.height, pixels, Some(palette.clone()));
        let layout = layout.resized(picture.width, picture.height)?;
        let rows = layout.rows(&picture, layout.usual_trailer());
        let rows = if is_edited { rows.into() } else { patched(rows.into(), &self.junk) };
        Ok((layout.encode_rows(None, &rows.bytes()?).into(), is_edited))
    }

    /// Returns the indices that a save over the old picture would give.
    fn match_colors(
        &self,
        saved: &DecodedPng,
        palettes: [&Palette; 2],
        is_same_size: bool,
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>> {
        let [palette, recorded] = palettes.map(|palette| with_entries(palette, &self.undefined));
        let mut old = None;
        if is_same_size {
            old = Some(twins::old_picture(&self.twins, saved, &recorded)?);
        }
        let mut target = MatchTarget::from(palette);
        if target.palette.colors != recorded.colors {
            target.replaced = Some(recorded.clone());
            target.aliases.push(recorded);
        }
        Ok(matching::to_indices(saved, &target, old.as_ref(), warnings))
    }
}

/// Returns whether an indexed PNG has a whole palette, and is transparent just where `palette` is.
/// With the old indices, such a PNG is no edit, whatever its colours are.
fn is_like(saved: &DecodedPng, palette: &Palette) -> bool {
    let is_whole = |colors: &[_]| colors.len() == palette.colors.len();
    saved
        .indexed
        .as_ref()
        .is_some_and(|it| is_whole(&it.colors) && it.transparent == palette.transparent)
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
