//! Pictures, sounds, tunes and records, to and from the files that people's programs use.
//! Nothing here knows about games.

pub mod animation;
pub mod contact_sheet;
pub mod json;
pub mod matching;
pub mod midi;
pub mod oklab;
pub mod own_colors;
pub mod picture;
pub mod png_read;
pub mod png_write;
pub mod quantize;
pub mod resample;
pub mod shape;
pub mod sound;
pub mod swatch;
pub mod wav_read;
pub mod wav_write;

use std::sync::Arc;

use crate::blob::Blob;
use crate::error::{Error, Result, ensure};
use animation::Animation;
use picture::Picture;

/// A decoded file. Pictures stay pixels, since a mount and an extract want different PNGs.
#[derive(Clone)]
pub enum Asset {
    Picture(Arc<Picture>),
    Animation(Animation),
    File(Blob),
}

impl Asset {
    /// The bytes that `extract` writes.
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

    /// Whether a saved file shows just this.
    pub fn is_same_as(&self, saved: &Blob) -> Result<bool> {
        match self {
            Asset::Picture(picture) => {
                Ok(png_read::Painting::read(saved).is_ok_and(|saved| saved.looks_like(picture)))
            }
            _ => self.served().same_as(saved),
        }
    }

    /// The bytes that a mount serves.
    pub fn served(&self) -> Blob {
        match self {
            Asset::Picture(picture) => png_write::stored(picture).into(),
            Asset::Animation(animation) => animation.served(),
            Asset::File(file) => file.clone(),
        }
    }
}

/// What the user should hear about one conversion.
#[derive(Debug, Default)]
pub struct Notes {
    pub strict: bool,
    pub warnings: Vec<String>,
}

impl Notes {
    pub fn new(strict: bool) -> Self {
        Self { strict, warnings: Vec::new() }
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Reports that `remedy` stands in for an exact result, which `--strict` does not allow.
    pub fn approximate(&mut self, problem: &str, remedy: &str) -> Result<()> {
        ensure!(!self.strict, invalid, "{problem}, which --strict refuses");
        self.warn(format!("{problem}; {remedy}"));
        Ok(())
    }
}
