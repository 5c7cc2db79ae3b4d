//! Shows a palette of 256 colours as a picture for people, and as a file for painting programs.

use super::digits;
use super::picture::{EntrySet, Palette, Picture, PictureInfo, Rgb};

const COLUMNS: usize = 16;
const PATCH: usize = 32;
const SIDE: usize = COLUMNS * PATCH;
/// How far the index and the mark are from the edges of their patch.
const INSET: usize = 3;
/// The side of the square that marks a free entry.
const MARK: usize = 8;

pub fn picture_info() -> PictureInfo {
    PictureInfo::indexed(SIDE, SIDE)
}

fn brightness([red, green, blue]: Rgb) -> u32 {
    3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)
}

/// Draws a square patch for each entry, 16 to a row. A patch has its index at the top, and a small
/// square at the bottom right if it is `free`. Those are drawn in the palette's own colours, so that
/// the picture can serve as a palette file.
pub fn picture(palette: Palette, free: &EntrySet) -> Picture {
    let mut pixels = vec![0; SIDE * SIDE];
    for (entry, &color) in palette.colors.iter().enumerate() {
        let contrast = |&ink: &usize| brightness(palette.colors[ink]).abs_diff(brightness(color));
        let ink = (0..palette.colors.len()).max_by_key(contrast).unwrap_or(0) as u8;
        let corner = entry / COLUMNS * PATCH * SIDE + entry % COLUMNS * PATCH;
        let mut fill = |start: usize, side: usize, index: u8| {
            for y in start..start + side {
                pixels[corner + y * SIDE + start..][..side].fill(index);
            }
        };
        fill(0, PATCH, entry as u8);
        if free[entry] {
            fill(PATCH - INSET - MARK, MARK, ink);
        }
        for (x, y) in digits::pixels_of(&entry.to_string()) {
            pixels[corner + (INSET + y) * SIDE + INSET + x] = ink;
        }
    }
    Picture::new(SIDE, SIDE, pixels, Some(palette))
}

/// Returns the palette in GIMP's `.gpl` format. Undefined entries are listed too, so that the
/// others keep their indices.
pub fn gpl(palette: &Palette, name: &str) -> String {
    let entries = palette.colors.iter().zip(&palette.defined).enumerate();
    let lines = entries.map(|(index, ([red, green, blue], &defined))| {
        let remark = if defined { "" } else { " (undefined)" };
        format!("{red:3} {green:3} {blue:3}\tIndex {index}{remark}\n")
    });
    format!("GIMP Palette\nName: {name}\nColumns: {COLUMNS}\n#\n{}", lines.collect::<String>())
}
