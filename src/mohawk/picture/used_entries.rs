//! Finds which entries of a shared palette the stored pictures use.

use super::bank::Bank;
use super::bitmap::{Bitmap, ColorMode};
use crate::blob::Blob;
use crate::error::{ParseResult, Result};
use crate::media::picture::{EntrySet, Palette};

/// Has the entries of each picture in one resource, with the picture's index if that is a bank.
pub type UsedEntries = Vec<(Option<usize>, EntrySet)>;

/// Returns the entries of one picture or one image of a bank. It uses none if it has colours of its
/// own, or if it is damaged.
pub fn entries_of_picture(stored: &Blob) -> Result<EntrySet> {
    if let Some(bitmap) = Bitmap::read(stored).ok_unless_system()?
        && bitmap.layout().color_mode() == ColorMode::SharedPalette
        && let Some(picture) = bitmap.picture(&Palette::greys()).ok_unless_system()?
    {
        return Ok(picture.used_entries());
    }
    Ok([false; 256])
}

/// Returns the entries of a resource that is either one picture or a bank.
pub fn entries_of_resource(stored: &Blob) -> Result<UsedEntries> {
    let Some(bank) = Bank::detect(stored).ok_unless_system()?.flatten() else {
        return Ok(vec![(None, entries_of_picture(stored)?)]);
    };
    let mut used = Vec::new();
    for (index, image) in bank.images.iter().enumerate() {
        used.push((Some(index), entries_of_picture(image)?));
    }
    Ok(used)
}
