//! Packs and unpacks run-length coded rows of 8-bit pixels.
//!
//! See "Packed rows" in docs/formats.md.

use crate::bytes::Reader;
use crate::error::{ErrorContext, Result};

const MAX_PACKET_PIXELS: usize = 128;
/// A packet whose control byte has this bit repeats one pixel.
const RUN: u8 = 0x80;

/// Returns the fewest bytes that the packed rows of a picture of this size can take.
pub fn min_len(width: usize, height: usize) -> u64 {
    ((2 + 2 * width.div_ceil(MAX_PACKET_PIXELS)) * height) as u64
}

/// Returns the pixels of all the rows, and leaves the reader after the last one.
pub fn unpack(reader: &mut Reader, width: usize, height: usize) -> Result<Vec<u8>> {
    let mut pixels = Vec::with_capacity(width * height);
    for row in 0..height {
        unpack_row(reader, width, &mut pixels).within(format_args!("row {row}"))?;
    }
    Ok(pixels)
}

fn unpack_row(reader: &mut Reader, width: usize, pixels: &mut Vec<u8>) -> Result<()> {
    let len = reader.u16()?;
    let mut packets = Reader::new(reader.take(len.into())?);
    let end = pixels.len() + width;
    while pixels.len() < end {
        let control = packets.u8()?;
        let count = (usize::from(control & !RUN) + 1).min(end - pixels.len());
        if control & RUN == 0 {
            pixels.extend(packets.take(count)?);
        } else {
            pixels.resize(pixels.len() + count, packets.u8()?);
        }
    }
    Ok(())
}

/// Appends a packed row to `out`. It chooses packets as the original tool did, so that an unchanged
/// row gets its bytes back.
pub fn pack_row(row: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0, 0]);
    let mut literals_from = 0;
    let mut at = 0;
    for piece in row.chunk_by(|a, b| a == b).flat_map(|stretch| stretch.chunks(MAX_PACKET_PIXELS)) {
        let end = at + piece.len();
        if piece[0] == 0 || piece.len() >= 4 || end == row.len() {
            for literals in row[literals_from..at].chunks(MAX_PACKET_PIXELS) {
                out.push((literals.len() - 1) as u8);
                out.extend(literals);
            }
            out.extend([RUN | (piece.len() - 1) as u8, piece[0]]);
            literals_from = end;
        }
        at = end;
    }
    let len = (out.len() - start - 2) as u16;
    out[start..start + 2].copy_from_slice(&len.to_be_bytes());
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{hex, seeded};

    #[test]
    fn zeros_long_stretches_and_the_end_become_runs() {
        let mut out = Vec::new();
        pack_row(&[5, 5, 5, 0, 7, 7, 7, 7, 1, 2], &mut out);
        assert_eq!(out, hex("000c 02050505 8000 8307 0001 8002"));
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn rows_round_trip(stretches in vec((0..5u8, prop_oneof![20 => 1..4usize, 1 => 120..300usize]), 1..200)) {
            let row: Vec<u8> = stretches.iter().flat_map(|&(color, len)| vec![color; len]).collect();
            let mut packed = Vec::new();
            pack_row(&row, &mut packed);
            prop_assert!(packed.len() as u64 >= min_len(row.len(), 1));
            prop_assert_eq!(unpack(&mut Reader::new(&packed), row.len(), 1).unwrap(), row);
        }
    }
}
