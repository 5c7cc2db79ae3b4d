//! Lays sprites out in rows on a sheet, and finds them in a sheet that has been painted on.

use super::picture::{Area, Rgb};
use super::png_read::{DecodedPng, SOLID_ALPHA};
use crate::limits::{PICTURE_PIXELS, PICTURE_SIDE};

/// The clear pixels on each side of a sprite, which belong to it alone.
pub const MARGIN: usize = 16;
/// A sheet gets up to this many spare columns and rows: see [`SheetLayout::lay_out`].
const MOST_SPARE: usize = 15;
/// A sheet is no wider than this, unless one sprite is.
const USUAL_MOST_WIDTH: usize = 5120;

/// Describes a sprite that is to go on a sheet.
pub struct SpriteSize {
    /// Its index in its bank.
    pub index: usize,
    pub width: usize,
    pub height: usize,
    pub hot_spot: Option<[i64; 2]>,
}

/// Says where one sprite is on its sheet.
#[derive(Clone, Hash, PartialEq, Eq)]
pub struct Cell {
    pub index: usize,
    /// The sprite's own pixels, without the margin.
    pub area: Area,
    pub hot_spot: Option<[i64; 2]>,
}

/// Holds the size of one sheet, and the place of each of its sprites.
#[derive(Clone, Default, Hash, PartialEq, Eq)]
pub struct SheetLayout {
    pub width: usize,
    pub height: usize,
    pub cells: Vec<Cell>,
}

/// Returns whether a picture of this size, with its spare columns and rows, is within the limits.
fn fits(width: usize, height: usize) -> bool {
    let width = width + MOST_SPARE;
    let height = height + MOST_SPARE;
    width.max(height) <= PICTURE_SIDE && width * height <= PICTURE_PIXELS
}

impl SheetLayout {
    /// Lays sprites out in reading order, on as few sheets as will hold them. One that is too
    /// large for any sheet is left out.
    ///
    /// Editors drop all metadata, so a saved sheet's size is the first sign of its layout. So
    /// each sheet gets a few spare columns and rows, whose number changes when any sprite grows.
    pub fn lay_out(sprites: &[SpriteSize]) -> Vec<Self> {
        let padded = |sprite: &SpriteSize| (sprite.width + 2 * MARGIN, sprite.height + 2 * MARGIN);
        let pixels: usize = sprites.iter().map(padded).map(|(width, height)| width * height).sum();
        let row_width = (pixels * 2).isqrt().min(USUAL_MOST_WIDTH);

        let mut sheets = Vec::new();
        let mut sheet = Self::default();
        let mut left = 0;
        let mut top = 0;
        for sprite in sprites {
            let (width, height) = padded(sprite);
            if !fits(width, height) {
                continue;
            }
            if left > 0 && left + width > row_width {
                left = 0;
                top = sheet.height;
            }
            if !fits(sheet.width.max(left + width), sheet.height.max(top + height)) {
                sheets.push(std::mem::take(&mut sheet));
                left = 0;
                top = 0;
            }
            let x = (left + MARGIN) as i64;
            let y = (top + MARGIN) as i64;
            let area = Area::new(x, y, sprite.width, sprite.height);
            sheet.cells.push(Cell { index: sprite.index, area, hot_spot: sprite.hot_spot });
            left += width;
            sheet.width = sheet.width.max(left);
            sheet.height = sheet.height.max(top + height);
        }
        if !sheet.cells.is_empty() {
            sheets.push(sheet);
        }
        sheets.iter_mut().for_each(Self::add_spare_room);
        sheets
    }

    /// Makes the remainders of the width and the height spell out the sum of all sprites' sides.
    fn add_spare_room(&mut self) {
        const STEPS: usize = MOST_SPARE + 1;
        let sum: usize = self.cells.iter().map(|cell| cell.area.width() + cell.area.height()).sum();
        self.width += (sum % STEPS + STEPS - self.width % STEPS) % STEPS;
        self.height += (sum / STEPS % STEPS + STEPS - self.height % STEPS) % STEPS;
    }

    /// Returns the part of the sheet that belongs to a sprite, which includes its margin.
    fn room_of(&self, cell: &Cell) -> Option<Area> {
        let area = cell.area;
        let margin = MARGIN as i64;
        let width = area.width() + 2 * MARGIN;
        let height = area.height() + 2 * MARGIN;
        let room = Area::new(area.left - margin, area.top - margin, width, height);
        room.intersection(Area::new(0, 0, self.width, self.height))
    }

