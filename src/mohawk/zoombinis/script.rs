//! Converts `SCRB` and `SCRS` animation scripts.
//!
//! See "Zoombinis records" in docs/formats.md.

use serde::{Deserialize, Serialize};

use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::json::{Int, List};
use crate::mohawk::record::hazard::Hazard;
use crate::mohawk::record::{Byte, Field, Record, Signed, fields};

/// A `u16` with this high byte ends a frame. Its low byte is the frame's event.
const END: u16 = 0xff00;
/// A `u16` with this high byte also ends a frame, and a sound's id follows it.
const END_WITH_SOUND: u16 = 0xfe00;
/// A script can have this many frames, because the count is an `i16`.
const MAX_FRAMES: usize = 0x7fff;
/// The engine has room for this many cels in a frame.
pub const MAX_CELS: usize = 24;

/// A `SCRB` record animates the images of a bank.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub frames: List<Frame, MAX_FRAMES>,
}

/// A `SCRS` record animates a character, whose parts are its cels.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FacingScript {
    /// This is no direction. It picks the bank, and says which part each cel is.
    pub facing: Signed,
    pub frames: List<Frame, MAX_FRAMES>,
}

/// Says what a script draws, reports and plays at one moment.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub cels: List<Cel, MAX_CELS>,
    /// This number is reported to the game when the frame is reached. 0 means no event.
    pub event: Byte,
    /// This is the id of a sound that starts with the frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sound: Option<Signed>,
}

fields! {
    /// A cel puts one image of the bank at a position on the screen.
    pub struct Cel {
        pub image: ImageNumber,
        pub x: Signed,
        pub y: Signed,
    }
}

/// An image number counts from 1, and 0 draws nothing. Its top bit is clear, because the values
/// that end a frame have it set.
type ImageNumber = Int<0, 0x7fff>;

impl Field for ImageNumber {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Int(reader.u16()?.into()))
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.0 as u16);
    }
}

impl Field for Frame {
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut cels = Vec::new();
        while reader.clone().u16()? < 0x8000 {
            cels.push(Cel::read(reader)?);
        }
        let end = reader.u16()?;
        ensure!(
            end >= END_WITH_SOUND,
            damaged,
            "word {end:#06x} is neither a cel nor a frame's end"
        );
        let sound = if end < END { Some(Signed::read(reader)?) } else { None };
        Ok(Self { cels: List(cels), event: Int((end & 0xff).into()), sound })
    }

    fn write(&self, out: &mut Vec<u8>) {
        for cel in self.cels.iter() {
            cel.write(out);
        }
        let end = if self.sound.is_some() { END_WITH_SOUND } else { END };
        out.put_u16(end | self.event.0 as u16);
        if let Some(sound) = &self.sound {
            sound.write(out);
        }
    }
}

impl Field for Script {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self { frames: List(reader.counted(Frame::read)?) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.frames.len() as u16);
        for frame in self.frames.iter() {
            frame.write(out);
        }
    }
}

impl Field for FacingScript {
    fn read(reader: &mut Reader) -> Result<Self> {
        let count = reader.u16()?;
        let facing = Signed::read(reader)?;
        Ok(Self { facing, frames: List(reader.list(count.into(), Frame::read)?) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.frames.len() as u16);
        self.facing.write(out);
        for frame in self.frames.iter() {
            frame.write(out);
        }
    }
}

impl Record for Script {
    fn hazards(&self) -> Vec<Hazard> {
        hazards_of(&self.frames)
    }
}

impl Record for FacingScript {
    fn hazards(&self) -> Vec<Hazard> {
        hazards_of(&self.frames)
    }
}

fn hazards_of(frames: &[Frame]) -> Vec<Hazard> {
    if !frames.is_empty() {
        return Vec::new();
    }
    let message = "the script has no frames, and the game expects at least one; to show nothing, \
                   keep one frame with no cels";
    vec![Hazard::Misbehaves(message.into())]
}
