//! Works out where a script puts the images of its bank on the screen.
//!
//! See "Zoombinis records" in docs/formats.md.

use super::character::Character;
use super::script::{Cel, Frame, MAX_CELS, Script};
use crate::error::Result;
use crate::media::picture::{Area, PictureInfo};
use crate::mohawk::container::archive::Archive;
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::record;

const SCREEN: Area = Area::new(0, 0, 640, 480);

/// Says where one image is drawn.
#[derive(Clone, Hash)]
pub struct PlacedImage {
    /// This is the image's index in the bank, counted from 0.
    pub image: usize,
    pub area: Area,
}

/// Holds the size and the hot spot of each image of a bank. All the bank's scripts share it.
pub struct SpriteShapes {
    /// An image that cannot be drawn has `None`.
    images: Vec<Option<PictureInfo>>,
    /// This is empty if the bank has none.
    hot_spots: Vec<[i64; 2]>,
}

impl SpriteShapes {
    pub fn new(images: Vec<Option<PictureInfo>>, hot_spots: Vec<[i64; 2]>) -> Self {
        Self { images, hot_spots }
    }

    /// Estimates the bytes of memory that the shapes take.
    pub fn memory(&self) -> u64 {
        (size_of_val(&self.images[..]) + size_of_val(&self.hot_spots[..])) as u64
    }
}

/// Lists what a script draws in each of its frames.
pub struct Storyboard {
    /// Each frame lists what is on the screen, from the back to the front.
    pub frames: Vec<Vec<PlacedImage>>,
    /// This is an image number that the script uses and the bank cannot draw, if there is one.
    pub missing_image: Option<usize>,
}

impl Storyboard {
    pub const TAG: Tag = *b"SCRB";

    /// Lays out a script that draws from a bank with these shapes.
    pub fn new(archive: &Archive, script: Key, shapes: &SpriteShapes) -> Result<Self> {
        let (script, _) = record::read::<Script>(&archive.stored(script)?.unwrap_or_default())?;
        Ok(Self::of_frames(&script.frames, shapes))
    }

    /// Lays out a character whose parts have these shapes.
    pub fn of_character(character: &Character, shapes: &SpriteShapes) -> Self {
        Self::of_frames(&character.frames, shapes)
    }

    fn of_frames(script: &[Frame], shapes: &SpriteShapes) -> Self {
        let SpriteShapes { images, hot_spots } = shapes;
        let mut missing_image = None;
        let mut place = |cel: &Cel| {
            let number = cel.image.0 as usize;
            let Some(Some(PictureInfo { width, height, .. })) = images.get(number - 1) else {
                missing_image = Some(number);
                return None;
            };
            let [x, y] = hot_spots.get(number - 1).unwrap_or(&[0, 0]);
            let area = Area::new(cel.x.0 - x, cel.y.0 - y, *width, *height);
            // An image that lies wholly off the screen is left out.
            area.intersection(SCREEN)?;
            Some(PlacedImage { image: number - 1, area })
        };
        let mut frames: Vec<Vec<PlacedImage>> = Vec::new();
        for frame in script {
            let cels = frame.cels.iter().take(MAX_CELS).take_while(|cel| cel.image.0 != 0);
            frames.push(match frames.last() {
                Some(before) if frame.cels.is_empty() => before.clone(),
                _ => cels.filter_map(&mut place).collect(),
            });
        }
        Self { frames, missing_image }
    }

    /// Returns the part of the screen that each frame draws on.
    pub fn drawn(&self) -> Vec<Option<Area>> {
        let drawn = |frame: &Vec<PlacedImage>| {
            frame.iter().filter_map(|cel| cel.area.intersection(SCREEN)).reduce(Area::union)
        };
        self.frames.iter().map(drawn).collect()
    }

    /// Estimates the bytes of memory that the storyboard takes.
    pub fn memory(&self) -> u64 {
        // The constant stands for a frame's list, and for its place in an animation.
        self.frames.iter().map(|frame| 64 + size_of_val(&frame[..]) as u64).sum()
    }
}
