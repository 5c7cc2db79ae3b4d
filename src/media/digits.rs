//! Has a small font of digits, for the labels of previews.

/// The font has five rows of three dots for each digit. Each octal digit is one row.
const DIGITS: [u16; 10] =
    [0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];
/// The side of one of the font's dots, in pixels.
pub const DOT: usize = 2;
/// How far apart the digits are, in pixels.
pub const DIGIT_WIDTH: usize = 4 * DOT;

/// Returns the x and y of each pixel that draws a number. `label` must consist of digits.
pub fn pixels_of(label: &str) -> Vec<(usize, usize)> {
    let mut pixels = Vec::new();
    for (position, digit) in label.bytes().enumerate() {
        let dots = DIGITS[usize::from(digit - b'0')];
        for y in 0..5 * DOT {
            for x in 0..3 * DOT {
                if dots >> (14 - y / DOT * 3 - x / DOT) & 1 == 1 {
                    pixels.push((position * DIGIT_WIDTH + x, y));
                }
            }
        }
    }
    pixels
}
