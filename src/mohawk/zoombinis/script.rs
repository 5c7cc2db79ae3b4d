//! `SCRB` and `SCRS` animation scripts.

use serde::{Deserialize, Serialize};

use super::record::{Byte, Field, Record, Signed, fields};
use crate::bytes::{Put, Reader};
use crate::error::{Result, ensure};
use crate::media::json::{Int, List};

const END: u16 = 0xff00;
const END_WITH_SOUND: u16 = 0xfe00;
/// Counts are signed words.
const MOST_FRAMES: usize = 0x7fff;
/// The engine has room for no more in a frame.
pub const MOST_CELS: usize = 24;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub frames: List<Frame, MOST_FRAMES>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FacingScript {
    facing: Signed,
    frames: List<Frame, MOST_FRAMES>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub cels: List<Cel, MOST_CELS>,
    event: Byte,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sound: Option<Signed>,
}

fields! {
    pub struct Cel {
        image: ImageNumber,
        x: Signed,
        y: Signed,
    }
}

/// A negative word would end the frame.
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
        let sound = (end < END).then(|| Signed::read(reader)).transpose()?;
        Ok(Self { cels: List(cels), event: Int((end & 0xff).into()), sound })
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.cels.iter().for_each(|cel| cel.write(out));
        out.put_u16(if self.sound.is_some() { END_WITH_SOUND } else { END } | self.event.0 as u16);
        self.sound.iter().for_each(|sound| sound.write(out));
    }
}

impl Field for Script {
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self { frames: List(reader.counted(Frame::read)?) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.frames.len() as u16);
        self.frames.iter().for_each(|frame| frame.write(out));
    }
}

impl Field for FacingScript {
    fn read(reader: &mut Reader) -> Result<Self> {
        let (count, facing) = (reader.u16()?, Signed::read(reader)?);
        Ok(Self { facing, frames: List(reader.list(count.into(), Frame::read)?) })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u16(self.frames.len() as u16);
        self.facing.write(out);
        self.frames.iter().for_each(|frame| frame.write(out));
    }
}

impl Record for Script {}
impl Record for FacingScript {}
