//! Works out which sprites a `SCRS` script draws. The tables for that are in the game's program.
//!
//! See "Characters" in docs/formats.md.

use super::script::{Cel, FacingScript, Frame};
use crate::blob::Blob;
use crate::error::Result;
use crate::media::json::{Int, List};
use crate::mohawk::container::key::{Key, Tag};
use crate::mohawk::record;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Body,
    Hair,
    Eyes,
    Nose,
    Feet,
}

/// These say which part each cel of a frame is, by the script's field `facing`.
const ORDERS: [[Part; 5]; 4] = {
    use Part::*;
    [
        [Feet, Body, Nose, Eyes, Hair],
        [Feet, Nose, Body, Eyes, Hair],
        [Body, Eyes, Nose, Feet, Hair],
        [Body, Feet, Nose, Eyes, Hair],
    ]
};

/// A bank of body parts. Each number is added to a cel's image, to give the pose of that part.
pub struct PartBank {
    /// The name of the archive that has it starts with this, in lower case.
    pub archive: &'static str,
    pub key: Key,
    /// This is the id of its first table of hot spots.
    pub hot_spots: u16,
    hair: i64,
    eyes: i64,
    nose: i64,
    /// There is one for each kind of feet.
    feet: [i64; 5],
}

const fn bank_key(id: u16) -> Key {
    Key { tag: *b"tBMP", id }
}

#[rustfmt::skip]
const WALKING: PartBank = PartBank {
    archive: "zoombini", key: bank_key(3000), hot_spots: 100,
    hair: 11, eyes: 91, nose: 171, feet: [191, 246, 335, 360, 411],
};
#[rustfmt::skip]
const TUMBLING: PartBank = PartBank {
    archive: "zoombini", key: bank_key(3100), hot_spots: 102,
    hair: 18, eyes: 108, nose: 198, feet: [288, 306, 324, 342, 360],
};
#[rustfmt::skip]
const FLEENS: PartBank = PartBank {
    archive: "fleens", key: bank_key(4000), hot_spots: 4000,
    hair: 185, eyes: 90, nose: 15, feet: [275, 290, 305, 328, 347],
};

/// This is how many poses each kind of feet has in the walking bank.
const FEET_POSES: [i64; 5] = [55, 89, 25, 51, 14];
const NOSE_POSES: i64 = 4;
/// A tumbling body has this many poses. A higher image in its place is an effect.
const TUMBLING_POSES: i64 = 18;
/// The event that turns a character round.
const TURN: i64 = 1;
/// A script's positions are relative to its character, which a preview puts here on the screen.
const ORIGIN: [i64; 2] = [320, 240];

impl PartBank {
    /// Returns how many sprites it must have to reach its first feet.
    pub fn least_images(&self) -> usize {
        2 * self.feet[0] as usize
    }
}

/// A `SCRS`, turned into frames whose cels name the sprites of one bank.
pub struct Character {
    pub bank: &'static PartBank,
    pub(super) frames: Vec<Frame>,
}

impl Character {
    pub const TAG: Tag = *b"SCRS";

    /// Puts a character together from the first kind of each part, and the feet that the script
    /// suits. Returns `None` for a script that is a table of positions, and is never played.
    pub fn read(id: u16, stored: &Blob) -> Result<Option<Self>> {
        let (script, _) = record::read::<FacingScript>(stored)?;
        let mut order = script.facing.0;
        let Some(bank) = bank_of(order) else { return Ok(None) };
        let feet = bank.feet[if bank.key == WALKING.key { kind_of_feet(id, &script) } else { 0 }];
        let mut order_after_turn = None;
        let mut faces_left = false;

        let mut frames = Vec::new();
        for frame in script.frames.iter() {
            let mut cels = Vec::new();
            for (cel, part) in frame.cels.iter().zip(parts_of(frame, order)) {
                let first_pose = match part {
                    Some(Part::Hair) => bank.hair,
                    Some(Part::Eyes) => bank.eyes,
                    Some(Part::Nose) => bank.nose,
                    Some(Part::Feet) => feet,
                    Some(Part::Body) | None => 0,
                };
                if cel.image.0 != 0 {
                    let image = Int(2 * (first_pose + cel.image.0) - i64::from(!faces_left));
                    let [x, y] = [cel.x.0 + ORIGIN[0], cel.y.0 + ORIGIN[1]];
                    cels.push(Cel { image, x: Int(x), y: Int(y) });
                }
            }
            frames.push(Frame { cels: List(cels), event: frame.event, sound: None });

            let mut next_order = None;
            match frame.event.0 {
                TURN => {
                    faces_left = !faces_left;
                    next_order = order_after_turn.take();
                }
                event @ 0xf1..=0xf4 => order_after_turn = Some(event - 0xf1),
                event @ 0xfb..=0xfe => next_order = Some(event - 0xfb),
                _ => {}
            }
            order = next_order.unwrap_or(order);
        }
        Ok(Some(Self { bank, frames }))
    }

    /// Goes through the index of each sprite that it draws, as often as it draws it.
    pub fn images(&self) -> impl Iterator<Item = usize> {
        self.frames.iter().flat_map(|frame| frame.cels.iter()).map(|cel| cel.image.0 as usize - 1)
    }
}

fn bank_of(order: i64) -> Option<&'static PartBank> {
    match order {
        0 | 1 => Some(&WALKING),
        2 => Some(&TUMBLING),
        3 => Some(&FLEENS),
        _ => None,
    }
}

/// Returns the part that each cel of a frame is, or `None` for an effect.
fn parts_of(frame: &Frame, order: i64) -> impl Iterator<Item = Option<Part>> + use<> {
    let mut parts = Vec::from_iter(ORDERS[order as usize].map(Some));
    let image_at = |place: usize| frame.cels.get(place).map_or(0, |cel| cel.image.0);
    match order {
        2 if image_at(0) > TUMBLING_POSES => parts.insert(0, None),
        // A few frames have the nose and the body in each other's places.
        0 if image_at(2) > NOSE_POSES => parts.swap(1, 2),
        1 if image_at(1) > NOSE_POSES => parts.swap(1, 2),
        _ => {}
    }
    parts.into_iter().chain(std::iter::repeat(None))
}

/// Returns the kind of feet, from 0, that a script of the walking bank was made for.
fn kind_of_feet(id: u16, script: &FacingScript) -> usize {
    match id {
        105..=129 => usize::from(id - 105) / 5,
        146..=150 => usize::from(id - 146),
        _ => {
            let poses = script.frames.iter().filter_map(|frame| frame.cels.first());
            let highest = poses.map(|cel| cel.image.0).max().unwrap_or(0);
            FEET_POSES.iter().position(|&count| count >= highest).unwrap_or(0)
        }
    }
}
