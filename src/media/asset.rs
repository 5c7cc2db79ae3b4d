//! Defines the decoded form of a file, before it is turned into bytes.

use std::sync::Arc;

use super::animation::Animation;
use super::picture::Picture;
use super::{png_read, png_write};
use crate::blob::Blob;
use crate::error::{Error, ParseResult, Result};

/// A decoded file. A picture stays as pixels, because a mount and `extract` want different PNGs.
#[derive(Clone)]
pub enum Asset {
    Picture(Arc<Picture>),
    Animation(Animation),
    File(Blob),
}

impl Asset {
    /// Returns the bytes that `extract` writes, in which PNGs are compressed.
    pub fn compact(&self) -> Result<Blob> {
        match self {
            Asset::Picture(picture) => Ok(png_write::compact(picture).into()),
            Asset::Animation(animation) => animation.compact(),
            Asset::File(file) => Ok(file.clone()),
        }
    }

    pub fn into_picture(self) -> Result<Arc<Picture>> {
        match self {
            Asset::Picture(picture) => Ok(picture),
            _ => Err(Error::unsupported("it is no picture")),
        }
    }

    /// Returns whether a saved file has this content. Pictures are compared by their colours.
    pub fn is_same_as(&self, saved: &Blob) -> Result<bool> {
        match self {
            Asset::Picture(picture) => {
                let saved = png_read::DecodedPng::read(saved).ok_unless_system()?;
                Ok(saved.is_some_and(|saved| saved.looks_like(picture)))
            }
            _ => self.served().same_as(saved),
        }
    }

    /// Returns the bytes that a mount serves, in which PNGs are not compressed.
    pub fn served(&self) -> Blob {
        match self {
            Asset::Picture(picture) => png_write::stored(picture).into(),
            Asset::Animation(animation) => animation.served(),
            Asset::File(file) => file.clone(),
        }
    }
}
