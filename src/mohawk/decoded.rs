//! Defines the plain values that the public library decodes resources to.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::codec::Codec;
use super::container::key::Key;
use super::picture::bank::Bank;
use super::picture::bitmap_codec::SPRITE;
use crate::blob::Blob;
use crate::error::{Error, ErrorContext, Result};
use crate::media::picture::{Palette, Picture};
use crate::media::sound::Sound;

/// Holds the pixels of a picture, a cursor or one image of a bank.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodedPicture {
    /// This is the width in pixels.
    pub width: usize,
    /// This is the height in pixels.
    pub height: usize,
    /// These are the rows from the top, without padding. A pixel is one index into the palette
    /// or, if there is no palette, three bytes: red, green and blue.
    pub pixels: Vec<u8>,
    /// This gives the red, green and blue of each index. A true-colour picture has no palette.
    pub palette: Option<Vec<[u8; 3]>>,
    /// This says whether index 0 is transparent, as it is in cursors and in the images of banks.
    /// Its colour in the palette is then a placeholder.
    pub transparent: bool,
}

impl DecodedPicture {
    pub(super) fn new(picture: Arc<Picture>) -> Self {
        let picture = Arc::unwrap_or_clone(picture);
        Self {
            width: picture.width,
            height: picture.height,
            pixels: picture.pixels,
            transparent: picture.palette.as_ref().is_some_and(|palette| palette.transparent),
            palette: picture.palette.map(|palette| palette.colors),
        }
    }

    /// Returns red, green, blue and alpha for each pixel. A transparent pixel is four zeros.
    pub fn to_rgba(&self) -> Vec<u8> {
        let Some(palette) = &self.palette else {
            let pixels = self.pixels.as_chunks().0.iter();
            return pixels.flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        };
        let mut colors = [[0, 0, 0, 255]; 256];
        for (rgba, rgb) in colors.iter_mut().zip(palette) {
            rgba[..3].copy_from_slice(rgb);
        }
        if self.transparent {
            colors[0] = [0; 4];
        }
        self.pixels.iter().flat_map(|&index| colors[usize::from(index)]).collect()
    }
}

/// Holds a bank: a series of images in one resource, such as the poses of a character.
///
/// Images are decoded one at a time, so a damaged one does not affect the others.
#[derive(Clone)]
pub struct BankImages {
    key: Key,
    images: Vec<Blob>,
    palette: Palette,
}

impl BankImages {
    pub(super) fn new(key: Key, bank: Bank, palette: Palette) -> Self {
        Self { key, images: bank.images, palette }
    }

    /// Returns the number of images.
    pub fn len(&self) -> usize {
        self.images.len()
    }

    /// Returns whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.images.is_empty()
    }

    /// Decodes the image at `index`, which counts from 0. The games' scripts count from 1.
    ///
    /// It fails if there is no such image, or if the image is damaged or has no pixels.
    pub fn picture(&self, index: usize) -> Result<DecodedPicture> {
        let key = self.key;
        let len = self.len();
        let Some(stored) = self.images.get(index) else {
            return Err(Error::invalid(format_args!(
                "{key} has {len} images, so no index {index}"
            )));
        };
        let picture = SPRITE.decode(stored, &self.palette).and_then(|asset| asset.into_picture());
        let picture = picture.within(format_args!("{key}, image at index {index}"))?;
        Ok(DecodedPicture::new(picture))
    }
}

impl fmt::Debug for BankImages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BankImages")
            .field("key", &self.key)
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}

/// Holds the uncompressed samples of a sound.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DecodedSound {
    /// This is the number of frames in a second. A frame is one sample of each channel.
    pub sample_rate: u32,
    /// This is 1 or 2.
    pub channels: u16,
    /// This is 8 or 16.
    pub bits_per_sample: u16,
    /// These are the samples as a WAV file has them: left before right, unsigned at 8 bits, and
    /// signed little-endian at 16.
    pub samples: Vec<u8>,
    /// These frames are repeated, if the sound has a loop.
    pub loop_frames: Option<Range<u32>>,
}

impl DecodedSound {
    pub(super) fn read(sound: &Sound) -> Result<Self> {
        Ok(Self {
            sample_rate: sound.format.rate,
            channels: sound.format.channels,
            bits_per_sample: sound.format.bits,
            samples: sound.samples.bytes()?.into_owned(),
            loop_frames: sound.marks.repeat.map(|repeat| repeat.start..repeat.end),
        })
    }
}
