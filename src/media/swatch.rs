//! Shows a palette of 256 colours as a picture for people, and as a file for painting programs.

use super::picture::{Palette, Picture, PictureInfo};

const COLUMNS: usize = 16;
const PATCH: usize = 16;
const SIDE: usize = COLUMNS * PATCH;

pub fn picture_info() -> PictureInfo {
    PictureInfo::indexed(SIDE, SIDE)
}

/// Draws a square patch for each entry, 16 to a row.
pub fn picture(palette: Palette) -> Picture {
    let index = |at: usize| (at / SIDE / PATCH * COLUMNS + at % SIDE / PATCH) as u8;
    Picture::new(SIDE, SIDE, (0..SIDE * SIDE).map(index).collect(), Some(palette))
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
