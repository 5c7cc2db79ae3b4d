//! Draws a contact sheet: many pictures in a grid, each above its number.

use super::digits::{self, DIGIT_WIDTH, DOT};
use super::picture::{Picture, PictureInfo, Rgb};
use crate::error::Result;

const MAX_CELL_SIDE: usize = 320;
/// The most pixels that all cells may have together. Cells shrink to stay within it.
const MAX_PIXELS: usize = 1 << 23;
const GAP: usize = 6;

const SHEET_COLOR: Rgb = [0x28; 3];
/// The background of a cell is a grey against which both black and white outlines show.
const CELL_COLOR: Rgb = [0x98; 3];
const LABEL_COLOR: Rgb = [0xff; 3];

const LABEL_HEIGHT: usize = 7 * DOT;

/// The layout of a contact sheet, which is known before any picture is decoded.
pub struct ContactSheet {
    labels: Vec<String>,
    cell_width: usize,
    cell_height: usize,
    columns: usize,
}

impl ContactSheet {
    /// Lays out a cell for each label, for pictures of up to `width` by `height`. The labels must
    /// consist of digits.
    pub fn new(labels: Vec<String>, width: usize, height: usize) -> Self {
        let count = labels.len().max(1);
        let side = (MAX_PIXELS / count).isqrt().min(MAX_CELL_SIDE);
        let fit = |len: usize| len.div_ceil(width.max(height).div_ceil(side).max(1)).max(1);
        let digits = labels.iter().map(String::len).max().unwrap_or(0);
        let cell_width = fit(width).max(digits * DIGIT_WIDTH);
        let cell_height = fit(height);
        // The sheet is about as wide as it is tall, and rows of tens make a number easy to find.
        let square =
            (count * (cell_height + LABEL_HEIGHT)).div_ceil(cell_width).isqrt().clamp(1, count);
        let columns =
            if count > 50 { square.next_multiple_of(10) } else { square.max(count.min(4)) };
        Self { labels, cell_width, cell_height, columns }
    }

    /// Returns the top left corner of the cell in that column and row.
    fn corner(&self, column: usize, row: usize) -> (usize, usize) {
        (
            GAP + column * (self.cell_width + GAP),
            GAP + row * (self.cell_height + LABEL_HEIGHT + GAP),
        )
    }

    pub fn picture_info(&self) -> PictureInfo {
        let (width, height) = self.corner(self.columns, self.labels.len().div_ceil(self.columns));
        PictureInfo { entries: None, ..PictureInfo::indexed(width, height) }
    }

    /// Draws the sheet, asking `picture` for the content of each cell. A damaged picture leaves its
    /// cell empty.
    pub fn draw<P: AsRef<Picture>>(&self, picture: impl Fn(usize) -> Result<P>) -> Result<Picture> {
        let PictureInfo { width, height, .. } = self.picture_info();
        let mut sheet = vec![SHEET_COLOR; width * height];
        for (n, label) in self.labels.iter().enumerate() {
            let (left, top) = self.corner(n % self.columns, n / self.columns);
            let mut set = |x, y, color| sheet[(top + y) * width + left + x] = color;
            for (x, y) in grid(self.cell_width, self.cell_height) {
                set(x, y, CELL_COLOR);
            }
            match picture(n) {
                Ok(picture) => self.put_picture(picture.as_ref(), &mut set),
                Err(error) if error.is_system() => return Err(error),
                Err(_) => {}
            }
            self.put_label(label, &mut set);
        }
        Ok(Picture::new(width, height, sheet.into_flattened(), None))
    }

    /// Draws a picture in the middle of a cell. One that is too large is shrunk by a whole factor,
    /// by averaging.
    fn put_picture(&self, picture: &Picture, set: &mut impl FnMut(usize, usize, Rgb)) {
        let factor =
            picture.width.div_ceil(self.cell_width).max(picture.height.div_ceil(self.cell_height));
        let width = picture.width.div_ceil(factor);
        let height = picture.height.div_ceil(factor);
        for (x, y) in grid(width, height) {
            let left = x * factor;
            let top = y * factor;
            let across = factor.min(picture.width - left);
            let down = factor.min(picture.height - top);
            let sum = grid(across, down).fold([0; 3], |sum: [usize; 3], (x, y)| {
                let color = picture.color_at(left + x, top + y).unwrap_or(CELL_COLOR);
                std::array::from_fn(|channel| sum[channel] + usize::from(color[channel]))
            });
            let x = x + (self.cell_width - width) / 2;
            let y = y + (self.cell_height - height) / 2;
            set(x, y, sum.map(|level| (level / (across * down)) as u8));
        }
    }

    fn put_label(&self, label: &str, set: &mut impl FnMut(usize, usize, Rgb)) {
        let left = (self.cell_width + DOT - label.len() * DIGIT_WIDTH) / 2;
        for (x, y) in digits::pixels_of(label) {
            set(left + x, self.cell_height + 2 * DOT + y, LABEL_COLOR);
        }
    }
}

/// Returns every (x, y) of a rectangle, in reading order.
fn grid(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}
