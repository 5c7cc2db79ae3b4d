//! An `SFXE` record describes water ripples, as the pixels to copy in each frame.
//!
//! See "Riven" in docs/formats.md.

use serde::{Deserialize, Serialize};

use super::{VIEW_HEIGHT, VIEW_WIDTH};
use crate::bytes::{Put, Reader};
use crate::error::{Error, Result, ensure};
use crate::media::json::{Int, List};
use crate::mohawk::record::{Field, Long, Record, Word, fields};

/// The settings follow this many bytes of header.
const FIXED_HEADER_BYTES: usize = 32;

// These are the instructions that a frame is made of.
const NEXT_ROW: u16 = 1;
const COPY: u16 = 3;
const END: u16 = 4;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ripples {
    area: Area,
    /// This is the header's second count of frames. It is left out if it equals the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stated_frames: Option<Word>,
    /// This is the rest of the header, which no known reader uses.
    settings: List<Long>,
    frames: List<Frame>,
}

fields! {
    /// Holds the middle of the header: the effect's rectangle, its speed, and the rectangle again.
    pub struct Area {
        left: Word,
        top: Word,
        right: Word,
        bottom: Word,
        frames_per_second: Word,
        unknown_1: Word,
        top_again: Word,
        left_again: Word,
        bottom_again: Word,
        right_again: Word,
        unknown_2: Word,
    }
}

/// Lists the copies that make one frame of the effect.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Frame {
    /// These are the copies in each row, from the top. A copy is the x to copy to, the x and y to
    /// copy from, and the length.
    rows: Vec<Vec<[Word; 4]>>,
}

impl Field for Frame {
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut rows = Vec::new();
        let mut row = Vec::new();
        loop {
            let mut word = || Word::read(reader);
            match word()?.0 as u16 {
                COPY => row.push([word()?, word()?, word()?, word()?]),
                NEXT_ROW => rows.push(std::mem::take(&mut row)),
                END => break,
                other => {
                    return Err(Error::damaged(format_args!("instruction {other} is unknown")));
                }
            }
        }
        rows.push(row);
        Ok(Self { rows })
    }

    fn write(&self, out: &mut Vec<u8>) {
        for (n, row) in self.rows.iter().enumerate() {
            if n > 0 {
                out.put_u16(NEXT_ROW);
            }
            for copy in row {
                out.put_u16(COPY);
                for word in copy.iter() {
                    word.write(out);
                }
            }
        }
        out.put_u16(END);
    }
}

impl Field for Ripples {
    fn read(reader: &mut Reader) -> Result<Self> {
        ensure!(reader.take(2)? == b"SL", damaged, "it does not start as a water effect");
        let count = reader.u16()?;
        let table_at = reader.u32()? as usize;
        let area = Area::read(reader)?;
        let stated = reader.u16()?;
        let longs = table_at.saturating_sub(reader.position()) / 4;
        ensure!(longs <= 0xffff, damaged, "its table of frames is out of reach");
        let settings = List(reader.list(longs, Long::read)?);
        reader.take(4 * usize::from(count))?;
        let frames = List(reader.list(count.into(), Frame::read)?);
        Ok(Self {
            area,
            stated_frames: if stated == count { None } else { Some(Int(stated.into())) },
            settings,
            frames,
        })
    }

    fn write(&self, out: &mut Vec<u8>) {
        let count = self.frames.len();
        let table_at = FIXED_HEADER_BYTES + 4 * self.settings.len();
        out.extend(b"SL");
        out.put_u16(count as u16);
        out.put_u32(table_at as u32);
        self.area.write(out);
        self.stated_frames.unwrap_or(Int(count as i64)).write(out);
        for long in self.settings.iter() {
            long.write(out);
        }
        let mut frames = Vec::new();
        for frame in self.frames.iter() {
            out.put_u32((table_at + 4 * count + frames.len()) as u32);
            frame.write(&mut frames);
        }
        out.extend(frames);
    }
}

impl Ripples {
    /// Returns each field that would stop the engine, with what is wrong with it.
    pub fn problems(&self) -> Vec<(String, &'static str)> {
        let mut problems = Vec::new();
        if self.area.frames_per_second.0 == 0 {
            problems.push(("area.frames_per_second".into(), "is 0, and the engine divides by it"));
        }
        if self.frames.is_empty() {
            problems.push(("frames".into(), "is empty"));
        }
        let is_in_view =
            |x: i64, y: i64, len: i64| x + len <= VIEW_WIDTH as i64 && y < VIEW_HEIGHT as i64;
        for (n, frame) in self.frames.iter().enumerate() {
            for (row, copies) in frame.rows.iter().enumerate() {
                let to_y = self.area.top.0 + row as i64;
                for [to_x, from_x, from_y, len] in copies {
                    if !is_in_view(to_x.0, to_y, len.0) || !is_in_view(from_x.0, from_y.0, len.0) {
                        let field = format!("frames[{n}].rows[{row}]");
                        problems.push((field, "copies pixels past the edge of the view"));
                        // One is enough, since an effect has thousands of copies.
                        return problems;
                    }
                }
            }
        }
        problems
    }
}

impl Record for Ripples {}
