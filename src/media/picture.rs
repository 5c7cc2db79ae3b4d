//! Pictures and their palettes.

use crate::error::{Result, ensure};

pub type Rgb = [u8; 3];

/// The colours that a picture's indices stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Palette {
    pub colors: Vec<Rgb>,
    /// False for placeholder entries, which painted colours are never matched to.
    pub defined: Vec<bool>,
    /// Whether entry 0 is see-through.
    pub transparent: bool,
}

impl Palette {
    pub fn opaque(colors: Vec<Rgb>) -> Self {
        Self { defined: vec![true; colors.len()], colors, transparent: false }
    }

    /// With undefined black entries after these, up to 256.
    pub fn filled_up(colors: Vec<Rgb>) -> Self {
        let mut palette = Self::opaque(colors);
        palette.colors.resize(256, [0; 3]);
        palette.defined.resize(256, false);
        palette
    }

    pub fn check_defined(&self, indices: &[u8]) -> Result<()> {
        let highest = indices.iter().copied().max().unwrap_or(0);
        ensure!(
            self.defined[usize::from(highest)],
            damaged,
            "it uses index {highest}, which its palette lacks"
        );
        Ok(())
    }

    /// Makes entry 0 see-through, in a colour of its own: GIMP confuses entries that look alike.
    pub fn with_transparency(mut self) -> Self {
        let mut magentas = (0..=254).rev().map(|blue| [255, 0, blue]);
        let free = magentas.find(|color| !self.colors[1..].contains(color));
        self.colors[0] = free.unwrap_or([255, 1, 254]);
        self.transparent = true;
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    /// Rows from the top, unpadded: one index a pixel, or red, green and blue without a palette.
    pub pixels: Vec<u8>,
    pub palette: Option<Palette>,
    /// Whether a pixel is meant to be shown twice as tall as it is wide.
    pub tall_pixels: bool,
}

impl Picture {
    pub fn new(width: usize, height: usize, pixels: Vec<u8>, palette: Option<Palette>) -> Self {
        Self { width, height, pixels, palette, tall_pixels: false }
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, u8> {
        self.pixels.chunks_exact(self.outline().row_bytes())
    }

    pub fn outline(&self) -> Outline {
        Outline {
            width: self.width,
            height: self.height,
            entries: self.palette.as_ref().map(|palette| palette.colors.len()),
            transparent: self.palette.as_ref().is_some_and(|palette| palette.transparent),
            tall_pixels: self.tall_pixels,
        }
    }

    /// The colour of a pixel, unless it is see-through.
    pub fn color_at(&self, x: usize, y: usize) -> Option<Rgb> {
        let at = y * self.width + x;
        match &self.palette {
            Some(palette) if palette.transparent && self.pixels[at] == 0 => None,
            Some(palette) => palette.colors.get(usize::from(self.pixels[at])).copied(),
            None => Some(self.pixels.as_chunks().0[at]),
        }
    }

    /// Draws an indexed sprite's visible pixels with its top left corner at (`x`, `y`).
    pub fn draw(&mut self, sprite: &Picture, x: i64, y: i64) {
        let place = |at: i64, len: usize| usize::try_from(at).ok().filter(|&at| at < len);
        for (row, y) in sprite.rows().zip(y..) {
            let Some(y) = place(y, self.height) else { continue };
            for (&index, x) in row.iter().zip(x..).filter(|(index, _)| **index != 0) {
                if let Some(x) = place(x, self.width) {
                    self.pixels[y * self.width + x] = index;
                }
            }
        }
    }

    /// The picture at twice the height, with square pixels.
    pub fn with_rows_repeated(&self) -> Self {
        let rows: Vec<&[u8]> = self.rows().flat_map(|row| [row, row]).collect();
        Self::new(self.width, self.height * 2, rows.concat(), self.palette.clone())
    }
}

/// A rectangle that is not empty. `right` and `bottom` lie just outside it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Area {
    pub left: i64,
    pub top: i64,
    right: i64,
    bottom: i64,
}

impl Area {
    pub const fn new(left: i64, top: i64, width: usize, height: usize) -> Self {
        Self { left, top, right: left + width as i64, bottom: top + height as i64 }
    }

    pub fn width(self) -> usize {
        (self.right - self.left) as usize
    }

    pub fn height(self) -> usize {
        (self.bottom - self.top) as usize
    }

    /// The smallest that holds both.
    pub fn joined(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn shared_with(self, other: Self) -> Option<Self> {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let (right, bottom) = (self.right.min(other.right), self.bottom.min(other.bottom));
        (left < right && top < bottom).then_some(Self { left, top, right, bottom })
    }
}

/// All that a served PNG's size depends on. Headers alone give it.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub width: usize,
    pub height: usize,
    /// The palette's length, or `None` for true colour.
    pub entries: Option<usize>,
    pub transparent: bool,
    pub tall_pixels: bool,
}

impl Outline {
    /// Opaque, with 256 entries and square pixels.
    pub fn indexed(width: usize, height: usize) -> Self {
        Self { width, height, entries: Some(256), transparent: false, tall_pixels: false }
    }

    pub fn row_bytes(&self) -> usize {
        self.width * if self.entries.is_some() { 1 } else { 3 }
    }
}
