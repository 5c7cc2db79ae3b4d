//! Many pictures side by side, each over its number.

use super::picture::{Outline, Picture, Rgb};
use crate::error::Result;

const LARGEST_CELL: usize = 320;
/// Cells shrink so that all of them together have no more.
const MOST_PIXELS: usize = 1 << 23;
const GAP: usize = 6;

const PAPER: Rgb = [0x28; 3];
/// Both black and white outlines show against it.
const CELL: Rgb = [0x98; 3];
const INK: Rgb = [0xff; 3];

/// Five rows of three dots for each digit, an octal digit a row.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
const DOT: usize = 2;
const DIGIT_WIDTH: usize = 4 * DOT;
const LABEL_HEIGHT: usize = 7 * DOT;

pub struct ContactSheet {
    labels: Vec<String>,
    cell_width: usize,
    cell_height: usize,
    columns: usize,
}

impl ContactSheet {
    /// `labels` are all digits. No picture is larger than `width` by `height`.
    pub fn new(labels: Vec<String>, width: usize, height: usize) -> Self {
        let count = labels.len().max(1);
        let side = (MOST_PIXELS / count).isqrt().min(LARGEST_CELL);
        let fit = |len: usize| len.div_ceil(width.max(height).div_ceil(side).max(1)).max(1);
        let digits = labels.iter().map(String::len).max().unwrap_or(0);
        let (cell_width, cell_height) = (fit(width).max(digits * DIGIT_WIDTH), fit(height));
        // The sheet is about as wide as it is tall, and rows of tens make a number easy to find.
        let square =
            (count * (cell_height + LABEL_HEIGHT)).div_ceil(cell_width).isqrt().clamp(1, count);
        let columns =
            if count > 50 { square.next_multiple_of(10) } else { square.max(count.min(4)) };
        Self { labels, cell_width, cell_height, columns }
    }

    /// The top left corner of the cell in that column and row.
    fn corner(&self, column: usize, row: usize) -> (usize, usize) {
        (
            GAP + column * (self.cell_width + GAP),
            GAP + row * (self.cell_height + LABEL_HEIGHT + GAP),
        )
    }

    pub fn outline(&self) -> Outline {
        let (width, height) = self.corner(self.columns, self.labels.len().div_ceil(self.columns));
        Outline { entries: None, ..Outline::indexed(width, height) }
    }

    /// A picture that is damaged leaves its cell empty.
    pub fn draw<P: AsRef<Picture>>(&self, picture: impl Fn(usize) -> Result<P>) -> Result<Picture> {
        let Outline { width, height, .. } = self.outline();
        let mut sheet = vec![PAPER; width * height];
        for (n, label) in self.labels.iter().enumerate() {
            let (left, top) = self.corner(n % self.columns, n / self.columns);
            let mut set = |x, y, color| sheet[(top + y) * width + left + x] = color;
            for (x, y) in grid(self.cell_width, self.cell_height) {
                set(x, y, CELL);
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

    /// Shrinks by a whole factor where it must, by averaging.
    fn put_picture(&self, picture: &Picture, set: &mut impl FnMut(usize, usize, Rgb)) {
        let factor =
            picture.width.div_ceil(self.cell_width).max(picture.height.div_ceil(self.cell_height));
        let (width, height) = (picture.width.div_ceil(factor), picture.height.div_ceil(factor));
        for (x, y) in grid(width, height) {
            let (left, top) = (x * factor, y * factor);
            let (across, down) =
                (factor.min(picture.width - left), factor.min(picture.height - top));
            let sum = grid(across, down).fold([0; 3], |sum: [usize; 3], (x, y)| {
                let color = picture.color_at(left + x, top + y).unwrap_or(CELL);
                std::array::from_fn(|channel| sum[channel] + usize::from(color[channel]))
            });
            let (x, y) = (x + (self.cell_width - width) / 2, y + (self.cell_height - height) / 2);
            set(x, y, sum.map(|level| (level / (across * down)) as u8));
        }
    }

    fn put_label(&self, label: &str, set: &mut impl FnMut(usize, usize, Rgb)) {
        let left = (self.cell_width + DOT - label.len() * DIGIT_WIDTH) / 2;
        for (place, digit) in label.bytes().enumerate() {
            let dots = DIGITS[usize::from(digit - b'0')];
            for (x, y) in grid(3 * DOT, 5 * DOT) {
                if dots >> (14 - y / DOT * 3 - x / DOT) & 1 == 1 {
                    set(left + place * DIGIT_WIDTH + x, self.cell_height + 2 * DOT + y, INK);
                }
            }
        }
    }
}

fn grid(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}
