//! Writes the pictures, palettes and cursors of Zoombinis, Riven and Myst.

use crate::support::archives::{Resource, hex, long, words};

/// The format word of an uncompressed picture of 8 bits.
const INDEXED: usize = 0x0002;

/// The bit of the format word that says that a palette follows the header.
const HAS_PALETTE: usize = 0x0008;

/// Returns 256 colours that all differ, and are none of the fixed ones.
pub fn distinct_colors() -> Vec<[u8; 3]> {
    (0..=255u8).map(|n| [n, n.wrapping_mul(7) | 1, 200 - n / 2]).collect()
}

/// Returns a resource that makes its archive one of Zoombinis.
pub fn mark_of_zoombinis() -> Resource<'static> {
    (b"NODE", 1, words(&[0]))
}

/// Returns a `tBMP` that takes its colours from the scene.
pub fn picture(width: usize, pixels: &[u8]) -> Vec<u8> {
    [words(&[width, pixels.len() / width, width, INDEXED]), pixels.to_vec()].concat()
}

/// Returns a `tBMP` that has its own colours.
pub fn picture_with_palette(width: usize, pixels: &[u8], colors: &[[u8; 3]]) -> Vec<u8> {
    let header = words(&[width, pixels.len() / width, width, INDEXED | HAS_PALETTE]);
    [header, own_palette(colors), pixels.to_vec()].concat()
}

/// Returns a palette as it follows a picture's header.
pub fn own_palette(colors: &[[u8; 3]]) -> Vec<u8> {
    let mut stored = hex("0304 18 ff");
    stored.extend(colors.iter().flat_map(|&[red, green, blue]| [blue, green, red]));
    stored
}

/// Returns the colours of [`riven_picture`], in which entry n is (n, 255 - n, 7).
pub fn riven_colors() -> Vec<[u8; 3]> {
    (0..=255).map(|n| [n, 255 - n, 7]).collect()
}

/// Returns a `tBMP` of 3x2 in Riven's compression. Its rows are 1 2 3 and 4 1 4.
pub fn riven_picture() -> Vec<u8> {
    let header = hex("0003 0002 0004 040a");
    let commands = hex("00000134  02 01020300  c2 a011 80  0000");
    [header, own_palette(&riven_colors()), commands].concat()
}

/// Returns a bank that holds one picture.
pub fn bank_of(picture: Vec<u8>) -> Vec<u8> {
    [hex("0001 0000 0004 0002 0000000c"), picture].concat()
}

/// Returns an `SHPL` with the entries 10 to 245 of these colours.
pub fn scene_palette(colors: &[[u8; 3]]) -> Vec<u8> {
    let mut stored = words(&[1, 1, 10, 236]);
    stored.extend(colors[10..246].iter().flat_map(|&[red, green, blue]| [red, green, blue, 1]));
    stored
}

/// Returns a `WDIB` that holds an uncompressed BMP of 8 bits.
pub fn myst_picture(width: usize, pixels: &[u8], colors: &[[u8; 3]]) -> Vec<u8> {
    const PIXELS_OFFSET: usize = 14 + 40 + 4 * 256;
    const ONE_PLANE_OF_8_BITS: usize = 0x0008_0001;
    let len = pixels.len();
    let file_header = [PIXELS_OFFSET + len, 0, PIXELS_OFFSET];
    let info_header = [40, width, len / width, ONE_PLANE_OF_8_BITS, 0, len, 0, 0, 256, 0];

    let mut stored = b"\0\0\0\0BM".to_vec();
    for field in file_header.into_iter().chain(info_header) {
        stored.extend((field as u32).to_le_bytes());
    }
    stored.extend(colors.iter().flat_map(|&[red, green, blue]| [blue, green, red, 0]));
    stored.extend(pixels.chunks(width).rev().flatten());
    stored
}

/// Returns a `WDIB` that holds a BMP in Myst's compression, using only literal bytes.
pub fn wdib(bmp: &[u8]) -> Vec<u8> {
    let mut stored = (bmp.len() as u32).to_le_bytes().to_vec();
    for literals in bmp.chunks(8) {
        stored.push(0xff);
        stored.extend(literals);
    }
    stored
}

/// Returns an Apple picture of 70x46 that has these operations after its clipping region.
pub fn pict(operations: &[u8]) -> Vec<u8> {
    let mut stored = vec![0; 514];
    stored.extend(words(&[0, 0, 46, 70]));
    stored.extend(hex("0011 02ff 0c00"));
    stored.extend([0; 24]);
    stored.extend(hex("0001 000a 0000 0000 002e 0046"));
    stored.extend(operations);
    stored.extend(hex("00ff"));
    stored
}

/// Returns the operation of an Apple picture that draws a JPEG of 70x46.
pub fn draw_jpeg(jpeg: &[u8]) -> Vec<u8> {
    let mut image = vec![0; 68];
    image.extend(long(86));
    image.extend(b"jpeg");
    image.extend([0; 24]);
    image.extend(words(&[70, 46]));
    image.extend([0; 8]);
    image.extend(long(jpeg.len()));
    image.extend([0; 38]);
    image.extend(jpeg);
    let padding = vec![0; jpeg.len() % 2];
    [hex("8200"), long(image.len()), image, padding].concat()
}

/// Returns a black-and-white cursor whose mask shows only its first two pixels.
pub fn plain_cursor() -> Vec<u8> {
    let pixels = vec![0; 32];
    let mask = [hex("c000"), vec![0; 30]].concat();
    let hot_spot = words(&[3, 4]);
    [pixels, mask, hot_spot].concat()
}

/// Returns a cursor with the mask of [`plain_cursor`], whose first pixels are #112233 and red.
pub fn color_cursor() -> Vec<u8> {
    let header = [hex("8001 00000060 00000092"), vec![0; 10], plain_cursor(), vec![0; 8]];
    let bounds = hex("00000000 8004 0000 0000 0010 0010");
    let pixel_map = [bounds, vec![0; 18], hex("0002"), vec![0; 16]];
    let pixels = [hex("c0"), vec![0; 63]];
    let colors = hex("00000000 0000 0001  0000 ffff 0000 0000  0003 1111 2222 3333");
    [header.concat(), pixel_map.concat(), pixels.concat(), colors].concat()
}
