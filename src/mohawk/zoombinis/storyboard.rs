//! Where a `SCRB` puts the images of its bank on the screen.

use super::archive::{Archive, Key};
use super::record;
use super::script::{Cel, MOST_CELS, Script};
use super::tables::Words;
use crate::error::Result;
use crate::media::picture::{Area, Outline};

const SCREEN: Area = Area::new(0, 0, 640, 480);
/// The characters' banks, whose tables of hot spots have other ids than their own.
const DISTANT_TABLES: [(u16, u16); 2] = [(3000, 100), (3100, 102)];

#[derive(Clone, Hash)]
pub struct Placement {
    /// Counted from 0.
    pub image: usize,
    pub area: Area,
}

pub struct Storyboard {
    /// What is on the screen in each frame, from the back to the front.
    pub frames: Vec<Vec<Placement>>,
    /// A number that the script uses, and under which the bank has no image to draw.
    pub missing_image: Option<usize>,
}

impl Storyboard {
    pub const TAG: super::Tag = *b"SCRB";

    /// `images` are those of the bank with the id `bank`.
    pub fn new(
        archive: &Archive,
        script: Key,
        bank: u16,
        images: &[Option<Outline>],
    ) -> Result<Self> {
        let (script, _) = record::read::<Script>(&archive.stored(script).unwrap_or_default())?;
        let hot_spots = hot_spots(archive, bank, images.len()).unwrap_or_default();
        let mut missing_image = None;
        let mut place = |cel: &Cel| {
            let number = cel.image.0 as usize;
            let Some(Some(Outline { width, height, .. })) = images.get(number - 1) else {
                missing_image = Some(number);
                return None;
            };
            let (x, y) = hot_spots.get(number).unwrap_or(&(0, 0));
            let area = Area::new(cel.x.0 - x, cel.y.0 - y, *width, *height);
            area.shared_with(SCREEN).map(|_| Placement { image: number - 1, area })
        };
        let mut frames: Vec<Vec<Placement>> = Vec::new();
        for frame in script.frames.iter() {
            let cels = frame.cels.iter().take(MOST_CELS).take_while(|cel| cel.image.0 != 0);
            frames.push(match frames.last() {
                Some(before) if frame.cels.is_empty() => before.clone(),
                _ => cels.filter_map(&mut place).collect(),
            });
        }
        Ok(Self { frames, missing_image })
    }

    /// The part of the screen that each frame draws on.
    pub fn drawn(&self) -> Vec<Option<Area>> {
        let drawn = |frame: &Vec<Placement>| {
            frame.iter().filter_map(|cel| cel.area.shared_with(SCREEN)).reduce(Area::joined)
        };
        self.frames.iter().map(drawn).collect()
    }

    pub fn memory(&self) -> u64 {
        // The constant stands for a frame's list, and for its place in an animation.
        self.frames.iter().map(|frame| 64 + size_of_val(&frame[..]) as u64).sum()
    }
}

/// Nothing marks a pair of `REGS` as hot spots but their ids, and their having a word for each
/// image number.
fn hot_spots(archive: &Archive, bank: u16, images: usize) -> Option<Vec<(i64, i64)>> {
    let table = |id| {
        let (table, _) = record::read::<Words>(&archive.stored(Key { tag: *b"REGS", id })?).ok()?;
        Some(table.words.0).filter(|words| words.len() == images + 1)
    };
    let distant = DISTANT_TABLES.iter().filter(|(id, _)| *id == bank).map(|(_, id)| *id);
    distant.chain([bank]).find_map(|id| {
        let (across, down) = (table(id)?, table(id.checked_add(1)?)?);
        Some(across.iter().zip(down).map(|(x, y)| (x.0, y.0)).collect())
    })
}
