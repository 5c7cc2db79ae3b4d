//! Makes a small scene of Zoombinis, in which it is known which picture uses each palette entry.

use super::TestGame;

pub const SCENE_PALETTE: &str = "a.mhk/SHPL/1000.json";
pub const BACKGROUND: &str = "a.mhk/tBMP/1000.png";
/// Its entries are 50 to 53, which no other picture uses.
pub const FIRST_SPRITE: &str = "a.mhk/tBMP/1100/0001.png";
/// Its entries are 54, 55, the background's 46, and the characters' 10.
pub const SECOND_SPRITE: &str = "a.mhk/tBMP/1100/0002.png";
/// These entries are free. The palette ends after them.
pub const FREE_ENTRIES: std::ops::Range<usize> = 56..62;

/// A pixel's red, green, blue and alpha.
pub type Rgba = [u8; 4];
pub const CLEAR: Rgba = [0; 4];

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// Returns an unpacked picture of one row.
fn row(indices: &[u8]) -> Vec<u8> {
    let width = indices.len() as u16;
    [&words(&[width, 1, width, 2]), indices].concat()
}

/// Returns a scene's palette, with a dull colour for each entry from 10 to 61.
pub fn scene_palette(first_image: u16, image_count: u16) -> Vec<u8> {
    let mut stored = words(&[first_image, image_count, 10, 52]);
    for entry in 10..62 {
        stored.extend([2 * entry, entry, 60, 1]);
    }
    stored
}

/// Returns a bank of two images that have eight pixels each.
fn bank(first: &[u8; 8], second: &[u8; 8]) -> Vec<u8> {
    let table = [16u32, 32].map(u32::to_be_bytes).concat();
    [words(&[2, 0, 40, 2]), table, row(first), row(second)].concat()
}

impl TestGame {
    /// Opens the scene, with any `more` resources.
    pub fn scene(more: &[(&'static [u8; 4], u16, Vec<u8>)]) -> Self {
        let mut resources = vec![
            (b"SHPL", 1000, scene_palette(1000, 1)),
            (b"tBMP", 1000, row(&[46, 47, 48, 49])),
            (b"tBMP", 1100, bank(&[0, 50, 51, 52, 53, 53, 53, 0], &[0, 54, 55, 46, 10, 10, 10, 0])),
            (b"NODE", 1000, words(&[0])),
            (b"REGS", 1100, words(&[0, 3, 4])),
            (b"REGS", 1101, words(&[0, 5, 6])),
        ];
        resources.extend_from_slice(more);
        Self::of_resources(&resources)
    }

    /// Returns the pixels of a picture, as the `png` crate reads them.
    #[track_caller]
    pub fn pixels(&self, path: &str) -> Vec<Rgba> {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(self.read(path)));
        decoder.set_transformations(png::Transformations::ALPHA);
        let mut reader = decoder.read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut samples).unwrap();
        let pixels = samples.as_chunks().0.iter();
        pixels.map(|&pixel: &Rgba| if pixel[3] == 0 { CLEAR } else { pixel }).collect()
    }
}

/// Returns a picture of one row that has only these entries, as it is stored.
pub fn picture_of(entries: &[u8; 4]) -> Vec<u8> {
    row(entries)
}

/// Returns a PNG with rows of this width.
pub fn rgba_png(pixels: &[Rgba], width: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, (pixels.len() / width) as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    file
}

/// Returns an indexed PNG in which one entry has another colour, as an editor's colormap makes it.
pub fn with_edited_entry(file: &[u8], entry: usize, color: [u8; 3]) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut indices = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut indices).unwrap();
    let mut info = reader.info().clone();
    info.palette.as_mut().unwrap().to_mut()[3 * entry..][..3].copy_from_slice(&color);
    let mut edited = Vec::new();
    let encoder = png::Encoder::with_info(&mut edited, info).unwrap();
    encoder.write_header().unwrap().write_image_data(&indices).unwrap();
    edited
}