    /// Returns each cell's area in a saved sheet, grown to take in the paint in its margin. It also
    /// counts the painted pixels that lie in no cell. Pixels of the colour `clear` are not paint.
    pub fn find_sprites(&self, saved: &DecodedPng, clear: Rgb) -> (Vec<Area>, usize) {
        let mut areas = Vec::new();
        let mut outside = saved.rgba.iter().filter(|&&pixel| is_paint(pixel, clear)).count();
        for cell in &self.cells {
            let mut area = cell.area;
            for (x, y) in self.room_of(cell).into_iter().flat_map(Area::points) {
                if has_paint_at(saved, x, y, clear) {
                    area = area.union(Area::new(x, y, 1, 1));
                    outside = outside.saturating_sub(1);
                }
            }
            areas.push(area);
        }
        (areas, outside)
    }

    /// Returns the indices of two sprites that share a stroke of paint, which runs from the margin
    /// of one into that of the other. It was probably meant for only one of them. This
    /// looks only at the first stroke that leaves a margin.
    pub fn find_shared_paint(&self, saved: &DecodedPng, clear: Rgb) -> Option<[usize; 2]> {
        for cell in &self.cells {
            let Some(room) = self.room_of(cell) else { continue };
            let right = room.left + room.width() as i64;
            let bottom = room.top + room.height() as i64;
            let below = (room.left..right).map(|x| [(x, bottom - 1), (x, bottom)]);
            let beside = (room.top..bottom).map(|y| [(right - 1, y), (right, y)]);
            for [(own_x, own_y), (x, y)] in below.chain(beside) {
                if has_paint_at(saved, own_x, own_y, clear) && has_paint_at(saved, x, y, clear) {
                    return self.cell_at(x, y).map(|other| [cell.index, other.index]);
                }
            }
        }
        None
    }

    /// Returns the cell whose sprite or margin has this pixel.
    fn cell_at(&self, x: i64, y: i64) -> Option<&Cell> {
        let has_pixel = |room: Area| room.intersection(Area::new(x, y, 1, 1)).is_some();
        self.cells.iter().find(|cell| self.room_of(cell).is_some_and(has_pixel))
    }
}

/// Returns whether a pixel is solid, and not in the colour that stands for a clear one.
fn is_paint([red, green, blue, alpha]: [u8; 4], clear: Rgb) -> bool {
    alpha >= SOLID_ALPHA && [red, green, blue] != clear
}

fn has_paint_at(saved: &DecodedPng, x: i64, y: i64, clear: Rgb) -> bool {
    let x = x as usize;
    let y = y as usize;
    x < saved.width && y < saved.height && is_paint(saved.rgba[y * saved.width + x], clear)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn lay_out(sizes: &[(usize, usize)]) -> Vec<SheetLayout> {
        let sprite =
            |(index, &(width, height))| SpriteSize { index, width, height, hot_spot: None };
        SheetLayout::lay_out(&Vec::from_iter(sizes.iter().enumerate().map(sprite)))
    }

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn every_sprite_has_a_room_of_its_own(sizes in vec((1..3000usize, 1..3000usize), 1..30)) {
            let sheets = lay_out(&sizes);
            let indices = sheets.iter().flat_map(|sheet| &sheet.cells).map(|cell| cell.index);
            prop_assert!(indices.eq(0..sizes.len()));
            for sheet in &sheets {
                prop_assert!(crate::limits::check_picture(sheet.width, sheet.height).is_ok());
                for (n, cell) in sheet.cells.iter().enumerate() {
                    let room = sheet.room_of(cell).unwrap();
                    prop_assert_eq!(room.width() - 2 * MARGIN, sizes[cell.index].0);
                    prop_assert_eq!(room.height() - 2 * MARGIN, sizes[cell.index].1);
                    for other in &sheet.cells[..n] {
                        prop_assert!(sheet.room_of(other).unwrap().intersection(room).is_none());
                    }
                }
            }
        }

        #[test]
        fn growth_changes_the_size(mut sizes in vec((1..90usize, 1..90usize), 1..30), more in 1..256usize) {
            let before = lay_out(&sizes).remove(0);
            sizes[0].0 += more;
            let after = lay_out(&sizes).remove(0);
            prop_assert_ne!((before.width, before.height), (after.width, after.height));
        }
    }
}
