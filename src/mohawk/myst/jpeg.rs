//! Checks that a saved JPEG is one that the engine can draw.

use crate::bytes::Reader;
use crate::error::{Error, Result, ensure};
use crate::limits;

pub const SIGNATURE: [u8; 2] = [0xff, 0xd8];

// These are the second bytes of the markers.
const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;
const HUFFMAN_TABLES: u8 = 0xc4;
const ARITHMETIC_TABLES: u8 = 0xcc;
const LAST_FRAME_KIND: u8 = 0xcf;
const END: u8 = 0xd9;
const SCAN: u8 = 0xda;

/// Returns the width and the height of a JPEG, or says why it cannot be stored.
pub fn checked_size(file: &[u8]) -> Result<[u16; 2]> {
    ensure!(file.starts_with(&SIGNATURE), invalid, "this is not a JPEG file");
    let cut_short = || Error::invalid("the JPEG is damaged or cut short");
    let mut reader = Reader::at(file, SIGNATURE.len());
    let mut size = None;
    loop {
        let (marker, body) = next_segment(&mut reader).map_err(|_| cut_short())?;
        match marker {
            SCAN => break,
            HUFFMAN_TABLES | ARITHMETIC_TABLES => {}
            BASELINE..=LAST_FRAME_KIND => size = Some(check_frame(marker, body)?),
            _ => {}
        }
    }
    // In coded data, a byte of 0xff is never followed by that of the end.
    let has_end = reader.rest().windows(2).any(|bytes| bytes == [0xff, END]);
    size.filter(|_| has_end).ok_or_else(cut_short)
}

fn next_segment<'a>(reader: &mut Reader<'a>) -> Result<(u8, &'a [u8])> {
    let mut marker = reader.u8()?;
    ensure!(marker == 0xff, damaged, "a segment has no marker");
    while marker == 0xff {
        marker = reader.u8()?;
    }
    let len = usize::from(reader.u16()?);
    Ok((marker, reader.take(len.saturating_sub(2))?))
}

fn check_frame(marker: u8, body: &[u8]) -> Result<[u16; 2]> {
    let mut reader = Reader::new(body);
    let bits = reader.u8()?;
    let height = reader.u16()?;
    let width = reader.u16()?;
    let components = reader.u8()?;
    let flaw = if marker > PROGRESSIVE {
        "is lossless or arithmetically coded"
    } else if bits != 8 {
        "has more than 8 bits a channel"
    } else if !matches!(components, 1 | 3) {
        "is in CMYK"
    } else {
        limits::check_picture(width.into(), height.into())?;
        return Ok([width, height]);
    };
    let error = Error::invalid(format_args!("ScummVM cannot draw this JPEG, since it {flaw}"));
    Err(error.advise("export it again as an ordinary RGB JPEG"))
}
