//! A palette of 256 colours, for people to look at and for painting programs to load.

use super::picture::{Outline, Palette, Picture};

const COLUMNS: usize = 16;
const PATCH: usize = 16;
const SIDE: usize = COLUMNS * PATCH;

pub fn outline() -> Outline {
    Outline::indexed(SIDE, SIDE)
}

pub fn picture(palette: Palette) -> Picture {
    let index = |at: usize| (at / SIDE / PATCH * COLUMNS + at % SIDE / PATCH) as u8;
    Picture::new(SIDE, SIDE, (0..SIDE * SIDE).map(index).collect(), Some(palette))
}

/// GIMP's format. Undefined entries are listed too, so that the others keep their indices.
pub fn gpl(palette: &Palette, name: &str) -> String {
    let entries = palette.colors.iter().zip(&palette.defined).enumerate();
    let lines = entries.map(|(index, ([red, green, blue], &defined))| {
        let remark = if defined { "" } else { " (undefined)" };
        format!("{red:3} {green:3} {blue:3}\tIndex {index}{remark}\n")
    });
    format!("GIMP Palette\nName: {name}\nColumns: {COLUMNS}\n#\n{}", lines.collect::<String>())
}
